"""A weighted minimum-power distortionless beamformer whose steering vector is learned (Cho et al. 2019)."""

import numpy as np

from sep_tracking.separation import hermitian
from sep_tracking.separation.framing import kept_per_frame

_NOISE_MEMORY_S = 8.0
_VOICE_MEMORY_S = 5.3
_LOADING = 1e-5
_PRIOR_FRAMES = 1.0
_FLOOR = 1e-4


class Beamformer:
    """One talker's spatial filter. All that it knows of the voice is the variance and the mask given to `learn`."""

    def __init__(self, n_mics: int, n_bins: int) -> None:
        self._noise = hermitian.zeros(n_mics, n_bins)
        self._voice = np.zeros_like(self._noise)
        self._lower = np.zeros_like(self._noise)
        self._weights = np.zeros((n_mics, 2, n_bins), np.float32)

    def resume(self, others: np.ndarray, n_missed: float) -> None:
        """Stand in for the frames that were missed with the covariance of the other sources."""
        keep = np.float32(kept_per_frame(_NOISE_MEMORY_S) ** n_missed)
        self._noise = keep * self._noise + (1 - keep) * others

    def apply(self, frame: np.ndarray) -> np.ndarray:
        """Map a split (n_mics, 2, bins) frame to (2, bins)."""
        return hermitian.inner(self._weights, frame)

    def learn(self, frame: np.ndarray, steering: np.ndarray, variance: np.ndarray, mask: np.ndarray) -> None:
        level = hermitian.energy(frame) / len(frame) + hermitian.TINY
        hermitian.accumulate(self._noise, kept_per_frame(_NOISE_MEMORY_S), frame, 1 / (variance + _FLOOR * level))
        aligned = hermitian.multiplied(frame, steering, -1.0)
        hermitian.accumulate(self._voice, kept_per_frame(_VOICE_MEMORY_S), aligned, mask / (level + variance))

    def refresh(self, steering: np.ndarray) -> None:
        """Let what was learned take effect: w = V^-1 a / (a^H V^-1 a)."""
        deviation = hermitian.times(self._voice, hermitian.multiplied(self._weights, steering, -1.0))
        deviation[:, 0] += _PRIOR_FRAMES
        weights = hermitian.multiplied(deviation, steering, 1.0)
        hermitian.factorise(self._noise, _LOADING, len(weights), self._lower)
        hermitian.solve_lower(self._lower, weights)
        scale = deviation.mean(axis=0, keepdims=True) / (hermitian.energy(weights) + hermitian.TINY)
        hermitian.solve_upper(self._lower, weights)
        self._weights = hermitian.multiplied(weights, scale, -1.0)
