"""What tells a bin of direct speech from echo and noise. No cue depends on the recording level."""

import math

import numpy as np

from sep_tracking.core.bins import band_means, smoothed
from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import LANES, Lanes, aligned, copy, empty, lanes, zeros
from sep_tracking.core.layers import HALF, ONE, ZERO
from sep_tracking.localization.grid import FIRST_BIN, HOP_SAMPLES, N_BINS, Grid, analysis
from sep_tracking.localization.steering import steer, whiten


def band_of_bins(n_bands: int) -> np.ndarray:
    """Bands that widen with frequency, as the ear's do."""
    warped = np.log1p(np.arange(N_BINS) / 30)
    return np.asarray(warped / warped[-1] * (n_bands - 1e-6), np.int64)


N_BANDS, _N_FINE = 16, 64
BAND = band_of_bins(N_BANDS)
EDGES, _FINE_EDGES = (np.searchsorted(band_of_bins(n), np.arange(n + 1)) for n in (N_BANDS, _N_FINE))
_REACH = 4  # A peak stands over the bins this near.
N_BIN_CUES, N_FRAME_CUES = 18, _N_FINE + 5 * N_BANDS
ONSET, LEVEL, PEAK = 2, 4, 5  # The bin cues for the rise above the recent past, the whole frame, the bins around.
_MEMORY = 7  # Frames of past levels.
_RECENT, _FLOOR, _FIT = range(3)


@kernel
def _apart(first: np.ndarray, second: np.ndarray, shift: int) -> np.ndarray:
    """How unlike two frames' phase patterns are, 0 to 1, between each bin and the one `shift` above it, if any."""
    n_mics, shifted, result = first.shape[1], empty((second.size + LANES,)), empty((N_BINS,))
    copy(second, shifted)
    shifted[second.size :].fill(0)
    a, b, apart = lanes(first), lanes(shifted[shift : shift + second.size].reshape(second.shape)), lanes(result)
    for f in range(len(apart)):
        real = imag = ZERO
        for mic in range(n_mics):
            x, y, u, v = a[0, mic, f], a[1, mic, f], b[0, mic, f], b[1, mic, f]
            real, imag = real + x * u + y * v, imag + y * u - x * v
        apart[f] = max(0, 1 - (real * real + imag * imag) / (n_mics * n_mics))
    result[N_BINS - shift :].fill(result[N_BINS - shift - 1])
    return result


@kernel
def _compressed(ratio: Lanes) -> Lanes:
    return 3 * math.sqrt(math.sqrt(ratio)) - 1.5


@kernel
def _level_cues(
    power: np.ndarray,
    count: int,
    levels: np.ndarray,
    slow: np.ndarray,
    held: np.ndarray,
    bins: np.ndarray,
    frame: np.ndarray,
) -> None:
    """Onsets, height over the steady noise, spectral shape, and how long harmonics hold still (as music's do).

    levels: (2, _MEMORY, bins), log power and its fine structure, by frame count. slow: running means, in log power.
    """
    now, before = count % _MEMORY, (count - 1) % _MEMORY
    earlier, long_ago = (count - 2) % _MEMORY, (count + 1) % _MEMORY
    settling, total = ONE / np.float32(count + 1), power.sum()
    loudness = slow[-1, 0] = slow[-1, 0] + max(settling, 0.016) * (np.log(total / N_BINS) - slow[-1, 0])
    banded = empty((4, N_BINS))
    powers, past, fine, means = lanes(power), lanes(levels[0]), lanes(levels[1]), lanes(slow)
    cues, lasting, pooled = lanes(bins), lanes(held), lanes(banded)
    for f in range(len(powers)):
        level = past[now, f] = math.log(powers[f] + 1e-9 * total)
        if count == 0:
            means[_RECENT, f] = means[_FLOOR, f] = past[before, f] = past[earlier, f] = level
    around = lanes(smoothed(levels[0, now], _REACH))
    for f in range(len(powers)):
        level = past[now, f]
        peak = cues[PEAK, f] = fine[now, f] = level - around[f]
        cues[0, f], cues[1, f] = 0.5 * (level - past[before, f]), 0.5 * (level - past[earlier, f])
        cues[ONSET, f], cues[LEVEL, f] = 0.5 * (level - means[_RECENT, f]), 0.3 * (level - loudness) + 0.7
        cues[3, f] = pooled[0, f] = 0.3 * (level - means[_FLOOR, f])
        pooled[1, f], pooled[2, f], pooled[3, f] = (
            abs(peak),
            abs(peak - fine[earlier, f]),
            abs(peak - fine[long_ago, f]),
        )
        lasting[f] = min(peak, min(fine[earlier, f], fine[long_ago, f]))
        rise = level - means[_RECENT, f]
        means[_RECENT, f] += (0.12 + 0.28 * (rise > 0)) * rise
        rise = means[_RECENT, f] - means[_FLOOR, f]
        means[_FLOOR, f] += max(settling * settling, 0.1 - 0.095 * (rise > 0)) * rise
    band_means(bins[LEVEL:], _FINE_EDGES, frame[:_N_FINE].reshape(1, -1))
    band_means(banded, EDGES, frame[_N_FINE:-N_BANDS].reshape(4, -1))


