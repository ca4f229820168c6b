"""Audio in the message types of other robots' drivers, which reach us only in bags."""

from sep_tracking.core.errors import InputError
from sep_tracking.core.values import AudioChunk
from sep_tracking.messages.audio import AudioFormat, decode_pcm
from sep_tracking.messages.common import Message, decode_stamp

_FRAME_FORMATS = {
    "unsigned_8": "U8",
    "signed_8": "S8",
    "signed_16": "S16LE",
    "signed_24": "S24LE",
    "signed_32": "S32LE",
    "float": "F32LE",
    "double": "F64LE",
}


def decode_audio_frame(message: Message) -> AudioChunk:
    """From the AudioFrame that ODAS takes."""
    if message.format not in _FRAME_FORMATS:
        raise InputError(f"the audio's format is '{message.format}': record one of {', '.join(_FRAME_FORMATS)}")
    return _chunk(message, message.channel_count, message.sampling_frequency, _FRAME_FORMATS[message.format])


def decode_audio_buffer(message: Message) -> AudioChunk:
    """From the AudioBuffer of NAO and Pepper, with the channels in the order sent."""
    channel_map = message.channel_map if hasattr(message, "channel_map") else message.channelMap  # ROS 1's name.
    return _chunk(message, len(channel_map), message.frequency, "S16LE")


def _chunk(message: Message, n_channels: int, rate_hz: int, sample_format: str) -> AudioChunk:
    return decode_pcm(message.data, AudioFormat(int(n_channels), int(rate_hz), sample_format), decode_stamp(message))
