"""Who dominates each bin: a mixture of complex angular central Gaussians (Ito et al. 2016), learned frame by frame.

There is one class for each talker and one for everything else. Each talker's class is held near its track by a prior.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial.distance import cdist

from sep_tracking.separation import hermitian
from sep_tracking.separation.framing import HELD_FRAMES, kept_per_frame
from sep_tracking.separation.steering import WAVENUMBERS_RAD_M

_MEMORY_S = 3.2
_PRIOR_FRAMES = 40.0
_ECHO_SHARE = 0.1
_HISS_SHARE = 0.003
_LOADING = 1e-5
_SHARPNESS = 4.0
_BAND_BINS = 65
_INERTIA = 0.5
_LEAST_SHARE = 0.02


def diffuse_field(microphones_m: np.ndarray) -> np.ndarray:
    """The split covariance of sound from all round, with some of each microphone's own hiss."""
    coherence = np.sinc(cdist(microphones_m, microphones_m)[..., None] * WAVENUMBERS_RAD_M / np.pi)
    return hermitian.split(coherence + _HISS_SHARE * np.eye(len(microphones_m))[..., None])


class SpatialClass:
    """One source's spatial covariance: what was heard of it lately, plus a prior."""

    def __init__(self, diffuse: np.ndarray) -> None:
        self._diffuse = diffuse
        self.heard = np.zeros_like(diffuse)
        self._lower = np.zeros_like(diffuse)
        self.shares = np.ones((HELD_FRAMES + 2, diffuse.shape[-1]), np.float32)
        self.refresh(None)

    def refresh(self, steering: np.ndarray | None) -> None:
        """Let what was learned take effect. A source without a steering vector is expected from all round."""
        covariance = self._diffuse * np.float32(_PRIOR_FRAMES * (1 if steering is None else _ECHO_SHARE)) + self.heard
        if steering is not None:
            hermitian.accumulate(covariance, 1.0, steering, np.full_like(self.shares[0], _PRIOR_FRAMES))
        hermitian.factorise(covariance, _LOADING, len(covariance), self._lower)
        self._scale = hermitian.mean_diagonal(covariance)
        self._log_determinant = -2 * np.log(self._lower[:, :, 0].diagonal().T).sum(axis=0)

    def _distance(self, frame: np.ndarray) -> np.ndarray:
        whitened = frame.copy()
        hermitian.solve_lower(self._lower, whitened)
        return np.asarray(hermitian.energy(whitened) + hermitian.TINY)

    def log_likelihood(self, frame: np.ndarray) -> np.ndarray:
        self._last = self._distance(frame)
        return np.asarray(-self._log_determinant - len(frame) * np.log(self._last))

    def learn(self, frame: np.ndarray, mask: np.ndarray) -> None:
        weight = mask * len(frame) / (self._last * self._scale)
        hermitian.accumulate(self.heard, kept_per_frame(_MEMORY_S), frame, weight)


def masks(classes: Sequence[SpatialClass], frame: np.ndarray, index: int) -> np.ndarray:
    """Each class's posterior, as (n_classes, bins), for one of the held frames."""
    shares = np.array([source.shares[(index - 1) % len(source.shares)] for source in classes])
    scores = np.array([source.log_likelihood(frame) for source in classes]) * np.float32(_SHARPNESS / len(frame) ** 0.5)
    likelihoods = np.exp(scores - scores.max(axis=0))
    carried = _INERTIA * shares + _LEAST_SHARE
    posterior = _normalised(likelihoods * shares)
    for _ in range(2):
        shares = carried + (1 - _INERTIA) * uniform_filter1d(posterior, _BAND_BINS)
        posterior = _normalised(likelihoods * shares)
    for source, share in zip(classes, shares, strict=True):
        source.shares[index % len(source.shares)] = share
    return posterior


def _normalised(weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights / weights.sum(axis=0))
