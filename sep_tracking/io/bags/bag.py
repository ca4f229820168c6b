"""A bag's topics and messages, whatever its storage. It is read in full, or refused."""

import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import MessageDefinition, MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from sep_tracking.core.errors import InputError
from sep_tracking.io.bags.files import STORAGE, storage_files
from sep_tracking.io.bags.types import known_types, long_name, short_name
from sep_tracking.messages.common import Message

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # No ROS 2 message starts so unless it is compressed.
_REPAIRS = {".bag": "rosbag reindex", ".mcap": "mcap recover", ".db3": "sqlite3's .recover"}


class Topic(NamedTuple):
    """kind: the message type, as in sensor_msgs/Image."""

    name: str
    kind: str


class Record(NamedTuple):
    """time_ns: when the recorder received it."""

    time_ns: int
    topic: Topic
    message: Message


class Bag:
    """A rosbag2 folder or storage file, or a ROS 1 bag. Compressed files stay unpacked in a temporary folder.

    counts: the number of messages on each topic that has any. start_ns, end_ns: by the recorder's clock.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.counts: Counter[Topic] = Counter()
        self._scratch = tempfile.TemporaryDirectory(prefix="sep_tracking_bag_")  # Also removed when collected.
        self._stand_ins: dict[Path, Path] = {}
        with _reading(path):
            self.files, declared = storage_files(path)
        spans_ns = []
        for index, file in enumerate(self.files):
            with _reading(file):
                self._stand_ins[file] = _readable(file, Path(self._scratch.name, str(index)))
            with self._open(file) as reader:
                for connection in reader.connections:
                    self.counts += Counter({_topic(connection): connection.msgcount})
                spans_ns.append((reader.start_time, reader.end_time))
        for name, count in declared.items():
            if (held := sum(n for topic, n in self.counts.items() if topic.name == name)) < count:
                raise InputError(
                    f"{path} declares {count} messages on {name} but holds {held}: "
                    "copy it again, or run 'ros2 bag reindex' to use what is there"
                )
        if not self.counts:
            raise InputError(f"{path} holds no messages: check that its topics were published while it was recorded")
        self.start_ns: int = min(start for start, _ in spans_ns)
        self.end_ns: int = max(end for _, end in spans_ns)
        self.is_ros1 = self._stand_ins[self.files[0]].suffix == ".bag"

    def read(self, topics: Collection[Topic]) -> Iterator[Record]:
        """In the order received. Only these topics' types are parsed, so no other can make the bag unreadable."""
        n_read = 0
        for file in self.files if topics else ():
            with self._open(file) as reader:
                wanted = [connection for connection in reader.connections if _topic(connection) in topics]
                for connection, time_ns, data in reader.messages(wanted) if wanted else ():
                    if not self.is_ros1 and data[:4] == _ZSTD_MAGIC:
                        data = zstd.decompress(data)
                    topic, n_read = _topic(connection), n_read + 1
                    yield Record(time_ns, topic, self._parsed(data, topic, connection.msgdef))
        if n_read < (count := sum(self.counts[topic] for topic in topics)):
            raise InputError(f"{self.path} is damaged: it lists {count} messages but gives {n_read}: copy it again")

    def _parsed(self, data: bytes, topic: Topic, definition: MessageDefinition) -> Message:
        try:
            return _parser(topic.kind, definition, self.is_ros1)(data)
        except Exception as error:
            raise InputError(
                f"{self.path}: a message on {topic.name} is damaged, or of an unknown version of {topic.kind} "
                f"({error!s:.100}): choose another topic"
            ) from error

    @contextmanager
    def _open(self, file: Path) -> Iterator[Any]:
        stand_in = self._stand_ins[file]
        with _reading(file, stand_in), (rosbag1 if stand_in.suffix == ".bag" else rosbag2).Reader(stand_in) as reader:
            yield reader


def _readable(file: Path, stand_in: Path) -> Path:
    """The file as `rosbags` can open it, at stand_in with the right suffix: unpacked, or else linked to.

    SQLite would take a ?, # or % in the file's own name for part of an address.
    """
    match = STORAGE.fullmatch(file.name)
    if not match:
        raise InputError(f"{file} is of an unknown kind: give a rosbag2 folder, or a .mcap, .db3 or .bag file")
    journal = file.with_name(f"{file.name}-wal")
    if journal.is_file() and journal.stat().st_size:
        raise InputError(
            f"{file} was not closed, and some messages are only in {journal.name}: "
            f"stop the recorder, and run sqlite3 {file.name} 'PRAGMA wal_checkpoint' in its folder"
        )
    stand_in = stand_in.with_suffix(match["kind"])
    if file.suffix == ".zstd":
        with zstd.open(file) as packed, stand_in.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
    else:
        stand_in.symlink_to(file.resolve())
    return stand_in


def _topic(connection: Any) -> Topic:
    return Topic(connection.topic, short_name(connection.msgtype))


@cache
def _parser(kind: str, definition: MessageDefinition, is_ros1: bool) -> Callable[[bytes], Message]:
    if definition.format == MessageDefinitionFormat.MSG and definition.data.strip():
        store = get_typestore(Stores.EMPTY)
        store.register(get_types_from_msg(definition.data, long_name(kind)))
    else:
        store = known_types(kind)
    return partial(store.deserialize_ros1 if is_ros1 else store.deserialize_cdr, typename=long_name(kind))


@contextmanager
def _reading(file: Path, stand_in: Path | None = None) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Damage comes up from several parsers and decompressors, each with errors of its own.
        if isinstance(error, OSError) and error.strerror:
            raise InputError(
                f"cannot read the bag {file} ({error.strerror}): check its permissions, and the room in TMPDIR"
            ) from error
        cause = str(error).replace(str(stand_in), file.name).rstrip(".") or type(error).__name__
        repair = f", or repair it with {_REPAIRS[stand_in.suffix]}" if stand_in else ""
        raise InputError(f"{file} is cut off, damaged or no bag ({cause:.120}): copy it again{repair}") from error
