"""From a track to how its direct sound reaches the microphones in free field."""

import numpy as np

from sep_tracking.core.rig import Rig
from sep_tracking.core.values import SOUND_SPEED_M_S, Speaker
from sep_tracking.separation.framing import VOICE_HZ

WAVENUMBERS_RAD_M = (2 * np.pi * VOICE_HZ / SOUND_SPEED_M_S).astype(np.float32)
_USUAL_RANGE_M = 2.0
_SMOOTHING_S = 0.3


class Steering:
    """Follows one track. It smooths path lengths, which a track's jump to its mirror image leaves alone."""

    def __init__(self, rig: Rig, speaker: Speaker) -> None:
        self._rig = rig
        self._paths_m = self._paths_to(speaker.position_m, speaker.range_known)

    def follow(self, speaker: Speaker, elapsed_s: float) -> np.ndarray:
        """The split (n_mics, 2, bins) steering vector, in phase with the first microphone."""
        places_m = [speaker.position_m] + ([] if speaker.mirror_m is None else [speaker.mirror_m])
        steps_m = [self._paths_to(place_m, speaker.range_known) - self._paths_m for place_m in places_m]
        self._paths_m += -np.expm1(-elapsed_s / _SMOOTHING_S) * min(steps_m, key=lambda step_m: step_m @ step_m)
        phases_rad = -self._paths_m.astype(np.float32)[:, None] * WAVENUMBERS_RAD_M
        return np.stack([np.cos(phases_rad), np.sin(phases_rad)], axis=1)

    def _paths_to(self, place_m: np.ndarray, range_known: bool) -> np.ndarray:
        if not range_known:
            place_m = place_m * _USUAL_RANGE_M / max(float(np.linalg.norm(place_m)), 1e-6)
        paths_m = np.linalg.norm(self._rig.microphones_m - place_m, axis=1)
        return np.asarray(paths_m - paths_m[0])
