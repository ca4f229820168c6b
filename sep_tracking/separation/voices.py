"""Runs a method on gap-free audio: samples in, each talker's samples out."""

from collections import deque
from collections.abc import Sequence

import numpy as np
import scipy.fft

from sep_tracking.core.kernel import kernel
from sep_tracking.core.stft import OverlapAdd, Stft
from sep_tracking.core.values import Speaker
from sep_tracking.separation.faults import is_intact
from sep_tracking.separation.framing import FRAME_SAMPLES, HELD_FRAMES, HOP_SAMPLES, SILENCE
from sep_tracking.separation.gate import Gate
from sep_tracking.separation.methods import Separator

DELAY_SAMPLES = HELD_FRAMES * HOP_SAMPLES + FRAME_SAMPLES - HOP_SAMPLES
_FADING_FRAMES = FRAME_SAMPLES // HOP_SAMPLES - 1
_LARGEST_SAMPLE = np.float32(1e6)


class Voices:
    def __init__(self, separator: Separator, gate: Gate, n_mics: int) -> None:
        self._separator, self._gate = separator, gate
        self._stft = Stft(FRAME_SAMPLES, HOP_SAMPLES, n_mics)
        self._intact: deque[bool] = deque(maxlen=FRAME_SAMPLES // HOP_SAMPLES)
        self._sounding: dict[int, tuple[OverlapAdd, int]] = {}

    def process(self, samples: np.ndarray, speakers: Sequence[Speaker]) -> list[dict[int, np.ndarray]]:
        """Map whole hops, (n_samples, n_mics), to each one's voices by id: (HOP_SAMPLES,) of DELAY_SAMPLES earlier."""
        samples, spectra = _numbers(np.ascontiguousarray(samples, np.float32)), []
        hops: list[dict[int, OverlapAdd]] = []
        for hop, spectrum in enumerate(self._stft.process(samples)):
            self._intact.append(is_intact(samples[hop * HOP_SAMPLES : (hop + 1) * HOP_SAMPLES]))
            separated = self._separator.process(spectrum, self._gate.step(speakers), all(self._intact))
            syntheses = {}
            for key in sorted(separated.keys() | self._sounding.keys()):
                known = self._sounding.pop(key, None)
                syntheses[key], n_left = known or (OverlapAdd(FRAME_SAMPLES, HOP_SAMPLES), 0)
                spectra.append(separated.get(key, SILENCE))
                if key in separated or n_left > 1:
                    self._sounding[key] = (syntheses[key], _FADING_FRAMES if key in separated else n_left - 1)
            hops.append(syntheses)
        frames = iter(scipy.fft.irfft(np.array(spectra, np.complex64)) if spectra else ())
        return [{key: synthesis.add(next(frames)) for key, synthesis in syntheses.items()} for syntheses in hops]


@kernel
def _numbers(samples: np.ndarray) -> np.ndarray:
    """With silence for the rest: one NaN would stay in the covariances for good."""
    flat = samples.flatten()
    for index in range(len(flat)):
        flat[index] = flat[index] if abs(flat[index]) <= _LARGEST_SAMPLE else 0
    return flat.reshape(samples.shape)
