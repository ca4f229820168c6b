"""One array's spectra in, its bearings out."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sep_tracking.core.rig import MicArray
from sep_tracking.core.values import Bearing
from sep_tracking.localization.ballot import N_FRAMES, N_TALLIES, cast, empty_ballot
from sep_tracking.localization.bearings import as_bearings
from sep_tracking.localization.cues import ONSET, Cues
from sep_tracking.localization.grid import Grid
from sep_tracking.localization.model import Model
from sep_tracking.localization.peaks import pick, refine
from sep_tracking.localization.scorer import N_TIMES, peak_cues, remember, score
from sep_tracking.localization.weigher import weigh

FRAMES_PER_SCAN = 2
LAG_SAMPLES = 1024  # From the middle of a scan's evidence, where it is stamped, to its last sample.
_LEAST_SPEECH = 0.02


class Peaks(NamedTuple):
    """points: (peaks, 3), see `Grid`. cues: what the scorer is given."""

    points: np.ndarray
    cues: np.ndarray


class Localizer:
    def __init__(self, array: MicArray, model: Model, max_bearings: int) -> None:
        self.grid = grid = Grid(array)
        self._model, self._max_bearings = model, max_bearings
        self._traits = np.array(
            [grid.rank == 1, grid.rank == 3, 4 / len(grid.offsets_m) - 1, np.log(array.aperture_m / 0.12)]
        )
        self.reset()

    def reset(self) -> None:
        self._cues, self._ballot = Cues(self.grid), empty_ballot(self.grid)
        self._state = np.zeros(len(self._model.weigher[2]) // 3, np.float32)
        self._history = np.zeros((N_TIMES, N_TALLIES + 1, len(self.grid.points)), np.float32)
        self._overall = np.zeros((N_TIMES, 3), np.float32)
        self._count = 0

    def process(self, spectra: Iterable[np.ndarray]) -> tuple[Bearing, ...]:
        """Take the next FRAMES_PER_SCAN spectra, each (bins, mics)."""
        peaks, grid = self.peaks(spectra), self.grid
        scores = score(self._model.scorer, peaks.cues)
        directions, informations = as_bearings(peaks.points, scores[:, 1], grid.span, grid.blind_axis, grid.sharpness)
        found = zip(directions, informations, scores[:, 0].tolist(), strict=True)
        return tuple(Bearing(*parts) for parts in found if parts[2] >= _LEAST_SPEECH)

    def peaks(self, spectra: Iterable[np.ndarray]) -> Peaks:
        """The first half of `process`, up to the scorer."""
        grid, cues, ballot = self.grid, self._cues, self._ballot
        tallies = np.zeros((N_TALLIES, len(grid.points)), np.float32)
        for index, spectrum in enumerate(spectra):
            frame = (self._count * FRAMES_PER_SCAN + index) % N_FRAMES
            ballot.counts[frame] = 0
            if cues.describe(spectrum):
                weights = weigh(self._model.weigher, cues.of_frame, cues.of_bins, self._state)
                cast(
                    ballot,
                    frame,
                    weights,
                    cues.of_bins[ONSET],
                    cues.phasors,
                    cues.beams,
                    cues.least,
                    grid.width,
                    tallies,
                )
        remember(self._history, self._overall, tallies, self._count)
        cells, heights = pick(ballot, grid.points, self._max_bearings)
        points, support = refine(ballot, cells, heights, grid.points, grid.offsets_m, grid.solver, grid.width)
        past = self._history, self._overall, self._count
        self._count += 1
        return Peaks(points, peak_cues(*past, cells, heights, support, grid.directions, grid.points, self._traits))
