"""One array's spectra in, its bearings out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sep_tracking.core.lanes import zeros
from sep_tracking.core.rig import MicArray
from sep_tracking.core.values import Bearing
from sep_tracking.localization.bearings import as_bearings
from sep_tracking.localization.cues import Cues
from sep_tracking.localization.grid import N_BINS, Grid
from sep_tracking.localization.model import Model
from sep_tracking.localization.peaks import N_FRAMES, patterns, pick, refine
from sep_tracking.localization.scorer import cell_cues, peak_cues, score
from sep_tracking.localization.tallies import N_TALLIES, tally
from sep_tracking.localization.weigher import weigh

FRAMES_PER_SCAN = 2
_LEAST_SPEECH = 0.02


class Peaks(NamedTuple):
    """points: (peaks, 3), see `Grid`. Then what `score` takes, and the `patterns` if other arrays need them."""

    points: np.ndarray
    of_cells: np.ndarray
    cells: np.ndarray
    of_peaks: np.ndarray
    patterns: np.ndarray | list[None]


class Localizer:
    def __init__(
        self, array: MicArray, model: Model, max_bearings: int, *, has_peers: bool = False, is_light: bool = False
    ) -> None:
        """is_light: hear every second frame, and so scan half as often."""
        self._has_peers, self._stride = has_peers, 2 if is_light else 1
        self.frames_per_scan = FRAMES_PER_SCAN * self._stride
        self.grid = grid = Grid(array)
        self._model, self._max_bearings = model, max_bearings
        traits = grid.rank == 1, grid.rank == 3, 4 / len(grid.offsets_m) - 1, np.log(array.aperture_m / 0.12)
        self._traits = np.array(np.broadcast_arrays(*traits, 2 * grid.steepness), np.float32)
        self.reset()

    def reset(self) -> None:
        n_cells, n_frames = len(self.grid.points), N_FRAMES // self._stride
        self._cues, self._frame = Cues(self.grid), 0
        # A ring of the last frames.
        self._phasors = zeros((n_frames, 2, len(self.grid.offsets_m), N_BINS))
        self._votes = zeros((n_frames, N_BINS, n_cells))
        self._weights, self._misfits = zeros((2, n_frames, N_BINS))
        self._weigher_state = np.zeros((len(self._model.weigher[2]) // 3, 1), np.float32)
        self._scorer_state = zeros((len(self._model.scorer[2]) // 3, n_cells))
        self._activity = np.full(n_cells, 1e-3, np.float32)

    def process(self, spectra: Sequence[np.ndarray] | np.ndarray) -> tuple[Bearing, ...]:
        """Take the next `frames_per_scan` spectra, each (bins, mics)."""
        peaks, grid = self.peaks(spectra), self.grid
        scores = score(self._model.scorer, peaks.of_cells, peaks.cells, peaks.of_peaks, self._scorer_state)
        directions, informations = as_bearings(peaks.points, scores[1], grid.span, grid.blind_axis, grid.sharpness)
        voiced = [(k, speech) for k, speech in enumerate(scores[0].tolist()) if speech >= _LEAST_SPEECH]
        return tuple(Bearing(directions[k], informations[k], speech, peaks.patterns[k]) for k, speech in voiced)

    def peaks(self, spectra: Sequence[np.ndarray] | np.ndarray) -> Peaks:
        """The first half of `process`, up to the scorer."""
        grid, cues = self.grid, self._cues
        tallies = np.zeros((N_TALLIES, len(grid.points)), np.float32)
        for spectrum in spectra[self._stride - 1 :: self._stride]:
            frame = self._frame = (self._frame + 1) % len(self._weights)
            votes, misfits, weights = self._votes[frame], self._misfits[frame], self._weights[frame]
            if cues.describe(spectrum, self._phasors[frame], votes, misfits):
                weigh(self._model.weigher, cues.of_frame, cues.of_bins, self._weigher_state, weights)
                tally(tallies, votes, weights, misfits, cues.of_bins, cues.held, self._activity)
                weights *= self._stride
            else:
                weights[:] = self._phasors[frame] = 0
        cells, heights, backing = pick(self._votes, self._weights, grid.points, self._max_bearings)
        points, frames = grid.points.take(cells, axis=0), (self._phasors, self._weights, self._misfits)
        support = refine(points, heights, backing, *frames, grid.offsets_m, grid.solver, grid.per_width)
        of_cells = cell_cues(
            tallies, cells, heights, grid.points, grid.n_distinct, grid.neighbours, self._traits, self._activity
        )
        of_peaks = peak_cues(cells, heights, support, points, grid.directions, grid.points)
        own = patterns(backing, self._weights, heights) if self._has_peers else [None] * len(cells)
        return Peaks(points, of_cells, cells, of_peaks, own)
