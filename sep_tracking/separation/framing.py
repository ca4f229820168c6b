"""The time-frequency grid that all methods share."""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.values import RATE_HZ

FRAME_SAMPLES = 1024
HOP_SAMPLES = 256
HOP_S = HOP_SAMPLES / RATE_HZ
N_BINS = FRAME_SAMPLES // 2 + 1
HELD_FRAMES = 11  # A method answers for the frame this many before its newest.

# Under 60 Hz there is only rumble. A multiple of 32 bins leaves the vectorised loops no remainder.
VOICE_BINS = slice(4, 484)
VOICE_HZ = np.fft.rfftfreq(FRAME_SAMPLES, 1 / RATE_HZ)[VOICE_BINS]


def kept_per_frame(memory_s: float) -> float:
    """The forgetting factor of a sum that fades to 1 / e in memory_s."""
    return float(np.exp(-HOP_S / memory_s))


def bins_between(low_hz: float, high_hz: float) -> slice:
    """A part of the voice bins."""
    return slice(*np.searchsorted(VOICE_HZ, [low_hz, high_hz]))


@kernel
def smoothed(values: np.ndarray, reach: int) -> np.ndarray:
    """For non-negative (rows, bins), the mean over the bins that are at most `reach` away."""
    n_bins = values.shape[1]
    means, sums = np.empty_like(values), np.zeros(n_bins + 1)
    for row in range(len(values)):
        total = 0.0
        for f in range(n_bins):
            total += values[row, f]
            sums[f + 1] = total
        for f in range(n_bins):
            low, high = max(f - reach, 0), min(f + reach + 1, n_bins)
            means[row, f] = (sums[high] - sums[low]) / (high - low)
    return means
