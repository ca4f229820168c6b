"""Prints who said what, and from where, beside a running graph. Needs `pip install torch transformers`.

python examples/transcribe.py [--ros-args -p model:=openai/whisper-small -p language:=fr]
"""

import math

from rclpy.node import Node
from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging
from vision_msgs.msg import Detection3DArray

from sep_tracking.core.values import RATE_HZ
from sep_tracking.messages.audio import decode_speaker_audio
from sep_tracking.messages.speakers import decode_speakers
from sep_tracking.pipeline.active_speaker import SPEAKING
from sep_tracking.ros import qos
from sep_tracking.ros.audio_types import AudioMessage
from sep_tracking.ros.node import spin


class Transcriber(Node):
    def __init__(self):
        super().__init__("transcribe", namespace="sep_tracking")
        model = self.declare_parameter("model", "openai/whisper-base").value
        self._language = self.declare_parameter("language", "en").value
        self._processor = WhisperProcessor.from_pretrained(model)
        self._whisper = WhisperForConditionalGeneration.from_pretrained(model)
        self._directions = {}
        self.create_subscription(AudioMessage, "utterances", self._on_utterance, qos.STREAM)
        self.create_subscription(Detection3DArray, "speakers", self._on_speakers, qos.FAN_OUT)
        self.get_logger().info("Listening")

    def _on_speakers(self, message):
        for speaker in decode_speakers(message).in_rig_frame().speakers:
            if speaker.speaking >= SPEAKING:
                x, y, _ = speaker.position_m
                self._directions[speaker.id] = f", at {round(math.degrees(math.atan2(y, x)))} degrees"

    def _on_utterance(self, message):
        utterance = decode_speaker_audio(message)
        samples = utterance.samples / max(2 * abs(utterance.samples).max(), 1e-6)  # Far voices are faint.
        features = self._processor(samples, sampling_rate=RATE_HZ, return_tensors="pt").input_features
        tokens = self._whisper.generate(features, language=self._language)
        words = self._processor.batch_decode(tokens, skip_special_tokens=True)[0].strip()
        print(f"speaker {utterance.id}{self._directions.get(utterance.id, '')}: {words}", flush=True)


if __name__ == "__main__":
    logging.set_verbosity_error()
    spin(Transcriber)
