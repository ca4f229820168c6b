"""Missed, false and switched labels against a scene's truth/tracks.csv."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from sep_tracking.core.geometry import angles_from_direction, wrapped
from sep_tracking.core.values import NS_PER_S, SpeakerSet

_GATE_RAD = np.radians(20)
_FIRST_S, _FRESH_S = 1.0, 0.15


def count_labels(sets: Sequence[SpeakerSet], truth_file: Path, mirror: bool = False) -> Counter[str]:
    """Counts of `frames`, `complete` ones, `targets`, and `missed`, `false` and `switched` labels, from 1 s on.

    A target is a person who is in view or speaking. A label is a person's within 20 degrees of azimuth, and stays
    theirs while it is that near. mirror: front and back count as the same.
    """
    truth = np.genfromtxt(truth_file, delimiter=",", names=True)
    stamps_s = np.array([moment.stamp_ns for moment in sets]) / NS_PER_S
    counts: Counter[str] = Counter()
    last: dict[int, int] = {}
    for time_s in np.unique(truth["time"][truth["time"] >= _FIRST_S]):
        people, newest = truth[truth["time"] == time_s], np.searchsorted(stamps_s, time_s + 1e-6) - 1
        speakers = sets[newest].in_rig_frame().speakers if newest >= 0 and time_s - stamps_s[newest] < _FRESH_S else ()
        true, found = np.radians(people["azimuth_deg"]), [angles_from_direction(s.position_m)[0] for s in speakers]
        turns = np.arcsin(np.sin(true))[:, None] - np.arcsin(np.sin(found)) if mirror else true[:, None] - found
        apart = np.abs(wrapped(turns))
        is_target = people["speaking"] + people["visible"] > 0
        is_kept = np.reshape([last.get(person) == s.id for person in people["id"] for s in speakers], apart.shape)
        gains = (apart < _GATE_RAD) * (1 + 10 * is_target[:, None] + 2 * is_kept - apart)
        pairs = [pair for pair in zip(*linear_sum_assignment(gains, maximize=True), strict=True) if gains[pair]]
        hits = {people["id"][person]: speakers[label].id for person, label in pairs if is_target[person]}
        counts.update(
            frames=1,
            complete=int(len(hits) == is_target.sum()),
            targets=int(is_target.sum()),
            missed=int(is_target.sum()) - len(hits),
            false=len(speakers) - len(pairs),
            switched=sum(last.get(person, label) != label for person, label in hits.items()),
        )
        last.update(hits)
    return counts
