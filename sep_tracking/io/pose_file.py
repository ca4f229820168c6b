"""A moving rig's poses, as TUM rows: time, x, y, z, qx, qy, qz, qw, each the world from the rig."""

import math
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from sep_tracking.core.errors import InputError
from sep_tracking.core.transforms import Transform
from sep_tracking.core.values import NS_PER_S
from sep_tracking.io.text_file import text_lines

_ROW = "t x y z qx qy qz qw"
_SEPARATORS = str.maketrans(',;"', "   ")
_LARGEST = 1e10  # Unix time is below it, and gets a better message later.


def load_poses(path: Path) -> np.ndarray:
    """(n, 8), in the order of their times, which are seconds into the recording."""
    values = array("d")  # An hour at 200 Hz is 46 MB so, and eight times that as objects.
    for number, line in enumerate(text_lines(path, "poses"), 1):
        text = line.translate(_SEPARATORS).lower()
        if not values and "qw qx qy qz" in " ".join(text.split()):  # It would pass for another rotation.
            raise InputError(f"{path}: line {number} puts qw first: reorder the columns to '{_ROW}'")
        words = text.partition("#")[0].split()
        if words and (values or words[-4:] != _ROW.split()[-4:]):  # A header must name the same order.
            values.extend(_row(words, f"{path}: line {number}"))
    if not values:
        raise InputError(f"{path} holds no poses: write a row '{_ROW}' for each")
    rows = np.frombuffer(values).reshape(-1, 8)
    return rows[rows[:, 0].argsort(kind="stable")]


def transforms_of(poses: np.ndarray, world_frame: str, rig_frame: str) -> Iterator[Transform]:
    for row in poses:
        time_s, *pose = row.tolist()
        yield Transform(round(time_s * NS_PER_S), world_frame, rig_frame, tuple(pose[:3]), tuple(pose[3:]))


def save_poses(poses: Iterable[Transform], path: Path) -> None:
    rows = ((pose.stamp_ns / NS_PER_S, *pose.translation_m, *pose.rotation) for pose in poses)
    path.write_text("".join(" ".join(f"{value:.6f}" for value in row) + "\n" for row in rows))


def _row(words: list[str], where: str) -> list[float]:
    try:
        row = [float(word) for word in words]
    except ValueError:
        row = []
    if len(row) != 8 or not all(abs(value) < _LARGEST for value in row):
        raise InputError(
            f"{where} is not 8 numbers but {' '.join(words)!r:.80}: "
            f"write '{_ROW}', with decimal points, and # before a comment"
        )
    if abs(math.hypot(*row[4:]) - 1) > 0.05:
        raise InputError(f"{where} does not end in a unit quaternion: write '{_ROW}'")
    return row
