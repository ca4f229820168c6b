"""The separation node: audio and tracks in, one voice per track out."""

from audio_common_msgs.msg import AudioDataStamped
from vision_msgs.msg import Detection3DArray

from sep_tracking.core.values import SpeakerAudio
from sep_tracking.messages.audio import AudioFormat, decode_audio, encode_speaker_audio
from sep_tracking.messages.speakers import decode_speakers
from sep_tracking.pipeline.separation import SeparationSettings, SeparationStage
from sep_tracking.ros import qos
from sep_tracking.ros.factory import make_message
from sep_tracking.ros.node import StageNode, spin


class SeparationNode(StageNode):
    def __init__(self) -> None:
        super().__init__("separation", SeparationSettings)
        self._format = AudioFormat(len(self.rig.channels))
        self._stage = SeparationStage(self.declare_settings(SeparationSettings()), self.rig)  # Warm before subscribing.
        # One topic for everybody: a topic made for a new voice would be discovered after its first word.
        self._voices = self.create_publisher(AudioDataStamped, "speakers/audio", qos.FAN_OUT)
        self.when_heard(["speakers/audio"], self._subscribe)

    def _subscribe(self) -> None:
        self.create_subscription(Detection3DArray, "speakers", self._on_speakers, qos.STREAM)
        self.create_subscription(AudioDataStamped, "audio", self._on_audio, qos.STREAM)

    def _on_audio(self, message: AudioDataStamped) -> None:
        self._publish(self._stage.on_audio(decode_audio(message, self._format)))

    def _on_speakers(self, message: Detection3DArray) -> None:
        self._publish(self._stage.on_speakers(decode_speakers(message)))

    def _publish(self, voices: list[SpeakerAudio]) -> None:
        for voice in voices:
            self._voices.publish(encode_speaker_audio(voice, make_message))


def main() -> None:
    spin(SeparationNode)


if __name__ == "__main__":
    main()
