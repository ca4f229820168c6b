"""The passes over all frames, where nearly all of the time goes.

frames: (n_frames, n_mics, 2, bins). filters: (n_sources, n_mics, 2, bins); a source is w^H x.
"""

import numpy as np

from sep_tracking.core.kernel import kernel

_PART_FRAMES = 64
_TILE_FRAMES = 8  # So many frames and their weights stay in the cache while all pairs of microphones visit them.


@kernel
def _filter(frame: np.ndarray, weights: np.ndarray, source: np.ndarray) -> None:
    for f in range(source.shape[1]):
        source[0, f] = source[1, f] = 0
    for mic in range(len(frame)):
        x, w = frame[mic], weights[mic]
        for f in range(source.shape[1]):
            xr, xi, wr, wi = x[0, f], x[1, f], w[0, f], w[1, f]
            source[0, f] += wr * xr + wi * xi
            source[1, f] += wr * xi - wi * xr


@kernel
def demixed(frames: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """(n_frames, n_sources, 2, bins)"""
    sources = np.empty((len(frames), len(filters), 2, frames.shape[3]), np.float32)
    for t in range(len(frames)):
        for n in range(len(filters)):
            _filter(frames[t], filters[n], sources[t, n])
    return sources


@kernel
def measure_powers(frames: np.ndarray, filters: np.ndarray, powers: np.ndarray) -> None:
    """Fill (n_sources, n_frames, bins) with the squares of `demixed`."""
    source = np.empty((2, frames.shape[3]), np.float32)
    for t in range(len(frames)):
        for n in range(len(filters)):
            _filter(frames[t], filters[n], source)
            power = powers[n, t]
            for f in range(len(power)):
                power[f] = source[0, f] * source[0, f] + source[1, f] * source[1, f]


@kernel
def covariances(frames: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean of weight * x x^H for each of (n_sources, n_frames, bins) weights. All share each product x_i x_j^*."""
    n_frames, n_mics, _, n_bins = frames.shape
    sums = np.zeros((len(weights), n_mics, n_mics, 2, n_bins), np.float32)
    product, share = np.empty((2, n_bins), np.float32), np.float32(1 / n_frames)
    for first in range(0, n_frames, _TILE_FRAMES):
        for i in range(n_mics):
            for j in range(i + 1):
                for t in range(first, min(first + _TILE_FRAMES, n_frames)):
                    a, b = frames[t, i], frames[t, j]
                    for f in range(n_bins):
                        ar, ai, br, bi = share * a[0, f], share * a[1, f], b[0, f], b[1, f]
                        product[0, f], product[1, f] = ar * br + ai * bi, ai * br - ar * bi
                    for n in range(len(weights)):
                        for part in range(1 if i == j else 2):
                            for f in range(n_bins):
                                sums[n, i, j, part, f] += weights[n, t, f] * product[part, f]
    return sums


def parts(frames: np.ndarray) -> list[np.ndarray]:
    """Views of a few frames each, so that what is made of them is never as large as all."""
    return [frames[start : start + _PART_FRAMES] for start in range(0, len(frames), _PART_FRAMES)]


def transform(frames: np.ndarray, filters: np.ndarray) -> None:
    """`demixed` in place, by as many filters as there are microphones."""
    for part in parts(frames):
        part[:] = demixed(part, filters)


def covariance(frames: np.ndarray) -> np.ndarray:
    return np.asarray(covariances(frames, np.ones((1, len(frames), frames.shape[3]), np.float32))[0])
