"""Recordings on disk, read a little at a time."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import soundfile

from sep_tracking.core.errors import InputError
from sep_tracking.core.values import CHUNK_SAMPLES, NS_PER_S, RATE_HZ, AudioChunk

_UNKNOWN_LENGTH = 2**62  # libsndfile gives its largest count for a file whose header was never finished.


class _ForwardOnly(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Stops soundfile from seeking after every read, which is slow in FLAC and fails in an unfinished file."""
        return False


@contextmanager
def saving_audio() -> Iterator[None]:
    """Within it, soundfile reports a full disk as an OSError, like any other writer."""
    try:
        yield
    except (RuntimeError, AssertionError) as error:
        raise OSError(errno.EIO, "audio could not be saved") from error


class AudioFile:
    """A WAV, FLAC or Ogg file.

    duration_s: what the header declares, or 0 if it does not say. read_s: how far the latest `chunks` has come.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        with self._open() as file:
            self.rate_hz: int = file.samplerate
            self.n_channels: int = file.channels
            self.duration_s: float = file.frames / file.samplerate if file.frames < _UNKNOWN_LENGTH else 0.0
        self.read_s = 0.0
        next(self.chunks())  # An empty file is refused now, before anything is started for it.

    @property
    def damage(self) -> str:
        """Once `chunks` has ended: how the file fell short of its header, or nothing."""
        if self.read_s >= self.duration_s:
            return ""
        return f"is cut off or damaged after {self.read_s:.1f} of its {self.duration_s:.1f} s"

    def chunks(self) -> Iterator[AudioChunk]:
        """About 32 ms each, from stamp 0. A file that is cut off or damaged ends where it stops making sense."""
        size = max(1, self.rate_hz * CHUNK_SAMPLES // RATE_HZ)
        n_read = 0
        with self._open() as file:
            while True:
                try:
                    samples = file.read(size, dtype="float32", always_2d=True)
                except RuntimeError:
                    break
                if not len(samples):
                    break
                chunk = AudioChunk(n_read * NS_PER_S // self.rate_hz, samples, self.rate_hz)
                n_read += len(samples)
                self.read_s = n_read / self.rate_hz
                yield chunk
        if not n_read:
            raise InputError(f"{self.path} holds no audio: check that the recording was finished")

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
