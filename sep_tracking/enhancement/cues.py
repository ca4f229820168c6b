"""What the noise tracker's network is told about a frame. Every cue is a ratio, so the level cannot matter."""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.enhancement.framing import HOP_S, N_BINS, Bands

BANDS = Bands(np.r_[:32, np.geomspace(32, N_BINS - 1, 48)])  # Single bins up to 1 kHz, to resolve harmonics.
N_CUES = 4
_DEPTH = 1e-9  # Of an empty band, against its frame.
_SPEECH_SNR = 10.0  # Assumed where speech is present.
_REACH = 10.0  # Natural logarithms (43 dB). A mean is never further below a frame, nor pulled by more.
LOG_UNIT = 4.0  # Of the cues, in natural logarithms of power.
_LEVEL, _MEAN, _FLOOR, _RECENT, _STEADY, _PRESENCE, _N_STATES = range(7)


def streams(values: np.ndarray) -> np.ndarray:
    """Map (..., bands) to (streams, bands)."""
    return np.ascontiguousarray(values, float).reshape(-1, len(BANDS))


@kernel
def in_units(cues: np.ndarray) -> np.ndarray:
    flat = cues.ravel()
    for index in range(len(flat)):
        flat[index] = min(max(flat[index] / LOG_UNIT, -4), 4)
    return cues


class Cues:
    """Follows one stream, or several along leading axes. Means start as plain ones, and then forget."""

    def __init__(self) -> None:
        self._n_frames = 0

    def step(self, power: np.ndarray) -> np.ndarray:
        """Map the (..., bands) power of a frame that is not silent to (..., N_CUES, bands).

        The cues are that power against the stream's level, the band's mean, the band's floor and the steady noise.
        """
        powers = streams(power)
        if not self._n_frames:
            self._states = np.zeros((len(powers), len(BANDS), _N_STATES))
        self._n_frames += 1
        return _step(self._states, powers, BANDS.widths, self._n_frames).reshape(*power.shape[:-1], N_CUES, -1)


@kernel
def _rate(memory_s: float, n_frames: int) -> float:
    return max(HOP_S / memory_s, 1 / n_frames)


@kernel
def _follow(state: np.ndarray, mean: int, now: float, rate: float) -> float:
    """Bounded, or a fade to almost nothing would be remembered for many seconds."""
    state[mean] = max(state[mean] + rate * max(now - state[mean], -_REACH), now - _REACH)
    return float(state[mean])


@kernel
def _follow_steady(state: np.ndarray, power: float, n_frames: int) -> float:
    """Gerkmann and Hendriks (2012): learn from each band as far as it is unlikely to hold speech."""
    presence = 1 / (1 + (1 + _SPEECH_SNR) * np.exp(-power / state[_STEADY] * _SPEECH_SNR / (1 + _SPEECH_SNR)))
    state[_PRESENCE] += _rate(0.3, n_frames) * (presence - state[_PRESENCE])
    absence = max(1 - presence, 0.01 * (state[_PRESENCE] > 0.97))  # Or a louder noise would never be learned.
    state[_STEADY] += _rate(0.25, n_frames) * absence * (power - state[_STEADY])
    return float(state[_STEADY])


@kernel
def _step(states: np.ndarray, powers: np.ndarray, widths: np.ndarray, n_frames: int) -> np.ndarray:
    result = np.empty((len(powers), N_CUES, len(widths)), np.float32)
    for stream, cues in enumerate(result):
        total = powers[stream].sum()
        level = np.log(total)
        for band, state in enumerate(states[stream]):
            power = powers[stream, band] / widths[band] + _DEPTH * total
            now = np.log(power)
            if n_frames == 1:
                state[_LEVEL], state[_MEAN], state[_FLOOR], state[_STEADY] = level, now, now, power
            state[_RECENT] += _rate(0.05, n_frames) * (power - state[_RECENT])
            recent = np.log(state[_RECENT])
            cues[0, band] = now - _follow(state, _LEVEL, level, _rate(2.0, n_frames)) + 7
            cues[1, band] = now - _follow(state, _MEAN, now, _rate(1.0, n_frames))
            floor_s = 0.1 if recent < state[_FLOOR] else 3.0
            cues[2, band] = now - _follow(state, _FLOOR, recent, _rate(floor_s, n_frames))
            cues[3, band] = now - np.log(_follow_steady(state, power, n_frames))
    return in_units(result)
