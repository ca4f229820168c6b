"""The time-frequency grid that all methods share."""

import numpy as np

from sep_tracking.core.values import RATE_HZ

FRAME_SAMPLES = 1024
HOP_SAMPLES = 256
HOP_S = HOP_SAMPLES / RATE_HZ
N_BINS = FRAME_SAMPLES // 2 + 1
HELD_FRAMES = 10  # A method answers for the frame this many before its newest.

# Under 60 Hz there is only rumble. A multiple of 32 bins leaves the vectorised loops no remainder.
VOICE_BINS = slice(4, 484)
VOICE_HZ = np.fft.rfftfreq(FRAME_SAMPLES, 1 / RATE_HZ)[VOICE_BINS]


def kept_per_frame(memory_s: float) -> float:
    """The forgetting factor of a sum that fades to 1 / e in memory_s."""
    return float(np.exp(-HOP_S / memory_s))
