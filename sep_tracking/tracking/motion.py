"""How people change between scans: they leave, start and stop speaking, and stand or walk."""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.tracking.gaussian import blend
from sep_tracking.tracking.state import AZIMUTH, ELEVATION, N_STATES, NEARNESS, STILL, TURN_RATE, WALKING, Model, Track

NEARNESS_PRIOR, NEARNESS_SPREAD, ELEVATION_SPREAD_RAD = 1 / 1.8, 0.25, 0.25
_ANYWHERE_RAD = 0.7
_PAUSE_S = 1.0  # After this much silence the next word is half as likely to come, after twice as much a third.


@kernel
def _chance(rate_hz: float, step_s: float) -> float:
    return float(1 - np.exp(-rate_hz * step_s))


@kernel
def set_turn_spread(mean: np.ndarray, covariance: np.ndarray, spread_rad_s: float) -> None:
    mean[TURN_RATE] = 0
    for i in range(N_STATES):
        covariance[i, TURN_RATE] = covariance[TURN_RATE, i] = 0
    covariance[TURN_RATE, TURN_RATE] = spread_rad_s**2


@kernel
def _switch_modes(track: Track, step_s: float, model: Model) -> None:
    """Interacting-multiple-model mixing. It pauses in silence, so that "stayed put" remains a sharp hypothesis."""
    sets_off = track.modes[STILL] * _chance(model.sets_off_hz * track.speaking**2, step_s)
    halts = track.modes[WALKING] * _chance(model.halts_hz * track.speaking**2, step_s)
    track.modes[STILL] += halts - sets_off + 1e-12
    track.modes[WALKING] += sets_off - halts + 1e-12
    mean, covariance = track.mean[STILL].copy(), track.covariance[STILL].copy()
    set_turn_spread(mean, covariance, model.turn_rate_rad_s)
    blend(
        track.mean[STILL],
        track.covariance[STILL],
        track.mean[WALKING],
        track.covariance[WALKING],
        halts / track.modes[STILL],
    )
    set_turn_spread(track.mean[STILL], track.covariance[STILL], 0.0)
    blend(track.mean[WALKING], track.covariance[WALKING], mean, covariance, sets_off / track.modes[WALKING])


@kernel
def _doubt_walking(track: Track, step_s: float, model: Model) -> None:
    """A silent walker could be anywhere, and would take the next newcomer's voice: rather give one person two ids."""
    kept = 1 - _chance(model.doubt_hz * (1 - track.speaking) * track.modes[STILL], step_s)
    if track.covariance[WALKING, AZIMUTH, AZIMUTH] > _ANYWHERE_RAD**2:
        track.existence *= track.modes[STILL]
        kept = 1e-9
        blend(track.mean[WALKING], track.covariance[WALKING], track.mean[STILL], track.covariance[STILL], 1.0)
    track.modes[WALKING] *= kept
    track.modes[STILL] = 1 - track.modes[WALKING]


@kernel
def _wander(covariance: np.ndarray, state: int, per_root_s: float, limit: float, step_s: float) -> None:
    """A random walk whose spread levels off at the limit."""
    room = max(0.0, limit**2 - covariance[state, state])
    covariance[state, state] += room * _chance((per_root_s / limit) ** 2, step_s)


@kernel
def _walk(mean: np.ndarray, covariance: np.ndarray, step_s: float, model: Model) -> None:
    """The azimuth integrates a turn rate that fades and is renewed (Ornstein-Uhlenbeck)."""
    kept = np.exp(-step_s / model.turn_memory_s)
    travel_s = model.turn_memory_s * (1 - kept)
    mean[AZIMUTH] += travel_s * mean[TURN_RATE]
    mean[TURN_RATE] *= kept
    for i in range(N_STATES):
        covariance[AZIMUTH, i] += travel_s * covariance[TURN_RATE, i]
        covariance[TURN_RATE, i] *= kept
    for i in range(N_STATES):
        covariance[i, AZIMUTH] += travel_s * covariance[i, TURN_RATE]
        covariance[i, TURN_RATE] *= kept
    renewed = model.turn_rate_rad_s**2 * (1 - kept**2)
    covariance[TURN_RATE, TURN_RATE] += renewed
    covariance[AZIMUTH, AZIMUTH] += renewed * step_s**2 / 3


@kernel
def predict(tracks: np.ndarray, step_s: float, model: Model) -> None:
    for track in tracks:
        if track.existence == 0:
            continue
        track.existence *= 1 - _chance(1 / model.stay_s, step_s)
        _switch_modes(track, step_s, model)
        _walk(track.mean[WALKING], track.covariance[WALKING], step_s, model)
        _doubt_walking(track, step_s, model)
        for mode in range(2):
            pace = 5 if mode == WALKING else 1
            _wander(track.covariance[mode], AZIMUTH, model.sway_rad, model.place_rad, step_s)
            _wander(track.covariance[mode], ELEVATION, pace * model.sway_rad, ELEVATION_SPREAD_RAD, step_s)
            _wander(track.covariance[mode], NEARNESS, pace * model.sway_rad, NEARNESS_SPREAD, step_s)
        track.heard_s += step_s * track.speaking
        track.silent_s = 0.0 if track.speaking > 0.8 else track.silent_s + step_s
        starts = _chance(model.speech_starts_hz / (1 + track.silent_s / _PAUSE_S), step_s)
        track.speaking += (1 - track.speaking) * starts - track.speaking * _chance(model.speech_ends_hz, step_s)
