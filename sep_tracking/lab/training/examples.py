"""Simulated recordings with their truth, to train on."""

from dataclasses import dataclass

import numpy as np
import scipy.signal

from sep_tracking.core.values import RATE_HZ
from sep_tracking.lab.noises import fan
from sep_tracking.lab.random_scenes import Corpus, random_scene
from sep_tracking.lab.simulation import simulate

DURATION_S = 8.0
TRUTH_RATE_HZ = 100
_TRUTH_TIMES_S = np.arange(DURATION_S * TRUTH_RATE_HZ) / TRUTH_RATE_HZ


@dataclass(frozen=True)
class Example:
    """audio: (n_samples, n_mics). direct: (n_samples, n_talkers), each one's direct sound at the first microphone.

    places_m: (n_talkers, n_times, 3) and speaking: (n_talkers, n_times), at TRUTH_RATE_HZ.
    """

    microphones_m: np.ndarray
    audio: np.ndarray
    direct: np.ndarray
    places_m: np.ndarray
    speaking: np.ndarray


def _spoil(audio: np.ndarray, direct: np.ndarray, rng: np.random.Generator) -> None:
    """Add the faults of real capture chains."""
    if rng.random() < 0.08:  # Electrical noise, the same on every channel.
        audio += audio.std() * 10 ** rng.uniform(-1.5, 0) * fan(DURATION_S, rng)[:, None]
    if rng.random() < 0.12:  # A narrow-band source or sound card.
        sections = scipy.signal.butter(rng.integers(2, 9), rng.uniform(3300, 7000), fs=RATE_HZ, output="sos")
        audio[:], direct[:] = (scipy.signal.sosfilt(sections, signal, axis=0) for signal in (audio, direct))
    if rng.random() < 0.04:
        limit = rng.uniform(0.08, 0.3)
        np.clip(audio, -limit, limit, out=audio)


def make_example(corpus: Corpus, seed: int, noisy: bool) -> Example:
    recording = simulate(random_scene(corpus, DURATION_S, seed, noisy))
    audio, talkers = recording.audio, recording.talkers
    direct = np.column_stack([voice[:, 0] for voice in recording.direct] or [np.zeros(len(audio))])
    _spoil(audio, direct, np.random.default_rng([seed, 1]))
    return Example(
        recording.scene.rig.microphones_m,
        audio.astype(np.float16),
        direct[:, : len(talkers)].astype(np.float16),
        np.reshape([talker.position_m(_TRUTH_TIMES_S) for talker in talkers], (-1, len(_TRUTH_TIMES_S), 3)),
        np.reshape([talker.speaking(_TRUTH_TIMES_S) for talker in talkers], (-1, len(_TRUTH_TIMES_S))).astype(bool),
    )
