"""Directions and angles, as in REP 103: x forward, y left, z up; azimuth counter-clockwise from x."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

Angle = TypeVar("Angle", float, np.ndarray)


def wrapped(angle_rad: Angle) -> Angle:
    """From -pi to pi."""
    return (angle_rad + np.pi) % (2 * np.pi) - np.pi


def direction_from_angles(azimuth_rad: ArrayLike, elevation_rad: ArrayLike) -> np.ndarray:
    """Unit vectors, on a new last axis."""
    azimuth, elevation = np.broadcast_arrays(azimuth_rad, elevation_rad)
    level = np.cos(elevation)
    return np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], axis=-1)


def angles_from_direction(vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Azimuth and elevation in radians of (..., 3) vectors of any length."""
    x, y, z = vector[..., 0], vector[..., 1], vector[..., 2]
    return np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
