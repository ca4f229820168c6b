"""Who is worth reporting, and where they are."""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.tracking.coordinates import is_ranged
from sep_tracking.tracking.gaussian import collapsed, sight
from sep_tracking.tracking.state import AZIMUTH, NEARNESS

_LOST_RAD = 0.25  # A direction as unsure as this is no longer reported.


@kernel
def report(tracks: np.ndarray, shown_s: float) -> np.ndarray:
    """A row for each person: id, existence, speaking, range known, position (3), covariance (9)."""
    rows, count = np.zeros((len(tracks), 16)), 0
    for track in tracks:
        # A brief sound or glimpse may have been no person, so it is not reported for long.
        patience_s = min(shown_s, 1 + 2 * (track.heard_s + track.seen_s) ** 2)
        if not track.id or track.lent_rad or track.existence < 0.5 or min(track.silent_s, track.unseen_s) > patience_s:
            continue
        mean, covariance = collapsed(track)
        if covariance[AZIMUTH, AZIMUTH] > _LOST_RAD**2 and track.speaking < 0.5:
            continue
        row, slopes, range_m = rows[count], sight(mean, np.zeros(3)), 1 / mean[NEARNESS]
        is_glimpsed = track.unseen_s < 1 and not track.was_whole  # Half a body's size says little of the range.
        row[0], row[1], row[2] = track.id, track.existence, track.speaking
        row[3] = is_ranged(mean, covariance) and not is_glimpsed
        for i in range(3):
            row[4 + i] = track.anchor_m[i] + range_m * slopes[0, i]
            slopes[3, i] = -range_m * slopes[0, i]
        for i in range(3):
            for j in range(3):
                for k in range(3):
                    for m in range(3):
                        row[7 + 3 * i + j] += range_m**2 * slopes[1 + k, i] * covariance[k, m] * slopes[1 + m, j]
        count += 1
    return rows[:count].copy()
