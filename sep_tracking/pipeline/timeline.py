"""Keeps an audio stream gap-free for the stages that frame it."""

import numpy as np

from sep_tracking.core.values import NS_PER_S, SAMPLE_NS, AudioChunk

_JITTER_NS = 4_000_000  # Stamps wobble by less than this without any sample being lost.
_LONGEST_FILL_NS = NS_PER_S


class Timeline:
    """Counts a 16 kHz stream's samples, and knows when each was captured."""

    def __init__(self) -> None:
        self.n_samples = 0
        self._end_ns: int | None = None

    def is_broken_by(self, chunk: AudioChunk) -> bool:
        """Whether time jumps back, or too far ahead to fill: the stage must then start afresh."""
        return self._end_ns is not None and not -_JITTER_NS <= chunk.stamp_ns - self._end_ns <= _LONGEST_FILL_NS

    def append(self, chunk: AudioChunk) -> np.ndarray:
        """The chunk's samples, after silence for any that were lost before it."""
        samples = chunk.samples
        if self._end_ns is not None and chunk.stamp_ns - self._end_ns > _JITTER_NS:
            samples = np.pad(samples, ((round((chunk.stamp_ns - self._end_ns) / SAMPLE_NS), 0), (0, 0)))
        self.n_samples += len(samples)
        self._end_ns = chunk.end_ns
        return samples

    def stamp_ns(self, sample: int) -> int:
        """When the sample with this index was captured, by the newest chunk's clock."""
        assert self._end_ns is not None
        return self._end_ns + (sample - self.n_samples) * SAMPLE_NS
