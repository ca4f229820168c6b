"""The fusion stage's method `particles`: two arrays' bearings, paired by their sound, move a particle filter each."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import BASELINE_M, Rig
from sep_tracking.core.settings import Settings, setting
from sep_tracking.core.values import NS_PER_S, Bearing, BearingScan, Speaker, SpeakerSet
from sep_tracking.pipeline.fusion_base import Fusion
from sep_tracking.pipeline.placement import MOUTH_HEIGHT_M, Placement
from sep_tracking.pipeline.status import Status
from sep_tracking.tracking.walkers import Ray, Walker, crossing

_LEAST_ALIKE, _LEAST_FIT = 0.0, 0.005
_BIRTH_SCANS, _BIRTH_M = 2, 0.4  # So many crossings in a row, this close together, are somebody.
_LOST_M = 0.5
_SPEAKING_S, _SHOWN_S = 0.25, 10.0


@dataclass(frozen=True)
class TriangulationSettings(Settings):
    walkers: int = setting(2, "particles: how many people there are.", low=1, high=16)


@dataclass
class _Person:
    id: int
    walker: Walker
    silent_s: float = 0.0


class TriangulationFusion(Fusion):
    """Tracks are in the rig's frame."""

    def __init__(self, settings: TriangulationSettings, rig: Rig) -> None:
        if len(rig.arrays) != 2 or not rig.has_baseline:
            raise InputError(f"this tracker needs two arrays over {BASELINE_M} m apart: use fusion.method=lmb")
        self.status, self._rig, self._n_people = Status(), rig, settings.walkers
        self.placement = Placement(rig, rig.frame_id, self.status)
        self._height_m, self._ids = 0.0 if rig.height_m is None else MOUTH_HEIGHT_M - rig.height_m, itertools.count(1)
        self.reset()

    def reset(self) -> None:
        self._rng, self._first = np.random.default_rng(0), BearingScan(0, 0, ())
        self._people: list[_Person] = []
        self._strangers: list[tuple[np.ndarray, int]] = []  # Each with the scans that it has lasted.

    def on_bearings(self, scan: BearingScan) -> list[SpeakerSet]:
        if scan.array == 0:
            step_s = (scan.stamp_ns - self._first.stamp_ns) / NS_PER_S
            if not 0 <= step_s < _SHOWN_S:
                self.reset()
            for person in self._people:
                person.walker.predict(step_s)
                person.silent_s += step_s
            self._first = scan
            return []
        self._update(self._paired(self._first.bearings if self._first.stamp_ns == scan.stamp_ns else (), scan.bearings))
        return [SpeakerSet(scan.stamp_ns, tuple(_speaker(one) for one in self._people if one.silent_s < _SHOWN_S))]

    def _paired(self, *scans: tuple[Bearing, ...]) -> list[list[Ray]]:
        """The rays of each source: two if the arrays' signals correlate, else one."""
        rays = [
            [Ray(a.centre_m, b.direction, b.information) for b in s]
            for a, s in zip(self._rig.arrays, scans, strict=True)
        ]
        alike = np.reshape([np.dot(a.pattern, b.pattern) for a, b in itertools.product(*scans)], tuple(map(len, scans)))  # type: ignore[arg-type]
        pairs = [pair for pair in zip(*linear_sum_assignment(alike, True), strict=True) if alike[pair] > _LEAST_ALIKE]
        alone = [[ray] for k in range(2) for i, ray in enumerate(rays[k]) if all(pair[k] != i for pair in pairs)]
        return [[rays[0][first], rays[1][second]] for first, second in pairs] + alone

    def _update(self, sources: list[list[Ray]]) -> None:
        before, self._strangers = self._strangers, []
        fits = np.reshape(
            [one.walker.fit(rays) for rays in sources for one in self._people], (len(sources), len(self._people))
        )
        gains = np.log(np.maximum(fits / _LEAST_FIT, 1)) * np.reshape([len(rays) for rays in sources], (-1, 1))
        owners = {k: self._people[i] for k, i in zip(*linear_sum_assignment(gains, True), strict=True) if gains[k, i]}
        for index, rays in enumerate(sources):
            if person := owners.get(index):
                if len(rays) == 2 or person.silent_s < 1:  # One ray fits too many places to find a lost walker.
                    person.walker.update(rays)
                    person.silent_s = 0.0
            elif (point_m := crossing(rays)) is not None:
                age = 1 + max((age for at_m, age in before if np.linalg.norm(at_m - point_m) < _BIRTH_M), default=0)
                self._strangers.append((point_m, age))
                if age >= _BIRTH_SCANS:
                    self._bear(point_m)

    def _bear(self, point_m: np.ndarray) -> None:
        """Once everybody is known, it is the nearest silent one, who has strayed."""
        walker = Walker(point_m, self._height_m, self._rng)
        if len(self._people) < self._n_people:
            self._people.append(_Person(next(self._ids), walker))
        elif silent := [person for person in self._people if person.silent_s > _SPEAKING_S / 2]:
            person = min(
                silent,
                key=lambda one: np.linalg.norm(one.walker.points_m[:, :2].mean(axis=0) - point_m) / (1 + one.silent_s),
            )
            person.walker, person.silent_s = walker, 0.0


def _speaker(person: _Person) -> Speaker:
    points_m, speaking = person.walker.points_m, 0.5 ** (person.silent_s / _SPEAKING_S) ** 2
    covariance_m2 = np.cov(points_m.T) + np.diag([1e-4, 1e-4, 0.04])
    is_placed = bool(np.trace(covariance_m2[:2, :2]) < _LOST_M**2)
    return Speaker(person.id, points_m.mean(axis=0), covariance_m2, is_placed, 1.0, speaking)
