"""Writes rosbag2 folders with one MCAP file, which holds its own message definitions for Foxglove."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final

from rosbags import interfaces as qos
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from sep_tracking.io.bags.types import known_types
from sep_tracking.io.parameter_file import NAMESPACE
from sep_tracking.messages.common import Message

_VERSION: Final = 8  # Humble cannot read the QoS of version 9.
_LATCHED = ("/tf_static", f"{NAMESPACE}/audio/raw_info")
_UNLIMITED = qos.QosTime(0, 0)

Write = Callable[[str, int, Message], None]


@contextmanager
def bag_writer(folder: Path) -> Iterator[Write]:
    """write(topic, time_ns, message), for the messages of `types.make_message`; relative topics are the nodes'."""
    writer = Writer(folder, version=_VERSION, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    connections: dict[str, qos.Connection] = {}

    def write(topic: str, time_ns: int, message: Message) -> None:
        topic, kind = topic if topic.startswith("/") else f"{NAMESPACE}/{topic}", message.__msgtype__
        if topic not in connections:
            profiles = [_profile(is_latched=topic in _LATCHED)]
            connections[topic] = writer.add_connection(
                topic, kind, typestore=known_types(), offered_qos_profiles=profiles
            )
        writer.write(connections[topic], time_ns, known_types().serialize_cdr(message, kind))

    with writer:
        yield write


def _profile(*, is_latched: bool) -> qos.Qos:
    """What `ros2 bag play` offers the topic with."""
    return qos.Qos(
        history=qos.QosHistory.KEEP_LAST,
        depth=1 if is_latched else 200,
        reliability=qos.QosReliability.RELIABLE,
        durability=qos.QosDurability.TRANSIENT_LOCAL if is_latched else qos.QosDurability.VOLATILE,
        deadline=_UNLIMITED,
        lifespan=_UNLIMITED,
        liveliness=qos.QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=_UNLIMITED,
        avoid_ros_namespace_conventions=False,
    )
