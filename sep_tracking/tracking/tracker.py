"""One labelled multi-Bernoulli filter over everybody around the robot, in the world frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sep_tracking.core.rig import MicArray
from sep_tracking.core.settings import Settings, setting
from sep_tracking.core.values import Bearing, Speaker
from sep_tracking.tracking.hearing import hear
from sep_tracking.tracking.labels import confirm, report
from sep_tracking.tracking.motion import predict
from sep_tracking.tracking.state import TRACK, Model

_CAPACITY = 64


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
    shown_s: float = setting(20.0, "How long a silent person is still reported.", low=0.5)
    memory_s: float = setting(120.0, "How long a silent person's place, and so their id, is remembered.", low=2)


class Tracker:
    """`advance` to a sensor's time, apply what it measured, then read `speakers`."""

    def __init__(self, settings: TrackerSettings, elevation_rad: float) -> None:
        self._settings = settings
        shared = {name: value for name, value in vars(settings).items() if name in Model._fields}
        self._model = Model(elevation_rad=elevation_rad, **shared)
        self._tracks = np.zeros(_CAPACITY, TRACK)
        self._next_id = 1

    def forget(self) -> None:
        """Drop everybody; their ids are never given again."""
        self._tracks["existence"] = 0

    def advance(self, step_s: float) -> None:
        predict(self._tracks, step_s, self._model)

    def hear(self, bearings: Sequence[Bearing], array: MicArray, period_s: float) -> None:
        """Apply one scan of an array that scans every period_s; the array and its bearings are in the world frame."""
        directions = np.array([bearing.direction for bearing in bearings], float).reshape(-1, 3)
        informations = np.array([bearing.information for bearing in bearings], float).reshape(-1, 3, 3)
        speech = np.array([bearing.speech for bearing in bearings], float)
        hear(self._tracks, array.centre_m, array.span, directions, informations, speech, self._model, period_s)
        settings = self._settings
        self._next_id = confirm(
            self._tracks, self._next_id, settings.confirm_existence, settings.confirm_s, settings.memory_s
        )

    def speakers(self) -> list[Speaker]:
        """In the order of their ids."""
        rows = sorted(report(self._tracks, self._settings.shown_s), key=lambda row: row[0])
        return [Speaker(int(r[0]), r[4:7], r[7:].reshape(3, 3), bool(r[3]), float(r[1]), float(r[2])) for r in rows]
