"""Where the rig and its camera are in the world, from the rig file, TF and camera_info."""

import math
from typing import NamedTuple

import numpy as np

from sep_tracking.core.camera import Lens, pinhole
from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import BASELINE_M, Rig
from sep_tracking.core.transforms import Transform, TransformBuffer
from sep_tracking.core.values import BoxScan
from sep_tracking.pipeline.status import Status

_USUAL_WORLDS = ("odom", "base_footprint", "base_link")
USUAL_HEIGHT_M, MOUTH_HEIGHT_M = 1.1, 1.5
_IDENTITY = np.eye(4)
_GRID = np.stack(np.meshgrid(*[np.linspace(0, 1, 5)] * 2), axis=-1)  # Over an image, in shares of its size.


class View(NamedTuple):
    lens: Lens
    world_from_optical: np.ndarray
    is_remote: bool = False  # From an array.


class Placement:
    """What cannot be placed is None, and `status` says why. The rig file wins over camera_info and TF."""

    def __init__(self, rig: Rig, world_frame: str, status: Status) -> None:
        self._rig, self._wanted, self._status = rig, world_frame.lstrip("/"), status
        self._transforms = TransformBuffer()
        self._lens, self._rig_from_optical = rig.camera.lens, rig.camera.rig_from_optical
        self._optical_frame = ""
        self._has_transforms = False
        self._size_px: tuple[int, int] | None = None
        self._passed: object = None  # The last calibration that passed its check.

    def add_transform(self, transform: Transform) -> None:
        self._has_transforms = True
        if not self._transforms.add(transform):
            self._status.counts["invalid_transforms"] += 1

    def add_lens(self, lens: Lens) -> None:
        self._lens, self._optical_frame = self._rig.camera.lens or lens, lens.frame_id

    def world_frame(self) -> str:
        """The one asked for; else the first usual one that TF links to the rig; else the rig's own."""
        rig_frame = self._rig.frame_id
        if self._wanted or not self._has_transforms:
            return self._wanted or rig_frame
        linked = next((frame for frame in _USUAL_WORLDS if self._transforms.are_linked(frame, rig_frame)), rig_frame)
        if linked != "odom" and self._transforms.knows("odom"):
            self._status.report("unlinked", f"{_no_link('odom', rig_frame)}; until then, tracks are in '{linked}'")
        else:
            self._status.clear("unlinked")
        return linked

    def world_from_rig(self, stamp_ns: int) -> np.ndarray | None:
        world = self.world_frame()
        return _IDENTITY if world == self._rig.frame_id else self._lookup("pose", world, self._rig.frame_id, stamp_ns)

    def floor_m(self, world_from_rig: np.ndarray) -> tuple[float, float]:
        """The floor's height in the world, and how far off that may be."""
        rig_m = float(world_from_rig[2, 3])
        if self._rig.height_m is not None:
            return rig_m - self._rig.height_m, 0.03
        return (0.0, 0.1) if 0.2 < rig_m < 3 else (rig_m - USUAL_HEIGHT_M, 0.4)

    def lens(self, size_px: tuple[int, int] | None) -> Lens | None:
        """For images of this size, if that is known."""
        lens, fov_rad = self._lens, self._rig.camera.fov_rad
        try:
            if lens is not None:
                lens = self._checked(lens).resized(size_px or lens.size_px)
            elif fov_rad and size_px:
                lens = pinhole(size_px, fov_rad)
            else:
                raise InputError(
                    "the camera has no calibration: publish camera_info, or give the rig's camera a 'calibration' "
                    "or, for our own detector, a 'fov'"
                )
        except InputError as error:
            self._status.report("lens", f"boxes are ignored, since {error}")
            return None
        self._status.clear("lens")
        return lens

    def view(self, scan: BoxScan) -> View | None:
        self._size_px = scan.size_px or self._size_px  # An empty message has no place for it.
        if not (scan.boxes or self._size_px or self._lens):
            return None
        lens, world_from_rig = self.lens(self._size_px), self.world_from_rig(scan.stamp_ns)
        if lens is None or world_from_rig is None:
            return None
        rig_from_optical, optical_frame = self._rig_from_optical, scan.frame_id or self._optical_frame
        if rig_from_optical is None:
            rig_from_optical = self._lookup("camera_pose", self._rig.frame_id, optical_frame, scan.stamp_ns)
        if rig_from_optical is None:
            return None
        baseline_m = max(math.dist(array.centre_m, rig_from_optical[:3, 3]) for array in self._rig.arrays)
        return View(lens, world_from_rig @ rig_from_optical, baseline_m > BASELINE_M)

    def _checked(self, lens: Lens) -> Lens:
        """OpenCV gives NaN, or rays out of order, where it cannot undo a distortion."""
        from sep_tracking.vision.lens import slopes_of  # A robot with no camera is spared OpenCV's start.

        if (content := (lens.size_px, lens.model, lens.matrix.tobytes(), lens.distortion.tobytes())) != self._passed:
            slopes = slopes_of(lens, (_GRID * lens.size_px).reshape(-1, 2)).reshape(_GRID.shape)
            across, down = np.diff(slopes[2, :, 0]), np.diff(slopes[:, 2, 1])
            if not (np.isfinite(slopes).all() and min(*across, *down) > 0):
                raise InputError(
                    "the calibration folds the image over, or spans 180 degrees: calibrate again, or crop the image"
                )
            self._passed = content
        return lens

    def _lookup(self, kind: str, target: str, source: str, stamp_ns: int) -> np.ndarray | None:
        pose = self._transforms.lookup(target, source, stamp_ns)
        if pose is not None:
            self._status.clear(kind)
        elif self._transforms.are_linked(target, source):
            problem = f"TF has no pose of '{source}' in '{target}' at the sensor's time: check that it is still "
            self._status.report(kind, problem + "published, and that all computers keep the same time")
        else:
            cure = ", or give the rig's camera a 'position'" * (kind == "camera_pose")
            self._status.report(kind, _no_link(target, source) + cure)
        return pose


def _no_link(target: str, source: str) -> str:
    return f"TF does not link '{source}' to '{target}': publish that transform (a bag has /tf_static at its start)"
