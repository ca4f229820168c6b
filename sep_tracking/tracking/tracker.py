"""One labelled multi-Bernoulli filter over everybody around the robot, in the world frame."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter, itemgetter

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.rig import MicArray
from sep_tracking.core.settings import Settings, setting
from sep_tracking.core.transforms import moved
from sep_tracking.core.values import Bearing, Speaker
from sep_tracking.tracking.body import Boxes, Eye
from sep_tracking.tracking.coordinates import carry
from sep_tracking.tracking.hearing import hear
from sep_tracking.tracking.labels import confirm, merge_twins, misfit
from sep_tracking.tracking.motion import predict
from sep_tracking.tracking.report import report
from sep_tracking.tracking.seeing import see
from sep_tracking.tracking.state import SEVERAL_ARRAYS, TRACK, Model, Track, packed

_CAPACITY = 64
_RELABELLED_RAD = 0.3
_AT_ORIGIN = np.eye(4)


@dataclass(frozen=True)
class TrackerSettings(Settings):
    detection_probability: float = setting(
        0.47,
        "Chance that a scan holds a bearing of somebody speaking; a lower one keeps people speaking for longer.",
        low=0.05,
        high=0.95,
    )
    births_hz: float = setting(
        0.005,
        "How often a new voice is expected; a higher one gives ids sooner, and more false ones.",
        low=1e-4,
        high=10,
    )
    speech_starts_hz: float = setting(2.0, "How readily somebody who has just paused goes on.", low=0.01, high=10)
    speech_ends_hz: float = setting(0.5, "How often somebody who is speaking pauses.", low=0.01, high=10)
    stay_s: float = setting(300.0, "How long people stay, on average.", low=1)
    confirm_existence: float = setting(
        0.75, "A track gets an id when it is this likely to be a person.", low=0.5, high=0.999
    )
    confirm_s: float = setting(0.03, "A track gets an id only after this much speech.", low=0, high=5)
    confirm_seen_s: float = setting(0.1, "Or after it has looked like a person for this long.", low=0, high=5)
    shown_s: float = setting(20.0, "How long a silent, unseen person is still reported.", low=0.5)
    memory_s: float = setting(
        120.0, "How long a silent, unseen person's place and look, and so their id, is remembered.", low=2
    )


class Tracker:
    """`advance` to a sensor's time, apply what it measured, then read `speakers`."""

    def __init__(self, settings: TrackerSettings, elevation_rad: float, *, is_triangulating: bool = False) -> None:
        self._settings = settings
        shared = {name: value for name, value in vars(settings).items() if name in Model._fields}
        shared |= SEVERAL_ARRAYS if is_triangulating else {}
        self._model = packed(Model(elevation_rad=elevation_rad, **shared))
        self._tracks = np.zeros(_CAPACITY, TRACK)
        self._bytes = self._tracks.view(np.uint8).reshape(_CAPACITY, -1)
        # Going back in time labels people anew, so a track's label is not the id that is reported.
        self._next_label, self._next_id = 1, itertools.count(1)
        self._ids: dict[int, int] = {}

    def forget(self) -> None:
        """Drop everybody; their ids are never given again."""
        self._tracks["existence"] = 0

    def advance(self, step_s: float) -> None:
        predict(self._tracks, step_s, self._model)

    def carry(self, shift_m: np.ndarray) -> None:
        """Tell how far the rig has moved."""
        carry(self._tracks, shift_m)

    def hear(
        self, bearings: Sequence[Bearing], array: MicArray, period_s: float, world_from_rig: np.ndarray = _AT_ORIGIN
    ) -> None:
        """Apply one scan of an array that scans every period_s."""
        directions = np.array([bearing.direction for bearing in bearings], float).reshape(-1, 3)
        informations = np.array([bearing.information for bearing in bearings], float).reshape(-1, 3, 3)
        speech = np.array([bearing.speech for bearing in bearings], float)
        shared = [bearing.pattern for bearing in bearings if bearing.pattern is not None]
        patterns = np.array(shared, np.float32) if shared else np.empty((len(speech), 0), np.float32)
        centre_m, span = array.centre_m, array.span
        if world_from_rig.tobytes() != _AT_ORIGIN.tobytes():  # Turning costs as much as the update.
            turn, centre_m = world_from_rig[:3, :3], moved(world_from_rig, centre_m)
            span, directions, informations = span @ turn.T, directions @ turn.T, turn @ informations @ turn.T
        hear(self._tracks, centre_m, span, directions, informations, speech, patterns, self._model, period_s)
        self._confirm()

    def see(self, boxes: Boxes, eye: Eye) -> None:
        see(self._tracks, boxes, eye, self._model)
        merge_twins(self._tracks, boxes.period_s, self._model)
        self._confirm()

    def look_afresh(self) -> None:
        """The detector has lost its background, so those who keep still will have no box: miss nobody for that."""
        self._tracks["unseen_s"] = np.maximum(self._tracks["unseen_s"], self._model.sought_s)

    def speakers(self) -> list[Speaker]:
        """In the order of their ids."""
        rows = report(self._tracks, self._settings.shown_s)
        if len(self._ids) > 4 * _CAPACITY:
            self._ids = {label: self._ids[label] for label in self._tracks["id"].tolist() if label in self._ids}
        speakers, covariances_m2 = [], rows[:, 7:].reshape(-1, 3, 3)
        for k, (label, existence, speaking, is_ranged) in sorted(enumerate(rows[:, :4].tolist()), key=itemgetter(1)):
            key = self._ids.get(int(label)) or self._ids.setdefault(int(label), next(self._next_id))
            speakers.append(Speaker(key, rows[k, 4:7], covariances_m2[k], bool(is_ranged), existence, speaking))
        return sorted(speakers, key=attrgetter("id"))

    def snapshot(self) -> np.ndarray:
        """The slots up to the last one in use, as bytes, which NumPy copies far faster than records."""
        return self._bytes[: _n_slots_used(self._tracks)].copy()

    def restore(self, snapshot: np.ndarray) -> None:
        self.forget()
        self._bytes[: len(snapshot)] = snapshot

    def keep_ids(self, snapshot: np.ndarray) -> None:
        """After going back and forward again to the snapshot's time: whoever was labelled anew has their old id."""
        before, now = (_by_label(tracks) for tracks in (snapshot.ravel().view(TRACK), self._tracks))
        lost = {label: track for label, track in before.items() if label in self._ids and label not in now}
        fresh = {label: track for label, track in now.items() if label not in self._ids}
        pairs = sorted((misfit(lost[old], fresh[new], _RELABELLED_RAD), old, new) for old in lost for new in fresh)
        for doubt, old, new in pairs:
            if doubt < 1 and old in self._ids and new not in self._ids:
                self._ids[new] = self._ids.pop(old)

    def _confirm(self) -> None:
        settings = self._settings
        earned = settings.confirm_existence, settings.confirm_s, settings.confirm_seen_s
        self._next_label = confirm(self._tracks, self._next_label, self._model, *earned, settings.memory_s)


@kernel
def _n_slots_used(tracks: np.ndarray) -> int:
    n_slots = len(tracks)
    while n_slots and tracks[n_slots - 1].existence == 0:
        n_slots -= 1
    return n_slots


def _by_label(tracks: np.ndarray) -> dict[int, Track]:
    return {int(tracks["id"][slot]): tracks[slot] for slot in np.flatnonzero(tracks["id"] * tracks["existence"])}
