"""From a track to how its direct sound reaches the microphones in free field."""

import numpy as np

from sep_tracking.core.rig import Rig
from sep_tracking.core.values import SOUND_SPEED_M_S, Speaker
from sep_tracking.separation.framing import VOICE_HZ

WAVENUMBERS_RAD_M = (2 * np.pi * VOICE_HZ / SOUND_SPEED_M_S).astype(np.float32)
_SMOOTHING_S = 0.15
_JITTER_RAD = np.radians(3)


class Steering:
    """Follows one track. It smooths path lengths, which a jump to the mirror image leaves alone.

    vector: split (n_mics, 2, bins), in phase with the first microphone of each array. No track is exact enough to
    give the phase between two arrays. An unknown range matters little: it only bends the wavefront.
    """

    def __init__(self, rig: Rig, speaker: Speaker) -> None:
        self._microphones_m = rig.microphones_m
        self._firsts = np.concatenate([np.full(part.stop - part.start, part.start) for part in rig.columns])
        self._metres_per_rad = float(np.linalg.norm(rig.microphones_m - rig.microphones_m[self._firsts], 2))
        self._paths_m = self._anchor_m = self._paths_to(speaker.position_m)
        self.follow(speaker, 0.0)

    def follow(self, speaker: Speaker, elapsed_s: float) -> float:
        """Renew the vector. Returns about how far the talker has moved round the array, in radians, less jitter."""
        places_m = [speaker.position_m] + ([] if speaker.mirror_m is None else [speaker.mirror_m])
        step_m = min((self._paths_to(place_m) - self._paths_m for place_m in places_m), key=lambda step: step @ step)
        self._paths_m = self._paths_m - np.expm1(-elapsed_s / _SMOOTHING_S) * step_m
        phases_rad = -self._paths_m.astype(np.float32)[:, None] * WAVENUMBERS_RAD_M
        self.vector = np.stack([np.cos(phases_rad), np.sin(phases_rad)], axis=1)

        away_m = self._paths_m - self._anchor_m
        away_rad = float(np.linalg.norm(away_m)) / self._metres_per_rad
        if away_rad <= _JITTER_RAD:
            return 0.0
        self._anchor_m = self._paths_m - away_m * _JITTER_RAD / away_rad
        return float(away_rad - _JITTER_RAD)

    def _paths_to(self, place_m: np.ndarray) -> np.ndarray:
        paths_m = np.linalg.norm(self._microphones_m - place_m, axis=1)
        return np.asarray(paths_m - paths_m[self._firsts])
