"""What the bearing scorer learns from: a few directions' cues over time, and which of their peaks are talkers."""

import numpy as np

from sep_tracking.core.geometry import angles_from_direction, wrapped
from sep_tracking.core.values import RATE_HZ, SCAN_LAG_SAMPLES
from sep_tracking.lab.scenes import rig_of
from sep_tracking.lab.training.examples import TRUTH_RATE_HZ, Example
from sep_tracking.localization.grid import HOP_SAMPLES, Grid, analysis
from sep_tracking.localization.localizer import FRAMES_PER_SCAN, Localizer
from sep_tracking.localization.model import Model
from sep_tracking.localization.scorer import N_PEAK_CUES

_GATE_RAD = np.radians(12)
_CELLS_PER_SCENE = 7


def _errors_rad(points: np.ndarray, truths: np.ndarray, grid: Grid) -> np.ndarray:
    """(peaks, talkers) from points (peaks, 3) and directions (peaks, talkers, 3): as far as the array can hear."""
    apart = np.linalg.norm(points[:, None] - truths @ grid.span.T, axis=2)
    turn = angles_from_direction(points @ grid.span)[0][:, None] - angles_from_direction(truths)[0]
    return np.asarray(apart if grid.rank == 1 else np.abs(wrapped(turn)) + (apart > 0.5))


def peak_data(example: Example, model: Model, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Arrays of (chosen cells, scans, ...). Only the highest peak near a talker is that talker."""
    array = rig_of(example.microphones_m).arrays[0]
    localizer, spectra = Localizer(array, model, 5), analysis(len(array.channels)).process(example.audio)
    found = [localizer.peaks(scan) for scan in spectra.reshape(-1, FRAMES_PER_SCAN, *spectra.shape[1:])]
    scans = np.repeat(np.arange(len(found)), [len(peaks.cells) for peaks in found])
    cells, points = np.concatenate([p.cells for p in found]), np.concatenate([p.points for p in found])

    times = np.maximum(0, (scans + 1) * FRAMES_PER_SCAN * HOP_SAMPLES - SCAN_LAG_SAMPLES) * TRUTH_RATE_HZ // RATE_HZ
    towards = example.places_m[:, times].transpose(1, 0, 2) - array.centre_m
    table = _errors_rad(points, towards / np.linalg.norm(towards, axis=2, keepdims=True), localizer.grid)
    table[~example.speaking[:, times].T] = np.inf
    is_talker, error_rad, weight = np.zeros((3, len(localizer.grid.points), len(found)))
    for peak in np.flatnonzero(table.min(axis=1, initial=np.inf) < _GATE_RAD):
        if table[peak].min() < _GATE_RAD:
            is_talker[cells[peak], scans[peak]], error_rad[cells[peak], scans[peak]] = 1, table[peak].min()
            table[scans == scans[peak], table[peak].argmin()] = np.inf
    of_peaks = np.zeros((*weight.shape, N_PEAK_CUES))
    of_peaks[cells, scans], weight[cells, scans] = np.concatenate([p.of_peaks for p in found], axis=1).T, 1

    # Priority sampling (Duffield et al. 2007) favours the cells with high peaks; the weights undo that bias.
    merit = (weight * np.maximum(0.05, of_peaks[..., 4] + 0.3) ** 2 + is_talker).sum(axis=1) + 1e-6
    priority = merit / rng.random(len(merit))
    *chosen, runner_up = np.argsort(-priority)[: _CELLS_PER_SCENE + 1]
    weight *= np.clip(priority[runner_up] / merit, 1, 8)[:, None]
    of_cells = np.array([peaks.of_cells for peaks in found]).transpose(2, 0, 1)
    parts = {
        "of_cells": of_cells,
        "of_peaks": of_peaks,
        "is_talker": is_talker,
        "error_rad": error_rad,
        "weight": weight,
    }
    return {name: values[chosen].astype(np.float16) for name, values in parts.items()}
