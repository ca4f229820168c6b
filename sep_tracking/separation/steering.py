"""From a track to how its direct sound reaches the microphones in free field."""

import math

import numpy as np

from sep_tracking.core.bins import phase_ramp
from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import empty
from sep_tracking.core.rig import Rig
from sep_tracking.core.values import SOUND_SPEED_M_S, Speaker
from sep_tracking.separation.framing import FIRST_BIN, VOICE_HZ

WAVENUMBERS_RAD_M = (2 * np.pi * VOICE_HZ / SOUND_SPEED_M_S).astype(np.float32)
_BIN_RAD_M = 2 * np.pi * (VOICE_HZ[1] - VOICE_HZ[0]) / SOUND_SPEED_M_S
_SMOOTHING_S = 0.15
_JITTER_RAD = math.radians(3)


class Steering:
    """Follows one track. It smooths path lengths, which a jump to the mirror image leaves alone.

    vector: split (n_mics, 2, bins), in phase with the first microphone of each array. No track is exact enough to
    give the phase between two arrays. An unknown range matters little: it only bends the wavefront.
    """

    def __init__(self, rig: Rig, speaker: Speaker) -> None:
        self._microphones_m = rig.microphones_m
        self._firsts = np.concatenate([np.full(part.stop - part.start, part.start) for part in rig.columns])
        self._metres_per_rad = float(np.linalg.norm(rig.microphones_m - rig.microphones_m[self._firsts], 2))
        self._paths_m = self._paths_to(speaker.position_m)
        self._anchor_m, self.vector = self._paths_m.copy(), empty((len(self._firsts), 2, len(VOICE_HZ)))
        self.follow(speaker, 0.0)

    def follow(self, speaker: Speaker, elapsed_s: float) -> float:
        """Renew the vector. Returns about how far the talker has moved round the array, in radians, less jitter."""
        step_m = self._paths_to(speaker.position_m) - self._paths_m
        if speaker.mirror_m is not None:
            mirrored_m = self._paths_to(speaker.mirror_m) - self._paths_m
            step_m = min(step_m, mirrored_m, key=lambda step: step @ step)
        self._paths_m -= math.expm1(-elapsed_s / _SMOOTHING_S) * step_m
        _fill(self._paths_m, self.vector)

        away_m = self._paths_m - self._anchor_m
        away_rad = math.sqrt(away_m @ away_m) / self._metres_per_rad
        if away_rad <= _JITTER_RAD:
            return 0.0
        self._anchor_m = self._paths_m - away_m * (_JITTER_RAD / away_rad)
        return away_rad - _JITTER_RAD

    def _paths_to(self, place_m: np.ndarray) -> np.ndarray:
        paths_m = np.hypot.reduce(self._microphones_m - place_m, axis=1)
        return np.asarray(paths_m - paths_m[self._firsts])


@kernel
def _fill(paths_m: np.ndarray, vector: np.ndarray) -> None:
    for mic in range(len(paths_m)):
        phase_ramp(-_BIN_RAD_M * paths_m[mic], FIRST_BIN, vector[mic, 0], vector[mic, 1])
