"""The mic_array node: a sound card, a file or a topic in, the rig's microphones at 16 kHz out."""

from std_msgs.msg import Bool

from sep_tracking.core.errors import InputError
from sep_tracking.core.values import AudioChunk
from sep_tracking.io.audio_file import AudioFile
from sep_tracking.pipeline.health import MicWatch
from sep_tracking.pipeline.mic_array import MicArraySettings, MicArrayStage
from sep_tracking.ros import qos
from sep_tracking.ros.audio_types import AudioMessage, encode_chunk
from sep_tracking.ros.card_source import CardSource
from sep_tracking.ros.file_source import START_TOPIC, FileSource
from sep_tracking.ros.node import StageNode, spin
from sep_tracking.ros.topic_source import TopicSource


class MicArrayNode(StageNode):
    def __init__(self) -> None:
        super().__init__("mic_array", MicArraySettings)
        settings = self.declare_settings(MicArraySettings())
        self._stage = MicArrayStage(settings, self.rig)
        self._health = MicWatch(self.rig)
        self.watch(self._health.status)
        self.watch(self._stage.status)
        self.create_subscription(Bool, "robot_speaking", self._on_robot_speaking, qos.ANYBODYS)
        if settings.cancel_echo:
            TopicSource(self, self._stage.on_playback, "playback")
        self._audio = self.create_publisher(AudioMessage, "audio", qos.STREAM)
        if settings.source == "topic":
            self.when_heard(["audio"], lambda: TopicSource(self, self._on_raw))
        elif settings.source == "card":
            self.when_heard(["audio"], CardSource(self, settings.device, self._on_raw).start)
        else:
            source = FileSource(self, self._open(settings.file), self._on_raw, self.rig.frame_id, loop=settings.loop)
            self.when_heard(
                ["audio", "bearings", "audio/raw", START_TOPIC], source.start, wait_for="tdoa fusion separation"
            )

    def _open(self, path: str) -> AudioFile:
        if not path:
            raise InputError("no audio file is given: set the parameter file, or set source to card or topic")
        file = AudioFile(path)
        self.rig.check_stream(file.n_channels)  # Now, not after the wait for the other nodes.
        return file

    def _on_robot_speaking(self, message: Bool) -> None:
        self._stage.on_robot_speaking(self.get_clock().now().nanoseconds, message.data)  # It has no stamp.

    def _on_raw(self, raw: AudioChunk) -> None:
        for chunk in self._stage.on_raw(self._health.on_raw(raw)):
            self._audio.publish(encode_chunk(chunk, self.rig.frame_id))
        self.diagnostics.took("audio", raw.stamp_ns)


def main() -> None:
    spin(MicArrayNode)


if __name__ == "__main__":
    main()
