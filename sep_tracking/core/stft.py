"""Streaming short-time Fourier transform and its inverse."""

import numpy as np
import scipy.fft

from sep_tracking.core.kernel import kernel


def _root_hann(size: int) -> np.ndarray:
    return np.sin(np.pi * (np.arange(size) + 0.5) / size).astype(np.float32)


class Stft:
    """Cut gap-free audio into overlapping spectra, however the input was chunked.

    Silence precedes the input, so frame k (from 0) ends with input sample (k + 1) * hop - 1.
    The default window is the root of a Hann window, which `OverlapAdd` undoes.
    """

    def __init__(self, size: int, hop: int, n_mics: int, window: np.ndarray | None = None) -> None:
        self._hop = hop
        self._window = _root_hann(size) if window is None else window.astype(np.float32)
        self._pending: np.ndarray = np.zeros((size - hop, n_mics), np.float32)

    def process(self, samples: np.ndarray) -> np.ndarray:
        """Map (n_samples, n_mics) to (n_frames, size // 2 + 1, n_mics) complex64; n_frames may be zero.

        In memory, each microphone's bins lie together.
        """
        pending = np.concatenate([self._pending, samples], dtype=np.float32)
        n_frames, n_mics = max(0, (len(pending) - len(self._window)) // self._hop + 1), pending.shape[1]
        self._pending = pending[n_frames * self._hop :]
        spectra = scipy.fft.rfft(_windowed(np.ascontiguousarray(pending), self._window, self._hop, n_frames))
        return np.asarray(spectra[: n_frames * n_mics].reshape(n_frames, n_mics, spectra.shape[1])).swapaxes(1, 2)


@kernel
def _windowed(samples: np.ndarray, window: np.ndarray, hop: int, n_frames: int) -> np.ndarray:
    """A row for each frame and microphone, and silent ones up to a multiple of four.

    SciPy transforms four rows at once. On Arm it rounds the rest differently, which would make the chunking matter.
    """
    n_mics = samples.shape[1]
    rows = np.zeros((-(-n_frames * n_mics // 4) * 4, len(window)), np.float32)
    channel = np.empty(len(samples) * (n_frames > 0), np.float32)
    for mic in range(n_mics):
        for index in range(len(channel)):
            channel[index] = samples[index, mic]
        for frame in range(n_frames):
            part, row = channel[frame * hop :], rows[frame * n_mics + mic]
            for index in range(len(window)):
                row[index] = window[index] * part[index]
    return rows


class OverlapAdd:
    """Turn one channel's spectra back into samples."""

    def __init__(self, size: int, hop: int) -> None:
        self._hop = hop
        self._window = _root_hann(size) * np.float32(2 * hop / size)
        self._sum = np.zeros(size, np.float32)

    def process(self, spectrum: np.ndarray) -> np.ndarray:
        """Map (size // 2 + 1,) to the `hop` samples at the start of that frame, which no later frame overlaps."""
        return self.add(np.asarray(scipy.fft.irfft(spectrum), np.float32))

    def add(self, frame: np.ndarray) -> np.ndarray:
        """`process` for a spectrum's inverse transform, (size,) float32. Many are cheaper to transform at once."""
        return _added(self._sum, frame, self._window, self._hop)


@kernel
def _added(sums: np.ndarray, frame: np.ndarray, window: np.ndarray, hop: int) -> np.ndarray:
    total = sums + frame * window
    later = total[hop:]
    for index in range(len(later)):
        sums[index] = later[index]
    return total[:hop].copy()
