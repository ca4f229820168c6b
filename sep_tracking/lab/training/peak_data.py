"""What the bearing scorer learns from: each peak's cues, whether it is a talker, and how far off it is."""

import numpy as np

from sep_tracking.core.geometry import angles_from_direction
from sep_tracking.core.values import RATE_HZ
from sep_tracking.lab.scenes import rig_of
from sep_tracking.lab.training.examples import TRUTH_RATE_HZ, Example
from sep_tracking.localization.grid import HOP_SAMPLES, analysis
from sep_tracking.localization.localizer import FRAMES_PER_SCAN, LAG_SAMPLES, Localizer
from sep_tracking.localization.model import Model

_GATE_RAD = np.radians(12)


def _errors_rad(points: np.ndarray, truths: np.ndarray, span: np.ndarray, is_line: bool) -> np.ndarray:
    """(peaks, talkers): across the line of sight, as the array hears it."""
    if is_line:
        return np.abs(points[:, :1] - truths @ span[0])
    turn = angles_from_direction(points @ span)[0][:, None] - angles_from_direction(truths)[0]
    far_off = np.linalg.norm(points[:, None] - truths @ span.T, axis=2) > 0.5
    return np.abs(np.angle(np.exp(1j * turn))) + far_off


def peak_data(example: Example, model: Model) -> dict[str, np.ndarray]:
    """Arrays with peaks on the first axis. Only the highest peak near a talker is that talker."""
    array = rig_of(example.microphones_m).arrays[0]
    localizer, spectra = Localizer(array, model, 5), analysis(len(array.channels)).process(example.audio)
    towards = example.places_m - array.centre_m
    towards /= np.linalg.norm(towards, axis=2, keepdims=True)
    cues, errors_rad = [], []
    for end in range(FRAMES_PER_SCAN, len(spectra) + 1, FRAMES_PER_SCAN):
        peaks = localizer.peaks(spectra[end - FRAMES_PER_SCAN : end])
        time = max(0, end * HOP_SAMPLES - LAG_SAMPLES) * TRUTH_RATE_HZ // RATE_HZ
        truths = towards[example.speaking[:, time], time]
        table = _errors_rad(peaks.points, truths, localizer.grid.span, localizer.grid.rank == 1)
        cues.append(peaks.cues.astype(np.float16))
        for row in table:
            errors_rad.append(row.min(initial=np.inf))
            if errors_rad[-1] < _GATE_RAD:
                table[:, row.argmin()] = np.inf
    is_talker = np.array(errors_rad) < _GATE_RAD
    return {"cues": np.concatenate(cues), "is_talker": is_talker, "error_rad": np.where(is_talker, errors_rad, 0)}
