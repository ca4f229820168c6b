"""Recordings on disk, read a little at a time."""

import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import MAX_CHANNELS, MAX_RATE_HZ, MIN_RATE_HZ
from sep_tracking.core.values import CHUNK_SAMPLES, NS_PER_S, RATE_HZ, AudioChunk

_UNKNOWN_LENGTH = 2**62  # libsndfile gives its largest count for a file whose header was never finished.
_SURROUND_COUNTS = (3, 5, 6, 7, 8)  # For these, Ogg's order of loudspeakers is not WAV's.
_TAG_BYTES = 2**16  # Taggers append a little to a finished file.
_MEND = "if the recorder was killed, mend it with 'ffmpeg -ignore_length 1 -i IN -c copy -rf64 auto OUT.wav'"


class _ForwardOnly(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Stops soundfile from seeking after every read, which is slow in FLAC and fails in an unfinished file."""
        return False


class AudioFile:
    """A WAV, FLAC or Ogg file.

    duration_s: what it is expected to hold, or 0 if that is unknown. read_s: how far the latest `chunks` has come.
    may_be_reordered: whether its encoder may have taken the channels for surround sound.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        with self._open() as file:
            self.rate_hz: int = file.samplerate
            self.n_channels: int = file.channels
            self.subtype: str = file.subtype
            self.may_be_reordered: bool = file.format == "OGG" and file.channels in _SURROUND_COUNTS
            self.duration_s: float = file.frames / file.samplerate if file.frames < _UNKNOWN_LENGTH else 0.0
            self._declared_s = max(self.duration_s, _declared_samples(file) / file.samplerate)
        if not MIN_RATE_HZ <= self.rate_hz <= MAX_RATE_HZ:
            raise InputError(f"{path} is sampled at {self.rate_hz} Hz: resample it to {MIN_RATE_HZ} to {MAX_RATE_HZ}")
        if self.n_channels > MAX_CHANNELS:
            raise InputError(f"{path} has {self.n_channels} channels: give at most {MAX_CHANNELS}")
        self._outruns_header = _outruns_header(self.path)
        self.read_s, self._n_invalid = 0.0, 0
        next(self.chunks())  # An empty file is refused now, before anything is started for it.

    @property
    def problems(self) -> list[str]:
        """Once `chunks` has ended: what was wrong with the file, one sentence each."""
        invalid = f"{self.path} holds {self._n_invalid} samples that are not numbers; silence stands in"
        unfinished = f"{self.path} goes on beyond the {self.read_s:.1f} s in its header, and that is left out: {_MEND}"
        found = {
            cut_off(self.path, self.read_s, self._declared_s): self.read_s < self._declared_s,
            unfinished: self._outruns_header,
            invalid: self._n_invalid,
        }
        return [problem for problem, is_so in found.items() if is_so]

    def chunks(self) -> Iterator[AudioChunk]:
        """About 32 ms each, from stamp 0. A file that is cut off or damaged ends where it stops making sense."""
        size = self.rate_hz * CHUNK_SAMPLES // RATE_HZ
        n_read = self._n_invalid = 0
        with self._open() as file:
            while True:
                try:
                    samples = file.read(size, dtype="float32", always_2d=True)
                except RuntimeError:
                    break
                if not len(samples):
                    break
                if self.subtype in ("FLOAT", "DOUBLE"):
                    self._n_invalid += samples.size - int(np.count_nonzero(np.isfinite(samples)))
                chunk = AudioChunk(n_read * NS_PER_S // self.rate_hz, samples, self.rate_hz)
                n_read += len(samples)
                self.read_s = n_read / self.rate_hz
                yield chunk
        if not n_read:
            raise InputError(f"{self.path} holds no audio, by its header: {_MEND}")

    def _open(self) -> soundfile.SoundFile:
        try:
            if self.path.is_fifo():  # It could be opened only once.
                raise InputError(f"{self.path} is a pipe: save the recording to a file first")
            self.path.open("rb").close()  # libsndfile would only say "System error".
            return _ForwardOnly(os.fsencode(self.path))
        except OSError as error:
            raise InputError(f"cannot read the recording {self.path} ({error.strerror}): check the path") from error
        except (RuntimeError, TypeError) as error:  # TypeError: headerless *.raw.
            raise InputError(f"{self.path} is empty, damaged or not audio: give a WAV, FLAC or Ogg file") from error


def cut_off(path: Path, read_s: float, declared_s: float) -> str:
    return f"{path} is cut off or damaged after {read_s:.1f} of its {declared_s:.1f} s; the rest is left out"


def _outruns_header(path: Path) -> bool:
    """As a WAV file does whose recorder was killed, or went on past 4 GiB. libsndfile believes the header."""
    with path.open("rb") as file:
        kind, n_bytes = struct.unpack("<4sI", file.read(8))
    return kind == b"RIFF" and path.stat().st_size > n_bytes + _TAG_BYTES


def _declared_samples(file: soundfile.SoundFile) -> int:
    """Of a WAV file that is cut off, or 0. libsndfile mends the header, and tells of that only in its log."""
    if match := re.search(r"'ds64' chunk of (\d+)", file.extra_info):
        return int(match[1])
    if match := re.search(r"data : (\d+) \(should be (\d+)\)", file.extra_info):
        declared, present = map(int, match.groups())
        if (declared + 2**16) % 2**31 > 2**17 or declared < 2**30:  # Streaming recorders declare about 2 or 4 GiB.
            return int(file.frames * declared // max(present, 1))
    return 0
