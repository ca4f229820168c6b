import numpy as np
import pytest

from sep_tracking.core.bins import band_means, phase_ramp, smoothed

VALUES = np.random.default_rng(0).standard_normal((3, 96), np.float32)


@pytest.mark.parametrize("reach", [0, 1, 3, 4, 8, 16, 23, 32, 200])
def test_smoothing_is_the_mean_of_the_bins_in_reach(reach):
    expected = np.transpose([VALUES[:, max(0, f - reach) : f + reach + 1].mean(axis=1) for f in range(96)])
    np.testing.assert_allclose(smoothed(VALUES, reach), expected, atol=1e-6)
    np.testing.assert_allclose(smoothed(VALUES[1], reach), expected[1], atol=1e-6)


def test_band_means():
    means = np.empty((2, 3), np.float32)
    band_means(VALUES, np.array([0, 1, 40, 96]), means)
    np.testing.assert_allclose(means.T, [part.mean(axis=1) for part in np.split(VALUES[:2], [1, 40], 1)], atol=1e-6)


def test_a_phase_ramp_does_not_drift():
    cosines, sines = np.empty((2, 480), np.float32)
    phase_ramp(-0.37, 4, cosines, sines)
    np.testing.assert_allclose(cosines + 1j * sines, np.exp(-0.37j * np.arange(4, 484)), atol=1e-5)
