"""One speaker's audio as a float WAV file, which neither quantises a quiet voice nor wraps a loud one."""

import struct
from pathlib import Path

from sep_tracking.core.errors import InputError
from sep_tracking.core.values import RATE_HZ, SAMPLE_NS, SpeakerAudio

# Written here because libsndfile dates its float files, so that equal runs would differ, and must write out gaps.
_HEADER = struct.Struct("<4sI4s 4sIHHIIHHH 4sII 4sI")
_SAMPLE_BYTES = 4
_IEEE_FLOAT = 3
_LONGEST_H = 18  # A WAV file ends at 4 GiB.
_BATCH_SAMPLES = RATE_HZ


class VoiceFile:
    """Places chunks by their stamps, with silence between them. The file is open only while a batch is written."""

    def __init__(self, path: Path, stamp_ns: int) -> None:
        self.path = path
        self._first = max(0, round(stamp_ns / SAMPLE_NS))
        self._n_samples = 0
        self._batch: list[tuple[int, bytes]] = []
        self._n_batched = 0
        path.touch()

    @property
    def start_s(self) -> float:
        return self._first / RATE_HZ

    def add(self, chunk: SpeakerAudio) -> None:
        """Samples from before the start of the file, and so of the recording, are dropped."""
        index = round(chunk.stamp_ns / SAMPLE_NS) - self._first
        samples, index = chunk.samples[max(0, -index) :], max(0, index)
        self._n_samples = max(self._n_samples, index + len(samples))
        if self._n_samples > _LONGEST_H * 3600 * RATE_HZ:
            raise InputError(f"a voice lasts over {_LONGEST_H} hours, more than a WAV file holds: split the recording")
        self._batch.append((index, samples.astype("<f4").tobytes()))
        self._n_batched += len(samples)
        if self._n_batched >= _BATCH_SAMPLES:
            self.flush()

    def flush(self) -> None:
        n_bytes = self._n_samples * _SAMPLE_BYTES
        riff = (b"RIFF", _HEADER.size - 8 + n_bytes, b"WAVE")
        layout = (b"fmt ", 18, _IEEE_FLOAT, 1, RATE_HZ, RATE_HZ * _SAMPLE_BYTES, _SAMPLE_BYTES, 8 * _SAMPLE_BYTES, 0)
        with self.path.open("r+b") as file:
            file.write(_HEADER.pack(*riff, *layout, b"fact", 4, self._n_samples, b"data", n_bytes))
            for index, data in self._batch:
                file.seek(_HEADER.size + index * _SAMPLE_BYTES)
                file.write(data)
            file.truncate(_HEADER.size + n_bytes)
        self._batch, self._n_batched = [], 0
