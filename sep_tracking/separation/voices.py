"""Runs a method on gap-free audio: samples in, each talker's samples out."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from sep_tracking.core.stft import OverlapAdd, Stft
from sep_tracking.core.values import Speaker
from sep_tracking.separation.faults import is_intact
from sep_tracking.separation.framing import FRAME_SAMPLES, HELD_FRAMES, HOP_SAMPLES, N_BINS
from sep_tracking.separation.gate import Gate
from sep_tracking.separation.methods import Separator

DELAY_SAMPLES = HELD_FRAMES * HOP_SAMPLES + FRAME_SAMPLES - HOP_SAMPLES
_FADING_FRAMES = FRAME_SAMPLES // HOP_SAMPLES - 1
_LARGEST_SAMPLE = 1e6
_SILENCE = np.zeros(N_BINS, np.complex64)


class Voices:
    def __init__(self, separator: Separator, gate: Gate, n_mics: int) -> None:
        self._separator, self._gate = separator, gate
        self._stft = Stft(FRAME_SAMPLES, HOP_SAMPLES, n_mics)
        self._intact: deque[bool] = deque(maxlen=FRAME_SAMPLES // HOP_SAMPLES)
        self._sounding: dict[int, tuple[OverlapAdd, int]] = {}

    def process(self, hop: np.ndarray, speakers: Sequence[Speaker]) -> dict[int, np.ndarray]:
        """Map the next (HOP_SAMPLES, n_mics) to the (HOP_SAMPLES,) of DELAY_SAMPLES earlier, for ids that sound."""
        hop = np.where(np.abs(hop) <= _LARGEST_SAMPLE, hop, 0)  # One NaN would stay in the covariances for good.
        self._intact.append(is_intact(hop))
        spectra = self._separator.process(self._stft.process(hop)[0], self._gate.step(speakers), all(self._intact))
        voices = {}
        for key in sorted(spectra.keys() | self._sounding.keys()):
            synthesis, n_left = self._sounding.get(key) or (OverlapAdd(FRAME_SAMPLES, HOP_SAMPLES), 0)
            voices[key] = synthesis.process(spectra.get(key, _SILENCE))
            if key in spectra or n_left > 1:
                self._sounding[key] = (synthesis, _FADING_FRAMES if key in spectra else n_left - 1)
            else:
                del self._sounding[key]
        return voices
