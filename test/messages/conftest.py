import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message

from sep_tracking.core.rig import MicArray, Rig
from sep_tracking.core.values import Speaker


@pytest.fixture
def wire():
    """What a subscriber would get of a message."""
    return lambda message: deserialize_message(serialize_message(message), type(message))


@pytest.fixture
def rig():
    pair = np.array([[0, 0.05, 0], [0, -0.05, 0]])
    return Rig((MicArray(pair, (0, 1)), MicArray(pair + np.array([1, 0, 0]), (2, 3))), frame_id="head")


@pytest.fixture
def speaker():
    def build(speaker_id, position_m=(1, 0, 0), **fields):
        defaults = {"covariance_m2": 0.01 * np.eye(3), "range_known": False, "existence": 1.0, "speaking": 0.0}
        return Speaker(speaker_id, np.array(position_m, float), **(defaults | fields))

    return build
