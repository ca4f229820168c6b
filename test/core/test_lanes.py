import math

import numpy as np
import pytest

from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import across_max, across_sum, empty, lanes, zeros


@kernel
def everything(first, second):
    results = empty((7, len(first)))
    out, x, y = lanes(results), lanes(first), lanes(second)
    for k in range(len(x)):
        a, b = x[k], y[k]
        out[0, k], out[1, k] = (2 - a) * b / 3 + -a, (a > b) + 2 * (a < 0.5)
        out[2, k], out[3, k] = max(a, b) - min(a, 0), math.sqrt(abs(a))
        out[4, k], out[5, k], out[6, k] = math.exp(a), math.log(b), across_sum(a) + across_max(a)
    return results


def test_lanes_compute_as_numpy_does():
    rng = np.random.default_rng(0)
    a, b = np.float32([rng.uniform(-60, 80, 4800), 10 ** rng.uniform(-37, 35, 4800)])
    ours, groups = everything(a, b), a.reshape(-1, 16)
    exact = [(2 - a) * b / 3 - a, (a > b) + 2 * (a < 0.5), np.maximum(a, b) - a.clip(None, 0), np.sqrt(abs(a))]
    np.testing.assert_allclose(ours[:5], [*exact, np.exp(a)], rtol=1e-5)
    np.testing.assert_allclose(ours[5], np.log(b), atol=1e-5)
    np.testing.assert_allclose(ours[6], np.repeat(groups.sum(axis=1) + groups.max(axis=1), 16), atol=1e-3)


def test_extremes_give_finite_exponentials_and_logarithms():
    assert np.isfinite(everything(np.float32([-np.inf, np.inf] * 8), np.zeros(16, np.float32))[4:6]).all()


def test_an_axis_of_another_length_is_refused():
    with pytest.raises(ValueError, match="multiple of 16"):
        everything(*np.ones((2, 17), np.float32))


def test_arrays_start_on_a_cache_line():
    assert all(zeros((n, 16)).ctypes.data % 64 == 0 for n in range(1, 20))
