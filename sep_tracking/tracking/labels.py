"""Which tracks are people: confirming them, merging doubles, forgetting, and what is reported."""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.tracking.gaussian import assign, collapsed, offset, sight
from sep_tracking.tracking.state import AZIMUTH, ELEVATION, N_MODES, NEARNESS, Track

_SAME_RAD, _FURTHEST_RAD, _SAME_M = 0.13, 0.5, 0.7
_LOST_RAD = 0.25  # A direction as unsure as this is no longer reported.
_RANGE_KNOWN = 0.2  # Relative error.


@kernel
def _is_ranged(mean: np.ndarray, covariance: np.ndarray) -> bool:
    return bool(covariance[NEARNESS, NEARNESS] < (_RANGE_KNOWN * mean[NEARNESS]) ** 2)


@kernel
def _misfit(known: Track, new: Track) -> float:
    """How far a new track is from the nearest place where a known person may be; under 1, it is that person."""
    mean, covariance = collapsed(new)
    towards, least = sight(mean, offset(new, known.anchor_m))[0], np.inf
    for mode in range(N_MODES):
        other, spread = known.mean[mode], known.covariance[mode]
        if known.modes[mode] < 0.03 or abs(np.arcsin(towards[2]) - other[ELEVATION]) > 4 * _SAME_RAD:
            continue
        apart_m = abs(1 / mean[NEARNESS] - 1 / other[NEARNESS])
        if _is_ranged(mean, covariance) and _is_ranged(other, spread) and apart_m > _SAME_M:
            continue
        turn = abs((np.arctan2(towards[1], towards[0]) - other[AZIMUTH] + np.pi) % (2 * np.pi) - np.pi)
        least = min(least, turn / min(max(_SAME_RAD, 2.5 * np.sqrt(spread[AZIMUTH, AZIMUTH])), _FURTHEST_RAD))
    return least


@kernel
def confirm(tracks: np.ndarray, next_id: int, existence: float, heard_s: float, memory_s: float) -> int:
    """Give ids to the tracks that have earned one, and free the forgotten. Returns the next unused id."""
    for track in tracks:
        if track.silent_s > (memory_s if track.id else 2.0):
            track.existence = 0.0
        if track.id or track.existence < existence or track.heard_s < heard_s:
            continue
        known, least = track, 1.0
        for other in tracks:
            misfit = _misfit(other, track) if other.id and other.existence else np.inf
            if misfit < least:
                known, least = other, misfit
        if least == 1:
            track.id, next_id = next_id, next_id + 1
            continue
        if known.speaking < track.speaking:  # They have moved a little in silence.
            known.existence, known.speaking = max(known.existence, track.existence), track.speaking
            assign(known.anchor_m, track.anchor_m)
            assign(known.modes, track.modes)
            assign(known.mean, track.mean)
            assign(known.covariance, track.covariance)
        track.existence = 0.0
    return next_id


@kernel
def report(tracks: np.ndarray, shown_s: float) -> np.ndarray:
    """A row for each person worth reporting: id, existence, speaking, range known, position (3), covariance (9)."""
    rows, count = np.zeros((len(tracks), 16)), 0
    for track in tracks:
        # A brief sound may have been no person, so it is not reported for long.
        if not track.id or track.existence < 0.5 or track.silent_s > min(shown_s, 1 + 2 * track.heard_s**2):
            continue
        mean, covariance = collapsed(track)
        if covariance[AZIMUTH, AZIMUTH] > _LOST_RAD**2 and track.speaking < 0.5:
            continue
        row, slopes, range_m = rows[count], sight(mean, np.zeros(3)), 1 / mean[NEARNESS]
        row[0], row[1], row[2], row[3] = track.id, track.existence, track.speaking, _is_ranged(mean, covariance)
        for i in range(3):
            row[4 + i] = track.anchor_m[i] + range_m * slopes[0, i]
            slopes[3, i] = -range_m * slopes[0, i]
        for i in range(3):
            for j in range(3):
                for k in range(3):
                    for m in range(3):
                        row[7 + 3 * i + j] += range_m**2 * slopes[1 + k, i] * covariance[k, m] * slopes[1 + m, j]
        count += 1
    return rows[:count]
