"""What the bin weigher learns from: each bin's cues, and whether it points at somebody who dominates it."""

import numpy as np

from sep_tracking.core.values import RATE_HZ
from sep_tracking.lab.scenes import rig_of
from sep_tracking.lab.training.examples import TRUTH_RATE_HZ, Example
from sep_tracking.localization.cues import Cues
from sep_tracking.localization.grid import FIRST_BIN, HOP_SAMPLES, N_BINS, WAVENUMBERS_RAD_M, Grid, analysis
from sep_tracking.localization.steering import pooled_misfit, vote

_BINS_PER_FRAME = 32


def bin_data(example: Example, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Arrays with frames on the first axis; a random few bins stand for each frame."""
    array = rig_of(example.microphones_m).arrays[0]
    grid, n_mics = Grid(array), len(example.microphones_m)
    cues, spectra = Cues(grid), analysis(n_mics).process(example.audio)
    chosen = (N_BINS * rng.random((len(spectra), _BINS_PER_FRAME)) ** 1.3).astype(int)
    rows, misfits = [], np.zeros(N_BINS, np.float32)
    unused = np.zeros((2, n_mics, N_BINS), np.float32), np.zeros((N_BINS, len(grid.points)), np.float32)
    for spectrum, bins in zip(spectra, chosen, strict=True):
        cues.describe(spectrum, *unused, misfits)
        rows.append((cues.of_frame.copy(), cues.of_bins[:, bins].T, misfits[bins]))
    of_frames, of_bins, least = (np.array(column) for column in zip(*rows, strict=True))

    frames = np.arange(len(spectra))
    heard = spectra[frames[:, None], FIRST_BIN + chosen]
    phasors, target = heard / (np.abs(heard) + 1e-20), np.zeros(chosen.shape)
    voices = analysis(example.direct.shape[1]).process(example.direct)[frames[:, None], FIRST_BIN + chosen]
    for talker, places_m in enumerate(example.places_m):
        towards = places_m[frames * HOP_SAMPLES * TRUTH_RATE_HZ // RATE_HZ] - array.centre_m
        ahead_m = towards / np.linalg.norm(towards, axis=1, keepdims=True) @ example.microphones_m.T
        beam = np.abs(np.sum(phasors * np.exp(-1j * WAVENUMBERS_RAD_M[chosen, None] * ahead_m[:, None]), axis=2)) ** 2
        pointing = vote(np.maximum(0, pooled_misfit(beam, n_mics) / grid.width[chosen] - least))
        own, rest = np.abs(voices[..., talker]) ** 2, np.abs(heard[..., 0] - voices[..., talker]) ** 2
        target = np.maximum(target, pointing * np.clip((own / (own + rest + 1e-20) - 0.15) / 0.35, 0, 1))
    halves = {"of_frames": of_frames, "of_bins": of_bins, "target": target}
    return {name: values.astype(np.float16) for name, values in halves.items()} | {"bins": chosen.astype(np.uint8)}
