"""What every codec needs: a way to build messages, and the small types inside them."""

import array
from collections.abc import Callable
from typing import Any

import numpy as np

from sep_tracking.core.values import NS_PER_S

Message = Any

# make("std_msgs/Header", frame_id="map") builds a message; fields left out take their defaults.
# The caller supplies it, so that no codec depends on one ROS library.
Make = Callable[..., Message]


def encode_header(stamp_ns: int, frame_id: str, make: Make) -> Message:
    sec, nanosec = divmod(int(stamp_ns), NS_PER_S)
    return make("std_msgs/Header", stamp=make("builtin_interfaces/Time", sec=sec, nanosec=nanosec), frame_id=frame_id)


def decode_stamp(message: Message) -> int:
    return int(message.header.stamp.sec) * NS_PER_S + int(message.header.stamp.nanosec)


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
