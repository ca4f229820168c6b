"""The first step of the separation node: audio and tracks in, one voice per track out."""

from dataclasses import dataclass

import numpy as np

from sep_tracking.core.rig import Rig
from sep_tracking.core.settings import setting
from sep_tracking.core.values import CHUNK_SAMPLES, RATE_HZ, SAMPLE_NS, Speaker, SpeakerAudio
from sep_tracking.pipeline.pairing import Piece
from sep_tracking.separation.framing import HOP_SAMPLES
from sep_tracking.separation.gate import Gate
from sep_tracking.separation.methods import METHODS, MethodSettings
from sep_tracking.separation.voices import DELAY_SAMPLES, Voices

_BATCH_SAMPLES = 4 * CHUNK_SAMPLES  # A longer piece's spectra would leave the processor's cache.


@dataclass(frozen=True)
class SeparationSettings(MethodSettings):
    method: str = setting("learned", "How voices are separated; none only tracks.", choices=[*METHODS, "none"])
    hold_s: float = setting(
        0.5, "How long a voice stays on after its track stops speaking. Longer loses fewer words.", low=0.0, high=10.0
    )


class Separation:
    """Separates audio that has been paired with its tracks."""

    def __init__(self, settings: SeparationSettings, rig: Rig) -> None:
        self._settings, self._rig = settings, rig
        self.reset()
        if settings.method in METHODS:  # Warm up.
            noise = np.random.default_rng(0).standard_normal((RATE_HZ // 2, len(rig.channels)), np.float32)
            self.on_piece(Piece(0, noise, (Speaker(0, np.ones(3), np.eye(3), False, 1.0, 1.0),), True))

    def reset(self) -> None:
        self._voices: Voices | None = None
        self._n_samples = 0

    def on_piece(self, piece: Piece) -> list[SpeakerAudio]:
        if self._voices is None:
            separator = METHODS[self._settings.method](self._rig, self._settings)
            self._voices = Voices(separator, Gate(self._settings.hold_s), len(self._rig.channels))
        samples, n_wanted = piece.samples, len(piece.samples)
        if piece.is_last:  # Silence pushes out what is held.
            n_wanted += DELAY_SAMPLES
            samples = np.pad(samples, ((0, DELAY_SAMPLES + -n_wanted % HOP_SAMPLES), (0, 0)))
        runs: dict[tuple[int, int], tuple[int, list[np.ndarray]]] = {}  # By chunk and id: the start, and the hops.
        for first in range(0, len(samples), _BATCH_SAMPLES):
            for hop, voices in enumerate(self._voices.process(samples[first : first + _BATCH_SAMPLES], piece.speakers)):
                start = first + hop * HOP_SAMPLES
                if self._n_samples + start >= DELAY_SAMPLES:  # Nothing is dated before the first sample.
                    for key, voice in voices.items():
                        runs.setdefault((start // CHUNK_SAMPLES, key), (start, []))[1].append(voice[: n_wanted - start])
        self._n_samples += len(samples)
        if piece.is_last:
            self.reset()
        return [
            SpeakerAudio(key, piece.stamp_ns + (start - DELAY_SAMPLES) * SAMPLE_NS, np.concatenate(run))
            for (_, key), (start, run) in runs.items()
        ]
