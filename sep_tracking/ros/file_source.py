"""Plays an audio file as if it were being captured now."""

from collections.abc import Callable, Iterator

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Header

from sep_tracking.core.values import CHUNK_SAMPLES, NS_PER_S, RATE_HZ, AudioChunk
from sep_tracking.io.audio_file import AudioFile
from sep_tracking.messages.common import encode_header
from sep_tracking.ros import qos
from sep_tracking.ros.factory import make_message
from sep_tracking.ros.raw_output import RawOutput

START_TOPIC = "audio/file_start"  # For a video that plays beside the file.
_TAIL_CHUNKS = 32  # A second of silence, which is more than the stages hold back.
_CATCH_UP_CHUNKS = 4  # Per tick: a long stall must not end in a burst that overflows the queues.


def played(file: AudioFile, start_ns: int, *, loop: bool) -> Iterator[AudioChunk]:
    """The file's chunks on one unbroken clock: for ever, or once and then silence to push the last words out."""

    def blocks() -> Iterator[np.ndarray]:
        yield from (chunk.samples for chunk in file.chunks())
        while loop:
            yield from (chunk.samples for chunk in file.chunks())
        silence = np.zeros((CHUNK_SAMPLES * file.rate_hz // RATE_HZ, file.n_channels), np.float32)
        yield from [silence] * _TAIL_CHUNKS

    n_samples = 0
    for samples in blocks():
        yield AudioChunk(start_ns + n_samples * NS_PER_S // file.rate_hz, samples, file.rate_hz)
        n_samples += len(samples)


class FileSource:
    """Hands each chunk to on_raw, and to `audio/raw`, when its last sample is due."""

    def __init__(
        self, node: Node, file: AudioFile, on_raw: Callable[[AudioChunk], None], frame_id: str, *, loop: bool
    ) -> None:
        self._node, self._file, self._on_raw, self._loop = node, file, on_raw, loop
        self._raw = RawOutput(node, frame_id)
        self._raw.describe(file.n_channels, file.rate_hz)
        self._starts = node.create_publisher(Header, START_TOPIC, qos.LATCHED)

    def start(self) -> None:
        self._node.get_logger().info(f"Playing {self._file.path}")
        self._chunks = played(self._file, self._node.get_clock().now().nanoseconds, loop=self._loop)
        self._next = next(self._chunks)
        self._starts.publish(encode_header(self._next.stamp_ns, "", make_message))
        self._timer = self._node.create_timer(len(self._next.samples) / self._file.rate_hz, self._play)

    def _play(self) -> None:
        now_ns = self._node.get_clock().now().nanoseconds
        for _ in range(_CATCH_UP_CHUNKS):
            if self._next.end_ns > now_ns:
                return
            self._on_raw(self._next)
            self._raw.publish(self._next)
            try:
                self._next = next(self._chunks)
            except StopIteration:
                self._node.get_logger().info("The file has ended")
                self._timer.cancel()
                return
