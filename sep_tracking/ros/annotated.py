"""The `image/annotated` topic. The camera's images are received only while somebody watches it."""

from typing import TYPE_CHECKING

from sensor_msgs.msg import Image

from sep_tracking.core.values import BoxScan, SpeakerSet, VideoFrame
from sep_tracking.pipeline.placement import Placement
from sep_tracking.ros import qos
from sep_tracking.ros.factory import make_message
from sep_tracking.ros.node import StageNode
from sep_tracking.ros.timers import steady_timer

if TYPE_CHECKING:
    from sep_tracking.pipeline.annotation import Annotation

_POLL_S = 1.0
_WIDTH_PX = 640


class AnnotatedImages:
    def __init__(self, node: StageNode, placement: Placement) -> None:
        self._node, self._placement = node, placement
        self._publisher = node.create_publisher(Image, "image/annotated", qos.LATEST)
        self._annotation: Annotation | None = None
        self._frame_id, self._has_source = "", False
        steady_timer(node, _POLL_S, self._poll)

    def on_boxes(self, scan: BoxScan) -> None:
        if self._annotation:
            self._publish(self._annotation.on_boxes(scan))

    def on_speakers(self, speakers: SpeakerSet) -> None:
        if self._annotation:
            self._publish(self._annotation.on_speakers(speakers))

    def _poll(self) -> None:
        sources = map(self._node.resolve_topic_name, ("image", "image/compressed"))
        if not self._publisher.get_subscription_count():
            self._annotation = None
        elif not self._annotation and any(map(self._node.count_publishers, sources)):
            from sep_tracking.pipeline.annotation import Annotation  # OpenCV, which a robot with no camera is spared.
            from sep_tracking.ros.image_source import ImageSource

            self._annotation = Annotation(self._placement, width_px=_WIDTH_PX)
            if not self._has_source:
                ImageSource(self._node, self._on_frame, lambda: self._annotation is not None)
                self._has_source = True

    def _on_frame(self, frame: VideoFrame, frame_id: str) -> None:
        self._frame_id = frame_id
        if self._annotation:
            self._publish(self._annotation.on_frame(frame, frame_id))

    def _publish(self, frames: list[VideoFrame]) -> None:
        from sep_tracking.messages.images import encode_image

        for frame in frames[-1:]:
            self._publisher.publish(encode_image(frame, self._frame_id, make_message))
