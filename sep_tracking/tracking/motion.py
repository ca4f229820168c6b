"""How people change between scans: they leave, start and stop speaking, and stand, walk or swerve."""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.tracking.gaussian import blend
from sep_tracking.tracking.state import (
    AZIMUTH,
    ELEVATION,
    N_MODES,
    N_STATES,
    NEARNESS,
    STILL,
    SWERVING,
    TURN_RATE,
    WALKING,
    Model,
    Track,
)

NEARNESS_PRIOR, NEARNESS_SPREAD, ELEVATION_SPREAD_RAD = 1 / 1.8, 0.25, 0.25
_ANYWHERE_RAD = 0.7
# The longer a silence, the less a word is expected; else the lack of one would soon prove that the person has left.
_PAUSE_S, _LEAST_READINESS = 1.5, 0.01
_NEVER = 1e-12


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
    """Interacting-multiple-model mixing. Nobody sets off in silence, so "stayed put" remains a sharp hypothesis."""
    heard = track.speaking**2
    for source, target, rate_hz in (
        (STILL, SWERVING, model.sets_off_hz * heard),
        (WALKING, SWERVING, model.swerves_hz),
        (SWERVING, WALKING, model.steadies_hz * heard),
        (SWERVING, STILL, model.halts_hz * heard),
        (WALKING, STILL, model.silent_halts_hz * (1 - track.speaking) * track.modes[WALKING]),
    ):
        moved = track.modes[source] * _chance(rate_hz, step_s)
        track.modes[source] -= moved
        track.modes[target] += moved + _NEVER
        set_turn_spread(track.mean[STILL], track.covariance[STILL], model.turn_rate_rad_s * (source == STILL))
        mean, covariance = track.mean[target], track.covariance[target]
        blend(mean, covariance, track.mean[source], track.covariance[source], moved / track.modes[target])
    set_turn_spread(track.mean[STILL], track.covariance[STILL], 0.0)


@kernel
def _doubt_moving(track: Track, step_s: float, model: Model) -> None:
    """A silent walker could be anywhere, and would take the next newcomer's voice: rather give one person two ids."""
    kept = 1 - _chance(model.doubt_hz * (1 - track.speaking) * max(0.0, 2 * track.modes[STILL] - 1), step_s)
    for mode in range(STILL + 1, N_MODES):
        track.modes[mode] *= kept
        if track.covariance[mode, AZIMUTH, AZIMUTH] > _ANYWHERE_RAD**2:
            track.existence *= max(0.0, 1 - track.modes[mode])
            track.modes[mode] = _NEVER
            blend(track.mean[mode], track.covariance[mode], track.mean[STILL], track.covariance[STILL], 1.0)
    total = track.modes[STILL] + track.modes[WALKING] + track.modes[SWERVING]
    for mode in range(N_MODES):
        track.modes[mode] /= total


@kernel
def _travel(mean: np.ndarray, covariance: np.ndarray, step_s: float, spread_rad_s: float, memory_s: float) -> None:
    """The azimuth integrates a turn rate that fades and is renewed (Ornstein-Uhlenbeck)."""
    kept = np.exp(-step_s / memory_s)
    travel_s = memory_s * (1 - kept)
    mean[AZIMUTH] += travel_s * mean[TURN_RATE]
    mean[TURN_RATE] *= kept
    for i in range(N_STATES):
        covariance[AZIMUTH, i] += travel_s * covariance[TURN_RATE, i]
        covariance[TURN_RATE, i] *= kept
    for i in range(N_STATES):
        covariance[i, AZIMUTH] += travel_s * covariance[i, TURN_RATE]
        covariance[i, TURN_RATE] *= kept
    renewed = spread_rad_s**2 * (1 - kept**2)
    covariance[TURN_RATE, TURN_RATE] += renewed
    covariance[AZIMUTH, AZIMUTH] += renewed * step_s**2 / 3


@kernel
def predict(tracks: np.ndarray, step_s: float, model: Model) -> None:
    for track in tracks:
        if track.existence == 0:
            continue
        track.existence *= 1 - _chance(1 / model.stay_s, step_s)
        _switch_modes(track, step_s, model)
        for mode, memory_s in ((WALKING, model.walk_memory_s), (SWERVING, model.swerve_memory_s)):
            _travel(track.mean[mode], track.covariance[mode], step_s, model.turn_rate_rad_s, memory_s)
        _doubt_moving(track, step_s, model)
        for mode in range(N_MODES):
            drift = model.sway_rad if mode == STILL else model.stride_rad
            for state, per_root_s, limit in (
                (AZIMUTH, model.sway_rad, model.place_rad),
                (ELEVATION, drift, ELEVATION_SPREAD_RAD),
                (NEARNESS, drift, NEARNESS_SPREAD),
            ):  # Random walks whose spreads level off.
                room = max(0.0, limit**2 - track.covariance[mode, state, state])
                track.covariance[mode, state, state] += room * _chance((per_root_s / limit) ** 2, step_s)
        track.heard_s += step_s * track.speaking
        track.silent_s = 0.0 if track.speaking > 0.8 else track.silent_s + step_s
        readiness = max(_LEAST_READINESS, (1 + track.silent_s / _PAUSE_S) ** -2)
        starts = _chance(model.speech_starts_hz * readiness, step_s)
        track.speaking += (1 - track.speaking) * starts - track.speaking * _chance(model.speech_ends_hz, step_s)
