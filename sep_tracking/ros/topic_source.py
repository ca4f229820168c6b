"""Reads the audio that another node captures."""

from collections import deque
from collections.abc import Callable

from audio_common_msgs.msg import AudioInfo
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions

from sep_tracking.core.values import AudioChunk
from sep_tracking.messages.audio import AudioFormat, decode_audio_info
from sep_tracking.messages.common import Message
from sep_tracking.ros import qos
from sep_tracking.ros.audio_types import IS_SELF_DESCRIBING, AudioMessage, decode_chunk
from sep_tracking.ros.node import StageNode

_HELD_MESSAGES = 600  # Older drivers describe their 10 ms chunks only every 5 s.


class TopicSource:
    """Hands each message of the topic to on_raw, as soon as `<topic>_info` has told its format."""

    def __init__(self, node: StageNode, on_raw: Callable[[AudioChunk], None], topic: str = "audio/raw") -> None:
        self._node = node
        self._format = AudioFormat(1) if IS_SELF_DESCRIBING else None
        self._held: deque[Message] = deque(maxlen=_HELD_MESSAGES)
        self._take = node.guarded(topic, self._decode, on_raw)
        self._info_topic = node.resolve_topic_name(f"{topic}_info")
        profile = qos.FAN_OUT
        if IS_SELF_DESCRIBING:
            profile = QoSProfile(depth=profile.depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        else:  # Some drivers latch the description and others repeat it; no one profile hears both.
            on_info = node.guarded(f"{topic}_info", decode_audio_info, self._on_format)
            for info_profile in (qos.LATCHED, qos.LATEST):
                node.create_subscription(AudioInfo, f"{topic}_info", on_info, info_profile)
        overridable = QoSOverridingOptions.with_default_policies()
        node.create_subscription(AudioMessage, topic, self._on_audio, profile, qos_overriding_options=overridable)

    def _on_format(self, audio_format: AudioFormat) -> None:
        self._format = audio_format
        self._release()

    def _on_audio(self, message: Message) -> None:
        self._held.append(message)
        self._release()
        if len(self._held) == _HELD_MESSAGES // 4:
            self._node.get_logger().warning(
                f"Audio arrives, but not its format: publish an AudioInfo on {self._info_topic}"
            )

    def _release(self) -> None:
        while self._format and self._held:
            self._take(self._held.popleft())

    def _decode(self, message: Message) -> AudioChunk:
        assert self._format
        return decode_chunk(message, self._format)
