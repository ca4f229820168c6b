"""Random rooms, arrays, talkers and noises, to train on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.signal
import soxr
from scipy.spatial.distance import pdist

from sep_tracking.core.geometry import direction_from_angles
from sep_tracking.core.rig import Rig
from sep_tracking.core.values import RATE_HZ
from sep_tracking.lab.noises import NOISES, equalised
from sep_tracking.lab.room import Room
from sep_tracking.lab.scenes import rig_of, ring, sequence, unit_power
from sep_tracking.lab.simulation import Scene, Source, place

_WALL_GAP_M = 0.25


@dataclass(frozen=True)
class Corpus:
    """Mono 16 kHz recordings."""

    speech: Sequence[np.ndarray]
    noise: Sequence[np.ndarray]
    music: Sequence[np.ndarray]


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_rig(rng: np.random.Generator) -> Rig:
    kind, radius_m = rng.random(), _log_uniform(0.027, 0.14, rng)
    if kind < 0.65:
        return ring(int(rng.choice([3, 4, 4, 4, 6, 6, 8, 8])), radius_m)
    if kind < 0.82:
        return rig_of(np.linspace(-radius_m, radius_m, rng.choice([2, 2, 3, 4, 6]))[:, None] * [0, 1, 0])
    while True:
        points_m = rng.uniform(-radius_m, radius_m, (rng.integers(4, 9), 3)) * [1, 1, kind < 0.92]
        if pdist(points_m).min() > 0.3 * radius_m:
            return rig_of(points_m - points_m.mean(axis=0))


def excerpt_of(
    recordings: Sequence[np.ndarray], duration_s: float, stretch: float, rng: np.random.Generator
) -> np.ndarray:
    """A stretch of a random recording, looped if short, played faster or slower."""
    recording, speed = recordings[int(rng.integers(len(recordings)))], _log_uniform(1 / stretch, stretch, rng)
    wanted = round(duration_s * speed * RATE_HZ)
    start = rng.integers(max(1, len(recording) - wanted))
    return soxr.resample(np.resize(recording[start:], wanted), round(40 * speed), 40, "LQ")


def _voice(corpus: Corpus, duration_s: float, rng: np.random.Generator) -> np.ndarray:
    reader = [unit_power(corpus.speech[int(rng.integers(len(corpus.speech)))])]
    spoken = equalised(excerpt_of(reader, duration_s, 1.18, rng), 2.5, rng.uniform(-10, 8), rng)
    start_s, turns, restless = rng.uniform(0, 0.5) * duration_s * rng.random(), {}, rng.random() < 0.5
    while start_s < duration_s - 0.3:
        length_s = _log_uniform(0.4, 4, rng) if restless else duration_s
        turn = spoken[round(start_s * RATE_HZ) :][: round(length_s * RATE_HZ)]
        ramp = np.minimum(1, np.arange(len(turn)) / 400)
        turns[start_s] = turn * ramp * ramp[::-1]
        start_s += length_s + rng.uniform(0.3, 2.5)
    return sequence(turns)


def _noise(corpus: Corpus, duration_s: float, rng: np.random.Generator) -> np.ndarray:
    kind = str(rng.choice(["music", "recorded", *NOISES], p=[0.36, 0.24, 0.14, 0.07, 0.12, 0.07]))
    if kind in NOISES:
        signal = NOISES[kind](duration_s, rng)
    else:
        excerpt = excerpt_of(corpus.music if kind == "music" else corpus.noise, duration_s, 1.4, rng)
        signal = equalised(excerpt, 4, rng.uniform(-12, 8), rng)
    return sequence({rng.uniform(0, 0.6 * duration_s) * (rng.random() < 0.35): signal})


def _din(corpus: Corpus, duration_s: float, rng: np.random.Generator) -> np.ndarray:
    """Harder to tell from speech than `_noise`: several sounds in one, music as it is produced, a pulsing level."""
    n_samples = round(duration_s * RATE_HZ)
    if rng.random() < 0.55:
        signal = _mixed(
            [excerpt_of(corpus.music, duration_s, 1.5, rng) for _ in range(rng.integers(1, 4))], n_samples, rng
        )
        hall = rng.standard_normal(RATE_HZ) * np.exp(-np.arange(RATE_HZ) / RATE_HZ / rng.uniform(0.03, 0.3))
        signal += rng.uniform(0, 1) * unit_power(scipy.signal.oaconvolve(signal, hall)[:n_samples])
        drive = _log_uniform(0.03, 1.0, rng)
        signal = np.tanh(drive * signal)
    else:
        signal = _mixed([_noise(corpus, duration_s, rng) for _ in range(rng.integers(1, 4))], n_samples, rng)
    if rng.random() < 0.25:
        levels = np.exp(rng.normal(0, 0.8, round(duration_s * rng.uniform(1, 8)) + 2))
        signal = signal * np.interp(np.linspace(0, len(levels) - 1, n_samples), np.arange(len(levels)), levels)
    return equalised(signal, 4, rng.uniform(-22, 6), rng)


def _mixed(sounds: Sequence[np.ndarray], n_samples: int, rng: np.random.Generator) -> np.ndarray:
    fitted = [np.pad(sound[:n_samples], (0, max(0, n_samples - len(sound)))) for sound in sounds]
    return unit_power(np.sum([rng.uniform(0.3, 1) * unit_power(sound) for sound in fitted], axis=0))


def _spot(low_m: np.ndarray, high_m: np.ndarray, taken: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A place in the room, seen from the rig at least 15 degrees from the others if that can be done."""
    for _ in range(200):
        range_m = _log_uniform(0.6, 4.5, rng)
        spot_m = place(rng.uniform(-180, 180), range_m, np.clip(rng.normal(0.35, 0.35), -0.5 * range_m, range_m))
        apart = all(spot_m[:2] @ other[:2] < 0.966 * range_m * np.hypot(*other[:2]) for other in taken)
        if apart and (spot_m > low_m).all() and (spot_m < high_m).all():
            break
    taken.append(np.clip(spot_m, low_m, high_m))
    return taken[-1]


