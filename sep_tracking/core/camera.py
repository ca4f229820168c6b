"""The camera's geometry. In pixel coordinates, the image spans 0 to its width and 0 to its height."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from sep_tracking.core.errors import InputError

# The optical frame looks along z, with x to the right and y down; a camera_link looks along x, with z up.
LINK_FROM_OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
_COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8,), "equidistant": (4,)}
MAX_SIDE_PX = 8192


def check_image_size(size_px: tuple[int, int]) -> None:
    if max(size_px) > MAX_SIDE_PX:
        raise InputError(f"the images are {size_px[0]}x{size_px[1]}: scale them to at most {MAX_SIDE_PX} each way")


@dataclass(frozen=True)
class Lens:
    """A calibration, as in camera_info. size_px: width, height. frame_id: the optical frame, if TF has it."""

    size_px: tuple[int, int]
    matrix: np.ndarray
    model: str = "plumb_bob"
    distortion: np.ndarray = field(default_factory=lambda: np.zeros(5))
    frame_id: str = ""

    def __post_init__(self) -> None:
        if not (np.isfinite(self.matrix).all() and np.isfinite(self.distortion).all()):
            raise InputError("the camera's calibration holds a value that is no number")
        check_image_size(self.size_px)
        if min(*self.size_px, self.matrix[0, 0], self.matrix[1, 1]) <= 0:
            raise InputError("the camera is not calibrated: calibrate it, or give the rig's camera a 'fov'")
        if len(self.distortion) not in _COEFFICIENTS.get(self.model, ()):
            raise InputError(
                f"the distortion model '{self.model}' with {len(self.distortion)} coefficients is unknown: use "
                "plumb_bob with 5, rational_polynomial with 8 or equidistant with 4"
            )

    def resized(self, size_px: tuple[int, int]) -> "Lens":
        """For the same view at another resolution."""
        if size_px == self.size_px:
            return self
        scales = np.divide(size_px, self.size_px)
        if abs(scales[0] / scales[1] - 1) > 0.02:
            raise InputError(
                "the images are {}x{} but the calibration is for {}x{}, another shape: ".format(*size_px, *self.size_px)
                + "calibrate the camera at the size that it runs at"
            )
        matrix = self.matrix.copy()
        matrix[:2] *= scales[:, None]
        matrix[:2, 2] += (scales - 1) / 2  # A calibration counts from the first pixel's centre.
        return replace(self, size_px=size_px, matrix=matrix)


def pinhole(size_px: tuple[int, int], fov_rad: float) -> Lens:
    """An undistorted lens with this horizontal field of view."""
    focal_px, (x_px, y_px) = size_px[0] / 2 / math.tan(fov_rad / 2), (np.array(size_px) - 1) / 2
    return Lens(size_px, np.array([[focal_px, 0, x_px], [0, focal_px, y_px], [0, 0, 1]]))


@dataclass(frozen=True)
class Camera:
    """What the rig file says of the camera; camera_info and TF can give the rest.

    position_m, rpy_rad: of its camera_link in the rig's frame. fov_rad: horizontal, in place of a calibration.
    """

    lens: Lens | None = None
    fov_rad: float | None = None
    position_m: tuple[float, ...] | None = None
    rpy_rad: tuple[float, ...] = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        if self.fov_rad is not None and not 0.1 <= self.fov_rad <= 2.6:
            raise InputError(f"the camera's fov is {self.fov_rad:g}: give 0.1 to 2.6, in radians")
        if not all(abs(angle) <= 2 * math.pi + 1e-3 for angle in self.rpy_rad):
            raise InputError(f"the camera's rpy is {list(self.rpy_rad)}: give radians, not degrees")
        if self.position_m is not None and not math.hypot(*self.position_m) <= 20:
            raise InputError(f"the camera is at {list(self.position_m)}, over 20 m from the rig: give metres")

    @property
    def rig_from_optical(self) -> np.ndarray | None:
        if self.position_m is None:
            return None
        from scipy.spatial.transform import Rotation  # Slow to import, and most rigs have no camera.

        rig_from_link = np.eye(4)
        rig_from_link[:3, :3], rig_from_link[:3, 3] = (
            Rotation.from_euler("xyz", self.rpy_rad).as_matrix(),
            self.position_m,
        )
        return np.asarray(rig_from_link @ LINK_FROM_OPTICAL)
