"""Recognises audio that says nothing true about where sound comes from."""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.layers import ZERO

_LEAST_DIFFERENCE = 1e-5  # Between the channels, as a share of their power.
_RAIL = (np.float32(0.85), np.float32(1.3))  # Where clipped samples lie once DC removal and resampling have bent them.
_MOST_ON_RAIL = 0.25  # Unclipped noise of any level stays under this share.


@kernel
def is_intact(samples: np.ndarray) -> bool:
    """False if (n_samples, n_mics) are digital silence, copies of one channel, or heavily clipped."""
    flat, n_mics, power, difference, n_on_rail = samples.ravel(), samples.shape[1], ZERO, ZERO, ZERO
    for index in range(len(flat)):
        size = abs(flat[index])
        power, n_on_rail = power + size * size, n_on_rail + np.float32((size > _RAIL[0]) & (size < _RAIL[1]))
    for mic in range(1, n_mics):
        for index in range(len(samples)):
            difference += (samples[index, mic] - samples[index, 0]) ** 2
    return bool(difference > _LEAST_DIFFERENCE * power and n_on_rail <= _MOST_ON_RAIL * len(flat))
