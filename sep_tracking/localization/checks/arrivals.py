"""When the sound from each direction reaches each microphone, found without any geometry."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal

from sep_tracking.core.stft import Stft
from sep_tracking.core.values import RATE_HZ, SOUND_SPEED_M_S

FRAME_SAMPLES, HOP_SAMPLES = 512, 128
BINS = slice(6, 208)  # 190 Hz to 6.5 kHz
_SEGMENT_FRAMES = 24  # 0.2 s
_FINER = 8  # Lags per sample.
_LEAST_HEIGHT = 0.3
_LEAST_SEGMENTS = 3
_LEAST_SHARE = 0.04  # Of all segments. In a long sample, even a rare blend of two talkers comes a few times.


@dataclass(frozen=True)
class Sound:
    """spectra: (frames, bins, mics), scaled to unit mean power around each bin.

    onsets, tails: (frames, bins), where the direct sound has just arrived, and where only the room still rings.
    """

    spectra: np.ndarray
    onsets: np.ndarray
    tails: np.ndarray

    @classmethod
    def of(cls, samples: np.ndarray) -> "Sound":
        """From (n_samples, n_mics) at 16 kHz."""
        stft = Stft(FRAME_SAMPLES, HOP_SAMPLES, samples.shape[1], np.hanning(FRAME_SAMPLES))
        seconds = np.split(samples / (samples.std(axis=0) + 1e-20), range(RATE_HZ, len(samples), RATE_HZ))
        spectra = np.concatenate([stft.process(second)[:, BINS].copy() for second in seconds])
        spectra = spectra[FRAME_SAMPLES // HOP_SAMPLES :]
        power = np.mean(np.abs(spectra) ** 2, axis=2) + 1e-20
        onsets = (power > 4 * _recent(power)) & (power > 20 * np.percentile(power, 15, axis=0))
        # Choosing or scaling a bin by its own power would make it seem less coherent than it is.
        around = np.abs(scipy.ndimage.uniform_filter(power, (5, 9))) + 1e-20
        tails = (around < 0.4 * _recent(around)) & (around > 2 * np.percentile(around, 10, axis=0))
        spectra /= np.sqrt(around)[..., None]
        return cls(spectra, onsets, tails)


def _recent(power: np.ndarray) -> np.ndarray:
    return np.asarray(scipy.signal.lfilter([0, 0, 0, 0.1], [1, -0.9], power, axis=0))


@dataclass(frozen=True)
class Arrivals:
    """leads_m: (n_directions, n_mics), how much sooner than the mean each microphone hears; in order of first hearing.

    n_segments: (n_directions,), for how many fifths of a second. first_s: when first.
    """

    leads_m: np.ndarray
    n_segments: np.ndarray
    first_s: np.ndarray


def find_arrivals(sound: Sound, reach_m: float) -> Arrivals:
    """reach_m: the largest difference of path to look for."""
    n_mics = sound.spectra.shape[2]
    starts = range(0, len(sound.spectra), _SEGMENT_FRAMES)
    found = {start: _leads_m(sound, slice(start, start + _SEGMENT_FRAMES), reach_m) for start in starts}
    times_s = np.array([start for start, leads in found.items() if leads is not None]) * HOP_SAMPLES / RATE_HZ
    leads_m = np.reshape([leads for leads in found.values() if leads is not None], (-1, n_mics))
    groups = []
    if len(leads_m):
        radius_m = 0.003 + 0.08 * np.median(np.ptp(leads_m, axis=1))
        near = np.abs(leads_m[:, None] - leads_m).max(axis=2) < radius_m
        while near.sum(axis=1).max() >= max(_LEAST_SEGMENTS, _LEAST_SHARE * len(leads_m)):
            groups.append(np.flatnonzero(near[near.sum(axis=1).argmax()]))
            near[groups[-1]] = near[:, groups[-1]] = False
    groups.sort(key=min)
    return Arrivals(
        np.reshape([np.median(leads_m[group], axis=0) for group in groups], (-1, n_mics)),
        np.array([len(group) for group in groups]),
        np.array([times_s[group[0]] for group in groups]),
    )


def _leads_m(sound: Sound, frames: slice, reach_m: float) -> np.ndarray | None:
    """By GCC-PHAT on the onsets, if all pairs agree on one wavefront."""
    onsets = sound.onsets[frames]
    if np.count_nonzero(onsets.any(axis=0)) < onsets.shape[1] / 4:
        return None
    phasors = (np.exp(1j * np.angle(sound.spectra[frames])) * onsets[..., None]).transpose(1, 2, 0)
    # Low bins tell little, and echoes pull their delays towards zero.
    weights = np.arange(BINS.start, BINS.stop) / np.sqrt(np.maximum(1, onsets.sum(axis=0)))
    cross = phasors @ phasors.conj().transpose(0, 2, 1) * (weights / (weights @ onsets.sum(axis=0)))[:, None, None]
    size, step_m = FRAME_SAMPLES * _FINER, SOUND_SPEED_M_S / (RATE_HZ * _FINER)
    lags = np.arange(-int(reach_m / step_m), int(reach_m / step_m) + 1)
    first, second = np.triu_indices(phasors.shape[1], 1)
    padded = np.pad(cross[:, first, second].conj().T, ((0, 0), (BINS.start, 0)))
    curves = scipy.fft.irfft(padded, size)[:, lags] * size / 2
    pairs, best = np.arange(len(curves)), curves[:, 1:-1].argmax(axis=1) + 1
    before, at, after = (curves[pairs, best + shift] for shift in (-1, 0, 1))
    ahead_m = np.zeros(cross.shape[1:])
    ahead_m[first, second] = step_m * (lags[best] + (after - before) / (2 * (2 * at - before - after) + 1e-12))
    ahead_m -= ahead_m.T
    leads_m = ahead_m.mean(axis=1)
    unclosed_m = np.abs(ahead_m - (leads_m[:, None] - leads_m))[first, second]
    return leads_m if np.median(at) > _LEAST_HEIGHT and unclosed_m.max() < 0.004 + 0.02 * np.ptp(leads_m) else None
