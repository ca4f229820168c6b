"""One unbroken stream for a recogniser: the voice of whoever has the floor, and silence when nobody has."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sep_tracking.core.values import NS_PER_S
from sep_tracking.pipeline.slices import Slice

_KEEPS_FLOOR_NS = NS_PER_S // 4


@dataclass(frozen=True)
class SpeechChunk:
    """samples: (n_samples,) float32 at 16 kHz."""

    stamp_ns: int
    samples: np.ndarray


class SpeechStream:
    """Whoever has the floor keeps it until they pause, so that an interruption does not shred their sentence."""

    def __init__(self) -> None:
        self._id: int | None = None

    def on_slice(self, now: Slice, heard_ns: Mapping[int, int]) -> SpeechChunk:
        """heard_ns: until when each speaker who is in an utterance was heard."""
        before = self._id
        if before is None or before not in heard_ns or now.end_ns - heard_ns[before] > _KEEPS_FLOOR_NS:
            self._id = next((key for key, until_ns in heard_ns.items() if until_ns >= now.end_ns), before)
        samples = now.voice(self._id)
        if self._id != before:  # A step between two voices would be heard as a click.
            fade = np.linspace(1, 0, now.n_samples, dtype=np.float32)
            samples = samples + fade * (now.voice(before) - samples)
        return SpeechChunk(now.stamp_ns, samples)
