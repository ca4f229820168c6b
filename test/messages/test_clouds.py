from dataclasses import replace

import numpy as np
import pytest
from sensor_msgs.msg import PointCloud2, PointField

from sep_tracking.core.errors import InputError
from sep_tracking.core.values import Bearing, BearingScan, PairDelays
from sep_tracking.messages.clouds import decode_bearings, encode_bearings, encode_pair_delays
from sep_tracking.ros.factory import make_message


def column(cloud, name):
    """Read a field as any subscriber would: from the cloud's own description."""
    (field,) = (field for field in cloud.fields if field.name == name)
    dtype = {PointField.UINT32: "<u4", PointField.FLOAT32: "<f4", PointField.FLOAT64: "<f8"}[field.datatype]
    starts = range(field.offset, cloud.row_step, cloud.point_step)
    return np.array([np.frombuffer(cloud.data, dtype, field.count, start) for start in starts])


def test_a_bearing_is_drawn_a_metre_from_its_own_array(wire, rig):
    scan = BearingScan(0, 1, (Bearing(np.array([0.0, 1.0, 0.0]), np.eye(3), 0.75),))
    cloud = wire(encode_bearings(scan, rig, make_message))
    assert cloud.header.frame_id == "head"
    assert [column(cloud, name).item() for name in ("x", "y", "z", "speech")] == [1, 1, 0, 0.75]


def test_foreign_clouds_and_unknown_arrays_are_refused(rig):
    with pytest.raises(InputError, match="no scan of bearings"):
        decode_bearings(PointCloud2(fields=[PointField(name="x")], data=[0] * 4), rig)
    with pytest.raises(InputError, match="same rig"):
        decode_bearings(encode_bearings(BearingScan(0, 1, ()), rig, make_message), replace(rig, arrays=rig.arrays[:1]))


def test_pair_delays_are_one_row_a_pair(wire):
    rng = np.random.default_rng(0)
    delays = PairDelays(5, np.array([[0, 1], [2, 3]]), rng.normal(size=(2, 5)), rng.random((2, 5)))
    cloud = wire(encode_pair_delays(delays, "head", make_message))
    for name, expected in {"pair": delays.pairs, "delays_s": delays.delays_s, "heights": delays.heights}.items():
        np.testing.assert_array_equal(column(cloud, name), expected)


def test_a_bearing_that_is_no_number_is_refused(rig):
    scan = BearingScan(0, 0, (Bearing(np.eye(3)[0], np.full((3, 3), np.inf), 0.5),))
    with pytest.raises(InputError, match="NaN or infinity"):
        decode_bearings(encode_bearings(scan, rig, make_message), rig)
