"""Synthetic sounds that are not speech, each at unit power and different for each seed."""

from collections.abc import Callable

import numpy as np
import scipy.fft

from sep_tracking.core.values import RATE_HZ
from sep_tracking.lab.scenes import sequence, unit_power


def equalised(signal: np.ndarray, ripple_db: float, tilt_db: float, rng: np.random.Generator) -> np.ndarray:
    """Through a random smooth filter that falls by tilt_db over the band."""
    size = scipy.fft.next_fast_len(len(signal) + 256, real=True)
    gains_db = ripple_db * rng.standard_normal(9) - np.linspace(0, tilt_db, 9)
    curve_db = np.interp(np.linspace(0, 1, size // 2 + 1) ** 0.5, np.linspace(0, 1, 9), gains_db)
    return unit_power(scipy.fft.irfft(scipy.fft.rfft(signal, size) * 10 ** (curve_db / 20), size)[: len(signal)])


def _times_s(duration_s: float) -> np.ndarray:
    return np.arange(round(duration_s * RATE_HZ)) / RATE_HZ


def _harmonics(pitch_hz: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    phase = 2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ
    fall = rng.uniform(0.3, 1.5)
    numbers = range(1, max(1, min(count, int(7500 / pitch_hz.max()))) + 1)
    return unit_power(np.sum([rng.uniform(0.2, 1) / n**fall * np.sin(n * phase) for n in numbers], axis=0))


def fan(duration_s: float, rng: np.random.Generator) -> np.ndarray:
    """Steady rushing, with some hum."""
    n_samples = len(_times_s(duration_s))
    rush = equalised(rng.standard_normal(n_samples), 3, rng.uniform(0, 30), rng)
    return unit_power(rush + rng.uniform(0, 1.2) ** 2 * _harmonics(np.full(n_samples, rng.uniform(45, 180)), 10, rng))


def motor(duration_s: float, rng: np.random.Generator) -> np.ndarray:
    """A whine that speeds up, slows down and stops."""
    knots_s = np.cumsum(rng.uniform(0.2, 1.5, int(duration_s * 5) + 2)) - 1
    speeds = np.repeat(rng.uniform(0.4, 1, len(knots_s)) * (rng.random(len(knots_s)) < 0.8), 2)[: len(knots_s)]
    speeds[:2] = 1
    speed = np.interp(_times_s(duration_s), knots_s, speeds)
    whine = _harmonics(rng.uniform(100, 900) * speed + 1, 16, rng)
    return equalised(speed * (whine + rng.uniform(0.1, 1) * fan(duration_s, rng)), 4, 0, rng)


def _impact(rng: np.random.Generator) -> np.ndarray:
    time_s = _times_s(0.5)
    burst = equalised(rng.standard_normal(len(time_s)), 6, rng.uniform(-10, 35), rng)
    modes_hz = np.exp(rng.uniform(np.log(80), np.log(1500))) * rng.uniform(1, 5, (rng.integers(1, 7), 1))
    ringing = np.sin(2 * np.pi * modes_hz * time_s) * np.exp(-time_s / rng.uniform(0.005, 0.1, modes_hz.shape))
    return unit_power(burst * np.exp(-time_s / 10 ** rng.uniform(-2.6, -1.1)) + rng.random() ** 2 * ringing.sum(axis=0))


def knocks(duration_s: float, rng: np.random.Generator) -> np.ndarray:
    """Bursts of claps, knocks, slams or clinks."""
    hits, start_s = {}, rng.uniform(0, min(1, duration_s / 2))
    while start_s < duration_s:
        impact, beat_s = _impact(rng), rng.uniform(0.1, 0.5)
        for _ in range(rng.integers(1, 6)):
            hits[start_s] = impact * rng.uniform(0.4, 1)
            start_s += beat_s * rng.uniform(0.8, 1.2)
        start_s += rng.exponential(0.8)
    return unit_power(sequence(hits))


def tune(duration_s: float, rng: np.random.Generator) -> np.ndarray:
    """A ring tone: steady or plucked notes, alone or in chords."""
    base_hz, beat_s, fade_s = 110 * 2 ** rng.uniform(0, 3.5), rng.uniform(0.06, 0.4), 10 ** rng.uniform(-1, 1)
    timbre, count, chord = rng.integers(2**31), int(rng.integers(1, 14)), rng.integers(1, 4)
    notes, start_s = {}, 0.0
    while start_s < duration_s:
        time_s = _times_s(beat_s * rng.choice([1, 1, 2, 4]))
        pitches_hz = base_hz * 2 ** (rng.integers(0, 15, (chord, 1)) / 12) * np.ones(len(time_s))
        envelope = np.exp(-time_s / fade_s) * np.minimum(1, np.minimum(time_s, time_s[::-1]) / 0.005)
        notes[start_s] = envelope * np.sum([_harmonics(p, count, np.random.default_rng(timbre)) for p in pitches_hz], 0)
        start_s += time_s[-1] + (rng.uniform(0.1, 1) if rng.random() < 0.15 else 0)
    return unit_power(sequence(notes))


NOISES: dict[str, Callable[[float, np.random.Generator], np.ndarray]] = {
    "fan": fan,
    "motor": motor,
    "knocks": knocks,
    "tune": tune,
}
