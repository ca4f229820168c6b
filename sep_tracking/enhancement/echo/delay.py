"""Finds how long after the playback its echo comes, by GCC-PHAT."""

import numpy as np
import scipy.fft

HEARD_SAMPLES = 4096
REACH_SAMPLES = 8192  # Either way: about half a second.
_SIZE = HEARD_SAMPLES + 2 * REACH_SAMPLES
# Two abrupt ends would correlate. SciPy's Tukey window takes half a second to import.
_TAPER = (np.sin(np.pi / 2 * np.minimum(np.bartlett(HEARD_SAMPLES) / 0.03, 1)) ** 2).astype(np.float32)
_LEAST_HEIGHT = 14.0  # In standard deviations over all lags.


def find_delay(heard: np.ndarray, played: np.ndarray) -> float | None:
    """The delay in samples, or None if no peak stands out.

    heard: (HEARD_SAMPLES,). played: from REACH_SAMPLES before heard's start to as long after its end.
    """
    cross = scipy.fft.rfft(played) * scipy.fft.rfft(heard * _TAPER, _SIZE).conj()
    sizes = np.abs(cross)
    curve = np.abs(scipy.fft.irfft(cross / (sizes + (1e-4 * sizes.mean() + 1e-30)))[: 2 * REACH_SAMPLES])
    peak = 1 + int(curve[1:-1].argmax())
    before, height, after = curve[peak - 1 : peak + 2].tolist()
    if height <= _LEAST_HEIGHT * np.sqrt(curve @ curve / len(curve)):
        return None
    beside = max(before, after)  # A sinc's peak lies between its two highest samples, in the ratio of their heights.
    return float(REACH_SAMPLES - peak - np.sign(after - before) * beside / (height + beside))
