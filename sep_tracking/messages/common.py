"""What every codec needs: a way to build messages, and the small types inside them."""

import array
from collections.abc import Callable
from typing import Any

import numpy as np

from sep_tracking.core.errors import InputError
from sep_tracking.core.values import NS_PER_S

Message = Any

# make("std_msgs/Header", frame_id="map") builds a message; fields left out take their defaults.
# The caller supplies it, so that no codec depends on one ROS library.
Make = Callable[..., Message]

_LAST_STAMP_NS = (2**31 - 3600) * NS_PER_S  # A header ends in 2038, and results are stamped a little after their input.


def encode_header(stamp_ns: int, frame_id: str, make: Make) -> Message:
    sec, nanosec = divmod(int(stamp_ns), NS_PER_S)
    return make("std_msgs/Header", stamp=make("builtin_interfaces/Time", sec=sec, nanosec=nanosec), frame_id=frame_id)


def decode_stamp(message: Message) -> int:
    stamp_ns = int(message.header.stamp.sec) * NS_PER_S + int(message.header.stamp.nanosec)
    if not 0 <= stamp_ns <= _LAST_STAMP_NS:
        raise InputError(f"its stamp, {stamp_ns / NS_PER_S:.0f} s, is no time that ROS has: check the sender's clock")
    return stamp_ns


def check_range(what: str, values: Any, low: float, high: float) -> None:
    """Finite is not enough: 1e300 becomes infinity in the first product."""
    values = np.asarray(values)
    if values.size and not (low <= values.min() and values.max() <= high):
        raise InputError(f"{what} holds NaN or infinity, or lies outside {low:g} to {high:g}: check its sender")


def encode_bytes(values: np.ndarray) -> "array.array[int]":
    """For a uint8[] field: rclpy checks any other container element by element."""
    return array.array("B", values.tobytes())


def encode_point(point: np.ndarray, make: Make, type_name: str = "geometry_msgs/Point") -> Message:
    x, y, z = map(float, point)  # rclpy sends an int or a NumPy float32 as garbage.
    return make(type_name, x=x, y=y, z=z)


def encode_vector(vector: np.ndarray, make: Make) -> Message:
    return encode_point(vector, make, "geometry_msgs/Vector3")


def decode_point(point: Message) -> np.ndarray:
    return np.array([point.x, point.y, point.z])
