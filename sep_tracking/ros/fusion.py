"""The fusion node: bearings, boxes and transforms in; tracks, their frames, markers and the active speaker out."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import CameraInfo, PointCloud2
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

from sep_tracking.core.errors import InputError
from sep_tracking.core.transforms import Transform
from sep_tracking.core.values import CHUNK_SAMPLES, SAMPLE_NS, BearingScan, BoxScan, PairDelays, SpeakerSet
from sep_tracking.io.id_file import IdFile
from sep_tracking.messages.clouds import decode_bearings, decode_pair_delays
from sep_tracking.messages.detections import decode_boxes
from sep_tracking.messages.geometry import decode_lens, decode_transforms, encode_transforms
from sep_tracking.messages.markers import SpeakerMarkers
from sep_tracking.messages.speakers import encode_active_speaker, encode_speakers, speaker_transforms
from sep_tracking.pipeline.active_speaker import ActiveSpeaker
from sep_tracking.pipeline.fusion import FusionSettings, fusion_stage
from sep_tracking.ros import qos
from sep_tracking.ros.factory import make_message
from sep_tracking.ros.frames import FrameReader
from sep_tracking.ros.node import StageNode, spin
from sep_tracking.ros.timers import steady_timer

if TYPE_CHECKING:
    from sep_tracking.ros.annotated import AnnotatedImages

_FRAMES_PERIOD_NS = 90_000_000  # Every TF listener of the robot pays for each message.
_CAMERA_POLL_S = 0.5
_OWN_FRAME = re.compile(r"(voice_)?speaker_\d+")


class FusionNode(StageNode):
    def __init__(self) -> None:
        super().__init__("fusion", FusionSettings)
        settings = self.declare_settings(FusionSettings())
        self._stage = fusion_stage(settings, self.rig)
        self._stage.warm_up()
        self.watch(self._stage.status)
        self._ids = IdFile(Path(settings.id_file) if settings.id_file else None)
        self._floor = ActiveSpeaker()
        self._drawing = SpeakerMarkers(self.rig, make_message)
        self._annotated: AnnotatedImages | None = None
        self._camera_poll = steady_timer(self, _CAMERA_POLL_S, self._look_for_camera)
        self._speakers = self.create_publisher(Detection3DArray, "speakers", qos.STREAM)
        self._active = self.create_publisher(PointStamped, "active_speaker", qos.LATEST)
        self._markers = self.create_publisher(MarkerArray, "markers", qos.LATEST)
        self._frames, self._framed_ns = self.create_publisher(TFMessage, "/tf", qos.STREAM), 0
        static, moving = (partial(decode_transforms, is_static=is_static) for is_static in (True, False))
        self.subscribe(TFMessage, "/tf_static", static, self._on_tf, qos.STATIC_FRAMES)
        self.reader = FrameReader(self, self.guarded("/tf", moving, self._on_tf))
        if self.rig.camera.lens is None:
            self.create_subscription(CameraInfo, "camera_info", self._on_camera_info, qos.NEWEST_OF_ANYBODYS)
        self.when_heard(["speakers"], self._subscribe)

    def _subscribe(self) -> None:
        if self._stage.takes_delays:
            self.subscribe(PointCloud2, "tdoa", decode_pair_delays, self._on_delays, qos.STREAM)
        self.subscribe(PointCloud2, "bearings", partial(decode_bearings, rig=self.rig), self._on_bearings, qos.FAN_OUT)
        self.subscribe(Detection2DArray, "detections", decode_boxes, self._on_boxes, qos.ANYBODYS)

    def _look_for_camera(self) -> None:
        if any(self.count_publishers(self.resolve_topic_name(topic)) for topic in ("image", "image/compressed")):
            from sep_tracking.ros.annotated import AnnotatedImages  # OpenCV, which a robot with no camera is spared.

            self._camera_poll.cancel()
            self._annotated = AnnotatedImages(self, self._stage.placement)

    def _on_tf(self, transforms: list[Transform]) -> None:
        for transform in transforms:
            if not _OWN_FRAME.fullmatch(transform.child):
                self._stage.on_transform(transform)

    def _on_camera_info(self, message: CameraInfo) -> None:
        try:
            self._stage.on_lens(decode_lens(message))
        except InputError as error:  # Drivers send zeros until they are calibrated.
            if self.rig.camera.fov_rad is None:
                self._stage.status.report("camera_info", f"camera_info is ignored, since {error}")
        else:
            self._stage.status.clear("camera_info")

    def _on_bearings(self, scan: BearingScan) -> None:
        self.reader.catch_up()
        self._publish(self._stage.on_bearings(scan))
        self.diagnostics.took("bearings", scan.stamp_ns, scan.stamp_ns + CHUNK_SAMPLES * SAMPLE_NS)

    def _on_delays(self, delays: PairDelays) -> None:
        self._publish(self._stage.on_delays(delays))

    def _on_boxes(self, scan: BoxScan) -> None:
        self.reader.catch_up()
        if self._annotated:
            self._annotated.on_boxes(scan)
        self._publish(self._stage.on_boxes(scan))

    def _publish(self, sets: list[SpeakerSet]) -> None:
        for speakers in map(self._ids.continued, sets):
            frame_id = speakers.frame_id or self.rig.frame_id
            self._speakers.publish(encode_speakers(speakers, frame_id, make_message))
            if (active := self._floor.update(speakers)) and self._active.get_subscription_count():
                self._active.publish(encode_active_speaker(active, speakers.stamp_ns, frame_id, make_message))
            is_due = abs(speakers.stamp_ns - self._framed_ns) >= _FRAMES_PERIOD_NS
            if speakers.speakers and is_due and self._frames.get_subscription_count() > 1:  # One is this node's.
                self._frames.publish(encode_transforms(speaker_transforms(speakers, frame_id), make_message))
                self._framed_ns = speakers.stamp_ns
            if self._markers.get_subscription_count():
                for markers in self._drawing.update(speakers):
                    self._markers.publish(markers)
            if self._annotated:
                self._annotated.on_speakers(speakers)


def main() -> None:
    spin(FusionNode)


if __name__ == "__main__":
    main()
