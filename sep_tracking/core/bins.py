"""Kernels along the frequency axis, which is the last one, and a multiple of LANES long."""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import LANES, copy, empty, lanes, zeros

_RANKS = np.arange(LANES, dtype=np.float32)


@kernel
def smoothed(values: np.ndarray, reach: int) -> np.ndarray:
    """Each bin's mean over the bins that are at most `reach` away. Sums of 1, 2, 4... bins make up the window."""
    n_bins, margin = values.shape[-1], (2 * reach // LANES + 1) * LANES
    result, sums = zeros(values.shape), empty((n_bins + 3 * margin,))
    rows, means, ranks = values.reshape(-1, n_bins), lanes(result.reshape(-1, n_bins)), lanes(_RANKS)[0]
    for row in range(len(rows)):
        sums.fill(0)
        copy(rows[row], sums[margin:])
        start, span, own = margin - reach, 1, lanes(sums[: n_bins + 2 * margin])
        while span <= 2 * reach + 1:
            if span > 1:
                above = lanes(sums[span // 2 :][: n_bins + 2 * margin])
                for f in range(len(own)):
                    own[f] += above[f]
            if span & (2 * reach + 1):
                part, start = lanes(sums[start : start + n_bins]), start + span
                for f in range(len(part)):
                    means[row, f] += part[f]
            span *= 2
        for f in range(means.shape[1]):
            below = ranks + f * LANES
            means[row, f] /= min(below, reach) + 1 + min(n_bins - 1 - below, reach)
    return result


@kernel
def band_means(values: np.ndarray, edges: np.ndarray, means: np.ndarray) -> None:
    """Fill (rows, bands) from the first rows of values. edges: each band's first bin, and the last one's end."""
    for row in range(len(means)):
        for band in range(len(edges) - 1):
            total = np.float32(0)
            for bin_ in range(np.uint64(edges[band]), np.uint64(edges[band + 1])):
                total += values[row, bin_]
            means[row, band] = total / np.float32(edges[band + 1] - edges[band])


@kernel
def phase_ramp(step_rad: float, first_bin: int, cosines: np.ndarray, sines: np.ndarray) -> None:
    """Fill (bins,) with a delay's exp(j step_rad bin), from first_bin on."""
    step, leap = complex(np.cos(step_rad), np.sin(step_rad)), 1 + 0j
    for bin_ in range(-first_bin, LANES):
        cosines[max(bin_, 0)], sines[max(bin_, 0)] = leap.real, leap.imag
        leap *= step
    leap *= complex(cosines[0], -sines[0])
    real, imag = lanes(cosines), lanes(sines)
    x, y = real[0], imag[0]
    for f in range(1, len(real)):
        x, y = real[f], imag[f] = x * leap.real - y * leap.imag, x * leap.imag + y * leap.real
