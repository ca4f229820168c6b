"""Random pairs of clean and noisy speech, to train enhancement on."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy.signal
import soxr

from sep_tracking.core.values import RATE_HZ
from sep_tracking.lab.noises import NOISES, equalised
from sep_tracking.lab.random_scenes import excerpt_of
from sep_tracking.lab.scenes import unit_power

PAIR_S = 4.0
_N_SAMPLES = round(PAIR_S * RATE_HZ)
_TIMES_S = np.arange(_N_SAMPLES) / RATE_HZ
_KINDS = {"rush": 0.3, "recorded": 0.3, "babble": 0.14, "fan": 0.1, "knocks": 0.06, "motor": 0.05, "tune": 0.05}
_ABOVE_RUMBLE = scipy.signal.butter(4, 60, "high", fs=RATE_HZ, output="sos")
Recordings = Sequence[np.ndarray]


def _played(recordings: Recordings, stretch: float, rng: np.random.Generator) -> np.ndarray:
    return unit_power(np.resize(excerpt_of(recordings, PAIR_S, stretch, rng), _N_SAMPLES))


def _stretch(longest_s: float, rng: np.random.Generator) -> np.ndarray:
    """Rises from 0 to 1 for a while, which may include the start or the end."""
    length_s = rng.uniform(0.3, longest_s)
    start_s = rng.uniform(-0.5 * length_s, PAIR_S - 0.5 * length_s)
    return np.asarray(np.clip(np.minimum(_TIMES_S - start_s, start_s + length_s - _TIMES_S) / 0.03, 0, 1))


def babble(speech: Recordings, n_voices: int, n_samples: int, rng: np.random.Generator) -> np.ndarray:
    voices = [speech[index] for index in rng.integers(len(speech), size=n_voices)]
    return unit_power(np.sum([unit_power(np.resize(np.roll(v, rng.integers(len(v))), n_samples)) for v in voices], 0))


def without_rumble(speech: np.ndarray) -> np.ndarray:
    """Many recordings that pass for clean hold a strong rumble, which is no part of the voice."""
    return unit_power(scipy.signal.sosfilt(_ABOVE_RUMBLE, speech))


def _rumble(rng: np.random.Generator) -> np.ndarray:
    """As of traffic, wind or ventilation."""
    low_pass = scipy.signal.butter(rng.integers(1, 5), 10 ** rng.uniform(1, 2.1), fs=RATE_HZ, output="sos")
    return unit_power(scipy.signal.sosfilt(low_pass, rng.standard_normal(_N_SAMPLES)))


def _voice(speech: Recordings, rng: np.random.Generator) -> np.ndarray:
    voice = equalised(_played(speech, 1.2, rng), 3, rng.uniform(-10, 12), rng)
    if rng.random() < 0.6:
        voice = voice * (1 - _stretch(2.5, rng))
    if rng.random() < 0.2:  # The room is kept as a part of the voice.
        tail = rng.standard_normal(RATE_HZ // 2) * np.exp(-_TIMES_S[: RATE_HZ // 2] / rng.uniform(0.02, 0.1))
        voice = voice + rng.uniform(0.1, 1) * unit_power(scipy.signal.oaconvolve(voice, tail)[:_N_SAMPLES])
    return without_rumble(voice)


def _noise(speech: Recordings, noises: Recordings, rng: np.random.Generator) -> np.ndarray:
    kind = str(rng.choice(list(_KINDS), p=list(_KINDS.values())))
    if kind in NOISES:
        return np.resize(NOISES[kind](PAIR_S, rng), _N_SAMPLES)
    if kind == "rush":
        noise = scipy.signal.lfilter([1], [1, rng.choice([0, 0, -0.9, -0.97])], rng.standard_normal(_N_SAMPLES))
    else:
        noise = (
            babble(speech, int(rng.integers(6, 16)), _N_SAMPLES, rng) if kind == "babble" else _played(noises, 1.5, rng)
        )
    if rng.random() < 0.25:
        levels = rng.normal(0, 0.6, rng.integers(2, 12))
        noise = noise * np.exp(np.interp(_TIMES_S, np.linspace(0, PAIR_S, len(levels)), levels))
    return equalised(noise, rng.uniform(0, 6), rng.uniform(-8, 25), rng)


def random_pair(speech: Recordings, noises: Recordings, seed: int) -> np.ndarray:
    """(samples, 2): the clean speech, then the noisy. Most begin in the middle of a word."""
    rng = np.random.default_rng(seed)
    voice, noise = _voice(speech, rng), _noise(speech, noises, rng)
    if rng.random() < 0.4:
        other = rng.uniform(0.1, 1.5) * _noise(speech, noises, rng)
        noise = unit_power(noise + other * (_stretch(2 * PAIR_S, rng) if rng.random() < 0.3 else 1))
    if rng.random() < 0.2:
        noise = unit_power(noise + 10 ** rng.uniform(-0.7, 0.8) * _rumble(rng))
    snr_db = rng.uniform(25, 60) if rng.random() < 0.12 else rng.uniform(-4, 20)
    pair = np.column_stack([voice, voice + 10 ** (-snr_db / 20) * noise]).astype(np.float32)
    if rng.random() < 0.12:  # As a separated voice fades between sentences.
        pair *= 10 ** (-rng.uniform(0.3, 2) * _stretch(1.5, rng))[:, None]
    if rng.random() < 0.12:
        rate_hz = rng.choice([8000, 11025, 15000])
        pair = soxr.resample(soxr.resample(pair, RATE_HZ, rate_hz), rate_hz, RATE_HZ)
    return np.resize(pair, (_N_SAMPLES, 2))


def random_pairs(speech: Recordings, noises: Recordings, count: int) -> Iterator[np.ndarray]:
    return (random_pair(speech, noises, seed) for seed in range(count))
