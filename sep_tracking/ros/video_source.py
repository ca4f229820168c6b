"""Plays a video file in step with the audio that mic_array plays."""

import itertools
from collections.abc import Callable, Iterator

from rclpy.time import Time
from std_msgs.msg import Header

from sep_tracking.core.values import NS_PER_S, VideoFrame
from sep_tracking.io.video_file import VideoFile
from sep_tracking.ros import qos
from sep_tracking.ros.file_source import START_TOPIC
from sep_tracking.ros.image_output import ImageOutput
from sep_tracking.ros.node import StageNode

_CATCH_UP_FRAMES = 30  # Per tick.


def played(file: VideoFile, start_ns: int, *, loop: bool, loop_s: float) -> Iterator[VideoFrame]:
    """The file's frames on one unbroken clock: once, or again every loop_s, which is 0 for the file's own length."""
    period_ns = round(loop_s * NS_PER_S) if loop else 0
    while True:
        frames = itertools.takewhile(lambda frame: not period_ns or frame.stamp_ns < period_ns, file.frames())
        yield from (VideoFrame(start_ns + frame.stamp_ns, frame.image) for frame in frames)
        if not loop:
            return
        start_ns += period_ns or round(file.read_s * NS_PER_S)


class VideoSource:
    """Hands on_frame, and `image`, the newest frame that is due. It keeps in step if either node is started again."""

    def __init__(
        self,
        node: StageNode,
        file: VideoFile,
        on_frame: Callable[[VideoFrame, str], None],
        *,
        loop: bool,
        loop_s: float,
    ) -> None:
        self._node, self._file, self._on_frame, self._loop, self._loop_s = node, file, on_frame, loop, loop_s
        self._frame_id = node.rig.camera.lens.frame_id if node.rig.camera.lens else ""
        self._images = ImageOutput(node, "image")
        self._timer = node.create_timer(0.5 / file.rate_hz, self._play)  # So that jitter skips no frame.
        self._timer.cancel()

    def start(self) -> None:
        self._node.get_logger().info(f"{self._file.path} will play beside mic_array's file")
        self._node.create_subscription(Header, START_TOPIC, self._on_start, qos.LATCHED)

    def _on_start(self, message: Header) -> None:
        start_ns, period_ns = Time.from_msg(message.stamp).nanoseconds, round(self._loop_s * NS_PER_S)
        if self._loop and period_ns:  # Past the laps that are over.
            start_ns += max(0, self._node.get_clock().now().nanoseconds - start_ns) // period_ns * period_ns
        self._frames = played(self._file, start_ns, loop=self._loop, loop_s=self._loop_s)
        self._next = next(self._frames, None)
        self._timer.reset()

    def _play(self) -> None:
        now_ns, due = self._node.get_clock().now().nanoseconds, None
        for _ in range(_CATCH_UP_FRAMES):
            if self._next is not None and self._next.stamp_ns <= now_ns:
                due, self._next = self._next, next(self._frames, None)
        if due is not None and (self._next is None or self._next.stamp_ns > now_ns):  # It has caught up.
            self._images.publish(due, self._frame_id)
            self._on_frame(due, self._frame_id)
        if self._next is None:
            self._node.get_logger().info("The video has ended")
            self._timer.cancel()
