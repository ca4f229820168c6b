"""The separation node: audio and tracks in; each track's voice, whole utterances and the active speaker's voice out."""

from functools import partial

from vision_msgs.msg import Detection3DArray

from sep_tracking.core.values import AudioChunk, SpeakerAudio, SpeakerSet
from sep_tracking.messages.speakers import decode_speakers
from sep_tracking.pipeline.speech import SpeechChunk
from sep_tracking.pipeline.voices import Heard, VoicesSettings, VoicesStage
from sep_tracking.ros import qos
from sep_tracking.ros.audio_types import AudioMessage, SpeechMessage, decode_microphones, encode_speech, encode_voice
from sep_tracking.ros.node import StageNode, spin
from sep_tracking.ros.timers import steady_timer

# Counted in ticks, so that a node which was itself held up does not take that for the end of its input.
_TICK_S, _STALLED_TICKS = 0.5, 4


class SeparationNode(StageNode):
    def __init__(self) -> None:
        super().__init__("separation", VoicesSettings)
        self._stage = VoicesStage(self.declare_settings(VoicesSettings()), self.rig)  # Warm before subscribing.
        # One topic for everybody: a topic made for a new voice would be discovered after its first word.
        self._voices = self.create_publisher(AudioMessage, "speakers/audio", qos.FAN_OUT)
        self._utterances = self.create_publisher(AudioMessage, "utterances", qos.STREAM)
        self._speech = self.create_publisher(SpeechMessage, "speech/audio", qos.STREAM)
        self._n_idle_ticks = 0
        steady_timer(self, _TICK_S, self._tick)
        self.when_heard(["speakers/audio", "utterances", "speech/audio"], self._subscribe)

    def _subscribe(self) -> None:
        self.subscribe(AudioMessage, "audio", partial(decode_microphones, rig=self.rig), self._on_audio, qos.STREAM)
        self.subscribe(Detection3DArray, "speakers", decode_speakers, self._on_speakers, qos.STREAM)

    def _on_audio(self, chunk: AudioChunk) -> None:
        self._publish(self._stage.on_audio(chunk))
        self.diagnostics.took("audio", chunk.stamp_ns, chunk.end_ns)

    def _on_speakers(self, speakers: SpeakerSet) -> None:
        self._publish(self._stage.on_speakers(speakers))
        self.diagnostics.took("tracks", speakers.stamp_ns)

    def _tick(self) -> None:
        self._n_idle_ticks += 1
        if self._n_idle_ticks == _STALLED_TICKS:
            self._publish(self._stage.on_stall())

    def _publish(self, results: list[Heard]) -> None:
        for result in results:
            if isinstance(result, SpeakerAudio):
                self._voices.publish(encode_voice(result))
            elif isinstance(result, SpeechChunk):
                self._n_idle_ticks = 0
                if self._speech.get_subscription_count():
                    self._speech.publish(encode_speech(result.stamp_ns, result.samples))
            elif result.audio:
                self._utterances.publish(encode_voice(result.audio))


def main() -> None:
    spin(SeparationNode)


if __name__ == "__main__":
    main()
