"""Streaming short-time Fourier transform and its inverse."""

import numpy as np
import scipy.fft


def _root_hann(size: int) -> np.ndarray:
    return np.sin(np.pi * (np.arange(size) + 0.5) / size).astype(np.float32)


class Stft:
    """Cut gap-free audio into overlapping spectra, however the input was chunked.

    Silence precedes the input, so frame k (from 0) ends with input sample (k + 1) * hop - 1.
    The default window is the root of a Hann window, which `OverlapAdd` undoes.
    """

    def __init__(self, size: int, hop: int, n_mics: int, window: np.ndarray | None = None) -> None:
        self._size, self._hop = size, hop
        # A column each, since broadcasting over so short an axis is slow.
        self._window = np.tile((_root_hann(size) if window is None else window.astype(np.float32))[:, None], n_mics)
        self._pending: np.ndarray = np.zeros((size - hop, n_mics), np.float32)

    def process(self, samples: np.ndarray) -> np.ndarray:
        """Map (n_samples, n_mics) to (n_frames, size // 2 + 1, n_mics) complex64; n_frames may be zero."""
        pending = np.concatenate([self._pending, samples], dtype=np.float32)
        starts = range(0, len(pending) - self._size + 1, self._hop)
        self._pending = pending[len(starts) * self._hop :]
        spectra = np.empty((len(starts), self._size // 2 + 1, pending.shape[1]), np.complex64)
        for frame, start in enumerate(starts):  # One transform each, so that rounding cannot depend on the chunking.
            spectra[frame] = scipy.fft.rfft(pending[start : start + self._size] * self._window, axis=0)
        return spectra


class OverlapAdd:
    """Turn one channel's spectra back into samples."""

    def __init__(self, size: int, hop: int) -> None:
        self._hop = hop
        self._window = _root_hann(size) * np.float32(2 * hop / size)
        self._sum = np.zeros(size, np.float32)

    def process(self, spectrum: np.ndarray) -> np.ndarray:
        """Map (size // 2 + 1,) to the `hop` samples at the start of that frame, which no later frame overlaps."""
        total = self._sum + scipy.fft.irfft(spectrum) * self._window
        self._sum[: -self._hop] = total[self._hop :]
        return np.asarray(total[: self._hop], np.float32)
