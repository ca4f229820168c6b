"""The tdoa node: audio in, bearings out."""

from functools import partial

from sensor_msgs.msg import PointCloud2

from sep_tracking.core.values import AudioChunk
from sep_tracking.messages.clouds import encode_bearings, encode_pair_delays
from sep_tracking.pipeline.tdoa import TdoaSettings, TdoaStage
from sep_tracking.ros import qos
from sep_tracking.ros.audio_types import AudioMessage, decode_microphones
from sep_tracking.ros.factory import make_message
from sep_tracking.ros.node import StageNode, spin


class TdoaNode(StageNode):
    def __init__(self) -> None:
        super().__init__("tdoa", TdoaSettings)
        self._stage = TdoaStage(self.declare_settings(TdoaSettings()), self.rig)  # Warm before subscribing.
        self._bearings = self.create_publisher(PointCloud2, "bearings", qos.FAN_OUT)
        self._delays = self.create_publisher(PointCloud2, "tdoa", qos.STREAM)
        self.when_heard(["bearings"], self._subscribe)

    def _subscribe(self) -> None:
        self.subscribe(AudioMessage, "audio", partial(decode_microphones, rig=self.rig), self._on_audio, qos.STREAM)

    def _on_audio(self, chunk: AudioChunk) -> None:
        scans = self._stage.on_audio(chunk)
        for scan in scans:
            self._bearings.publish(encode_bearings(scan, self.rig, make_message))
        if scans and self._delays.get_subscription_count() and (delays := self._stage.pair_delays()):
            self._delays.publish(encode_pair_delays(delays, self.rig.frame_id, make_message))
        self.diagnostics.took("audio", chunk.stamp_ns, chunk.end_ns)


def main() -> None:
    spin(TdoaNode)


if __name__ == "__main__":
    main()
