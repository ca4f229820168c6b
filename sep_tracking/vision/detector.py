"""Boxes round the people in the images of a camera that is mostly at rest."""

import math

import cv2
import numpy as np

from sep_tracking.core.values import Box
from sep_tracking.vision.blob import Blob
from sep_tracking.vision.boxes import fine_edges, person_score
from sep_tracking.vision.handover import without_people
from sep_tracking.vision.look import look_of
from sep_tracking.vision.marks import CHANGED
from sep_tracking.vision.methods import METHODS, Subtractor
from sep_tracking.vision.pieces import find_blobs, split_at_heads
from sep_tracking.vision.scaling import shrunk
from sep_tracking.vision.steadiness import Landmarks, soft_grey

_MAX_PIXELS = 115_000  # Of the working image.
_MIN_SIDE_PX = 32
_MIN_LEVEL = 6.0
_MAX_FOREGROUND = 0.65
_SETTLE_S = 0.25
_LANDMARKS_S = 2.0
_KEPT_SCORE, _SHOWN_SCORE = 0.2, 0.5  # To be kept out of the background, and to get a box.


class Detector:
    """For images of one size. blindness: why the newest gave no boxes: `small`, `dark`, `unsettled`, or nothing."""

    def __init__(self, method: str, min_area: float) -> None:
        self._create, self._min_area = METHODS[method], min_area
        self._model: Subtractor | None = None
        self._people: list[Blob] = []
        self._rest: Landmarks | None = None  # Of a view that the background does not fit, held for _rest_s.
        self._rest_s = 0.0
        self.blindness = ""

    def process(self, image: np.ndarray, step_s: float) -> tuple[Box, ...] | None:
        """Take the next image, step_s after the last; None if it cannot be judged."""
        small = _shrunk(image)
        grey = soft_grey(small)
        self.blindness = "small" if min(grey.shape) < _MIN_SIDE_PX else "dark" if cv2.mean(grey)[0] < _MIN_LEVEL else ""
        if self.blindness:
            return None
        if self._model is not None and self._landmarks.are_in_place(grey):
            marks, contrast = self._model.subtract(small, step_s)
            if not self._model.is_lost and np.count_nonzero(marks > CHANGED) < _MAX_FOREGROUND * marks.size:
                self._rest = None
                scale = np.tile(np.divide(image.shape[1::-1], small.shape[1::-1]), 2)
                boxes = self._find(self._model, small, marks, contrast, scale)
                self._landmarks_s += step_s
                if self._landmarks_s > _LANDMARKS_S:
                    self._survey(self._model)
                return boxes
        self.blindness = "unsettled"
        self._settle(small, grey, step_s)
        return None

    def _find(
        self, model: Subtractor, small: np.ndarray, marks: np.ndarray, contrast: np.ndarray, scale: np.ndarray
    ) -> tuple[Box, ...]:
        min_area = self._min_area * marks.size
        blobs = find_blobs(marks, min_area)
        scored = [(blob, person_score(blob, model.judge(blob), contrast, min_area)) for blob in blobs]
        self._people = [blob for blob, score in scored if score >= _KEPT_SCORE]
        model.learn(self._people, [blob for blob, score in scored if score < _SHOWN_SCORE])
        room_level = model.empty_level()
        return tuple(
            Box(tuple((fine_edges(part, contrast) * scale).tolist()), score, "blob", look_of(part, small, room_level))
            for blob, score in scored
            if score >= _SHOWN_SCORE
            for part in split_at_heads(blob)
        )

    def _settle(self, small: np.ndarray, grey: np.ndarray, step_s: float) -> None:
        """Start a new background once the view has held still."""
        if self._model is None:
            self._start(small)
        elif self._rest is None or not self._rest.are_in_place(grey):
            self._rest, self._rest_s = Landmarks(grey), 0.0
        else:
            self._rest_s += step_s
            if self._rest_s >= _SETTLE_S:
                self._start(without_people(small, self._model.empty_scene(), self._people))

    def _start(self, scene: np.ndarray) -> None:
        self._model, self._rest = self._create(scene), None
        self._survey(self._model)

    def _survey(self, model: Subtractor) -> None:
        self._landmarks, self._landmarks_s = Landmarks(soft_grey(model.empty_scene())), 0.0


def _shrunk(image: np.ndarray) -> np.ndarray:
    """By a whole factor, and in colour."""
    height, width = image.shape[:2]
    factor = math.ceil(math.sqrt(height * width / _MAX_PIXELS))
    return shrunk(image, max(width // factor, 1), max(height // factor, 1))


def warm_up(method: str) -> None:
    """Compile every kernel, on a figure that steps into a tiled room."""
    tiles = np.indices((96, 128)) // 5
    room = (60 + 20 * ((tiles[0] ** 2 + 3 * tiles[1]) % 7)).astype(np.uint8)
    visited = room.copy()
    visited[30:70, 50:62] = 0
    detector = Detector(method, 0.001)
    for image in (room, room, visited, visited):
        detector.process(image, 0.5)
