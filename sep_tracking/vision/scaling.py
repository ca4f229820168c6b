"""Makes an image smaller, cheaply and with little aliasing."""

import cv2
import numpy as np


def shrunk(image: np.ndarray, width_px: int, height_px: int) -> np.ndarray:
    """In colour. Each pixel averages four by four at most: averaging all would cost more than finding the people."""
    if image.shape[1] >= 2 * width_px:
        image = cv2.resize(image, (2 * width_px, 2 * height_px), interpolation=cv2.INTER_LINEAR)
    image = cv2.resize(image, (width_px, height_px), interpolation=cv2.INTER_LINEAR)
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
