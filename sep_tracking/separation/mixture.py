"""Who dominates each bin: a mixture of complex angular central Gaussians (Ito et al. 2016), learned frame by frame."""

from collections.abc import Sequence

import numpy as np

from sep_tracking.separation import hermitian
from sep_tracking.separation.framing import kept_per_frame, smoothed
from sep_tracking.separation.prior import Prior

_MEMORY_S = 3.2
_LOADING = 1e-5
_SHARPNESS = 4.0  # Over the root of the number of microphones: the log-likelihoods' spread grows with that number.

# A source's prior share of a bin comes from the bins around it, now and before.
_SHARE_REACH = 32
_SHARE_INERTIA = 0.5
_LEAST_SHARE = 0.02


class Component:
    """One source's spatial covariance: the directions of the bins that it won lately, plus the prior."""

    def __init__(self, prior: Prior, n_mics: int, n_bins: int) -> None:
        self._prior = prior
        self.heard = hermitian.zeros(n_mics, n_bins)
        self.share = np.ones(n_bins, np.float32)
        self._lower = np.zeros_like(self.heard)
        self._scale, self._log_determinant = np.ones((2, n_bins), np.float32)

    def refresh(self, steering: np.ndarray | None) -> None:
        """Let what was learned take effect. The background has no steering vector."""
        covariance = self._prior.added_to(self.heard, steering)
        hermitian.factorise(covariance, _LOADING, len(covariance), self._lower)
        self._scale = hermitian.mean_diagonal(covariance) / len(covariance)
        self._log_determinant = -2 * np.log(self._lower[:, :, 0].diagonal().T).sum(axis=0)

    def power(self, frame: np.ndarray) -> np.ndarray:
        """z^H B^-1 z: how loud this source would have to be to explain the frame."""
        return hermitian.whitened_energy(self._lower, frame)

    def log_likelihood(self, power: np.ndarray) -> np.ndarray:
        return np.asarray(-self._log_determinant - len(self.heard) * np.log(power))

    def learn(self, frame: np.ndarray, power: np.ndarray, mask: np.ndarray) -> None:
        hermitian.accumulate(self.heard, kept_per_frame(_MEMORY_S), frame, mask / (power * self._scale))


def assign(components: Sequence[Component], powers: Sequence[np.ndarray]) -> np.ndarray:
    """Each component's posterior in one frame, as (n_components, bins). Also moves their shares on."""
    scores = np.array([component.log_likelihood(power) for component, power in zip(components, powers, strict=True)])
    likelihoods = np.exp((scores - scores.max(axis=0)) * (_SHARPNESS / len(components[0].heard) ** 0.5))
    shares = np.array([component.share for component in components])
    nearby = smoothed(_normalised(likelihoods * shares), _SHARE_REACH)
    shares = _SHARE_INERTIA * shares + (1 - _SHARE_INERTIA) * nearby + _LEAST_SHARE
    for component, share in zip(components, shares, strict=True):
        component.share = share
    return _normalised(likelihoods * shares)


def _normalised(weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights / weights.sum(axis=0))
