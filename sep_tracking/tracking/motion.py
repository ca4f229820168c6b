"""How people change between scans: they leave, start and stop speaking, and stand, walk or swerve."""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.tracking.coordinates import displace, is_ranged
from sep_tracking.tracking.gaussian import blend, n_modes
from sep_tracking.tracking.state import (
    APPROACH_RATE,
    AZIMUTH,
    ELEVATION,
    LEGLESS,
    N_GAITS,
    N_STATES,
    NEARNESS,
    NEARNESS_SPREAD,
    REMEMBERED,
    STILL,
    SWERVING,
    TURN_RATE,
    WALKING,
    WIDTH,
    WIDTH_M,
    WIDTH_SPREAD_M,
    Model,
    Track,
)

_ANYWHERE_RAD = 0.7
# The longer a silence, the less a word is expected; else the lack of one would soon prove that the person has left.
_PAUSE_S, _LEAST_READINESS = 1.5, 0.01
_NEVER = 1e-12
_WATCHED_S = 1.0


@kernel
def _chance(rate_hz: float, step_s: float) -> float:
    return float(1 - np.exp(-rate_hz * step_s))


@kernel
def watched(track: Track) -> float:
    """1 for somebody in view, fading to 0 once they are not."""
    return float(np.exp(-track.unseen_s / _WATCHED_S))


@kernel
def _speed_spreads(track: Track, mode: int, model: Model) -> tuple[float, float]:
    """Of a walker's turn rate and approach rate. The second is 0 where nothing tells the range."""
    mean, seen = track.mean[mode], watched(track)
    turn = model.turn_rate_rad_s + seen * (model.speed_m_s * mean[NEARNESS] - model.turn_rate_rad_s)
    is_placed = is_ranged(mean, track.covariance[mode]) or model.placed_speed_m_s > 0
    if model.placed_speed_m_s:
        turn = max(seen * turn, model.placed_speed_m_s * mean[NEARNESS])
    return turn, turn * (seen > 0.5 or is_placed)


@kernel
def _set_spread(mean: np.ndarray, covariance: np.ndarray, state: int, spread: float) -> None:
    mean[state] = 0
    for i in range(N_STATES):
        covariance[i, state] = covariance[state, i] = 0
    covariance[state, state] = spread**2


@kernel
def set_speed_spread(track: Track, mode: int, moving: float, model: Model) -> None:
    """Forget a mode's speeds: they are 0 if moving is, and any walker's if it is 1."""
    turn, approach = _speed_spreads(track, mode, model)
    _set_spread(track.mean[mode], track.covariance[mode], TURN_RATE, turn * moving)
    _set_spread(track.mean[mode], track.covariance[mode], APPROACH_RATE, approach * moving)


@kernel
def stillness(track: Track) -> float:
    return float(track.modes[STILL] + track.modes[STILL + LEGLESS])


@kernel
def _shift(track: Track, source: int, target: int, chance: float) -> None:
    moved = track.modes[source] * chance
    track.modes[source] -= moved
    track.modes[target] += moved + _NEVER
    mean, covariance = track.mean[target], track.covariance[target]
    blend(mean, covariance, track.mean[source], track.covariance[source], moved / track.modes[target])


@kernel
def _switch_modes(track: Track, step_s: float, model: Model) -> None:
    """Interacting-multiple-model mixing. Nobody sets off unnoticed, so "stayed put" remains a sharp hypothesis."""
    heard, seen_hz = track.speaking**2, model.gait_hz * watched(track)
    for legs in range(0, n_modes(track), N_GAITS):
        for source, target, rate_hz in (
            (STILL, SWERVING, model.sets_off_hz * heard + seen_hz / 2),
            (WALKING, SWERVING, model.swerves_hz + seen_hz),
            (SWERVING, WALKING, model.steadies_hz * heard + seen_hz),
            (SWERVING, STILL, model.halts_hz * heard + seen_hz),
            (WALKING, STILL, model.silent_halts_hz * (1 - track.speaking) * track.modes[legs + WALKING]),
        ):
            set_speed_spread(track, legs + STILL, 1.0 if source == STILL else 0.0, model)
            _shift(track, legs + source, legs + target, _chance(rate_hz, step_s))
        set_speed_spread(track, legs + STILL, 0.0, model)
    for gait in range(n_modes(track) - N_GAITS):
        chance = _chance(model.cover_hz * (0.1 if gait == STILL else 1.0), step_s)
        _shift(track, gait, gait + LEGLESS, chance)
        _shift(track, gait + LEGLESS, gait, chance)


