"""Cues for a second look at each band, once the first has shown where the noise can be measured.

A steady noise is known better from seconds of such measurements than a recurrent layer can remember it.
"""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.enhancement.cues import BANDS, LOG_UNIT, in_units, streams
from sep_tracking.enhancement.framing import HOP_S

N_REVIEW_CUES = 17
_KEPT = (1 - HOP_S / 2.5, 1 - HOP_S / 0.3)  # Per frame, by the long and by the short mean of the noise.
_INERTIA = (0.9, 0.7)  # Of the speech's estimate against each.
_RECENT_RATE = HOP_S / 0.12
_MOST_NOISE = 4.0  # Against the recent power. Without it, a bang would be taken for the noise for many seconds.
_WEIGHT, _NOISE, _SPEECH_SNR, _BEFORE, _UNREST, _RECENT, _N_STATES = 0, 2, 4, 6, 7, 8, 9  # Three are for each mean.


class Review:
    """Follows one stream, or several along leading axes."""

    def __init__(self) -> None:
        self._states: np.ndarray | None = None

    def step(self, power: np.ndarray, speech_logit: np.ndarray) -> np.ndarray:
        """Map two (..., bands) to (..., N_REVIEW_CUES, bands). The first cue is the logit over LOG_UNIT."""
        powers, logits = streams(power), streams(speech_logit)
        if self._states is None:
            self._states = np.zeros((len(powers), len(BANDS), _N_STATES))
        return _step(self._states, powers, logits).reshape(*power.shape[:-1], N_REVIEW_CUES, -1)


@kernel
def _step(states: np.ndarray, powers: np.ndarray, logits: np.ndarray) -> np.ndarray:
    n_streams, n_bands = powers.shape
    result = np.empty((n_streams, N_REVIEW_CUES, n_bands), np.float32)
    for stream, cues in enumerate(result):
        for band in range(n_bands):
            logit = min(max(logits[stream, band], -12), 12)
            _follow(states[stream, band], powers[stream, band], logit, cues[:, band])
        means = cues[0].mean(), cues[1].mean(), cues[10].mean()
        for band in range(n_bands):
            below, above = max(band - 1, 0), min(band + 1, n_bands - 1)
            for k in range(2):
                cues[5 + k, band], cues[7 + k, band] = cues[k, below], cues[k, above]
            cues[13, band] = LOG_UNIT * (2 * band / (n_bands - 1) - 1)
            cues[14, band], cues[15, band], cues[16, band] = means
    return in_units(result)


@kernel
def _follow(state: np.ndarray, power: float, logit: float, cues: np.ndarray) -> None:
    """One band's own cues."""
    share = 1 / (1 + np.exp(logit))
    state[_RECENT] += _RECENT_RATE * (power - state[_RECENT])
    for k in range(2):
        weight = state[_WEIGHT + k] = _KEPT[k] * state[_WEIGHT + k] + share**2
        noise = state[_NOISE + k] + share**2 / weight * (share * power - state[_NOISE + k])
        state[_NOISE + k] = min(noise, _MOST_NOISE * state[_RECENT])
        snr = power / state[_NOISE + k]
        prior = _INERTIA[k] * state[_SPEECH_SNR + k] + (1 - _INERTIA[k]) * max(snr - 1, 0)  # Ephraim and Malah (1984).
        state[_SPEECH_SNR + k] = (prior / (1 + prior)) ** 2 * snr
        cues[1 + k], cues[3 + k], cues[11 + k] = np.log(prior + 0.01), np.log(snr + 0.1), np.log(weight + 0.01)
    drift = abs(np.log(state[_NOISE] / state[_NOISE + 1]))
    state[_UNREST] += share**2 / state[_WEIGHT] * (min(4 * drift, 12) - state[_UNREST])
    cues[0], cues[9], cues[10], state[_BEFORE] = logit, logit - state[_BEFORE], state[_UNREST], logit
