"""Bearings read from a blind separator's mixing columns, in place of the pooled GCC-PHAT's."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from sep_tracking.core.rig import MicArray
from sep_tracking.core.values import PATTERN_SIZE, SOUND_SPEED_M_S, Bearing
from sep_tracking.localization.bearings import as_bearings
from sep_tracking.localization.grid import Grid
from sep_tracking.localization.localizer import FRAMES_PER_SCAN
from sep_tracking.separation import hermitian
from sep_tracking.separation.blind.methods import FOLLOWERS, BlindSettings, check_count, longest_delays_s
from sep_tracking.separation.framing import VOICE_BINS

_N_BANDS, _PATTERN_BINS, _POOLED_FRAMES = 20, 240, 3
_ERROR_RAD, _SPEECH = 0.05, 0.9  # A blind method knows neither.


class BlindLocalizer:
    """A bearing's pattern is its separated signal's envelope in bands, over the last 0.3 s."""

    frames_per_scan = FRAMES_PER_SCAN

    def __init__(self, array: MicArray, method: str, settings: BlindSettings) -> None:
        check_count(method, settings.speakers, len(array.channels))
        self._grid, self._create = Grid(array), lambda: FOLLOWERS[method](settings, longest_delays_s(array))
        self._n_sources = settings.speakers
        self.reset()

    def reset(self) -> None:
        self._follower, n_frames = self._create(), _POOLED_FRAMES * PATTERN_SIZE // _N_BANDS
        self._bands = deque([np.zeros((self._n_sources, _N_BANDS))] * n_frames, n_frames)

    def process(self, spectra: Iterable[np.ndarray]) -> tuple[Bearing, ...]:
        """Each spectrum is (bins, mics), of separation's frames."""
        for spectrum in spectra:
            sources = self._follower.process(hermitian.split(spectrum[VOICE_BINS].T), bool(spectrum.any()))
            self._bands.append(
                (np.abs(sources[:, :_PATTERN_BINS]) ** 2).reshape(len(sources), _N_BANDS, -1).sum(axis=2)
            )
        found, grid = self._follower.directions, self._grid
        leads_m = -SOUND_SPEED_M_S * np.pad(found.delays_s[found.is_heard], ((0, 0), (1, 0)))
        points, errors_rad = leads_m @ grid.solver.T, np.full(len(leads_m), _ERROR_RAD)
        directions, informations = as_bearings(points, errors_rad, grid.span, grid.blind_axis, grid.sharpness)
        parts = zip(directions, informations, self._patterns()[found.is_heard], strict=True)
        return tuple(Bearing(direction, information, _SPEECH, pattern) for direction, information, pattern in parts)

    def _patterns(self) -> np.ndarray:
        powers = np.reshape(self._bands, (-1, _POOLED_FRAMES, self._n_sources, _N_BANDS)).sum(axis=1).swapaxes(0, 1)
        sizes = (powers**0.2).reshape(self._n_sources, -1)
        sizes -= sizes.mean(axis=0) if self._n_sources > 1 else sizes.mean()
        return np.asarray(sizes / (np.linalg.norm(sizes, axis=1, keepdims=True) + 1e-12), np.float32)
