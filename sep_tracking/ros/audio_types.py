"""Audio messages of whichever audio_common_msgs is installed: ros-drivers', or mgonzs13's, which whisper_ros needs.

A workspace holds only one of the two, and no other module asks which.
"""

import numpy as np
from audio_common_msgs import msg

from sep_tracking.core.rig import Rig
from sep_tracking.core.values import AudioChunk, SpeakerAudio
from sep_tracking.messages import audio
from sep_tracking.messages.common import Message
from sep_tracking.ros.factory import make_message

# mgonzs13's messages tell their own format, so there is no topic for an AudioInfo; its drivers send best-effort.
IS_SELF_DESCRIBING = hasattr(msg, "AudioStamped")
AudioMessage = msg.AudioStamped if IS_SELF_DESCRIBING else msg.AudioDataStamped
# For a recogniser: what ros-drivers' audio_capture, or mgonzs13's audio_capturer_node, would send it.
SpeechMessage = msg.AudioStamped if IS_SELF_DESCRIBING else msg.AudioData


def encode_chunk(chunk: AudioChunk, frame_id: str) -> Message:
    """An AudioMessage of float32 samples."""
    return (audio.encode_audio_stamped if IS_SELF_DESCRIBING else audio.encode_audio)(chunk, frame_id, make_message)


def decode_chunk(message: Message, audio_format: audio.AudioFormat) -> AudioChunk:
    """From an AudioMessage. One that tells its own format is believed."""
    return audio.decode_audio_stamped(message) if IS_SELF_DESCRIBING else audio.decode_audio(message, audio_format)


def decode_microphones(message: Message, rig: Rig) -> AudioChunk:
    """From the `audio` topic."""
    return audio.check_microphones(decode_chunk(message, audio.AudioFormat(len(rig.channels))), rig)


def encode_voice(voice: SpeakerAudio) -> Message:
    """An AudioMessage of 16-bit samples, in the speaker's frame; `decode_speaker_audio` reads it."""
    if IS_SELF_DESCRIBING:
        return _described_mono(voice.stamp_ns, voice.samples, audio.speaker_frame(voice.id))
    return audio.encode_speaker_audio(voice, make_message)


def encode_speech(stamp_ns: int, samples: np.ndarray) -> Message:
    """A SpeechMessage of 16-bit samples, from (n_samples,) at 16 kHz."""
    if IS_SELF_DESCRIBING:
        return _described_mono(stamp_ns, samples, "")
    return audio.encode_audio_data(samples, make_message)


def _described_mono(stamp_ns: int, samples: np.ndarray, frame_id: str) -> Message:
    return audio.encode_audio_stamped(AudioChunk(stamp_ns, audio.as_pcm16(samples)[:, None]), frame_id, make_message)
