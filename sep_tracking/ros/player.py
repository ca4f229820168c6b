"""The player node: plays a bag's inputs with /clock, where rosbag2 is missing or they need converting."""

import time
from dataclasses import dataclass
from pathlib import Path

from rclpy.publisher import Publisher
from rosgraph_msgs.msg import Clock as ClockMessage
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray

from sep_tracking.core.camera import Lens
from sep_tracking.core.errors import InputError
from sep_tracking.core.settings import Settings, setting
from sep_tracking.core.transforms import Transform
from sep_tracking.core.values import NS_PER_S, AudioChunk
from sep_tracking.io.bags.replay import Replay
from sep_tracking.messages.audio import AudioFormat, encode_audio_info
from sep_tracking.messages.common import Message, encode_header
from sep_tracking.messages.geometry import encode_lens, encode_transforms
from sep_tracking.ros import qos
from sep_tracking.ros.audio_types import IS_SELF_DESCRIBING, AudioMessage, encode_chunk
from sep_tracking.ros.factory import make_message
from sep_tracking.ros.node import StageNode, spin
from sep_tracking.ros.timers import steady_timer

_TICK_S = 0.025
_LONGEST_STEP_S = 0.1  # After a stall the bag's time slips, so that no burst overflows the queues.
_STREAMS = {
    "audio/raw": AudioMessage,
    "image": Image,
    "image/compressed": CompressedImage,
    "detections": Detection2DArray,
    "/tf": TFMessage,
}


@dataclass(frozen=True)
class PlayerSettings(Settings):
    bag: str = setting("", "A rosbag2 folder, or a .mcap, .db3 or .bag file.")
    loop: bool = setting(False, "Whether to start again at the end; time then jumps back.")
    rate: float = setting(1.0, "Seconds of the bag per second.", low=0.01, high=100)
    start_offset_s: float = setting(0.0, "How much of the bag to skip; static transforms are sent all the same.", low=0)
    audio_topic: str = setting("", "The bag's microphones, if it has several audio topics.")
    image_topic: str = setting("", "The bag's camera, if it has several; or none.")
    camera_info_topic: str = setting("", "That camera's calibration, if it is not beside the images; or none.")
    detections_topic: str = setting("", "Boxes in the bag, to play as well; or none.")
    audio_format: str = setting("", "For a bag without AudioInfo, as in S16LE,6,16000.")


class PlayerNode(StageNode):
    def __init__(self) -> None:
        super().__init__("player", PlayerSettings)
        self._settings = settings = self.declare_settings(PlayerSettings())
        if not settings.bag:
            raise InputError("no bag is given: set the parameter bag")
        named = {role: getattr(settings, f"{role}_topic") for role in ("audio", "image", "camera_info", "detections")}
        self._replay = replay = Replay(Path(settings.bag), named, settings.audio_format)
        self.rig.check_stream(replay.first_chunk.samples.shape[1])
        self._start_ns = replay.start_ns + round(settings.start_offset_s * NS_PER_S)
        if self._start_ns >= replay.end_ns:
            length_s = (replay.end_ns - replay.start_ns) / NS_PER_S
            raise InputError(f"start_offset_s is {settings.start_offset_s:g}, but the bag lasts {length_s:.1f} s")
        for problem in replay.problems:
            self.get_logger().warning(problem)
        self._outlets: dict[str, Publisher] = {
            topic: self.create_publisher(kind, topic, qos.FAN_OUT if topic in ("audio/raw", "/tf") else 30)
            for topic, kind in _STREAMS.items()
            if topic in replay.remappings.values()
        }
        self._ticks = self.create_publisher(ClockMessage, "/clock", qos.LATEST)
        self._camera_info = self.create_publisher(CameraInfo, "camera_info", qos.LATCHED)
        self._lenses = [item for item in replay.fixed if isinstance(item, Lens)]
        if static := [item for item in replay.fixed if isinstance(item, Transform)]:
            self._latch("/tf_static", encode_transforms(static, make_message))
        if not IS_SELF_DESCRIBING:
            audio_format = AudioFormat(replay.first_chunk.samples.shape[1], replay.first_chunk.rate_hz)
            self._latch("audio/raw_info", encode_audio_info(audio_format, make_message))
        self.when_heard([*self._outlets, "camera_info", "/tf_static"], self._start, wait_for="mic_array")

    def _latch(self, topic: str, message: Message) -> None:
        self.create_publisher(type(message), topic, qos.LATCHED).publish(message)

    def _start(self) -> None:
        self.get_logger().info(f"Playing {self._settings.bag}")
        self._rewind()
        self._ticked_s = time.monotonic()
        self._timer = steady_timer(self, _TICK_S, self._tick)

    def _rewind(self) -> None:
        self._due = self._replay.messages(make_message, self._start_ns)
        self._next, self._now_ns, self._lens_ns = next(self._due, None), self._start_ns, self._start_ns

    def _tick(self) -> None:
        before_s, self._ticked_s = self._ticked_s, time.monotonic()
        self._now_ns += round(min(self._ticked_s - before_s, _LONGEST_STEP_S) * self._settings.rate * NS_PER_S)
        self._ticks.publish(ClockMessage(clock=encode_header(self._now_ns, "", make_message).stamp))
        if self._now_ns >= self._lens_ns:  # Again and again, for subscribers that do not ask for a latched one.
            self._lens_ns = self._now_ns + NS_PER_S
            for lens in self._lenses:
                self._camera_info.publish(encode_lens(lens, self._now_ns, make_message))
        while self._next and self._next.time_ns <= self._now_ns:
            _, topic, content = self._next
            is_audio = isinstance(content, AudioChunk)
            self._outlets[topic].publish(encode_chunk(content, self.rig.frame_id) if is_audio else content)
            self.diagnostics.took("bag")
            self._next = next(self._due, None)
        if self._next is None and self._settings.loop:
            self._rewind()
        elif self._next is None:
            self.get_logger().info("The bag has ended")
            self._timer.cancel()


def main() -> None:
    spin(PlayerNode)


if __name__ == "__main__":
    main()
