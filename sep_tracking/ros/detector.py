"""The detector node: images in, boxes round people out."""

from dataclasses import replace

import cv2
from vision_msgs.msg import Detection2DArray

from sep_tracking.core.values import VideoFrame
from sep_tracking.io.video_file import VideoFile
from sep_tracking.messages.detections import encode_boxes
from sep_tracking.pipeline.detector import DetectorSettings, DetectorStage
from sep_tracking.ros import qos
from sep_tracking.ros.factory import make_message
from sep_tracking.ros.image_source import ImageSource
from sep_tracking.ros.node import StageNode, spin
from sep_tracking.ros.video_source import VideoSource


class DetectorNode(StageNode):
    def __init__(self) -> None:
        super().__init__("detector", DetectorSettings)
        settings = self.declare_settings(DetectorSettings())
        file = VideoFile(settings.file) if settings.file else None
        cv2.setNumThreads(1)
        self._stage = DetectorStage(settings)
        self._stage.warm_up()
        self.watch(self._stage.status)
        self._detections = self.create_publisher(Detection2DArray, "detections", qos.STREAM)
        if file is not None:
            source = VideoSource(self, file, self._on_frame, loop=settings.loop, loop_s=settings.loop_s)
            self.when_heard(["detections"], source.start)
        elif settings.method != "none":
            self.when_heard(["detections"], lambda: ImageSource(self, self._on_frame))

    def _on_frame(self, frame: VideoFrame, frame_id: str) -> None:
        for scan in self._stage.on_frame(frame):
            self._detections.publish(encode_boxes(replace(scan, frame_id=frame_id), make_message))
        self.diagnostics.took("image", frame.stamp_ns)


def main() -> None:
    spin(DetectorNode)


if __name__ == "__main__":
    main()
