"""The hri_bridge node: tracks and their audio in, the voices of REP 155 (ROS4HRI) out."""

from dataclasses import replace
from importlib.util import find_spec
from typing import NamedTuple

from rclpy.publisher import Publisher
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray

from sep_tracking.core.errors import InputError
from sep_tracking.core.settings import Settings
from sep_tracking.core.values import SpeakerAudio, SpeakerSet
from sep_tracking.messages.audio import decode_speaker_audio, speaker_frame
from sep_tracking.messages.common import encode_header
from sep_tracking.messages.geometry import encode_transforms
from sep_tracking.messages.speakers import decode_speakers, speaker_transforms
from sep_tracking.pipeline.active_speaker import SPEAKING
from sep_tracking.pipeline.voice_roster import VoiceRoster
from sep_tracking.ros import qos
from sep_tracking.ros.audio_types import AudioMessage, SpeechMessage, encode_speech
from sep_tracking.ros.factory import make_message
from sep_tracking.ros.node import StageNode, spin

_VOICES = "/humans/voices"
_PERIOD_NS = 90_000_000  # Between two messages that tell of no change.


class _Topics(NamedTuple):
    audio: Publisher
    is_speaking: Publisher


class HriBridgeNode(StageNode):
    def __init__(self) -> None:
        super().__init__("hri_bridge", Settings)
        if not find_spec("hri_msgs"):
            raise InputError("the bridge needs hri_msgs: install ros-$ROS_DISTRO-hri-msgs, or build it from source")
        self._roster = VoiceRoster()
        self._topics: dict[int, _Topics] = {}
        self._told: dict[int, bool] = {}
        self._told_ns = 0
        self._tracked = self.create_publisher(type(make_message("hri_msgs/IdsList")), f"{_VOICES}/tracked", qos.STREAM)
        self._frames = self.create_publisher(TFMessage, "/tf", qos.STREAM)
        self.when_heard([f"{_VOICES}/tracked"], self._subscribe)

    def _subscribe(self) -> None:
        self.subscribe(Detection3DArray, "speakers", decode_speakers, self._on_speakers, qos.STREAM)
        self.subscribe(AudioMessage, "speakers/audio", decode_speaker_audio, self._on_voice, qos.FAN_OUT)

    def _on_voice(self, voice: SpeakerAudio) -> None:
        self._roster.on_voice(voice)
        self._send_audio()

    def _on_speakers(self, speakers: SpeakerSet) -> None:
        voices = self._roster.on_speakers(speakers)
        for key in self._topics.keys() - self._roster.ids:
            for publisher in self._topics.pop(key):
                self.destroy_publisher(publisher)
        for key in self._roster.ids - self._topics.keys():
            self._topics[key] = _Topics(
                self.create_publisher(SpeechMessage, f"{_VOICES}/{speaker_frame(key)}/audio", qos.STREAM),
                self.create_publisher(Bool, f"{_VOICES}/{speaker_frame(key)}/is_speaking", qos.STREAM),
            )
        speaking = {voice.id: bool(voice.speaking >= SPEAKING) for voice in voices.speakers}
        if speaking != self._told or abs(voices.stamp_ns - self._told_ns) >= _PERIOD_NS:
            self._told, self._told_ns = speaking, voices.stamp_ns
            self._tell(voices)
        self._send_audio()
        self.diagnostics.took("tracks", speakers.stamp_ns)

    def _tell(self, voices: SpeakerSet) -> None:
        header = encode_header(voices.stamp_ns, voices.frame_id or self.rig.frame_id, make_message)
        self._tracked.publish(make_message("hri_msgs/IdsList", header=header, ids=list(map(speaker_frame, self._told))))
        for key, topics in self._topics.items():
            topics.is_speaking.publish(Bool(data=self._told.get(key, False)))
        if links := [
            replace(link, child=f"voice_{link.child}") for link in speaker_transforms(voices, header.frame_id)
        ]:
            self._frames.publish(encode_transforms(links, make_message))

    def _send_audio(self) -> None:
        for key, topics in self._topics.items():
            if topics.audio.get_subscription_count() and (voice := self._roster.take(key)):
                topics.audio.publish(encode_speech(voice.stamp_ns, voice.samples))


def main() -> None:
    spin(HriBridgeNode)


if __name__ == "__main__":
    main()