@kernel
def _doubt_moving(track: Track, step_s: float, model: Model) -> None:
    """A silent walker could be anywhere, and would take the next newcomer's voice: rather give one person two ids."""
    unnoticed = (1 - track.speaking) * (1 - watched(track)) ** 4
    kept, total = 1 - _chance(model.doubt_hz * unnoticed * max(0.0, 2 * stillness(track) - 1), step_s), 0.0
    for mode in range(n_modes(track)):
        still = mode - mode % N_GAITS + STILL
        if mode != still:
            track.modes[mode] *= kept
            if track.covariance[mode, AZIMUTH, AZIMUTH] > _ANYWHERE_RAD**2:
                remembered = min(track.existence, REMEMBERED) * (track.looked_s > 0)
                track.existence = max(remembered, track.existence * (1 - track.modes[mode]))
                track.modes[mode] = _NEVER
                blend(track.mean[mode], track.covariance[mode], track.mean[still], track.covariance[still], 1.0)
        total += track.modes[mode]
    for mode in range(n_modes(track)):
        track.modes[mode] /= total


@kernel
def _fade(mean: np.ndarray, covariance: np.ndarray, state: int, kept: float, centre: float, spread: float) -> None:
    """A step of an Ornstein-Uhlenbeck process."""
    mean[state] = centre + kept * (mean[state] - centre)
    for i in range(N_STATES):
        covariance[state, i] *= kept
        covariance[i, state] *= kept
    covariance[state, state] += spread**2 * (1 - kept**2)


@kernel
def _travel(track: Track, mode: int, step_s: float, memory_s: float, model: Model) -> None:
    """Speeds fade and are renewed. Somebody with a range walks straight; anybody else, round the anchor."""
    mean, covariance, kept = track.mean[mode], track.covariance[mode], np.exp(-step_s / memory_s)
    travel_s, (turn, approach) = memory_s * (1 - kept), _speed_spreads(track, mode, model)
    if approach:
        if covariance[APPROACH_RATE, APPROACH_RATE] == 0:
            covariance[APPROACH_RATE, APPROACH_RATE] = approach**2
        displace(mean, covariance, np.zeros(3), travel_s)
        _fade(mean, covariance, APPROACH_RATE, kept, 0.0, approach)
    else:
        _set_spread(mean, covariance, APPROACH_RATE, 0.0)
        mean[AZIMUTH] += travel_s * mean[TURN_RATE]
        for i in range(N_STATES):
            covariance[AZIMUTH, i] += travel_s * covariance[TURN_RATE, i]
        for i in range(N_STATES):
            covariance[i, AZIMUTH] += travel_s * covariance[i, TURN_RATE]
    _fade(mean, covariance, TURN_RATE, kept, 0.0, turn)
    covariance[AZIMUTH, AZIMUTH] += turn**2 * (1 - kept**2) * step_s**2 / 3


@kernel
def _wander(track: Track, mode: int, step_s: float, model: Model) -> None:
    """Random walks whose spreads level off."""
    mean, covariance = track.mean[mode], track.covariance[mode]
    rise = reach = model.sway_rad if mode % N_GAITS == STILL else model.stride_rad
    if _speed_spreads(track, mode, model)[1]:
        rise, reach = model.bob_m * mean[NEARNESS], 2 * model.bob_m * mean[NEARNESS] ** 2
    for state, per_root_s, limit in (
        (AZIMUTH, model.sway_rad, model.place_rad),
        (ELEVATION, rise, model.elevation_spread_rad),
        (NEARNESS, reach, NEARNESS_SPREAD),
    ):
        room = max(0.0, limit**2 - covariance[state, state])
        covariance[state, state] += room * _chance((per_root_s / limit) ** 2, step_s)
    _fade(mean, covariance, WIDTH, np.exp(-step_s / model.width_memory_s), WIDTH_M, WIDTH_SPREAD_M)


@kernel
def predict(tracks: np.ndarray, step_s: float, model: Model) -> None:
    for track in tracks:
        if track.existence == 0:
            continue
        track.existence *= 1 - _chance(1 / model.stay_s, step_s)
        _switch_modes(track, step_s, model)
        for legs in range(0, n_modes(track), N_GAITS):
            for gait, memory_s in ((WALKING, model.walk_memory_s), (SWERVING, model.swerve_memory_s)):
                _travel(track, legs + gait, step_s, memory_s, model)
        _doubt_moving(track, step_s, model)
        for mode in range(n_modes(track)):
            _wander(track, mode, step_s, model)
        track.heard_s += step_s * track.speaking
        track.silent_s = 0.0 if track.speaking > 0.8 else track.silent_s + step_s
        track.unseen_s += step_s
        track.apart_s += step_s
        track.shared_s += step_s
        readiness = max(_LEAST_READINESS, model.seen_readiness * watched(track), (1 + track.silent_s / _PAUSE_S) ** -2)
        starts = _chance(model.speech_starts_hz * readiness, step_s)
        track.speaking += (1 - track.speaking) * starts - track.speaking * _chance(model.speech_ends_hz, step_s)
