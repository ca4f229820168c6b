"""The camera's yaw that makes the boxes point where the bearings do."""

import math
from dataclasses import dataclass, replace

import numpy as np

from sep_tracking.core.errors import InputError
from sep_tracking.core.geometry import angles_from_direction, wrapped
from sep_tracking.core.rig import Rig
from sep_tracking.core.transforms import moved
from sep_tracking.pipeline.calibration.walk import LEAST_SCANS, Walk
from sep_tracking.pipeline.image_plane import mouth_rays
from sep_tracking.tracking.cbmember.tracks import HEIGHT, X

_STATURE_M, _RANGE_ERROR = 1.72, 0.2
_SCALE_RAD = np.radians(4)
_OFF_CENTRE_RAD = np.radians(1)  # A box's middle is not quite the mouth, however long the recording.
_LEAST_SWEEP_RAD, _LEAST_SHARE = np.radians(15), 0.5


@dataclass(frozen=True)
class YawFit:
    """error_rad: its standard error. scatter_rad: of one bearing. agrees: for each row of the walk."""

    yaw_rad: float
    error_rad: float
    scatter_rad: float
    agrees: np.ndarray


def turned(rig: Rig, yaw_rad: float) -> Rig:
    """A camera without a position is put at the rig's origin."""
    camera = rig.camera
    rpy_rad = (*camera.rpy_rad[:2], yaw_rad)
    return replace(rig, camera=replace(camera, position_m=camera.position_m or (0.0, 0.0, 0.0), rpy_rad=rpy_rad))


def fit_yaw(walk: Walk, rig: Rig) -> YawFit:
    """Every yaw is tried, so the rig's own plays no part."""
    _check_sweep(walk, np.ones(len(walk.boxes), bool))
    yaw_rad, misses_rad = _best(walk, rig, walk.boxes)
    agrees = np.abs(misses_rad) < 2.5 * _SCALE_RAD
    if _support(_best(walk, rig, walk.boxes * [-1, 1, 1, 1])[1]) > 1.3 * _support(misses_rad) + LEAST_SCANS / 2:
        raise InputError(
            "the voice goes left when the person goes right: the video is mirrored or upside down, or the rig lists "
            "the microphones in the wrong order; `sep-tracking check` tests the order"
        )
    if agrees.sum() < LEAST_SCANS or agrees.mean() < _LEAST_SHARE:
        raise InputError(
            f"at the best yaw only {agrees.mean():.0%} of the speech comes from the person in view: record one "
            "person and no other voice, start the audio and the video together, and check the rig"
        )
    _check_sweep(walk, agrees)
    # The errors of one second go together, so each second counts once.
    seconds = walk.times_s[agrees].astype(int)
    means_rad = [misses_rad[agrees][seconds == second].mean() for second in np.unique(seconds)]
    parallax_rad = wrapped(_best(walk, rig, walk.boxes, 1 + _RANGE_ERROR)[0] - yaw_rad)
    error_rad = math.hypot(np.std(means_rad) / np.sqrt(len(means_rad)), parallax_rad, _OFF_CENTRE_RAD)
    return YawFit(yaw_rad, error_rad, float(misses_rad[agrees].std()), agrees)


def _check_sweep(walk: Walk, rows: np.ndarray) -> None:
    rays = mouth_rays(walk.lens, walk.boxes[rows] * np.eye(4)[X])
    sweep_rad = np.ptp(np.percentile(np.arctan2(rays[:, 0], rays[:, 2]), [5, 95]))
    if sweep_rad < _LEAST_SWEEP_RAD:
        raise InputError(
            f"the person moves only {np.degrees(sweep_rad):.0f} degrees across the view while talking: "
            "let them walk from one side of it to the other, and back"
        )


def _support(misses_rad: np.ndarray) -> float:
    """Welsch's M-estimator, to which a far miss costs no more than any other."""
    return float(np.exp(-((misses_rad / _SCALE_RAD) ** 2) / 2).sum())


def _best(walk: Walk, rig: Rig, boxes: np.ndarray, stretch: float = 1.0) -> tuple[float, np.ndarray]:
    """The yaw, and by how much each bearing then misses its box. The box's height gives the range."""
    rays, lens = mouth_rays(walk.lens, boxes), walk.lens
    depths_m = stretch * _STATURE_M * lens.matrix[1, 1] / (boxes[:, HEIGHT] * lens.size_px[0])
    mouths_m = rays * (depths_m / rays[:, 2])[:, None]

    def misses_rad(yaw_rad: float) -> np.ndarray:
        return _misses_rad(walk, rig, moved(np.asarray(turned(rig, yaw_rad).camera.rig_from_optical), mouths_m))

    yaw_rad = 0.0
    for reach_deg, step_deg in ((180, 2), (2, 0.05)):
        yaws_rad = wrapped(yaw_rad + np.radians(np.arange(-reach_deg, reach_deg, step_deg)))
        yaw_rad = max(yaws_rad.tolist(), key=lambda yaw_rad: _support(misses_rad(yaw_rad)))
    return yaw_rad, misses_rad(yaw_rad)


def _misses_rad(walk: Walk, rig: Rig, mouths_m: np.ndarray) -> np.ndarray:
    """In azimuth, to the nearer of a flat array's two mirrors; a line has only the angle to its axis."""
    misses_rad = np.zeros(len(mouths_m))
    for index, array in enumerate(rig.arrays):
        rows = walk.arrays == index
        seen, heard, blind = mouths_m[rows] - array.centre_m, walk.directions[rows], array.blind_axis
        seen /= np.linalg.norm(seen, axis=1, keepdims=True)
        if len(array.span) == 1:
            misses_rad[rows] = np.subtract(*np.arcsin(np.clip([seen @ array.span[0], heard @ array.span[0]], -1, 1)))
        else:
            mirrors = np.array([heard, heard - 2 * np.outer(heard @ blind, blind)])
            first, second = wrapped(angles_from_direction(seen)[0] - angles_from_direction(mirrors)[0])
            misses_rad[rows] = np.where(np.abs(first) < np.abs(second), first, second)
    return misses_rad