def _stroll(start_m: np.ndarray, times_s: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    range_m, speed_m_s = np.hypot(*start_m[:2]), rng.uniform(0.15, 1.0) * rng.choice([-1, 1])
    pace = np.clip(2 * np.sin(rng.uniform(0.1, 0.7) * times_s + rng.uniform(0, 6.3)), -1, 1)
    azimuths = np.arctan2(start_m[1], start_m[0]) + np.cumsum(pace) * times_s[1] * speed_m_s / max(range_m, 1)
    return np.asarray(range_m * direction_from_angles(azimuths, 0.0) + [0, 0, start_m[2]])


def random_scene(corpus: Corpus, duration_s: float, seed: int, noisy: bool = False) -> Scene:
    """A noisy scene has one more source, about as loud as a talker."""
    rng = np.random.default_rng(seed)
    size_m = (_log_uniform(3.5, 11, rng), _log_uniform(3.5, 9, rng), rng.uniform(2.4, 4))
    hardness = tuple(np.exp(rng.normal(0, 0.5 * rng.integers(2), 6)))
    room = Room(size_m, _log_uniform(0.15, 0.95, rng), rng.uniform(0.5, 1), rng.uniform(0.05, 0.1), hardness)
    at_m = np.array([*(rng.uniform(0.25, 0.75, 2) * size_m[:2]), rng.uniform(0.6, 1.5)])
    if rng.random() < 0.2:
        at_m[rng.integers(2)] = rng.uniform(0.26, 0.6)
    low_m, high_m = _WALL_GAP_M - at_m, np.array(size_m) - _WALL_GAP_M - at_m

    times_s, sources = np.arange(0, duration_s + 0.2, 0.1), []
    taken: list[np.ndarray] = []
    for _ in range(n_talkers := rng.choice(5, p=[0.07, 0.55, 0.3, 0.08, 0] if noisy else [0.1, 0.27, 0.4, 0.19, 0.04])):
        spot_m = _spot(low_m, high_m, taken, rng)
        signal = _voice(corpus, duration_s, rng) * 10 ** (rng.normal(0, 2.5) / 20)
        path_m = np.clip(_stroll(spot_m, times_s, rng), low_m, high_m) if rng.random() < 0.22 else spot_m
        sources.append(Source(signal, path_m, times_s, directivity_db=max(0, rng.uniform(-5, 7))))
    n_noises = rng.choice(3, p=[0.4, 0.48, 0.12]) if n_talkers else rng.integers(1, 4)
    for _ in range(max(0, n_noises - noisy)):
        spot_m, gain = _spot(low_m, high_m, taken, rng), 10 ** (rng.uniform(-15, 3) / 20)
        if rng.random() < 0.08:  # A part of the robot itself.
            spot_m, gain = place(rng.uniform(-180, 180), 0.17, rng.uniform(-0.2, 0)), gain * 0.15
        signal = gain * _noise(corpus, duration_s, rng)
        sources.append(Source(signal, spot_m, is_voice=False, directivity_db=max(0, rng.uniform(-5, 7))))
    if noisy:
        signal = 10 ** (rng.uniform(-9, 4) / 20) * _din(corpus, duration_s, rng)
        spot_m = _spot(low_m, high_m, taken, rng)
        if n_talkers and rng.random() < 0.12:  # It gives way to a talker in the same place.
            spot_m, handover = taken[0], round(rng.uniform(0.3, 0.6) * duration_s * RATE_HZ)
            signal[handover:] = sources[0].signal[:handover] = 0
        sources.append(Source(signal, spot_m, is_voice=False, directivity_db=max(0, rng.uniform(-3, 9))))
    ambient_db = rng.uniform(-50, -15) if rng.random() < 0.85 else rng.uniform(-15, -6)
    mismatch, scattering = rng.uniform(0, 0.12), max(0, rng.uniform(-0.2, 0.25))
    return Scene(random_rig(rng), sources, duration_s, room, tuple(at_m), ambient_db, mismatch, scattering, seed)
