"""Several simultaneous directions from one ballot, each refined far below the grid's spacing."""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.layers import ONE, ZERO
from sep_tracking.localization.ballot import N_FRAMES, Ballot
from sep_tracking.localization.grid import BIN_RAD_M, FIRST_BIN, N_BINS, WAVENUMBERS_RAD_M
from sep_tracking.localization.steering import pooled_misfit, vote

_LEAST_HEIGHT = 0.35  # In votes of full weight.
_NEAREST = 0.17  # Two peaks closer than about 10 degrees are one.


@kernel
def distance(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.sqrt((first[0] - second[0]) ** 2 + (first[1] - second[1]) ** 2 + (first[2] - second[2]) ** 2))


@kernel
def pick(ballot: Ballot, points: np.ndarray, max_peaks: int) -> tuple[np.ndarray, np.ndarray]:
    """The peaks' cells and heights, highest first. A bin that one peak explains has no vote for the next."""
    left, total = ballot.weights.copy(), np.empty(len(points), np.float32)
    cells, heights = np.empty(max_peaks, np.int64), np.empty(max_peaks)
    for peak in range(max_peaks):
        total.fill(0)
        for frame in range(N_FRAMES):
            for row in range(ballot.counts[frame]):
                if peak:
                    left[frame, row] *= (ONE - ballot.votes[frame, row, cells[peak - 1]]) ** 2
                weight = left[frame, row]
                if weight > 0.02:
                    for cell in range(len(total)):
                        total[cell] += weight * ballot.votes[frame, row, cell]
        for taken in cells[:peak]:
            for cell in range(len(total)):
                if distance(points[cell], points[taken]) < _NEAREST:
                    total[cell] = 0
        cells[peak] = total.argmax()
        heights[peak] = total[cells[peak]]
        if not heights[peak] >= _LEAST_HEIGHT:
            return cells[:peak], heights[:peak]
    return cells, heights


@kernel
def _align(point: np.ndarray, offsets_m: np.ndarray, turns: np.ndarray) -> None:
    """Fill (bins, mics) with the rotations that undo the delays of a sound from this point."""
    steps = np.empty(len(offsets_m), np.complex64)
    for mic in range(len(offsets_m)):
        angle = -BIN_RAD_M * (
            offsets_m[mic, 0] * point[0] + offsets_m[mic, 1] * point[1] + offsets_m[mic, 2] * point[2]
        )
        steps[mic] = complex(np.cos(angle), np.sin(angle))
        turns[0, mic] = complex(np.cos(FIRST_BIN * angle), np.sin(FIRST_BIN * angle))
    for bin_ in range(1, N_BINS):
        for mic in range(len(offsets_m)):
            turns[bin_, mic] = turns[bin_ - 1, mic] * steps[mic]


@kernel
def refine(
    ballot: Ballot,
    cells: np.ndarray,
    heights: np.ndarray,
    points: np.ndarray,
    offsets_m: np.ndarray,
    solver: np.ndarray,
    width: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Climb the pooled GCC-PHAT of each peak's own bins by Gauss-Newton steps on their phase errors.

    solver: (3, mics), the pseudo-inverse of offsets_m. Returns the points (peaks, 3) and, in (peaks, 3), the weight
    of each one's bins, their precision, and their mean misfit in widths.
    """
    n_mics = len(offsets_m)
    refined, support = np.empty((len(cells), 3)), np.zeros((len(cells), 3))
    turns, aligned = np.empty((N_BINS, n_mics), np.complex64), np.empty(n_mics, np.complex64)
    for peak in range(len(cells)):
        point = refined[peak]
        for axis in range(3):
            point[axis] = points[cells[peak], axis]
        for _ in range(3 if heights[peak] > 2 else 1):
            _align(point, offsets_m, turns)
            pull, mass, precision, spread = np.zeros(n_mics), 1e-9, 1e-9, 0.0
            for frame in range(N_FRAMES):
                for row in range(ballot.counts[frame]):
                    weight = ballot.weights[frame, row]
                    if weight * ballot.votes[frame, row, cells[peak]] < 0.02:
                        continue
                    bin_, beam, rivals = ballot.bins[frame, row], np.complex64(0), 1e-9
                    for mic in range(n_mics):
                        aligned[mic] = ballot.phasors[frame, row, mic] * turns[bin_, mic]
                        beam += aligned[mic]
                    for other in range(len(cells)):
                        if other != peak:
                            rivals += ballot.votes[frame, row, cells[other]] * heights[other]
                    misfit = pooled_misfit(beam.real**2 + beam.imag**2, n_mics)
                    own = vote(max(ZERO, misfit - ballot.least[frame, row]) / width[bin_])
                    share = weight * own * own * heights[peak] / (own * heights[peak] + rivals)
                    gain = share * WAVENUMBERS_RAD_M[bin_] / width[bin_]
                    for mic in range(n_mics):
                        pull[mic] += gain * (aligned[mic].imag * beam.real - aligned[mic].real * beam.imag)
                    mass += share
                    precision += gain * WAVENUMBERS_RAD_M[bin_]
                    spread += share * misfit / width[bin_]
            for axis in range(3):
                for mic in range(n_mics):
                    point[axis] += solver[axis, mic] * pull[mic] / (n_mics * precision)
            support[peak, 0], support[peak, 1], support[peak, 2] = mass, precision, spread / mass
    return refined, support
