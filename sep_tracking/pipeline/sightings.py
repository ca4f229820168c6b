"""Turns boxes in pixels into what the tracker takes: slopes of rays from a camera in the world."""

import numpy as np

from sep_tracking.core.values import LOOK_SIZE, Box
from sep_tracking.pipeline.placement import View
from sep_tracking.tracking.body import BLOB, FACE, PERSON, Boxes, Eye

KINDS = {"person": PERSON, "blob": BLOB, "face": FACE}  # The most telling first.
_MARGIN = 0.025  # Many cameras' outermost pixels are black, or blurred by the detector.
_SMALLEST_SLOPE = 1e-6
_OUTWARDS = np.array([-1, -1, 1, 1])
_NO_LOOK = np.zeros(LOOK_SIZE)


def sighting(
    boxes: list[Box], kind: str, view: View, floor_m: tuple[float, float], period_s: float
) -> tuple[Boxes, Eye]:
    """boxes: all of that kind. floor_m: its height in the world, and that height's error. period_s: the camera's."""
    from sep_tracking.vision.lens import slopes_of  # A robot with no camera is spared OpenCV's start.

    lens, size_px = view.lens, np.tile(view.lens.size_px, 2)
    edges_px = np.array([*(box.edges_px for box in boxes), size_px * [0, 0, 1, 1]], float).clip(0, size_px)
    points_px = np.repeat((edges_px[:, None, :2] + edges_px[:, None, 2:]) / 2, 4, axis=1)
    points_px[:, range(4), [0, 1, 0, 1]] = edges_px  # The middle of each edge.
    edges = _OUTWARDS * slopes_of(lens, points_px.reshape(-1, 2)).reshape(-1, 4, 2)[:, range(4), [0, 1, 0, 1]]
    is_cut = _OUTWARDS * (edges_px[-1] - edges_px[:-1]) < _MARGIN * size_px
    scores = np.array([box.score for box in boxes], float).clip(0, 1)
    looks = np.array([_NO_LOOK if box.look is None else box.look for box in boxes], float).reshape(-1, LOOK_SIZE)
    pose, edges = view.world_from_optical, np.ascontiguousarray(edges)
    eye = Eye(
        pose[:3, 3].copy(), pose[:3, :3].T.copy(), edges[-1], float(1 / lens.matrix[0, 0]), *floor_m, view.is_remote
    )
    is_sound = (edges[:-1, :2] + edges[:-1, 2:] > _SMALLEST_SLOPE).all(axis=1)  # Not so beyond the image.
    return Boxes(edges[:-1][is_sound], is_cut[is_sound], scores[is_sound], looks[is_sound], KINDS[kind], period_s), eye
