"""Media inside the page. A voice is brought to a listening level, and its long silences are cut out."""

import base64
import json
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from sep_tracking.core.values import RATE_HZ
from sep_tracking.io.audio_writer import write_audio
from sep_tracking.io.report.activity import Voice

_BLOCK_SAMPLES = RATE_HZ // 4
_BLOCKS_PER_READ = 40
_MARGIN_BLOCKS = 2  # Kept on both sides of a sound, so that pauses of up to a second play as they were.
_SILENT = 1e-3  # Of the voice's level.
_LISTENING_LEVEL = 0.6
_LARGEST_FILM_BYTES = 20_000_000
_BASE64_BYTES = 3 * 2**16  # A multiple of 3 needs no padding, so the pieces can be joined.


def player(voice: Voice, compact: bool) -> Iterator[str]:
    """An <audio> element, in pieces. compact: Vorbis, which is smaller than FLAC but slower to make.

    data-cuts holds [time in the player, time in the recording] for the start of each stretch that was kept.
    """
    kind = "ogg" if compact else "flac"
    packed = voice.path.with_suffix(f".{kind}")
    with soundfile.SoundFile(os.fsencode(voice.path)) as source:
        peaks = _block_peaks(source)
        if not peaks.any():
            yield '<p class="quiet">The separated audio is silent.</p>'
            return
        # The level of the loud syllables, which neither one knock nor hours of faint residue can set.
        level = np.percentile(peaks[peaks >= _SILENT * peaks.max()], 95)
        stretches = _stretches(peaks > _SILENT * level)
        write_audio(packed, _kept(source, stretches, _LISTENING_LEVEL / level), RATE_HZ, 1)
    lengths = stretches[:, 1] - stretches[:, 0]
    cuts = np.column_stack([np.cumsum(lengths) - lengths, stretches[:, 0]]) * _BLOCK_SAMPLES / RATE_HZ
    cuts[:, 1] += voice.start_s
    yield f'<audio controls preload="metadata" data-cuts="{json.dumps(cuts.round(3).tolist())}" '
    yield from _embedded(packed, f"audio/{kind}")
    packed.unlink()
    yield "></audio>"


def video_player(film: Path) -> Iterator[str]:
    """A <video> element, in pieces. A long film is left beside the page, which a browser could not load with it."""
    yield '<video controls muted playsinline preload="auto" '
    yield from _embedded(film, "video/webm") if film.stat().st_size <= _LARGEST_FILM_BYTES else [f'src="{film.name}"']
    yield "></video>"


def _embedded(path: Path, kind: str) -> Iterator[str]:
    yield f'src="data:{kind};base64,'
    with path.open("rb") as file:
        while piece := file.read(_BASE64_BYTES):
            yield base64.b64encode(piece).decode()
    yield '"'


def _block_peaks(source: soundfile.SoundFile) -> np.ndarray:
    peaks: list[np.ndarray] = [np.zeros(0)]
    for samples in source.blocks(_BLOCK_SAMPLES * _BLOCKS_PER_READ, dtype="float32"):
        peaks.append(np.maximum.reduceat(np.abs(samples), np.arange(0, len(samples), _BLOCK_SAMPLES)))
    return np.concatenate(peaks)


def _stretches(sounding: np.ndarray) -> np.ndarray:
    """(n, 2): the first block of each stretch to keep, and the one after its last."""
    kept = np.convolve(sounding, np.ones(2 * _MARGIN_BLOCKS + 1))[_MARGIN_BLOCKS:-_MARGIN_BLOCKS] > 0
    return np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2)


def _kept(source: soundfile.SoundFile, stretches: np.ndarray, gain: float) -> Iterator[np.ndarray]:
    for first, end in stretches * _BLOCK_SAMPLES:
        source.seek(first)
        for samples in source.blocks(_BLOCK_SAMPLES * _BLOCKS_PER_READ, frames=min(end, source.frames) - first):
            yield np.clip(samples * gain, -0.99, 0.99)
