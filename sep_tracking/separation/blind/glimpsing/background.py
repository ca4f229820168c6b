"""The power that counts as silence in each bin: the unit of the sources' fixed variances."""

from collections import deque

import numpy as np

from sep_tracking.core.bins import smoothed
from sep_tracking.separation.framing import FRAME_SAMPLES, HOP_SAMPLES, kept_per_frame
from sep_tracking.separation.hermitian import TINY

_SMOOTHING_S = 0.08
_SPAN_FRAMES, _N_SPANS = 16, 8
_MEAN_OVER_LEAST = 1.8
_ECHO_SHARE = 0.05
_LEAST_SHARE = 2e-3  # No bin is further above its background than the loudest variance reaches.


class Background:
    """Steady noise, from the least power of the last 2 s, and the echo of the frames that no longer overlap."""

    def __init__(self, n_bins: int) -> None:
        self._recent: deque[np.ndarray] = deque(maxlen=FRAME_SAMPLES // HOP_SAMPLES)
        self._least = np.full((_N_SPANS, n_bins), np.inf, np.float32)
        self._n_frames = 0

    def follow(self, power: np.ndarray) -> np.ndarray:
        """Map the next frame's (bins,) power per microphone to the background's."""
        keep = min(kept_per_frame(_SMOOTHING_S), self._n_frames / (self._n_frames + 1))
        self._recent.append(keep * self._recent[-1] + (1 - keep) * power if self._recent else power)
        span, step = divmod(self._n_frames, _SPAN_FRAMES)
        least, level = self._least[span % _N_SPANS], smoothed(self._recent[-1], 2)
        # The first frames are partly empty, and too few to smooth.
        least[:] = level if step == 0 or self._n_frames < 2 * len(self._recent) else np.minimum(least, level)
        self._n_frames += 1
        noise = _MEAN_OVER_LEAST * self._least.min(axis=0)
        return np.asarray(noise + _ECHO_SHARE * self._recent[0] + _LEAST_SHARE * power + TINY)
