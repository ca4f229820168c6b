"""The fusion node: bearings in; tracks, markers and the active speaker out."""

from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import PointCloud2
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from sep_tracking.core.values import SpeakerSet
from sep_tracking.messages.clouds import decode_bearings
from sep_tracking.messages.markers import SpeakerMarkers
from sep_tracking.messages.speakers import encode_active_speaker, encode_speakers
from sep_tracking.pipeline.active_speaker import ActiveSpeaker
from sep_tracking.pipeline.fusion import FusionSettings, FusionStage
from sep_tracking.ros import qos
from sep_tracking.ros.factory import make_message
from sep_tracking.ros.node import StageNode, spin


class FusionNode(StageNode):
    def __init__(self) -> None:
        super().__init__("fusion", FusionSettings)
        self._stage = FusionStage(self.declare_settings(FusionSettings()), self.rig)  # Warm before subscribing.
        self._floor = ActiveSpeaker()
        self._drawing = SpeakerMarkers(self.rig, make_message)
        self._speakers = self.create_publisher(Detection3DArray, "speakers", qos.STREAM)
        self._active = self.create_publisher(PointStamped, "active_speaker", qos.LATEST)
        self._markers = self.create_publisher(MarkerArray, "markers", qos.LATEST)
        self.when_heard(["speakers"], self._subscribe)

    def _subscribe(self) -> None:
        self.create_subscription(PointCloud2, "bearings", self._on_bearings, qos.FAN_OUT)

    def _on_bearings(self, message: PointCloud2) -> None:
        for speakers in self._stage.on_bearings(decode_bearings(message, self.rig)):
            self._publish(speakers)

    def _publish(self, speakers: SpeakerSet) -> None:
        self._speakers.publish(encode_speakers(speakers, self.rig.frame_id, make_message))
        if active := self._floor.update(speakers):
            self._active.publish(encode_active_speaker(active, speakers.stamp_ns, self.rig.frame_id, make_message))
        if self._markers.get_subscription_count():
            for markers in self._drawing.update(speakers):
                self._markers.publish(markers)


def main() -> None:
    spin(FusionNode)


if __name__ == "__main__":
    main()
