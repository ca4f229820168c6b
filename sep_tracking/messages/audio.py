"""Audio as interleaved PCM, in either of the two packages named audio_common_msgs.

ros-drivers' has AudioDataStamped, whose format is sent apart, in GStreamer's words. mgonzs13's has AudioStamped, which
tells its own format in PortAudio's.
"""

import array
from dataclasses import dataclass

import numpy as np

from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import MAX_CHANNELS, MAX_RATE_HZ, MIN_RATE_HZ, Rig
from sep_tracking.core.values import RATE_HZ, AudioChunk, SpeakerAudio
from sep_tracking.messages.common import Make, Message, check_range, decode_stamp, encode_bytes, encode_header

# Name: bytes per sample, NumPy type, value of silence, full scale. S24LE is widened to 32 bits first.
_SAMPLE_FORMATS = {
    "U8": (1, "u1", 2**7, 2**7),
    "S8": (1, "i1", 0, 2**7),
    "S16LE": (2, "<i2", 0, 2**15),
    "S24LE": (3, "<i4", 0, 2**31),
    "S32LE": (4, "<i4", 0, 2**31),
    "F32LE": (4, "<f4", 0, 1),
    "F64LE": (8, "<f8", 0, 1),
}
_PCM = "wave"  # audio_capture's word for headerless PCM.
# PortAudio's constant: the field of AudioStamped that holds such samples, and their format.
_PORTAUDIO_FORMATS = {
    1: ("float32_data", "F32LE"),
    2: ("int32_data", "S32LE"),
    8: ("int16_data", "S16LE"),
    16: ("int8_data", "S8"),
    32: ("uint8_data", "U8"),
}
_PORTAUDIO_OF_TYPE = {"f": 1, "h": 8}
_LARGEST_SAMPLE = 2.0**34  # Beyond what mic_array makes of unscaled 32-bit integers.


@dataclass(frozen=True)
class AudioFormat:
    """What an audio message does not say about its own bytes. The defaults are the `audio` topic's."""

    n_channels: int
    rate_hz: int = RATE_HZ
    sample_format: str = "F32LE"

    def __post_init__(self) -> None:
        if not (1 <= self.n_channels <= MAX_CHANNELS and MIN_RATE_HZ <= self.rate_hz <= MAX_RATE_HZ):
            raise InputError(
                f"the audio has {self.n_channels} channels at {self.rate_hz} Hz: fill in its channels, at most "
                f"{MAX_CHANNELS}, and its rate, {MIN_RATE_HZ} to {MAX_RATE_HZ}"
            )


def encode_audio_info(audio_format: AudioFormat, make: Make) -> Message:
    width = _SAMPLE_FORMATS[audio_format.sample_format][0]
    return make(
        "audio_common_msgs/AudioInfo",
        channels=audio_format.n_channels,
        sample_rate=audio_format.rate_hz,
        sample_format=audio_format.sample_format,
        bitrate=8 * width * audio_format.n_channels * audio_format.rate_hz,
        coding_format=_PCM,
    )


def decode_audio_info(message: Message) -> AudioFormat:
    if message.coding_format.lower() != _PCM:
        raise InputError(
            f"the audio is coded as '{message.coding_format}': send plain PCM (format:={_PCM} for audio_capture)"
        )
    if message.sample_format not in _SAMPLE_FORMATS:
        raise InputError(f"the sample format is '{message.sample_format}': send one of {', '.join(_SAMPLE_FORMATS)}")
    return AudioFormat(int(message.channels), int(message.sample_rate), message.sample_format)


def encode_audio(chunk: AudioChunk, frame_id: str, make: Make) -> Message:
    """As F32LE, so that the next stage gets exactly the samples that it gets offline."""
    return _stamped(chunk.samples.astype("<f4", copy=False), chunk.stamp_ns, frame_id, make)


def decode_audio(message: Message, audio_format: AudioFormat) -> AudioChunk:
    return decode_pcm(message.audio.data, audio_format, decode_stamp(message))


def decode_pcm(pcm: Message, audio_format: AudioFormat, stamp_ns: int) -> AudioChunk:
    """From any buffer of interleaved samples."""
    width, dtype, silence, full_scale = _SAMPLE_FORMATS[audio_format.sample_format]
    data = np.frombuffer(pcm, np.uint8)
    if len(data) % (width * audio_format.n_channels):
        raise InputError(
            f"an audio message of {len(data)} bytes is not {audio_format.n_channels} channels of "
            f"{audio_format.sample_format}: give every node the same rig, and describe raw audio truly in its AudioInfo"
        )
    if width == 3:
        data = np.pad(data.reshape(-1, 3), ((0, 0), (1, 0)))
    with np.errstate(over="ignore", invalid="ignore"):  # mic_array silences what is no number.
        samples = (data.view(dtype).astype(np.float32) - silence) / np.float32(full_scale)
    return AudioChunk(stamp_ns, samples.reshape(-1, audio_format.n_channels), audio_format.rate_hz)


