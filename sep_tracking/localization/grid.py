"""The directions that an array can tell apart, and the phases that each would cause."""

import numpy as np
from scipy.spatial.distance import cdist

from sep_tracking.core.geometry import direction_from_angles
from sep_tracking.core.lanes import LANES, aligned
from sep_tracking.core.rig import MicArray
from sep_tracking.core.stft import Stft
from sep_tracking.core.values import RATE_HZ, SOUND_SPEED_M_S

FRAME_SAMPLES, HOP_SAMPLES = 512, 256
FIRST_BIN, N_BINS = 4, 240  # 125 Hz to 7.6 kHz.
BIN_RAD_M = 2 * np.pi * RATE_HZ / FRAME_SAMPLES / SOUND_SPEED_M_S
WAVENUMBERS_RAD_M = (FIRST_BIN + np.arange(N_BINS)) * BIN_RAD_M
_MOST_CELLS = 1024
_ELEVATIONS_DEG = (15, 0, 35, -15, 25, 50, -30, 65, -50, 90, -70, -90)  # Likeliest first.
_TOLERANCE = 0.05  # Misfit that sound 10 dB below the direct path causes, over a random direction's.


def analysis(n_mics: int) -> Stft:
    """The transform that all of localisation works on."""
    return Stft(FRAME_SAMPLES, HOP_SAMPLES, n_mics, np.hanning(FRAME_SAMPLES + 2)[1:-1])


def _cells(span: np.ndarray, spacing: float) -> np.ndarray:
    """Directions at least `spacing` apart as the array sees them; further apart where mouths are rare."""
    kept = np.empty((0, 3))
    azimuths_deg = np.arange(-90, 270) if len(span) > 1 else np.arange(-90, 270, 0.5)
    for elevation in np.radians(_ELEVATIONS_DEG):
        gap = spacing * (1 + 1.5 * abs(np.sin(elevation) - 0.25))
        ring = direction_from_angles(np.radians(azimuths_deg), elevation)
        free = np.linalg.norm((ring @ span.T)[:, None] - kept @ span.T, axis=2).min(axis=1, initial=np.inf) >= gap
        while free.any():
            kept = np.vstack([kept, ring[free.argmax()]])
            free &= np.linalg.norm((ring - kept[-1]) @ span.T, axis=1) >= gap
    return kept[:_MOST_CELLS]


class Grid:
    """A direction's *point* is its projection on the array's span, padded to three numbers: all that delays reveal.

    A bin's *misfit* to a point is one less its GCC-PHAT term at that point's delays, averaged over all pairs.
    `sharpness` (3, 3) is the information that the array has on a direction, over that along its widest side.
    After `n_distinct` cells, the first ones are repeated up to a multiple of LANES.
    """

    def __init__(self, array: MicArray) -> None:
        self.rank = len(array.span)
        self.span = np.pad(array.span, ((0, 3 - self.rank), (0, 0)))
        self.offsets_m = (array.microphones_m - array.centre_m) @ self.span.T
        self.blind_axis, self.solver = array.blind_axis, np.linalg.pinv(self.offsets_m)
        scatter = self.span.T @ self.offsets_m.T @ self.offsets_m @ self.span
        self.sharpness = scatter / np.linalg.norm(scatter, 2)
        spacing = float(np.clip(0.018 / array.aperture_m, 0.07, 0.1)) * (0.5 if self.rank == 1 else 1)
        distinct = _cells(array.span, spacing)
        self.n_distinct = len(distinct)
        self.directions = directions = np.resize(distinct, (len(distinct) + -len(distinct) % LANES, 3))
        self.points = directions @ self.span.T
        self.neighbours = np.ascontiguousarray(cdist(self.points, self.points[: len(distinct)]).argsort()[:, 1:5])
        self.steepness = (np.abs(directions[:, 2]) * (self.rank > 1)).astype(np.float32)

        # (2, mics - 1, 2, cells): against the first microphone, the phase in the first bin and its step to the next.
        phases = np.multiply.outer([FIRST_BIN, 1], BIN_RAD_M * (self.offsets_m[1:] - self.offsets_m[0]) @ self.points.T)
        self.steering = aligned(np.stack([np.cos(phases), np.sin(phases)], axis=2))

        first, second = np.triu_indices(len(self.offsets_m), 1)
        reach = WAVENUMBERS_RAD_M[:, None] * np.linalg.norm(self.offsets_m[first] - self.offsets_m[second], axis=1)
        # The mean misfit between two random directions sets each bin's scale; the cells' spacing adds to the width.
        self.scale = (1 - np.mean(np.sinc(reach / np.pi) ** 2, axis=1)).astype(np.float32)
        self.width = (_TOLERANCE * self.scale + np.mean(reach**2, axis=1) * spacing**2 / 32).astype(np.float32)
        self.per_width = 1 / self.width
