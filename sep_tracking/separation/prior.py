"""What a source's spatial covariance should be like before it has been heard, on this rig's real microphones."""

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist

from sep_tracking.core.kernel import kernel
from sep_tracking.core.rig import Rig
from sep_tracking.separation.framing import bins_between, kept_per_frame, smoothed
from sep_tracking.separation.hermitian import TINY, energy
from sep_tracking.separation.steering import WAVENUMBERS_RAD_M

_WEIGHT_FRAMES = 100.0
_ECHO_SHARE = 0.1  # Of a talker's direct sound.
_HISS_SHARE = 0.003  # Of diffuse sound.

_LEVEL_MEMORY_S = 4.0
_LEVEL_REACH = 32

_TOLERANCES = (3e-4, 3e-3, 0.1)  # The least, the first and the most.
_TOLERANCE_RATE = 0.3
_TOLERANCE_REACH = 4
_BACKGROUND_TOLERANCE = 3.0
_FAIR_SHARE = 0.8
_TREBLE = bins_between(1000, 4000)


class Prior:
    """A direct wave and some diffuse sound for a talker; diffuse sound alone for the background.

    In the bass, a small array's directions differ less than its microphones do, so two things are calibrated:
    each microphone's level, and a tolerance for the errors that remain.
    levels: (n_mics, bins) about 1, and 0 for a dead microphone.
    """

    def __init__(self, rig: Rig) -> None:
        distances_m = cdist(rig.microphones_m, rig.microphones_m)[..., None]
        coherence = np.sinc(distances_m * WAVENUMBERS_RAD_M / np.pi) + _HISS_SHARE * (distances_m == 0)
        self._diffuse = coherence.astype(np.float32)
        self._same_array = block_diag(*(np.ones((len(a.channels),) * 2, np.float32) for a in rig.arrays))
        self.levels = np.ones(self._diffuse.shape[1:], np.float32)
        self._powers = 1e-4 * self.levels
        self._tolerance = np.full_like(WAVENUMBERS_RAD_M, _TOLERANCES[1])

    def learn_levels(self, frame: np.ndarray) -> None:
        """Over time and a band, microphones that are close together get the same power."""
        _add_power_shares(self._powers, kept_per_frame(_LEVEL_MEMORY_S), frame)

    def learn_tolerance(self, talkers_mask: np.ndarray) -> None:
        """Loosen the bands where talkers win far fewer bins than in the treble, and tighten the others."""
        presence = float(talkers_mask[_TREBLE].mean())
        shortfall = _FAIR_SHARE * presence - smoothed(talkers_mask[None], _TOLERANCE_REACH)[0]
        self._tolerance *= np.exp(_TOLERANCE_RATE * presence * shortfall)
        np.clip(self._tolerance, _TOLERANCES[0], _TOLERANCES[2], out=self._tolerance)

    def refresh(self) -> None:
        powers = smoothed(self._powers, _LEVEL_REACH)
        self.levels = np.sqrt(powers / (powers.mean(axis=0) + TINY))

    def added_to(self, heard: np.ndarray, steering: np.ndarray | None) -> np.ndarray:
        """The split covariance of a talker with this steering vector, or without one of the background."""
        if steering is None:
            steering, echo, tolerance = np.zeros_like(heard[0]), 1.0, _BACKGROUND_TOLERANCE * self._tolerance
        else:
            echo, tolerance = _ECHO_SHARE, self._tolerance
        return _with_prior(
            heard, steering, self._same_array, echo, self._diffuse, self.levels, tolerance, _WEIGHT_FRAMES
        )


@kernel
def _add_power_shares(shares: np.ndarray, keep: float, frame: np.ndarray) -> None:
    total = energy(frame)
    for mic in range(len(frame)):
        for f in range(len(total)):
            power = frame[mic, 0, f] ** 2 + frame[mic, 1, f] ** 2
            shares[mic, f] = np.float32(keep) * shares[mic, f] + power / (total[f] + TINY)


@kernel
def _with_prior(
    heard: np.ndarray,
    steering: np.ndarray,
    same_array: np.ndarray,
    echo: float,
    diffuse: np.ndarray,
    levels: np.ndarray,
    tolerance: np.ndarray,
    weight: float,
) -> np.ndarray:
    """heard + weight * (levels levels^T * (same_array * steering steering^H + echo * diffuse) + tolerance * I)."""
    total = np.empty_like(heard)
    n, e = np.float32(weight), np.float32(echo)
    for i in range(len(heard)):
        for j in range(i + 1):
            entry, a, b, direct = total[i, j], steering[i], steering[j], same_array[i, j]
            for f in range(len(tolerance)):
                entry[0, f] = direct * (a[0, f] * b[0, f] + a[1, f] * b[1, f]) + e * diffuse[i, j, f]
            for f in range(len(tolerance)):
                entry[1, f] = direct * (a[1, f] * b[0, f] - a[0, f] * b[1, f])
            for part in range(2):
                for f in range(len(tolerance)):
                    entry[part, f] = heard[i, j, part, f] + n * levels[i, f] * levels[j, f] * entry[part, f]
        for f in range(len(tolerance)):
            total[i, i, 0, f] += n * tolerance[f]
    return total
