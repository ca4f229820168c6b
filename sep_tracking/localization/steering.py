"""GCC-PHAT, bin by bin, pooled over all microphone pairs at every direction of the grid."""

from typing import Any

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.layers import ONE, ZERO
from sep_tracking.localization.grid import FIRST_BIN, MAX_CELLS, N_BINS

TINY = np.float32(1e-30)
_DITHER_GAIN = np.float32(10 ** (-68 / 20))


@kernel
def whiten(
    spectrum: np.ndarray, dither: np.ndarray, phasors: np.ndarray, power: np.ndarray, unevenness: np.ndarray
) -> float:
    """Split (all bins, mics) into unit phasors (2, mics, bins), mean power, and how unequal the magnitudes are.

    dither: like the spectrum, of unit power. It hides the leakage in bins that a narrow-band recording leaves empty,
    which would look like clean sound from other directions. Returns the mean power without it.
    """
    n_mics, mean_power = spectrum.shape[1], ZERO
    for value in spectrum.ravel():
        mean_power += (value.real * value.real + value.imag * value.imag) / np.float32(spectrum.size)
    faint = _DITHER_GAIN * np.sqrt(mean_power)
    for bin_ in range(N_BINS):
        total, magnitudes = TINY, ZERO
        for mic in range(n_mics):
            value = spectrum[FIRST_BIN + bin_, mic] + faint * dither[FIRST_BIN + bin_, mic]
            squared = value.real * value.real + value.imag * value.imag
            magnitude = np.sqrt(squared)
            inverse = ONE / (magnitude + TINY)
            phasors[0, mic, bin_], phasors[1, mic, bin_] = value.real * inverse, value.imag * inverse
            total += squared
            magnitudes += magnitude
        power[bin_] = total / n_mics
        unevenness[bin_] = max(ZERO, ONE - magnitudes * magnitudes / (total * n_mics))
    return float(mean_power)


@kernel
def pooled_misfit(beam_power: Any, n_mics: int) -> Any:
    """|sum of aligned phasors|^2 = M + 2 sum over pairs of cos(phase error), so no loop over pairs is needed."""
    return (np.float32(n_mics * n_mics) - beam_power) * (ONE / np.float32(n_mics * (n_mics - 1)))


@kernel
def vote(excess: np.float32) -> np.float32:
    """How far a bin supports a direction, from the misfit above its best one's, in widths: exp(-x), fatter-tailed."""
    root = ONE / (ONE + np.float32(0.25) * excess)
    return (root * root) * (root * root)


@kernel
def largest(values: np.ndarray) -> int:
    """The argmax of a cell's worth of non-negative float32. They sort as their bits do, and integers vectorise."""
    bits, top = values.view(np.int32), np.int32(0)
    for index in range(len(bits)):
        top = max(top, np.int32(bits[index] & -MAX_CELLS | index))
    return int(top % MAX_CELLS)


@kernel
def steer(
    phasors: np.ndarray,
    steering: np.ndarray,
    width: np.ndarray,
    steepness: np.ndarray,
    votes: np.ndarray,
    misfits: np.ndarray,
    slants: np.ndarray,
) -> None:
    """Fill each bin's votes (bins, cells), its least misfit in widths, and the steepness of the cell that has it."""
    _, _, n_mics, n_cells = steering.shape
    real, imag = np.empty(n_cells, np.float32), np.empty(n_cells, np.float32)
    for bin_ in range(N_BINS):
        for cell in range(n_cells):
            real[cell] = imag[cell] = ZERO
        for mic in range(n_mics):
            x, y = phasors[0, mic, bin_], phasors[1, mic, bin_]
            for cell in range(n_cells):
                cos, sin = steering[bin_, 0, mic, cell], steering[bin_, 1, mic, cell]
                real[cell] += x * cos + y * sin
                imag[cell] += y * cos - x * sin
        for cell in range(n_cells):
            real[cell] = real[cell] * real[cell] + imag[cell] * imag[cell]
        best, inverse = largest(real), ONE / width[bin_]
        slants[bin_] = steepness[best]
        least = misfits[bin_] = max(ZERO, pooled_misfit(real[best], n_mics)) * inverse
        for cell in range(n_cells):
            votes[bin_, cell] = vote(abs(pooled_misfit(real[cell], n_mics) * inverse - least))
