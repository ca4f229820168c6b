"""What a source's spatial covariance should be like before it has been heard, on this rig's real microphones."""

import math

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist

from sep_tracking.core.bins import smoothed
from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import aligned, lanes, zeros
from sep_tracking.core.rig import Rig
from sep_tracking.separation.framing import bins_between, kept_per_frame, mean_between
from sep_tracking.separation.hermitian import TINY, energy
from sep_tracking.separation.steering import WAVENUMBERS_RAD_M

_WEIGHT_FRAMES = 100.0
_ECHO_SHARE = 0.1  # Of a talker's direct sound.
_HISS_SHARE = 0.003  # Of diffuse sound.

_LEVELS_KEPT = kept_per_frame(4.0)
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
        self._diffuse = aligned(coherence)
        self._same_array = block_diag(*(np.ones((len(a.channels),) * 2, np.float32) for a in rig.arrays))
        self.levels = aligned(np.ones(self._diffuse.shape[1:]))
        self._powers = aligned(1e-4 * self.levels)
        self._no_wave = zeros((len(self.levels), 2, len(WAVENUMBERS_RAD_M)))
        self._tolerance = np.full_like(WAVENUMBERS_RAD_M, _TOLERANCES[1])

    def learn_levels(self, frame: np.ndarray) -> None:
        """Over time and a band, microphones that are close together get the same power."""
        _add_power_shares(self._powers, frame)

    def learn_tolerance(self, background_mask: np.ndarray) -> None:
        """Loosen the bands where talkers win far fewer bins than in the treble, and tighten the others."""
        _adapt(self._tolerance, background_mask)

    def refresh(self) -> None:
        _fill_levels(self._powers, self.levels)

    def add_to(self, heard: np.ndarray, steering: np.ndarray | None, total: np.ndarray) -> None:
        """Fill the split covariance of a talker with this steering vector, or without one of the background."""
        source = (self._no_wave, 1.0, _BACKGROUND_TOLERANCE) if steering is None else (steering, _ECHO_SHARE, 1.0)
        _add(heard, *source, self._same_array, self._diffuse, self.levels, self._tolerance, total)


@kernel
def _add_power_shares(shares: np.ndarray, frame: np.ndarray) -> None:
    total, share, z = lanes(energy(frame)), lanes(shares), lanes(frame)
    for mic in range(len(frame)):
        for f in range(len(total)):
            power = z[mic, 0, f] * z[mic, 0, f] + z[mic, 1, f] * z[mic, 1, f]
            share[mic, f] = _LEVELS_KEPT * share[mic, f] + power / (total[f] + TINY)


@kernel
def _fill_levels(shares: np.ndarray, levels: np.ndarray) -> None:
    power, level = lanes(smoothed(shares, _LEVEL_REACH)), lanes(levels)
    for f in range(power.shape[1]):
        mean = TINY
        for mic in range(len(power)):
            mean += power[mic, f] / len(power)
        for mic in range(len(power)):
            level[mic, f] = math.sqrt(power[mic, f] / mean)


@kernel
def _adapt(tolerances: np.ndarray, background_mask: np.ndarray) -> None:
    presence = 1 - mean_between(background_mask, _TREBLE)
    tolerance, lost = lanes(tolerances), lanes(smoothed(background_mask, _TOLERANCE_REACH))
    for f in range(len(lost)):
        change = math.exp(_TOLERANCE_RATE * presence * (_FAIR_SHARE * presence - (1 - lost[f])))
        tolerance[f] = min(max(tolerance[f] * change, _TOLERANCES[0]), _TOLERANCES[2])


@kernel
def _add(
    heard: np.ndarray,
    steering: np.ndarray,
    echo: float,
    slack: float,
    same_array: np.ndarray,
    diffuse: np.ndarray,
    levels: np.ndarray,
    tolerances: np.ndarray,
    total: np.ndarray,
) -> None:
    """heard + weight (levels levels^T * (same_array * steering steering^H + echo diffuse) + slack tolerance I)."""
    past, wave, field, level = lanes(heard), lanes(steering), lanes(diffuse), lanes(levels)
    tolerance, sums = lanes(tolerances), lanes(total)
    for i in range(len(heard)):
        for j in range(i + 1):
            direct, loading = same_array[i, j], _WEIGHT_FRAMES * slack * (i == j)
            for f in range(len(tolerance)):
                a, b, c, d = direct * wave[i, 0, f], direct * wave[i, 1, f], wave[j, 0, f], wave[j, 1, f]
                gain = _WEIGHT_FRAMES * level[i, f] * level[j, f]
                real = gain * (a * c + b * d + echo * field[i, j, f]) + loading * tolerance[f]
                sums[i, j, 0, f], sums[i, j, 1, f] = past[i, j, 0, f] + real, past[i, j, 1, f] + gain * (b * c - a * d)
