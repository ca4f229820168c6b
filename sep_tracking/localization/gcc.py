"""The classic view of the same evidence: each pair's own GCC-PHAT curve and its peaks (Knapp and Carter 1976)."""

import numpy as np
import scipy.fft

from sep_tracking.core.values import RATE_HZ, SOUND_SPEED_M_S
from sep_tracking.localization.grid import FIRST_BIN, FRAME_SAMPLES, N_BINS

N_PEAKS = 5
_FINER = 4  # Lags per sample; a parabola through three of them places the peak.


def pair_peaks(spectra: np.ndarray, microphones_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From (frames, bins, mics): the pairs (n, 2), and their delays in seconds and heights, each (n, N_PEAKS)."""
    first, second = np.triu_indices(len(microphones_m), 1)
    cross = np.sum(spectra[..., second].astype(complex) * spectra[..., first].conj(), axis=0)[: FIRST_BIN + N_BINS]
    cross[:FIRST_BIN] = 0
    size = FRAME_SAMPLES * _FINER
    curves = scipy.fft.irfft(cross / (np.abs(cross) + 1e-30), size, axis=0).T * (size / (2 * N_BINS))

    limits = np.linalg.norm(microphones_m[first] - microphones_m[second], axis=1) / SOUND_SPEED_M_S * RATE_HZ + 0.5
    lags = np.arange(-int(limits.max() * _FINER) - N_PEAKS, int(limits.max() * _FINER) + N_PEAKS + 1)
    before, at, after = (curves[:, lags + shift] for shift in (-1, 0, 1))
    is_peak = (at > before) & (at >= after) & (at > 0) & (np.abs(lags) <= limits[:, None] * _FINER)
    shifts = np.divide(before - after, 2 * (before - 2 * at + after), out=np.zeros_like(at), where=is_peak)
    heights = is_peak * np.minimum(1, at - (before - after) * shifts / 4)
    best = np.argsort(-heights, axis=1, kind="stable")[:, :N_PEAKS]
    delays_s = is_peak * (lags + shifts) / (_FINER * RATE_HZ)
    return np.column_stack([first, second]), np.take_along_axis(delays_s, best, 1), np.take_along_axis(heights, best, 1)
