"""The `image/annotated` topic. The camera's images are received only while somebody watches it."""

from sep_tracking.core.values import BoxScan, SpeakerSet, VideoFrame
from sep_tracking.pipeline.annotation import Annotation
from sep_tracking.pipeline.placement import Placement
from sep_tracking.ros.image_output import ImageOutput
from sep_tracking.ros.image_source import ImageSource
from sep_tracking.ros.node import StageNode

_WIDTH_PX = 640  # Larger raw images cost more to send than to draw.


class AnnotatedImages:
    def __init__(self, node: StageNode, placement: Placement) -> None:
        self._placement, self._output = placement, ImageOutput(node, "image/annotated")
        self._annotation: Annotation | None = None
        self._frame_id = ""
        ImageSource(node, self._on_frame, self._is_wanted)

    def on_boxes(self, scan: BoxScan) -> None:
        if self._annotation:
            self._publish(self._annotation.on_boxes(scan))

    def on_speakers(self, speakers: SpeakerSet) -> None:
        if self._annotation:
            self._publish(self._annotation.on_speakers(speakers))

    def _is_wanted(self) -> bool:
        if not self._output.is_watched:
            self._annotation = None
        return self._output.is_watched

    def _on_frame(self, frame: VideoFrame, frame_id: str) -> None:
        self._annotation = self._annotation or Annotation(self._placement, width_px=_WIDTH_PX)
        self._frame_id = frame_id
        self._publish(self._annotation.on_frame(frame, frame_id))

    def _publish(self, frames: list[VideoFrame]) -> None:
        for frame in frames:
            self._output.publish(frame, self._frame_id)
