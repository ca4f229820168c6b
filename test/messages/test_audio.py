import array

import numpy as np
import pytest
from audio_common_msgs.msg import AudioData, AudioDataStamped, AudioInfo

from sep_tracking.core.errors import InputError
from sep_tracking.core.values import AudioChunk, SpeakerAudio
from sep_tracking.messages.audio import (
    AudioFormat,
    decode_audio,
    decode_audio_info,
    decode_speaker_audio,
    encode_audio,
    encode_audio_info,
    encode_speaker_audio,
)
from sep_tracking.ros.factory import make_message

STAMP_NS = 1_800_000_000_123_456_789


def holding(data):
    return AudioDataStamped(audio=AudioData(data=array.array("B", data)))


@pytest.mark.parametrize("n_samples", [0, 1, 512])
def test_audio_comes_back_exactly_whatever_its_memory_order(wire, n_samples):
    samples = np.random.default_rng(0).standard_normal((3, n_samples), np.float32).T
    chunk = decode_audio(wire(encode_audio(AudioChunk(STAMP_NS, samples), "head", make_message)), AudioFormat(3))
    assert (chunk.stamp_ns, chunk.rate_hz) == (STAMP_NS, 16_000)
    assert chunk.samples.dtype == np.float32 and np.array_equal(chunk.samples, samples)


@pytest.mark.parametrize(
    ("sample_format", "data"),
    [
        ("U8", "00 c0"),
        ("S8", "80 40"),
        ("S16LE", "0080 0040"),
        ("S24LE", "000080 000040"),
        ("S32LE", "00000080 00000040"),
        ("F32LE", "000080bf 0000003f"),
        ("F64LE", "000000000000f0bf 000000000000e03f"),
    ],
)
def test_every_sample_format_has_full_scale_one(sample_format, data):
    chunk = decode_audio(holding(2 * bytes.fromhex(data)), AudioFormat(2, 48_000, sample_format))
    assert chunk.samples.dtype == np.float32 and np.array_equal(chunk.samples, np.float32([[-1, 0.5], [-1, 0.5]]))
    assert chunk.rate_hz == 48_000


def test_a_message_that_is_no_whole_number_of_frames_is_refused():
    with pytest.raises(InputError, match="10 bytes is not 4 channels"):
        decode_audio(holding(bytes(10)), AudioFormat(4))


def test_the_format_comes_back(wire):
    message = wire(encode_audio_info(AudioFormat(6, 44_100, "S24LE"), make_message))
    assert decode_audio_info(message) == AudioFormat(6, 44_100, "S24LE")
    assert message.bitrate == 6 * 44_100 * 24


@pytest.mark.parametrize(
    ("wrong", "named"),
    [({"coding_format": "mp3"}, "mp3"), ({"sample_format": "S16BE"}, "S16BE"), ({"sample_rate": 0}, "0 Hz")],
)
def test_a_format_that_cannot_be_read_is_named(wrong, named):
    fields = {"channels": 4, "sample_rate": 16_000, "sample_format": "S16LE", "coding_format": "wave"}
    with pytest.raises(InputError, match=named):
        decode_audio_info(AudioInfo(**(fields | wrong)))


def test_a_voice_is_16_bit_and_clips_instead_of_wrapping(wire):
    message = wire(encode_speaker_audio(SpeakerAudio(12, STAMP_NS, np.float32([0.5, 1.5, -3.0])), make_message))
    assert message.header.frame_id == "speaker_12"
    assert np.frombuffer(message.audio.data, "<i2").tolist() == [16384, 32767, -32768]
    voice = decode_speaker_audio(message)
    assert (voice.id, voice.stamp_ns, voice.samples[0]) == (12, STAMP_NS, 0.5)
