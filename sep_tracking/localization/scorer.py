"""The bearing scorer: whether a peak is a person speaking, and how far off it may be.

One recurrent network, with the same weights for every direction, listens to each direction's tallies. So it knows
an echo, which rises and falls with a stronger direction, and a place that has been playing music.
"""

import math

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import Lanes, copy, lanes, zeros
from sep_tracking.core.layers import dense, gru_step
from sep_tracking.core.model_file import Layers
from sep_tracking.localization.peaks import distance
from sep_tracking.localization.tallies import LOUD, N_TALLIES, ONSETS, REST, UNSHARED, VOICE

N_TRAITS = 5
_SUMS, _NEARBY, _PICKED, _OVERALL, _TRAITS = np.cumsum([N_TALLIES, 3, 2, 2, 4]).tolist()
N_CELL_CUES, N_PEAK_CUES = _TRAITS + N_TRAITS, 12
ERROR_UNIT_RAD = 0.03
_KINDS = (VOICE, REST, LOUD, ONSETS)


@kernel
def _soft(votes: Lanes) -> Lanes:
    return math.sqrt(math.sqrt(votes + 0.02)) - 0.9


@kernel
def cell_cues(
    tallies: np.ndarray,
    cells: np.ndarray,
    heights: np.ndarray,
    points: np.ndarray,
    n_distinct: int,
    neighbours: np.ndarray,
    traits: np.ndarray,
    activity: np.ndarray,
) -> np.ndarray:
    """(N_CELL_CUES, cells), from one scan's tallies and peaks. Also updates each cell's running activity.

    neighbours: (cells, n), the nearest of each. traits: (N_TRAITS, cells), which never change.
    """
    cues = zeros((N_CELL_CUES, len(points)))
    blocks = lanes(cues)
    copy(tallies, cues)
    for kind in range(3):
        for row in range(_KINDS[kind], _KINDS[kind + 1]):
            for block in range(blocks.shape[1]):
                blocks[_SUMS + kind, block] += blocks[row, block]
        cues[_OVERALL + kind].fill(cues[_SUMS + kind].max())
    cues[_OVERALL + 3].fill(tallies[UNSHARED, :n_distinct].mean())
    for cell in range(len(points)):
        activity[cell] += 0.12 * (cues[_SUMS, cell] + 0.3 * cues[_SUMS + 1, cell] + 1e-3 - activity[cell])
        for kind in range(2):
            nearby = np.float32(0)
            for rank in range(neighbours.shape[1]):
                nearby = max(nearby, cues[_SUMS + kind, neighbours[cell, rank]])
            cues[_NEARBY + kind, cell] = nearby
        for peak in range(len(cells)):
            closeness = 1 - distance(points, cell, cells[peak]) / 0.2
            cues[_PICKED + min(peak, 1), cell] += heights[peak] * max(0.0, closeness) ** 2
    for row in range(_TRAITS):
        for block in range(blocks.shape[1]):
            blocks[row, block] = _soft(blocks[row, block])
    copy(traits, cues[_TRAITS:])
    return cues


@kernel
def peak_cues(
    cells: np.ndarray,
    heights: np.ndarray,
    support: np.ndarray,
    refined: np.ndarray,
    directions: np.ndarray,
    points: np.ndarray,
) -> np.ndarray:
    """(N_PEAK_CUES, peaks): how each stands beside the higher ones. directions: each cell's, in the rig's frame."""
    cues = np.empty((N_PEAK_CUES, len(cells)), np.float32)
    for peak, cell in enumerate(cells):
        gap = turn = 1.0
        for other in cells[:peak]:
            gap = min(gap, distance(points, other, cell))
            across = directions[other, 0] * directions[cell, 1] - directions[other, 1] * directions[cell, 0]
            along = directions[other, 0] * directions[cell, 0] + directions[other, 1] * directions[cell, 1]
            turn = min(turn, abs(np.arctan2(across, along)))
        row = cues[:, peak]
        row[0], row[1], row[2], row[3] = min(peak, 3) - 1, 2 * gap - 1, 2 * turn - 1, 2 * directions[cell, 2]
        row[4], row[5], row[6] = _soft(heights[peak]), _soft(heights[0]), heights[peak] / heights[0]
        row[7], row[8] = _soft(support[peak, 0]), _soft(support[peak, 2] / support[peak, 0])
        row[9] = 0.5 * np.log(support[peak, 1] / (support[peak, 0] * 3e4) + 1e-3)
        radius = shift = 0.0
        for axis in range(3):
            radius += refined[peak, axis] ** 2
            shift += (refined[peak, axis] - points[cell, axis]) ** 2
        row[10], row[11] = 2 * min(np.sqrt(radius), 2) - 2, 5 * min(np.sqrt(shift), 0.4)
    return cues


@kernel
def score(
    layers: Layers, of_cells: np.ndarray, cells: np.ndarray, of_peaks: np.ndarray, state: np.ndarray
) -> np.ndarray:
    """(2, peaks): the probability of speech, and the expected error in radians across the array's widest side."""
    embed, from_input, from_state, first, last = layers
    embedded = dense(embed, of_cells, True)
    gru_step(from_input, from_state, embedded, state)
    scores = np.empty((2, len(cells)))
    if len(cells):
        inputs, start = np.empty((len(state) + len(embedded) + N_PEAK_CUES, len(cells)), np.float32), 0
        for part in (state, embedded, of_peaks):
            for row in range(len(part)):
                for peak in range(len(cells)):
                    inputs[start + row, peak] = part[row, cells[peak] if start < len(inputs) - N_PEAK_CUES else peak]
            start += len(part)
        outputs = dense(last, dense(first, inputs, True), False)
        for peak in range(len(cells)):
            scores[0, peak] = 1 / (1 + np.exp(-outputs[0, peak]))
            scores[1, peak] = ERROR_UNIT_RAD * np.exp(min(max(outputs[1, peak], -2), 2))
    return scores
