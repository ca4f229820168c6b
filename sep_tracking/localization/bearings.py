"""From a peak's point to a direction in the rig's frame, and what is known of it."""

import numpy as np

from sep_tracking.core.kernel import kernel

_ELEVATION_ERROR_RAD = 0.12  # Floor and ceiling echo from the same azimuth, and drag the elevation.
_SCALE_ERROR = 0.03  # Of all delays alike: temperature, a housing, a near source.


@kernel
def _loosen(information: np.ndarray, axis: tuple[float, float, float], error: float) -> None:
    """Add error^2 to the variance along an axis (Sherman-Morrison), which keeps the unheard axes at zero."""
    pulled, total = np.zeros(3), 1 / error**2
    for i in range(3):
        for j in range(3):
            pulled[i] += information[i, j] * axis[j]
        total += pulled[i] * axis[i]
    for i in range(3):
        for j in range(3):
            information[i, j] -= pulled[i] * pulled[j] / total


@kernel
def as_bearings(
    points: np.ndarray, errors_rad: np.ndarray, span: np.ndarray, blind_axis: np.ndarray, sharpness: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Directions (peaks, 3) and information matrices (peaks, 3, 3). See `Grid` for the last three arguments."""
    directions, informations = np.empty((len(points), 3)), np.empty((len(points), 3, 3))
    for peak in range(len(points)):
        a, b, c = points[peak, 0], points[peak, 1], points[peak, 2]
        unheard = np.sqrt(max(1e-12, 1 - a * a - b * b - c * c))
        for i in range(3):
            directions[peak, i] = a * span[0, i] + b * span[1, i] + c * span[2, i] + unheard * blind_axis[i]
            for j in range(3):
                informations[peak, i, j] = sharpness[i, j] / errors_rad[peak] ** 2
        x, y, z = directions[peak, 0], directions[peak, 1], directions[peak, 2]
        length = np.sqrt(x * x + y * y + z * z)
        x, y, z = x / length, y / length, z / length
        directions[peak, 0], directions[peak, 1], directions[peak, 2] = x, y, z
        level = np.hypot(x, y) + 1e-9
        _loosen(informations[peak], (-z * x / level, -z * y / level, level), _ELEVATION_ERROR_RAD)
        _loosen(informations[peak], (x, y, z), _SCALE_ERROR)
    return directions, informations