@kernel
def _spatial_cues(
    phasors: np.ndarray,
    previous: np.ndarray,
    misfits: np.ndarray,
    width: np.ndarray,
    unevenness: np.ndarray,
    scale: np.ndarray,
    slow: np.ndarray,
    bins: np.ndarray,
    frame: np.ndarray,
) -> None:
    """How much each bin looks like one plane wave, and like the same one as its neighbours."""
    from_last, from_above = lanes(_apart(phasors, previous, 0)), lanes(_apart(phasors, phasors, 2))
    copy(phasors, previous)
    banded, cues, fit = empty((1, N_BINS)), lanes(bins), lanes(slow[_FIT])
    least, widths, uneven, scales, pooled = lanes(misfits), lanes(width), lanes(unevenness), lanes(scale), lanes(banded)
    for f in range(len(fit)):
        inverse = 1 / scales[f]
        cues[7, f] = fit[f]
        cues[6, f] = fit[f] = _compressed(least[f] * widths[f] * inverse)
        cues[8, f] = _compressed(uneven[f] * inverse)
        cues[9, f], cues[10, f] = _compressed(from_last[f] * inverse), _compressed(from_above[f] * inverse)
        pooled[0, f] = cues[6, f] + cues[8, f]
    for bin_ in range(N_BINS):
        bins[11, bin_] = bins[10, max(0, bin_ - 2)]
        bins[12, bin_] = HALF * (bins[6, max(0, bin_ - 1)] + bins[6, min(N_BINS - 1, bin_ + 1)])
    band_means(banded, EDGES, frame[-N_BANDS:].reshape(1, -1))


class Cues:
    """Describes one frame after another. Its arrays hold the newest frame, and are overwritten by the next."""

    def __init__(self, grid: Grid) -> None:
        n_mics = len(grid.offsets_m)
        self._grid = grid
        self._previous = zeros((2, n_mics, N_BINS))
        self.held, self._power, self._unevenness = zeros((3, N_BINS))
        self.of_bins = zeros((N_BIN_CUES, N_BINS))
        self.of_frame = np.zeros(N_FRAME_CUES, np.float32)
        self.of_bins[14] = np.log((FIRST_BIN + np.arange(N_BINS)) / 64)
        self.of_bins[15] = np.log(grid.width / 0.05) / 2
        self.of_bins[16] = 4 / n_mics - 1
        self.of_bins[17] = grid.rank - 2
        self._levels, self._slow = zeros((2, _MEMORY, N_BINS)), zeros((4, N_BINS))
        self._count = 0
        noise = analysis(n_mics).process(np.random.default_rng(0).standard_normal((17 * HOP_SAMPLES, n_mics)))[1:]
        used = noise[:, FIRST_BIN : FIRST_BIN + N_BINS].swapaxes(1, 2) / noise.std()
        self._dither = list(aligned(np.stack([used.real, used.imag], axis=1)))

    def describe(self, spectrum: np.ndarray, phasors: np.ndarray, votes: np.ndarray, misfits: np.ndarray) -> bool:
        """Take (all bins, mics), and fill the rest as `whiten` and `steer` do.

        Digital silence is passed over, so that it leaves no trace: the result is then False.
        """
        grid, cues = self._grid, (self.of_bins, self.of_frame)
        dither = self._dither[self._count % len(self._dither)]
        if not 1e-22 < whiten(np.ascontiguousarray(spectrum.T), dither, phasors, self._power, self._unevenness) < 1e29:
            return False
        steer(phasors, grid.steering, grid.per_width, grid.steepness, votes, misfits, self.of_bins[13])
        _level_cues(self._power, self._count, self._levels, self._slow, self.held, *cues)
        _spatial_cues(phasors, self._previous, misfits, grid.width, self._unevenness, grid.scale, self._slow, *cues)
        self._count += 1
        return True
