"""Lays the speakers' chunks side by side, in slices of one length."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sep_tracking.core.values import CHUNK_SAMPLES, SAMPLE_NS, Speaker, SpeakerAudio

_WOBBLE_SAMPLES = 128  # A chunk that misses the end of the one before by less follows on from it.
_NOTHING = np.empty(0, np.float32)


@dataclass(frozen=True)
class Slice:
    """voices: (n_samples,) for each id that sounds. speakers: the tracks, which are a little ahead of the sound."""

    stamp_ns: int
    n_samples: int
    voices: dict[int, np.ndarray]
    speakers: tuple[Speaker, ...]

    @property
    def end_ns(self) -> int:
        return self.stamp_ns + self.n_samples * SAMPLE_NS

    def voice(self, key: int | None) -> np.ndarray:
        """Silence for an id that does not sound."""
        return self.voices[key] if key in self.voices else np.zeros(self.n_samples, np.float32)


class Slicer:
    """Counts samples, not stamps, so that a drifting clock puts no click between two slices."""

    def __init__(self) -> None:
        self._waiting: dict[int, np.ndarray] = {}  # Each from the start of the next slice.
        self._n_due = 0

    def add(
        self,
        voices: Iterable[SpeakerAudio],
        stamp_ns: int,
        n_samples: int,
        speakers: tuple[Speaker, ...],
        *,
        is_last: bool,
    ) -> list[Slice]:
        """The next n_samples from stamp_ns are now complete; voices may reach further. Only a last slice is short."""
        stamp_ns -= self._n_due * SAMPLE_NS
        self._n_due += n_samples
        for voice in voices:
            before, start = self._waiting.get(voice.id, _NOTHING), round((voice.stamp_ns - stamp_ns) / SAMPLE_NS)
            if start - len(before) >= _WOBBLE_SAMPLES:
                before = _filled(before, start)
            self._waiting[voice.id] = np.concatenate([before, voice.samples])
        slices = []
        while self._n_due >= (1 if is_last else CHUNK_SAMPLES):
            size = min(self._n_due, CHUNK_SAMPLES)
            heads = {key: _filled(samples[:size], size) for key, samples in self._waiting.items()}
            slices.append(Slice(stamp_ns, size, heads, speakers))
            self._waiting = {key: samples[size:] for key, samples in self._waiting.items() if len(samples) > size}
            stamp_ns, self._n_due = slices[-1].end_ns, self._n_due - size
        return slices


def _filled(samples: np.ndarray, size: int) -> np.ndarray:
    return samples if len(samples) == size else np.pad(samples, (0, size - len(samples)))
