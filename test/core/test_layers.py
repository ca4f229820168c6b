import numpy as np
import pytest
from scipy.special import expit

from sep_tracking.core.layers import dense, gru_step, tanh


def randoms(*shapes):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape, np.float32) for shape in shapes]


def affine(weights, inputs):
    return weights[:, :-1] @ inputs + weights[:, -1:]


@pytest.mark.parametrize("n_items", [3, 16, 48])
def test_dense_layers(n_items):
    weights, inputs = randoms((5, 8), (7, n_items))
    expected = affine(weights, inputs)
    np.testing.assert_allclose(dense(weights, inputs, False), expected, atol=1e-5)
    np.testing.assert_allclose(dense(weights, inputs, True), expected.clip(0), atol=1e-5)
    np.testing.assert_allclose(dense(weights, inputs[:, :1].copy(), True), expected[:, :1].clip(0), atol=1e-5)


def test_recurrent_step():
    from_input, from_state, inputs, state = randoms((12, 6), (12, 5), (5, 4), (4, 4))
    fresh, past = affine(from_input, inputs).reshape(3, 4, 4), affine(from_state, state).reshape(3, 4, 4)
    reset, keep = expit(fresh[:2] + past[:2])
    expected = (1 - keep) * np.tanh(fresh[2] + reset * past[2]) + keep * state
    gru_step(from_input, from_state, inputs, state)
    np.testing.assert_allclose(state, expected, atol=2e-4)


def test_tanh_is_close_and_bounded():
    values = np.float32([*np.linspace(-8, 8, 321), 1e30])
    ours = np.array([tanh(value) for value in values])
    np.testing.assert_allclose(ours, np.tanh(values), atol=1e-4)
    assert np.abs(ours).max() <= 1
