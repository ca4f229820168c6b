"""Reads a camera's images, raw or compressed."""

from collections.abc import Callable
from functools import partial

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage, Image

from sep_tracking.core.values import VideoFrame
from sep_tracking.messages.common import Message
from sep_tracking.messages.images import decode_compressed_image, decode_image
from sep_tracking.ros.node import StageNode
from sep_tracking.ros.timers import steady_timer

_TOPICS = {"image": (Image, decode_image), "image/compressed": (CompressedImage, decode_compressed_image)}
_POLL_S = 0.5
_SILENT_POLLS = 4


class ImageSource:
    """Hands on_frame the newest frame, and its frame id, of `image` or `image/compressed`.

    The first topic to deliver is kept until it falls silent; the other is left, so that the driver need not serve it.
    So are both, while is_wanted says no.
    """

    def __init__(
        self, node: StageNode, on_frame: Callable[[VideoFrame, str], None], is_wanted: Callable[[], bool] = lambda: True
    ) -> None:
        self._node, self._on_frame, self._is_wanted = node, on_frame, is_wanted
        self._takers = {
            topic: node.guarded(topic, partial(_decoded, decode), partial(self._on_decoded, topic))
            for topic, (_, decode) in _TOPICS.items()
        }
        self._subscriptions: dict[str, Subscription] = {}
        self._chosen, self._n_silent_polls = "", 0
        steady_timer(node, _POLL_S, self._poll)
        self._poll()

    def _poll(self) -> None:
        self._n_silent_polls += 1
        if self._n_silent_polls > _SILENT_POLLS:
            self._chosen = ""
        for topic, (message_type, _) in _TOPICS.items():
            wanted = self._reliability(topic) if self._chosen in ("", topic) and self._is_wanted() else None
            if topic in self._subscriptions and self._subscriptions[topic].qos_profile.reliability != wanted:
                self._node.destroy_subscription(self._subscriptions.pop(topic))
            if topic not in self._subscriptions and wanted is not None:
                profile, callback = QoSProfile(depth=1, reliability=wanted), partial(self._on_message, topic)
                self._subscriptions[topic] = self._node.create_subscription(message_type, topic, callback, profile)

    def _reliability(self, topic: str) -> ReliabilityPolicy:
        """Reliable where that is on offer: best effort suits every driver, but loses most large images."""
        publishers = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(topic))
        is_offered = {end.qos_profile.reliability for end in publishers} == {ReliabilityPolicy.RELIABLE}
        return ReliabilityPolicy.RELIABLE if is_offered else ReliabilityPolicy.BEST_EFFORT

    def _on_message(self, topic: str, message: Message) -> None:
        if self._chosen in ("", topic):
            self._takers[topic](message)

    def _on_decoded(self, topic: str, decoded: tuple[VideoFrame, str]) -> None:
        self._chosen, self._n_silent_polls = topic, 0
        self._on_frame(*decoded)


def _decoded(decode: Callable[[Message], VideoFrame], message: Message) -> tuple[VideoFrame, str]:
    return decode(message), message.header.frame_id