def check_microphones(chunk: AudioChunk, rig: Rig) -> AudioChunk:
    """Refuse what mic_array cannot have sent for this rig."""
    if (chunk.samples.shape[1], chunk.rate_hz) != (len(rig.channels), RATE_HZ):
        raise InputError(
            f"the audio has {chunk.samples.shape[1]} channels at {chunk.rate_hz} Hz, not the rig's {len(rig.channels)} "
            f"at {RATE_HZ} Hz: send it through mic_array, and give every node the same rig"
        )
    check_range("the audio", chunk.samples, -_LARGEST_SAMPLE, _LARGEST_SAMPLE)
    return chunk


def encode_audio_stamped(chunk: AudioChunk, frame_id: str, make: Make) -> Message:
    """As mgonzs13's AudioStamped: 16-bit samples as they are, any others as float32."""
    samples = chunk.samples if chunk.samples.dtype == np.int16 else chunk.samples.astype(np.float32, copy=False)
    constant = _PORTAUDIO_OF_TYPE[samples.dtype.char]
    values = {_PORTAUDIO_FORMATS[constant][0]: array.array(samples.dtype.char, samples.tobytes())}
    layout = {"channels": samples.shape[1], "rate": int(chunk.rate_hz), "chunk": len(samples)}
    audio = make(
        "audio_common_msgs/Audio",
        audio_data=make("audio_common_msgs/AudioData", **values),
        info=make("audio_common_msgs/AudioInfo", format=constant, **layout),
    )
    return make("audio_common_msgs/AudioStamped", header=encode_header(chunk.stamp_ns, frame_id, make), audio=audio)


def decode_audio_stamped(message: Message) -> AudioChunk:
    """From mgonzs13's AudioStamped."""
    info = message.audio.info
    if info.format not in _PORTAUDIO_FORMATS:
        known = ", ".join(f"{constant} ({field})" for constant, (field, _) in _PORTAUDIO_FORMATS.items())
        raise InputError(f"the audio's format is {info.format}: send one of {known}")
    field, sample_format = _PORTAUDIO_FORMATS[info.format]
    audio_format = AudioFormat(int(info.channels), int(info.rate), sample_format)
    return decode_pcm(getattr(message.audio.audio_data, field), audio_format, decode_stamp(message))


def as_pcm16(samples: np.ndarray) -> np.ndarray:
    """Clipped, never wrapped."""
    return np.asarray(np.clip(np.rint(samples * 2**15), -(2**15), 2**15 - 1), "<i2")


def encode_audio_data(samples: np.ndarray, make: Make) -> Message:
    """Bare mono 16 kHz S16LE, which recognisers take unconverted."""
    return make("audio_common_msgs/AudioData", data=encode_bytes(as_pcm16(samples)))


def speaker_frame(speaker_id: int) -> str:
    return f"speaker_{speaker_id}"


def decode_speaker_id(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 10):  # It must fit a marker's id and a topic's name.
        raise InputError(f"a speaker has the id '{text[:20]}': give a number, and a voice the frame_id speaker_<id>")
    return int(text)


def encode_speaker_audio(audio: SpeakerAudio, make: Make) -> Message:
    """As mono 16 kHz S16LE."""
    return _stamped(as_pcm16(audio.samples), audio.stamp_ns, speaker_frame(audio.id), make)


def decode_speaker_audio(message: Message) -> SpeakerAudio:
    """From AudioDataStamped or AudioStamped."""
    speaker_id = decode_speaker_id(message.header.frame_id.removeprefix("speaker_"))
    is_described = hasattr(message.audio, "info")
    chunk = decode_audio_stamped(message) if is_described else decode_audio(message, AudioFormat(1, RATE_HZ, "S16LE"))
    check_range("a voice", chunk.samples, -1, 1)
    return SpeakerAudio(speaker_id, chunk.stamp_ns, chunk.samples[:, 0])


def _stamped(samples: np.ndarray, stamp_ns: int, frame_id: str, make: Make) -> Message:
    return make(
        "audio_common_msgs/AudioDataStamped",
        header=encode_header(stamp_ns, frame_id, make),
        audio=make("audio_common_msgs/AudioData", data=encode_bytes(samples)),
    )
