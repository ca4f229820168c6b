"""Bearings, pair delays and crosstalk labels as PointCloud2 tables with named fields."""

import math
from functools import cache

import numpy as np

from sep_tracking.activity.labels import Labels
from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import Rig
from sep_tracking.core.values import PATTERN_SIZE, Bearing, BearingScan, PairDelays
from sep_tracking.messages.common import Make, Message, check_range, decode_stamp, encode_bytes, encode_header

_DATATYPES = {"<u4": 6, "<f4": 7, "<f8": 8}  # PointField's constants.

# Viewers draw only float32 x, y and z, so those repeat the direction as a point 1 m from the array.
_BEARING = np.dtype(
    [
        *((axis, "<f4") for axis in "xyz"),
        ("array", "<u4"),
        ("direction", "<f8", (3,)),
        ("information", "<f8", (3, 3)),
        ("speech", "<f8"),
    ]
)
_SHARED_BEARING = np.dtype([*_BEARING.descr, ("pattern", "<f4", (PATTERN_SIZE,))])  # Of a rig with several arrays.
_LABEL = np.dtype([(name, "<u4") for name in ("frame", "channel", "label")])
_PAIR = np.dtype([("pair", "<u4", (2,)), ("delays_s", "<f8", (5,)), ("heights", "<f8", (5,))])

_MOST_BEARINGS, _MOST_INFORMATION = 32, 1e9
_ROUNDING = 1e-4


def _bearing_row(rig: Rig) -> np.dtype:
    return _SHARED_BEARING if len(rig.arrays) > 1 else _BEARING


def encode_bearings(scan: BearingScan, rig: Rig, make: Make) -> Message:
    """The header has no place for the array's index, so a scan without bearings is one invalid point."""
    rows = np.zeros(len(scan.bearings) or 1, _bearing_row(rig))
    rows["array"], rows["direction"] = scan.array, [bearing.direction for bearing in scan.bearings] or np.nan
    rows["x"], rows["y"], rows["z"] = (rig.arrays[scan.array].centre_m + rows["direction"]).T
    for row, bearing in zip(rows, scan.bearings, strict=False):
        row["information"], row["speech"] = bearing.information, bearing.speech
        if bearing.pattern is not None and len(rig.arrays) > 1:
            row["pattern"] = bearing.pattern
    return _cloud(rows, encode_header(scan.stamp_ns, rig.frame_id, make), make, is_dense=bool(scan.bearings))


def decode_bearings(message: Message, rig: Rig) -> BearingScan:
    rows = _rows(message, _bearing_row(rig), "scan of bearings")
    array = int(rows["array"][0])
    if array >= len(rig.arrays):
        raise InputError(f"bearings come from array {array}, which the rig lacks: give every node the same rig")
    if len(rows) > _MOST_BEARINGS:
        raise InputError(f"a scan has {len(rows)} bearings: send at most {_MOST_BEARINGS}")
    if len(rows) == 1 and math.isnan(rows["x"][0]):
        return BearingScan(decode_stamp(message), array, ())
    directions, informations, speech = (rows[name].copy() for name in ("direction", "information", "speech"))
    patterns = rows["pattern"].copy() if len(rig.arrays) > 1 else np.empty((len(rows), 0))
    check_range("a bearing's length", [math.hypot(*direction) for direction in directions.tolist()], 0.99, 1.01)
    check_range("a bearing's speech", speech, 0, 1)
    check_range("a bearing's pattern", patterns, -1.01, 1.01)
    check_range("a bearing's information", informations, -_MOST_INFORMATION, _MOST_INFORMATION)
    flaw = max(np.abs(informations - informations.swapaxes(1, 2)).max(), -np.linalg.eigvalsh(informations).min())
    if flaw > _ROUNDING * (1 + informations.max()):
        raise InputError("a bearing's information is not symmetric and positive semi-definite: check its sender")
    bearings = map(Bearing, directions, informations, speech.tolist(), (p if len(p) else None for p in patterns))
    return BearingScan(decode_stamp(message), array, tuple(bearings))


def encode_pair_delays(delays: PairDelays, frame_id: str, make: Make) -> Message:
    rows = np.empty(len(delays.pairs), _PAIR)
    rows["pair"], rows["delays_s"], rows["heights"] = delays.pairs, delays.delays_s, delays.heights
    return _cloud(rows, encode_header(delays.stamp_ns, frame_id, make), make, is_dense=True)


def decode_pair_delays(message: Message) -> PairDelays:
    rows = _rows(message, _PAIR, "table of delays")
    check_range("a table of delays", [rows["delays_s"], rows["heights"]], -2, 2)
    return PairDelays(decode_stamp(message), rows["pair"].astype(int), rows["delays_s"].copy(), rows["heights"].copy())


def encode_labels(labels: Labels, frame_id: str, make: Make) -> Message:
    rows = np.empty(labels.labels.shape, _LABEL)
    rows["frame"], rows["channel"], rows["label"] = np.arange(len(rows))[:, None], labels.channels, labels.labels
    return _cloud(rows.ravel(), encode_header(labels.stamp_ns, frame_id, make), make, is_dense=True)


def _rows(message: Message, row: np.dtype, what: str) -> np.ndarray:
    fields = [(field.name, field.offset) for field in message.fields]
    if not len(message.data) or len(message.data) % row.itemsize or fields != _layout(row):
        raise InputError(
            f"a point cloud is no {what}: give every node the same rig, or send at least one row of {row.descr}"
        )
    return np.frombuffer(message.data, row)


@cache
def _layout(row: np.dtype) -> list[tuple[str, int]]:
    """Each field's name and offset in bytes."""
    assert row.fields is not None
    return [(name, field[1]) for name, field in row.fields.items()]


@cache
def _fields(row: np.dtype, make: Make) -> tuple[Message, ...]:
    return tuple(
        make(
            "sensor_msgs/PointField",
            name=name,
            offset=offset,
            datatype=_DATATYPES[row[name].base.str],
            count=math.prod(row[name].shape),
        )
        for name, offset in _layout(row)
    )


def _cloud(rows: np.ndarray, header: Message, make: Make, *, is_dense: bool) -> Message:
    return make(
        "sensor_msgs/PointCloud2",
        header=header,
        height=1,
        width=len(rows),
        fields=list(_fields(rows.dtype, make)),
        point_step=rows.itemsize,
        row_step=rows.nbytes,
        data=encode_bytes(rows),
        is_dense=is_dense,
    )
