"""The time-frequency grid that all methods share."""

import math

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import empty
from sep_tracking.core.values import RATE_HZ

FRAME_SAMPLES = 1024
HOP_SAMPLES = 256
HOP_S = HOP_SAMPLES / RATE_HZ
N_BINS = FRAME_SAMPLES // 2 + 1
HELD_FRAMES = 11  # A method answers for the frame this many before its newest.
SILENCE = np.zeros(N_BINS, np.complex64)

# Under 60 Hz there is only rumble. The kernels take a multiple of 16 bins.
FIRST_BIN = 4
VOICE_BINS = slice(FIRST_BIN, 484)
VOICE_HZ = np.fft.rfftfreq(FRAME_SAMPLES, 1 / RATE_HZ)[VOICE_BINS]


def kept_per_frame(memory_s: float) -> float:
    """The forgetting factor of a sum that fades to 1 / e in memory_s."""
    return math.exp(-HOP_S / memory_s)


def bins_between(low_hz: float, high_hz: float) -> tuple[int, int]:
    """The start and the end of a part of the voice bins."""
    return int(np.searchsorted(VOICE_HZ, low_hz)), int(np.searchsorted(VOICE_HZ, high_hz))


@kernel
def mean_between(values: np.ndarray, bins: tuple[int, int]) -> float:
    part, total = values[bins[0] : bins[1]], np.float32(0)
    for index in range(len(part)):
        total += part[index]
    return float(total) / len(part)


@kernel
def voice_frame(spectrum: np.ndarray) -> np.ndarray:
    """Map complex (n_mics, N_BINS) to the split (n_mics, 2, voice bins) of `hermitian`."""
    frame = empty((len(spectrum), 2, len(VOICE_HZ)))
    for mic in range(len(frame)):
        for f in range(len(VOICE_HZ)):
            frame[mic, 0, f], frame[mic, 1, f] = spectrum[mic, FIRST_BIN + f].real, spectrum[mic, FIRST_BIN + f].imag
    return frame
