import numpy as np
import pytest

from sep_tracking.core.values import RATE_HZ
from sep_tracking.localization.gcc import pair_peaks
from sep_tracking.localization.grid import analysis

PAIR_M = np.array([[0, 0.15, 0], [0, -0.15, 0]])


def heard(delay_samples, seed):
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(16384))
    return np.fft.irfft(
        spectrum[:, None] * np.exp(-2j * np.pi * np.fft.rfftfreq(16384)[:, None] * [0, delay_samples]), axis=0
    )


@pytest.mark.parametrize("delay_samples", [-12.6, -0.37, 0, 3.21])
def test_a_delay_is_found_to_a_hundredth_of_a_sample(delay_samples):
    pairs, delays_s, heights = pair_peaks(analysis(2).process(heard(delay_samples, 0)), PAIR_M)
    assert pairs.tolist() == [[0, 1]] and delays_s.shape == heights.shape == (1, 5)
    assert delays_s[0, 0] * RATE_HZ == pytest.approx(delay_samples, abs=0.01)
    assert heights[0, 0] > 0.98 and (np.diff(heights) <= 0).all()


def test_two_sounds_are_the_two_best_peaks():
    _, delays_s, _ = pair_peaks(analysis(2).process(heard(-7.4, 0) + heard(5.7, 1)), PAIR_M)
    np.testing.assert_allclose(np.sort(delays_s[0, :2]) * RATE_HZ, [-7.4, 5.7], atol=0.1)


def test_silence_has_no_peaks():
    _, delays_s, heights = pair_peaks(np.zeros((6, 257, 2), np.complex64), PAIR_M)
    assert not delays_s.any() and not heights.any()
