"""A weighted minimum-power distortionless beamformer (Nakatani and Kinoshita 2019) that learns its steering vector."""

import numpy as np

from sep_tracking.core.bins import smoothed
from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import empty, lanes, zeros
from sep_tracking.core.rig import Rig
from sep_tracking.separation import hermitian
from sep_tracking.separation.framing import kept_per_frame

_KEPT = kept_per_frame(5.0)
_LOADING = 1e-4
_FREE_FIELD_FRAMES = 0.1
_LEAST_VARIANCE = 1e-3  # Of the microphones' power.
_VARIANCE_REACH, _VARIANCE_SPREAD = 16, 0.1


class Beamformer:
    """One talker's spatial filter. All that it knows of the voice is the variance and the mask given to `learn`.

    The voice's covariance is kept with the free-field phases taken out, so that it turns with a talker who walks.
    """

    def __init__(self, rig: Rig, n_bins: int) -> None:
        self._reference = max(rig.columns, key=lambda part: part.stop - part.start)
        self._weighted, self._voice = (hermitian.zeros(len(rig.channels), n_bins) for _ in range(2))
        self.weights = zeros((len(rig.channels), 2, n_bins))

    def learn(
        self, frame: np.ndarray, steering: np.ndarray, power: np.ndarray, share: np.ndarray, mask: np.ndarray
    ) -> None:
        """(bins,) each: the beam's power, the voice's share of it, and the probability that the voice dominates."""
        _learn(self._weighted, self._voice, frame, steering, power, share, mask)

    def fade(self, keep: float) -> None:
        """Forget some of what there was to suppress."""
        self._weighted *= keep

    def resume(self, n_missed: float, others: np.ndarray) -> None:
        """Let the covariance of the other sources stand in for frames that were not learned from."""
        self.fade(keep := _KEPT**n_missed)
        self._weighted += (1 - keep) * others

    def refresh(self, steering: np.ndarray, levels: np.ndarray) -> None:
        """levels: (n_mics, bins) the microphones' relative gains.

        The output is the voice as a delay-and-sum beam of the largest array holds it.
        """
        first, end = self._reference.start, self._reference.stop
        self.weights = _renewed(self.weights, self._weighted, self._voice, steering, levels, first, end)


@kernel
def _learn(
    weighted: np.ndarray,
    voice: np.ndarray,
    frame: np.ndarray,
    steering: np.ndarray,
    power: np.ndarray,
    share: np.ndarray,
    mask: np.ndarray,
) -> None:
    own, weights = power * share, empty((2, len(mask)))
    variances, nearby, levels = lanes(own), lanes(smoothed(own, _VARIANCE_REACH)), lanes(hermitian.energy(frame))
    weight, masks = lanes(weights), lanes(mask)
    for f in range(len(masks)):
        variance, level = variances[f] + _VARIANCE_SPREAD * nearby[f], levels[f] / len(frame) + hermitian.TINY
        weight[0, f], weight[1, f] = 1 / (variance + _LEAST_VARIANCE * level), masks[f] * masks[f] / (level + variance)
    hermitian.accumulate(weighted, _KEPT, frame, weights[0])
    hermitian.accumulate(voice, _KEPT, hermitian.multiplied(frame, steering, -1.0), weights[1])


@kernel
def _renewed(
    weights: np.ndarray,
    weighted: np.ndarray,
    voice: np.ndarray,
    steering: np.ndarray,
    levels: np.ndarray,
    first: int,
    end: int,
) -> np.ndarray:
    """w = V^-1 a / (a^H V^-1 a), where a = S w is one step towards the principal eigenvector of S V^-1."""
    deviation = hermitian.times(voice, hermitian.multiplied(weights, steering, -1.0))
    scale, lower = zeros((1, 2, levels.shape[1])), empty(weighted.shape)
    bent, mean, gains = lanes(deviation), lanes(scale), lanes(levels)
    for mic in range(first, end):
        for f in range(gains.shape[1]):
            bent[mic, 0, f] += _FREE_FIELD_FRAMES * gains[mic, f]
            mean[0, 0, f], mean[0, 1, f] = mean[0, 0, f] + bent[mic, 0, f], mean[0, 1, f] + bent[mic, 1, f]
    solved = hermitian.multiplied(deviation, steering, 1.0)
    hermitian.factorise(weighted, _LOADING, len(solved), lower)
    hermitian.solve_lower(lower, solved)
    response = lanes(hermitian.energy(solved))
    for f in range(len(response)):
        for part in range(2):
            mean[0, part, f] /= (end - first) * (response[f] + hermitian.TINY)
    hermitian.solve_upper(lower, solved)
    return hermitian.multiplied(solved, scale, -1.0)
