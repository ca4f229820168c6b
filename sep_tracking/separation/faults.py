"""Recognises audio that says nothing true about where sound comes from."""

import numpy as np

_LEAST_DIFFERENCE = 1e-5  # Between the channels, as a share of their power.
_RAIL = (0.85, 1.3)  # Where clipped samples lie once DC removal and resampling have bent them.
_MOST_ON_RAIL = 0.25  # Unclipped noise of any level stays under this share.


def is_intact(samples: np.ndarray) -> bool:
    """False if (n_samples, n_mics) are digital silence, copies of one channel, or heavily clipped."""
    sizes = np.abs(samples)
    if np.square(samples - samples[:, :1]).sum() <= _LEAST_DIFFERENCE * np.square(sizes).sum():
        return False
    return bool(np.count_nonzero((sizes > _RAIL[0]) & (sizes < _RAIL[1])) <= _MOST_ON_RAIL * sizes.size)
