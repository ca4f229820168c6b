"""What a quarter of a second of captured audio says about each channel."""

from functools import cache

import numpy as np
import scipy.fft

from sep_tracking.core.kernel import kernel
from sep_tracking.core.layers import ZERO

N_FRAMES, FRAME_S = 16, 0.016
_BINS = slice(2, 32)  # 125 Hz to 2 kHz, where speech is strong and neighbouring microphones hear the same.
_LARGEST_SAMPLE = np.float32(2**32)
_AUDIBLE = 1e-4  # Three steps of 16 bits: anything weaker may round to nothing on a sound microphone.
_RAIL, _MOST_ON_RAIL = 0.985, 0.005
_COPY = 1e-6  # Of two channels' power, the share in which copies differ.
_UNRELATED, _RELATED = 0.11, 0.25  # Mean squared coherence; independent noises give 1 / N_FRAMES.
_SWING_DB = 3.5  # Steady noise swings less from frame to frame, and speech more.
_FAR_DB = 15.0


@cache
def _taper(size: int) -> np.ndarray:
    return np.asarray(np.hanning(size) / np.hanning(size).sum(), np.float32)


@kernel
def _framed(window: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(channels, N_FRAMES, samples), each frame less its first sample; and which channels are clipped, and constant."""
    n_channels, size = window.shape[1], len(window) // N_FRAMES
    frames = np.empty((n_channels, N_FRAMES, size), np.float32)
    clipped, constant = np.empty(n_channels, np.bool_), np.empty(n_channels, np.bool_)
    for channel in range(n_channels):
        n_on_rail = n_beyond = n_changes = 0
        for frame in range(N_FRAMES):
            own, given = frames[channel, frame], window[frame * size :]
            for index in range(size):
                own[index] = given[index, channel]
            first = own[0] if abs(own[0]) <= _LARGEST_SAMPLE else ZERO
            for index in range(size):
                level = abs(own[index])
                own[index] = (own[index] if level <= _LARGEST_SAMPLE else ZERO) - first
                n_on_rail, n_beyond = n_on_rail + (level >= _RAIL), n_beyond + (not level <= 1)
                n_changes += own[index] != 0
        # Only floats go beyond the rail, and they do not clip.
        clipped[channel], constant[channel] = n_on_rail > _MOST_ON_RAIL * len(window) and not n_beyond, not n_changes
    return frames, clipped, constant


class Symptoms:
    """Of a window of N_FRAMES frames, (n_samples, n_channels). The attributes have an entry per channel or pair."""

    def __init__(self, window: np.ndarray) -> None:
        frames, self.clipped, self.constant = _framed(window)
        self._frames = frames.reshape(len(frames), -1)
        spectra = np.ascontiguousarray(scipy.fft.rfft(frames * _taper(frames.shape[2]))[:, :, _BINS].swapaxes(0, 2))
        cross = spectra.swapaxes(1, 2).astype(complex) @ spectra.conj().astype(complex)
        power = np.einsum("bcc->bc", cross).real + 1e-60
        coherence = np.mean((cross.real**2 + cross.imag**2) / (power[:, :, None] * power[:, None]), axis=0)
        np.fill_diagonal(coherence, 0)
        self.coherence = coherence.tolist()
        self.level_db = 10 * np.log10(power.sum(axis=0) / N_FRAMES)
        self.audible = self.level_db > 20 * np.log10(_AUDIBLE)
        envelopes_db = 10 * np.log10(np.square(np.abs(spectra), dtype=float).sum(axis=0).T + 1e-60)
        envelopes_db = np.maximum(envelopes_db, self.level_db[:, None] - 30)
        self._swings_db = envelopes_db - envelopes_db.mean(axis=1, keepdims=True)

    def hears_with(self, channel: int, others: list[int]) -> bool:
        """Whether the channel carries the same sound as one of the others."""
        return any(self.coherence[channel][other] > _RELATED for other in others)

    def is_deaf(self, channel: int, mates: list[int]) -> bool:
        """Whether its mates clearly hear something that it does not. In a quiet room, nobody can tell."""
        if not mates or any(self.coherence[channel][mate] > _UNRELATED for mate in mates):
            return False
        witnesses = [mate for mate in mates if len(mates) == 1 or self.hears_with(mate, mates)]
        if not self.audible[witnesses].any():
            return False
        if len(witnesses) > 1 and abs(self.above_db(channel, witnesses)) > _FAR_DB:
            return True
        swings_db = self._swings_db[witnesses].mean(axis=0)
        ignores = self._swings_db[channel] @ swings_db < 0.25 * swings_db @ swings_db
        return bool(swings_db.std() > _SWING_DB and ignores)

    def above_db(self, channel: int, others: list[int]) -> float:
        return float(self.level_db[channel] - np.median(self.level_db[others]))

    def original_of(self, channel: int, others: list[int]) -> int | None:
        """The first of the others that this one is a copy of, at any gain."""
        if self.audible[channel]:
            for other in others:
                if self.coherence[channel][other] > 1 - 100 * _COPY:
                    first, second = self._frames[[channel, other]].astype(float)
                    if (first @ second) ** 2 > (1 - _COPY) * (first @ first) * (second @ second):
                        return other
        return None
