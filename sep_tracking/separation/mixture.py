"""Who dominates each bin: a mixture of complex angular central Gaussians (Ito et al. 2016), learned frame by frame."""

import math
from collections.abc import Sequence

import numpy as np

from sep_tracking.core.bins import smoothed
from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import copy, empty, lanes, zeros
from sep_tracking.separation import hermitian
from sep_tracking.separation.framing import kept_per_frame
from sep_tracking.separation.prior import Prior

_KEPT = kept_per_frame(3.2)
_LOADING = 1e-5
_SHARPNESS = 4.0  # Over the root of the number of microphones: the log-likelihoods' spread grows with that number.

# A source's prior share of a bin comes from the bins around it, now and before.
_SHARE_REACH = 32
_SHARE_INERTIA = 0.5
_LEAST_SHARE = 0.02
_LEAST_POSTERIOR = 1e-9  # The squares of smaller ones lead to denormal numbers, which are slow.


class Component:
    """One source's spatial covariance: the directions of the bins that it won lately, plus the prior."""

    def __init__(self, prior: Prior, n_mics: int, n_bins: int) -> None:
        self._prior = prior
        self.heard, self._lower = (hermitian.zeros(n_mics, n_bins) for _ in range(2))
        self.share = np.ones(n_bins, np.float32)
        self._scale, self._log_determinant, self._power = 1 + zeros((3, n_bins))

    def refresh(self, steering: np.ndarray | None) -> None:
        """Let what was learned take effect. The background has no steering vector."""
        self._prior.add_to(self.heard, steering, self._lower)
        _factorise(self._lower, self._scale, self._log_determinant)

    def hear(self, frame: np.ndarray, score: np.ndarray) -> None:
        """Fill (bins,) with the log-likelihood."""
        _hear(self._lower, self._log_determinant, frame, self._power, score)

    def learn(self, frame: np.ndarray, mask: np.ndarray, weight: float = 1.0) -> None:
        """From the frame that was last heard."""
        _learn(self.heard, frame, self._power, self._scale, mask, weight)


def assign(components: Sequence[Component], frame: np.ndarray) -> np.ndarray:
    """Each component's posterior, as (n_components, bins). Also moves their shares on."""
    scores, shares = np.empty((2, len(components), frame.shape[2]), np.float32)
    for k, component in enumerate(components):
        component.hear(frame, scores[k])
        shares[k] = component.share
        component.share = shares[k]
    _to_posteriors(scores, shares, _SHARPNESS / len(frame) ** 0.5)
    return scores


@kernel
def _factorise(covariance: np.ndarray, scale: np.ndarray, log_determinant: np.ndarray) -> None:
    n_mics, diagonal = len(covariance), lanes(hermitian.mean_diagonal(covariance))
    hermitian.factorise(covariance, _LOADING, n_mics, covariance)
    lower, scales, logs = lanes(covariance), lanes(scale), lanes(log_determinant)
    for f in range(len(logs)):
        total = 0.0
        for mic in range(n_mics):
            total += math.log(lower[mic, mic, 0, f])
        scales[f], logs[f] = diagonal[f] / n_mics, -2 * total


@kernel
def _hear(
    lower: np.ndarray, log_determinant: np.ndarray, frame: np.ndarray, power: np.ndarray, score: np.ndarray
) -> None:
    """power = z^H B^-1 z: how loud this source would have to be to explain the frame."""
    whitened = empty(frame.shape)
    copy(frame, whitened)
    hermitian.solve_lower(lower, whitened)
    total, powers, scores, logs = lanes(hermitian.energy(whitened)), lanes(power), lanes(score), lanes(log_determinant)
    for f in range(len(total)):
        powers[f] = total[f] + hermitian.TINY
        scores[f] = -logs[f] - len(frame) * math.log(powers[f])


@kernel
def _learn(
    heard: np.ndarray, frame: np.ndarray, power: np.ndarray, scale: np.ndarray, mask: np.ndarray, weight: float
) -> None:
    hermitian.accumulate(heard, _KEPT, frame, np.float32(weight) * mask / (power * scale))


@kernel
def _to_posteriors(scores: np.ndarray, shares: np.ndarray, sharpness: float) -> None:
    likelihoods = empty(scores.shape)
    score, share, likelihood = lanes(scores), lanes(shares), lanes(likelihoods)
    for f in range(score.shape[1]):
        best = score[0, f]
        for k in range(1, len(score)):
            best = max(best, score[k, f])
        for k in range(len(score)):
            likelihood[k, f] = math.exp(sharpness * (score[k, f] - best))
    _normalise(likelihoods, shares, scores)
    nearby = lanes(smoothed(scores, _SHARE_REACH))
    for k in range(len(score)):
        for f in range(score.shape[1]):
            share[k, f] = _SHARE_INERTIA * share[k, f] + (1 - _SHARE_INERTIA) * nearby[k, f] + _LEAST_SHARE
    _normalise(likelihoods, shares, scores)


@kernel
def _normalise(likelihoods: np.ndarray, shares: np.ndarray, posteriors: np.ndarray) -> None:
    likelihood, share, posterior = lanes(likelihoods), lanes(shares), lanes(posteriors)
    for f in range(share.shape[1]):
        total = 0.0
        for k in range(len(share)):
            total += likelihood[k, f] * share[k, f]
        for k in range(len(share)):
            chance = likelihood[k, f] * share[k, f] / total
            posterior[k, f] = chance * (chance > _LEAST_POSTERIOR)
