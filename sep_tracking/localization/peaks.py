"""Several simultaneous directions from the votes of the last few frames, each refined far below the grid's spacing."""

import numpy as np

from sep_tracking.core.bins import phase_ramp
from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import LANES, across_sum, empty, lanes, zeros
from sep_tracking.core.layers import ONE, ZERO
from sep_tracking.core.values import PATTERN_SIZE
from sep_tracking.localization.grid import BIN_RAD_M, FIRST_BIN, N_BINS, WAVENUMBERS_RAD_M
from sep_tracking.localization.steering import pooled_misfit, vote

N_FRAMES = 6  # 0.1 s: long enough for a syllable, short enough to follow a walker.
_LEAST_WEIGHT = np.float32(0.02)
_LEAST_HEIGHT = 0.35  # In votes of full weight.
_NEAREST = 0.17  # Two peaks closer than about 10 degrees are one.
_WAVENUMBERS = WAVENUMBERS_RAD_M.astype(np.float32)


@kernel
def distance(points: np.ndarray, first: int, second: int) -> float:
    x, y, z = (
        points[first, 0] - points[second, 0],
        points[first, 1] - points[second, 1],
        points[first, 2] - points[second, 2],
    )
    return float(np.sqrt(x * x + y * y + z * z))


@kernel
def pick(
    votes: np.ndarray, weights: np.ndarray, points: np.ndarray, max_peaks: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Highest first; a bin that one peak explains has no vote for the next.

    votes: (frames, bins, cells). weights: (frames, bins).
    Returns the peaks' cells, their heights, and the votes for them (peaks, frames, bins).
    """
    cast, n_backers = lanes(votes.reshape(weights.size, -1)), 0
    backers, counted, changes = np.empty(weights.size, np.uint32), empty((weights.size,)), empty((weights.size,))
    for index, weight in enumerate(weights.ravel()):  # No branch: the processor could not foresee it.
        backers[n_backers], counted[n_backers], changes[n_backers] = index, weight, weight
        n_backers += weight > _LEAST_WEIGHT
    changed, n_changed, total = backers.copy(), n_backers, zeros((len(points),))
    cells, heights, sums = np.empty(max_peaks, np.int64), np.empty(max_peaks), lanes(total)
    backing = empty((max_peaks, len(weights), N_BINS))
    for peak in range(max_peaks):
        for index in range(n_changed):
            change, backer = changes[index], changed[index]
            for block in range(len(sums)):
                sums[block] += change * cast[backer, block]
        top = 0
        for cell in range(len(total)):
            if not total[cell] > 0 or (peak and distance(points, cell, cells[peak - 1]) < _NEAREST):
                total[cell] = 0
            top = cell if total[cell] > total[top] else top
        cells[peak], heights[peak] = top, total[top]
        if heights[peak] < _LEAST_HEIGHT:
            return cells[:peak], heights[:peak], backing[:peak]
        own, flat, n_changed = backing[peak].ravel(), votes.reshape(weights.size, -1), 0
        own.fill(0)
        for index in range(n_backers):
            backer = changed[n_changed] = backers[index]
            explained = own[backer] = flat[backer, top]
            change = changes[n_changed] = counted[index] * ((ONE - explained) ** 2 - ONE)
            matters = -change > _LEAST_WEIGHT
            counted[index] += change * np.float32(matters)
            n_changed += matters
    return cells, heights, backing


def patterns(backing: np.ndarray, weights: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """(peaks, PATTERN_SIZE): in which frames and bands each peak has more than its mean share of the bins."""
    claims = backing * np.sqrt(heights, dtype=np.float32)[:, None, None]
    own = weights * backing * claims / (claims.sum(axis=0) + 1e-9)
    excess = own - weights * own.sum(axis=(1, 2), keepdims=True) / (weights.sum() + 1e-9)
    pooled = excess.reshape(len(own), PATTERN_SIZE, weights.size // PATTERN_SIZE).sum(axis=2)
    return np.asarray(pooled / (np.linalg.norm(pooled, axis=1, keepdims=True) + 1e-9))


@kernel
def _pull(
    phasors: np.ndarray,
    turns: np.ndarray,
    weights: np.ndarray,
    misfits: np.ndarray,
    rivals: np.ndarray,
    per_width: np.ndarray,
    support: np.ndarray,
) -> np.ndarray:
    """Each microphone's summed phase errors, (mics, LANES). A bin counts as far as it fits this peak and no rival."""
    n_mics = turns.shape[1]
    result, z, turn, wavenumbers = zeros((n_mics, LANES)), lanes(phasors), lanes(turns), lanes(_WAVENUMBERS)
    pulls, voice, least, rest, inverse = lanes(result), lanes(weights), lanes(misfits), lanes(rivals), lanes(per_width)
    beams = lanes(empty((2, len(weights), N_BINS)))
    mass = precision = spread = ZERO
    for frame in range(len(weights)):
        for f in range(len(inverse)):
            real = imag = ZERO
            for mic in range(n_mics):
                x, y, cos, sin = z[frame, 0, mic, f], z[frame, 1, mic, f], turn[0, mic, f], turn[1, mic, f]
                real, imag = real + x * cos - y * sin, imag + x * sin + y * cos
            misfit = pooled_misfit(real * real + imag * imag, n_mics) * inverse[f]
            own = vote(max(0, misfit - least[frame, f]))
            share = voice[frame, f] * own * own / (own + rest[frame, f])
            gain = share * wavenumbers[f] * inverse[f]
            beams[0, frame, f], beams[1, frame, f] = gain * real, gain * imag
            mass, precision, spread = mass + share, precision + gain * wavenumbers[f], spread + share * misfit
    support[0], support[1], support[2] = (
        across_sum(mass) + 1e-9,
        across_sum(precision) + 1e-9,
        across_sum(spread) + 1e-9,
    )
    for mic in range(n_mics):
        for f in range(len(inverse)):
            real = imag = ZERO
            for frame in range(len(weights)):
                x, y, u, v = z[frame, 0, mic, f], z[frame, 1, mic, f], beams[0, frame, f], beams[1, frame, f]
                real, imag = real + x * u + y * v, imag + y * u - x * v
            pulls[mic, 0] += real * turn[1, mic, f] + imag * turn[0, mic, f]
    return result


@kernel
def refine(
    points: np.ndarray,
    heights: np.ndarray,
    backing: np.ndarray,
    phasors: np.ndarray,
    weights: np.ndarray,
    misfits: np.ndarray,
    offsets_m: np.ndarray,
    solver: np.ndarray,
    per_width: np.ndarray,
) -> np.ndarray:
    """Move the peaks' points, in place, up the pooled GCC-PHAT of their own bins by Gauss-Newton steps.

    solver: (3, mics), the pseudo-inverse of offsets_m. per_width: (bins,), one over the widths.
    Returns (peaks, 3): the weight of each one's bins, and their weighted precision and misfit.
    """
    n_mics = len(offsets_m)
    support, turns, rivals = np.empty((len(points), 3)), empty((2, n_mics, N_BINS)), empty(weights.shape)
    rest, claims = lanes(rivals.ravel()), lanes(backing.reshape(len(backing), rivals.size))
    for peak in range(len(points)):
        rivals.fill(1e-9)
        for other in range(len(points)):
            ratio = heights[other] / heights[peak] * (other != peak)
            for index in range(len(rest)):
                rest[index] += ratio * claims[other, index]
        for _ in range(3 if heights[peak] > 2 else 1):
            for mic in range(n_mics):  # The rotations that undo the delays of a sound from this point.
                lead_m = 0.0
                for axis in range(3):
                    lead_m += offsets_m[mic, axis] * points[peak, axis]
                phase_ramp(-BIN_RAD_M * lead_m, FIRST_BIN, turns[0, mic], turns[1, mic])
            pulls = lanes(_pull(phasors, turns, weights, misfits, rivals, per_width, support[peak]))
            for mic in range(n_mics):
                for axis in range(3):
                    points[peak, axis] += solver[axis, mic] * across_sum(pulls[mic, 0]) / (n_mics * support[peak, 1])
    return support
