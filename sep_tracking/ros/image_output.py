"""Publishes images without holding up a node's other topics."""

from rclpy.context import Context
from rclpy.node import Node
from sensor_msgs.msg import Image

from sep_tracking.core.values import VideoFrame
from sep_tracking.messages.images import encode_image
from sep_tracking.ros import qos
from sep_tracking.ros.factory import make_message


class ImageOutput:
    """It has a context of its own.

    Fast DDS gives each context 512 kB of shared memory. One image overwrites the messages that a busy subscriber has
    not fetched yet, and they are sent again only after up to 3 s.
    """

    def __init__(self, owner: Node, topic: str) -> None:
        context = Context()
        context.init([], initialize_logging=False, domain_id=owner.context.get_domain_id())
        owner.context.on_shutdown(context.try_shutdown)
        name = f"_{owner.get_name()}_images"  # Hidden.
        self._node = Node(
            name, namespace=owner.get_namespace(), context=context, enable_rosout=False, start_parameter_services=False
        )
        self._publisher = self._node.create_publisher(Image, owner.resolve_topic_name(topic), qos.LATEST)

    @property
    def is_watched(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def publish(self, frame: VideoFrame, frame_id: str) -> None:
        if self.is_watched:
            self._publisher.publish(encode_image(frame, frame_id, make_message))
