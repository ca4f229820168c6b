"""Between a person's state and places in the world."""

import numpy as np

from sep_tracking.core import geometry
from sep_tracking.core.kernel import kernel
from sep_tracking.tracking.gaussian import LEAST_NEARNESS, MOST_NEARNESS, assign, keep_in_range
from sep_tracking.tracking.state import APPROACH_RATE, AZIMUTH, ELEVATION, N_MODES, N_STATES, NEARNESS, TURN_RATE, Track

NUDGE = 1e-6  # For slopes by finite differences.
_RANGE_KNOWN = 0.2  # Relative error.
_N_MOVED = APPROACH_RATE + 1


@kernel
def is_ranged(mean: np.ndarray, covariance: np.ndarray) -> bool:
    return bool(covariance[NEARNESS, NEARNESS] < (_RANGE_KNOWN * mean[NEARNESS]) ** 2)


wrapped = kernel(geometry.wrapped)


@kernel
def mouth(mean: np.ndarray) -> tuple[float, float, float]:
    """From the anchor, in metres."""
    level_m = np.cos(mean[ELEVATION]) / mean[NEARNESS]
    return level_m * np.cos(mean[AZIMUTH]), level_m * np.sin(mean[AZIMUTH]), np.sin(mean[ELEVATION]) / mean[NEARNESS]


@kernel
def _displaced(mean: np.ndarray, shift_m: np.ndarray, travel_s: float, out: np.ndarray) -> None:
    x, y, z = mouth(mean)
    speed_x = -mean[APPROACH_RATE] * x - mean[TURN_RATE] * y
    speed_y = -mean[APPROACH_RATE] * y + mean[TURN_RATE] * x
    x, y, z = x + travel_s * speed_x - shift_m[0], y + travel_s * speed_y - shift_m[1], z - shift_m[2]
    level_m2 = x * x + y * y + 1e-6
    out[AZIMUTH] = mean[AZIMUTH] + wrapped(np.arctan2(y, x) - mean[AZIMUTH])
    out[ELEVATION], out[NEARNESS] = np.arctan(z / np.sqrt(level_m2)), 1 / np.sqrt(level_m2 + z * z)
    level_m2 = max(level_m2, MOST_NEARNESS**-2)  # Rates have no bound at the anchor itself.
    out[TURN_RATE], out[APPROACH_RATE] = (x * speed_y - y * speed_x) / level_m2, -(x * speed_x + y * speed_y) / level_m2


@kernel
def displace(mean: np.ndarray, covariance: np.ndarray, shift_m: np.ndarray, travel_s: float) -> None:
    """In place: the person walks straight on for travel_s, and the anchor moves by shift_m."""
    slopes, centre, column = np.empty((_N_MOVED, _N_MOVED)), np.empty(_N_MOVED), np.empty(_N_MOVED)
    _displaced(mean, shift_m, travel_s, centre)
    for j in range(_N_MOVED):
        mean[j] += NUDGE
        _displaced(mean, shift_m, travel_s, column)
        mean[j] -= NUDGE
        for i in range(_N_MOVED):
            slopes[i, j] = (column[i] - centre[i]) / NUDGE
    for _ in range(2):  # F P F' = (F (F P)')'.
        for j in range(N_STATES):
            for i in range(_N_MOVED):
                column[i] = covariance[i, j]
            for i in range(_N_MOVED):
                covariance[i, j] = 0.0
                for k in range(_N_MOVED):
                    covariance[i, j] += slopes[i, k] * column[k]
        for i in range(N_STATES):
            for j in range(i):
                covariance[i, j], covariance[j, i] = covariance[j, i], covariance[i, j]
    for i in range(_N_MOVED):
        mean[i] = centre[i]
    keep_in_range(mean)


@kernel
def carry(tracks: np.ndarray, shift_m: np.ndarray) -> None:
    """Anchors ride with the rig, so that the coordinates stay nearly those that its sensors measure."""
    for track in tracks:
        if track.existence > 0:
            for mode in range(N_MODES):
                displace(track.mean[mode], track.covariance[mode], shift_m, 0.0)
                if track.mean[mode, NEARNESS] <= LEAST_NEARNESS and is_ranged(track.mean[mode], track.covariance[mode]):
                    track.existence = 0.0  # Left behind.
            for axis in range(3):
                track.anchor_m[axis] += shift_m[axis]


@kernel
def take_place(track: Track, other: Track) -> None:
    assign(track.anchor_m, other.anchor_m)
    assign(track.modes, other.modes)
    assign(track.mean, other.mean)
    assign(track.covariance, other.covariance)
