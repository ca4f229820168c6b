"""The bearing scorer: whether a peak is a person speaking, and how far off it may be, from its direction's past.

An echo rises and falls with a stronger direction; music and knocks have many onsets and few voiced votes.
"""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.layers import dense, sigmoid
from sep_tracking.localization.ballot import N_TALLIES, N_VOICE_BANDS
from sep_tracking.localization.model import Layers
from sep_tracking.localization.peaks import distance

_N_SCANS = 14
_AVERAGING_SCANS = np.array([12.0, 35.0, 100.0])
N_TIMES = _N_SCANS + len(_AVERAGING_SCANS)
N_TRAITS = 4
N_PEAK_CUES = N_TIMES * (N_TALLIES + 5) + 10 + N_TRAITS
ERROR_UNIT_RAD = 0.03
_NEARBY = 0.2


@kernel
def remember(history: np.ndarray, overall: np.ndarray, tallies: np.ndarray, count: int) -> None:
    """Add scan number `count` to a ring of scans and to three running means.

    history: (N_TIMES, N_TALLIES + 1, cells), the tallies and the voices' sum.
    overall: (N_TIMES, 3), the highest and the mean of that sum over the cells, and the highest of the onsets.
    """
    now, n_cells = count % _N_SCANS, tallies.shape[1]
    history[now].fill(0)
    for tally in range(N_TALLIES):
        for cell in range(n_cells):
            history[now, tally, cell] = tallies[tally, cell]
            history[now, N_TALLIES, cell] += tallies[tally, cell] * (tally < N_VOICE_BANDS)
    for time in range(_N_SCANS, N_TIMES):
        rate = np.float32(1 / min(count + 4, _AVERAGING_SCANS[time - _N_SCANS]))
        for tally in range(N_TALLIES + 1):
            mean, newest = history[time, tally], history[now, tally]
            for cell in range(n_cells):
                mean[cell] += rate * (newest[cell] - mean[cell] + np.float32(1e-12))  # Never denormal, which is slow.
    for time in (now, _N_SCANS, _N_SCANS + 1, _N_SCANS + 2):
        top = total = onsets = 0.0
        for cell in range(n_cells):
            top, total = max(top, history[time, N_TALLIES, cell]), total + history[time, N_TALLIES, cell]
            onsets = max(onsets, history[time, N_VOICE_BANDS, cell] + history[time, N_VOICE_BANDS + 1, cell])
        overall[time, 0], overall[time, 1], overall[time, 2] = top, total / n_cells, onsets


@kernel
def _soft(votes: float) -> float:
    return float(np.sqrt(np.sqrt(votes + 0.02)) - 0.9)


@kernel
def peak_cues(
    history: np.ndarray,
    overall: np.ndarray,
    count: int,
    cells: np.ndarray,
    heights: np.ndarray,
    support: np.ndarray,
    directions: np.ndarray,
    points: np.ndarray,
    traits: np.ndarray,
) -> np.ndarray:
    """(peaks, N_PEAK_CUES). directions: each cell's, in the rig's frame. traits: (N_TRAITS,) of the array."""
    cues, nearby = np.empty((len(cells), N_PEAK_CUES), np.float32), np.empty(len(points), np.int64)
    for peak, cell in enumerate(cells):
        row, at, n_nearby = cues[peak], 0, 0
        for other in range(len(points)):
            nearby[n_nearby] = other
            n_nearby += distance(points[other], points[cell]) < _NEARBY
        for age in range(N_TIMES):
            time, around = (count - age) % _N_SCANS if age < _N_SCANS else age, 0.0
            for other in nearby[:n_nearby]:
                around = max(around, history[time, N_TALLIES, other])
            for tally in range(N_TALLIES + 1):
                row[at + tally] = _soft(history[time, tally, cell])
            row[at + N_TALLIES + 1] = _soft(around)
            for figure in range(3):
                row[at + N_TALLIES + 2 + figure] = _soft(overall[time, figure])
            at += N_TALLIES + 5
        gap = turn = 1.0
        for other in cells[:peak]:
            gap = min(gap, distance(points[other], points[cell]))
            across = directions[other, 0] * directions[cell, 1] - directions[other, 1] * directions[cell, 0]
            along = directions[other, 0] * directions[cell, 0] + directions[other, 1] * directions[cell, 1]
            turn = min(turn, abs(np.arctan2(across, along)))
        row[at], row[at + 1], row[at + 2], row[at + 3] = (
            min(peak, 3) - 1,
            2 * gap - 1,
            2 * turn - 1,
            2 * directions[cell, 2],
        )
        row[at + 4], row[at + 5], row[at + 6] = _soft(heights[peak]), _soft(heights[0]), heights[peak] / heights[0]
        row[at + 7], row[at + 8] = _soft(support[peak, 0]), _soft(support[peak, 2])
        row[at + 9] = 0.5 * np.log(support[peak, 1] / (support[peak, 0] * 3e4) + 1e-3)
        for trait in range(N_TRAITS):
            row[at + 10 + trait] = traits[trait]
    return cues


@kernel
def score(layers: Layers, cues: np.ndarray) -> np.ndarray:
    """(peaks, 2): the probability of speech, and the expected error in radians across the array's widest side."""
    scores = np.empty((len(cues), 2))
    for peak in range(len(cues)):
        values = cues[peak]
        for index in range(len(layers)):
            values = dense(layers[index], values, index < len(layers) - 1)
        scores[peak, 0], scores[peak, 1] = sigmoid(values[0]), ERROR_UNIT_RAD * np.exp(min(max(values[1], -2), 2))
    return scores
