"""GCC-PHAT, bin by bin, pooled over all microphone pairs at every direction of the grid."""

import math
from typing import Any

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import across_max, copy, empty, lanes
from sep_tracking.core.layers import ONE, ZERO
from sep_tracking.localization.grid import FIRST_BIN, N_BINS

TINY = np.float32(1e-30)
_DITHER_GAIN = np.float32(10 ** (-68 / 20))


@kernel
def whiten(
    spectrum: np.ndarray, dither: np.ndarray, phasors: np.ndarray, power: np.ndarray, unevenness: np.ndarray
) -> float:
    """Split (mics, all bins) into unit phasors (2, mics, bins), mean power, and how unequal the magnitudes are.

    dither: like the phasors, of unit power. It hides the leakage in bins that a narrow-band recording leaves empty,
    which would look like clean sound from other directions. Returns the mean power without it.
    """
    n_mics, parts, mean_power = len(spectrum), spectrum.ravel().view(np.float32), ZERO
    for index in range(len(parts)):
        mean_power += parts[index] * parts[index] * (ONE / np.float32(spectrum.size))
    for mic in range(n_mics):
        for bin_ in range(N_BINS):
            value = spectrum[mic, FIRST_BIN + bin_]
            phasors[0, mic, bin_], phasors[1, mic, bin_] = value.real, value.imag
    faint, z, noise = _DITHER_GAIN * np.sqrt(mean_power), lanes(phasors), lanes(dither)
    powers, uneven = lanes(power), lanes(unevenness)
    for f in range(len(powers)):
        total, magnitudes = TINY, ZERO
        for mic in range(n_mics):
            x, y = z[0, mic, f] + faint * noise[0, mic, f], z[1, mic, f] + faint * noise[1, mic, f]
            magnitude = math.sqrt(x * x + y * y)
            inverse = 1 / (magnitude + TINY)
            z[0, mic, f], z[1, mic, f] = x * inverse, y * inverse
            total += x * x + y * y
            magnitudes += magnitude
        powers[f], uneven[f] = total / n_mics, max(0, 1 - magnitudes * magnitudes / (total * n_mics))
    return float(mean_power)


@kernel
def pooled_misfit(beam_power: Any, n_mics: int) -> Any:
    """|sum of aligned phasors|^2 = M + 2 sum over pairs of cos(phase error), so no loop over pairs is needed."""
    return (np.float32(n_mics * n_mics) - beam_power) * (ONE / np.float32(n_mics * (n_mics - 1)))


@kernel
def vote(excess: Any) -> Any:
    """How far a bin supports a direction, from the misfit above its best one's, in widths: exp(-x), fatter-tailed."""
    root = ONE / (ONE + np.float32(0.25) * excess)
    return (root * root) * (root * root)


@kernel
def steer(
    phasors: np.ndarray,
    steering: np.ndarray,
    per_width: np.ndarray,
    steepness: np.ndarray,
    votes: np.ndarray,
    misfits: np.ndarray,
    slants: np.ndarray,
) -> None:
    """Fill each bin's votes (bins, cells), its least misfit in widths, and the steepness of the cell that has it.

    The phases are turned on from bin to bin: a table of them all would not stay in the processor's cache.
    """
    n_mics, turning, tops = phasors.shape[1], empty(steering.shape[1:]), empty((N_BINS,))
    copy(steering[0], turning)
    turn, step, cast, steep = lanes(turning), lanes(steering[1]), lanes(votes), lanes(steepness)
    for bin_ in range(N_BINS):
        top = ZERO
        for cells in range(len(steep)):
            real, imag = phasors[0, 0, bin_], phasors[1, 0, bin_]
            for mic in range(n_mics - 1):
                x, y = phasors[0, mic + 1, bin_], phasors[1, mic + 1, bin_]
                cos, sin, u, v = turn[mic, 0, cells], turn[mic, 1, cells], step[mic, 0, cells], step[mic, 1, cells]
                real, imag = real + x * cos + y * sin, imag + y * cos - x * sin
                turn[mic, 0, cells], turn[mic, 1, cells] = cos * u - sin * v, cos * v + sin * u
            power = cast[bin_, cells] = real * real + imag * imag
            top = max(top, power)
        tops[bin_] = across_max(top)
    for bin_ in range(N_BINS):
        least, slant = max(ZERO, pooled_misfit(tops[bin_], n_mics)) * per_width[bin_], ZERO
        for cells in range(len(steep)):
            power = cast[bin_, cells]
            slant = max(slant, steep[cells] - (power < tops[bin_]))
            cast[bin_, cells] = vote(abs(pooled_misfit(power, n_mics) * per_width[bin_] - least))
        misfits[bin_], slants[bin_] = least, across_max(slant)
