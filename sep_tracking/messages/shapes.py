"""The geometry that shows a position's uncertainty."""

import numpy as np

from sep_tracking.core.transforms import quaternion_of

_SIGMAS = 2.0
_SMALLEST_M = 0.01  # RViz refuses a scale of zero.
_WIDEST_RAD = np.pi / 2
_TURN_RAD = np.linspace(0.0, 2 * np.pi, 13)
_CIRCLE = np.stack([np.cos(_TURN_RAD), np.sin(_TURN_RAD)], axis=1)


def unit(vector: np.ndarray) -> np.ndarray:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-9))


def ellipsoid(covariance_m2: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (3,) diameters in metres and the (4,) x, y, z, w orientation of the two-sigma ellipsoid."""
    variances, axes = np.linalg.eigh(covariance_m2)
    diameters_m = np.maximum(2 * _SIGMAS * np.sqrt(np.maximum(variances, 0.0)), _SMALLEST_M)
    return diameters_m, quaternion_of(axes * np.sign(np.linalg.det(axes)))


def cone_rim(position_m: np.ndarray, covariance_m2: np.ndarray) -> np.ndarray:
    """(13, 3) unit vectors: a closed loop two sigmas round the direction of position_m from the origin."""
    direction = unit(position_m)
    across = np.linalg.svd(direction[None])[2][1:]
    variances, axes = np.linalg.eigh(across @ covariance_m2 @ across.T / max(position_m @ position_m, 1e-9))
    half_angles_rad = np.minimum(_SIGMAS * np.sqrt(np.maximum(variances, 0.0)), _WIDEST_RAD)
    offsets_rad = (_CIRCLE * half_angles_rad) @ axes.T @ across
    angles_rad = np.linalg.norm(offsets_rad, axis=1, keepdims=True)
    return np.asarray(np.cos(angles_rad) * direction + np.sinc(angles_rad / np.pi) * offsets_rad)
