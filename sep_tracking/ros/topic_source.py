"""Reads the audio that another node captures."""

from collections import deque
from collections.abc import Callable

from audio_common_msgs.msg import AudioDataStamped, AudioInfo
from rclpy.node import Node
from rclpy.qos_overriding_options import QoSOverridingOptions

from sep_tracking.core.values import AudioChunk
from sep_tracking.messages.audio import AudioFormat, decode_audio, decode_audio_info
from sep_tracking.ros import qos

_HELD_MESSAGES = 600  # Older drivers describe their 10 ms chunks only every 5 s.


class TopicSource:
    """Hands each message of `audio/raw` to on_raw, as soon as `audio/raw_info` has told its format."""

    def __init__(self, node: Node, on_raw: Callable[[AudioChunk], None]) -> None:
        self._node, self._on_raw = node, on_raw
        self._format: AudioFormat | None = None
        self._held: deque[AudioDataStamped] = deque(maxlen=_HELD_MESSAGES)
        # Some drivers latch the description and others repeat it; no one profile hears both.
        for profile in (qos.LATCHED, qos.LATEST):
            self._info_topic = node.create_subscription(AudioInfo, "audio/raw_info", self._on_info, profile).topic_name
        overridable = QoSOverridingOptions.with_default_policies()
        node.create_subscription(
            AudioDataStamped, "audio/raw", self._on_audio, qos.FAN_OUT, qos_overriding_options=overridable
        )

    def _on_info(self, message: AudioInfo) -> None:
        self._format = decode_audio_info(message)
        self._release()

    def _on_audio(self, message: AudioDataStamped) -> None:
        self._held.append(message)
        self._release()
        if len(self._held) == _HELD_MESSAGES // 4:
            self._node.get_logger().warning(
                f"Audio arrives, but not its format: publish an AudioInfo on {self._info_topic}"
            )

    def _release(self) -> None:
        while self._format and self._held:
            self._on_raw(decode_audio(self._held.popleft(), self._format))
