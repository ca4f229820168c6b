"""The two results of `enhance`: a recording like the one that was read, and a table of cepstra."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import MAX_CHANNELS, MAX_RATE_HZ
from sep_tracking.io.audio_file import AudioFile
from sep_tracking.io.audio_writer import write_audio

N_CEPSTRA = 13
_PLAIN = ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")
_ENCODINGS = {
    ".wav": (*_PLAIN, "FLOAT"),
    ".flac": ("PCM_16", "PCM_24"),
    ".ogg": ("VORBIS",),
}  # The last is the default.
_MOST = {".flac": (8, MAX_RATE_HZ), ".ogg": (255, 192_000)}  # Channels, and hertz. Beyond, libsndfile can crash.
_WAV_BYTES = 2**32 - 2**16


def write_like(source: AudioFile, blocks: Iterable[np.ndarray], path: Path) -> None:
    """Write (n_samples, n_channels) blocks at the source's rate, and in its sample format if the container has that."""
    kind = path.suffix.lower()
    if kind not in _ENCODINGS:
        raise InputError(f"cannot tell the format of {path.name}: end its name in .wav, .flac or .ogg")
    most_channels, most_hz = _MOST.get(kind, (MAX_CHANNELS, MAX_RATE_HZ))
    # A FLAC frame's header has 16 bits for the rate, in hertz or in tens.
    is_odd = kind == ".flac" and source.rate_hz >= 2**16 and source.rate_hz % 10
    if source.n_channels > most_channels or source.rate_hz > most_hz or is_odd:
        raise InputError(
            f"{path.name} cannot hold {source.n_channels} channels at {source.rate_hz} Hz: write a .wav file"
        )
    encoding = source.subtype if source.subtype in _ENCODINGS[kind] else _ENCODINGS[kind][-1]
    too_long = source.duration_s * source.rate_hz * source.n_channels * 8 > _WAV_BYTES
    write_audio(path, blocks, source.rate_hz, source.n_channels, encoding, "RF64" * (kind == ".wav" and too_long))


def write_cepstra(frames: Iterable[tuple[float, int, np.ndarray]], path: Path) -> None:
    """frames: the time of each one's centre in seconds, its channel and its cepstrum."""
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["time", "channel", *(f"c{index}" for index in range(N_CEPSTRA))])
        for time_s, channel, cepstrum in frames:
            table.writerow([f"{time_s:.4f}", channel, *(f"{value:.4f}" for value in cepstrum[:N_CEPSTRA])])
