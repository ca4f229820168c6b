"""The crosstalk node: voices or personal microphones in; who speaks over whom, and how many at once, out."""

from functools import partial

from sensor_msgs.msg import PointCloud2
from std_msgs.msg import UInt8

from sep_tracking.activity.labels import Labels, count_speakers
from sep_tracking.messages.audio import decode_speaker_audio
from sep_tracking.messages.clouds import encode_labels
from sep_tracking.pipeline.crosstalk import CrosstalkSettings, CrosstalkStage
from sep_tracking.ros import qos
from sep_tracking.ros.audio_types import AudioMessage, decode_microphones
from sep_tracking.ros.factory import make_message
from sep_tracking.ros.node import StageNode, spin
from sep_tracking.ros.timers import steady_timer

_IDLE_S = 0.5


class CrosstalkNode(StageNode):
    def __init__(self) -> None:
        super().__init__("crosstalk", CrosstalkSettings)
        settings = self.declare_settings(CrosstalkSettings())
        self._stage = CrosstalkStage(settings)
        self._labels = self.create_publisher(PointCloud2, "crosstalk", qos.STREAM)
        self._count = self.create_publisher(UInt8, "speaker_count", qos.LATEST)
        self._idle = steady_timer(self, _IDLE_S, self._on_idle)
        self.when_heard(
            ["crosstalk", "speaker_count"], self._hear_voices if settings.channels == "voices" else self._hear_audio
        )

    def _hear_voices(self) -> None:
        self.subscribe(
            AudioMessage,
            "speakers/audio",
            decode_speaker_audio,
            lambda voice: self._publish(self._stage.on_voice(voice)),
            qos.FAN_OUT,
        )

    def _hear_audio(self) -> None:
        decode = partial(decode_microphones, rig=self.rig)
        self.subscribe(
            AudioMessage, "audio", decode, lambda chunk: self._publish(self._stage.on_audio(chunk)), qos.STREAM
        )

    def _publish(self, results: list[Labels]) -> None:
        for labels in results:
            self._labels.publish(encode_labels(labels, self.rig.frame_id, make_message))
            self._count.publish(UInt8(data=int(count_speakers(labels.labels)[-1])))
            self.diagnostics.took("audio", labels.stamp_ns)
            self._idle.reset()

    def _on_idle(self) -> None:
        """Silent voices send nothing, and that is no fault."""
        self._count.publish(UInt8(data=0))
        self.diagnostics.took("audio")


def main() -> None:
    spin(CrosstalkNode)


if __name__ == "__main__":
    main()
