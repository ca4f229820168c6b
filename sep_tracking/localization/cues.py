"""What tells a bin of direct speech from echo and noise. No cue depends on the recording level."""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.layers import ONE, ZERO
from sep_tracking.localization.grid import FIRST_BIN, HOP_SAMPLES, N_BINS, Grid, analysis
from sep_tracking.localization.steering import steer, whiten


def band_of_bins(n_bands: int) -> np.ndarray:
    """Bands that widen with frequency, as the ear's do."""
    warped = np.log1p(np.arange(N_BINS) / 30)
    return np.asarray(warped / warped[-1] * (n_bands - 1e-6), np.int64)


N_BANDS, _N_FINE = 16, 64
BAND, _FINE = band_of_bins(N_BANDS), band_of_bins(_N_FINE)
_PER_BAND, _PER_FINE = (1 / np.bincount(BAND)).astype(np.float32), (1 / np.bincount(_FINE)).astype(np.float32)
N_BIN_CUES, N_FRAME_CUES = 18, _N_FINE + 5 * N_BANDS
ONSET, LEVEL, PEAK = 2, 4, 5  # The bin cues for the rise above the recent past, the whole frame, the bins around.
_MEMORY = 7  # Frames of past levels.
_RECENT, _FLOOR, _FIT = range(3)


@kernel
def _apart(first: np.ndarray, second: np.ndarray, shift: int) -> np.ndarray:
    """How unlike two frames' phase patterns are, 0 to 1, between each bin and the one `shift` above it."""
    n_mics = first.shape[1]
    real, imag = np.zeros(N_BINS, np.float32), np.zeros(N_BINS, np.float32)
    for mic in range(n_mics):
        x, y, u, v = first[0, mic], first[1, mic], second[0, mic, shift:], second[1, mic, shift:]
        for bin_ in range(N_BINS - shift):
            real[bin_] += x[bin_] * u[bin_] + y[bin_] * v[bin_]
            imag[bin_] += y[bin_] * u[bin_] - x[bin_] * v[bin_]
    for bin_ in range(N_BINS):
        real[bin_] = max(ZERO, ONE - (real[bin_] ** 2 + imag[bin_] ** 2) / np.float32(n_mics * n_mics))
    return real


@kernel
def _compressed(ratio: np.float32) -> np.float32:
    return np.float32(3) * np.sqrt(np.sqrt(ratio)) - np.float32(1.5)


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
    frame.fill(0)
    level, fine, total = levels[0, now], levels[1], power.sum()
    settling = ONE / np.float32(count + 1)
    loudness = slow[-1, 0] = slow[-1, 0] + max(settling, 0.016) * (np.log(total / N_BINS) - slow[-1, 0])
    for bin_ in range(N_BINS):
        level[bin_] = np.log(power[bin_] + np.float32(1e-9) * total)
    if count == 0:
        for bin_ in range(N_BINS):
            slow[_RECENT, bin_] = slow[_FLOOR, bin_] = levels[0, before, bin_] = levels[0, earlier, bin_] = level[bin_]
    for bin_ in range(N_BINS):
        around, low, high = ZERO, max(0, bin_ - 4), min(N_BINS, bin_ + 5)
        for near in range(low, high):
            around += level[near]
        peak = fine[now, bin_] = level[bin_] - around / (high - low)
        bins[0, bin_] = 0.5 * (level[bin_] - levels[0, before, bin_])
        bins[1, bin_] = 0.5 * (level[bin_] - levels[0, earlier, bin_])
        bins[ONSET, bin_] = 0.5 * (level[bin_] - slow[_RECENT, bin_])
        bins[3, bin_] = 0.3 * (level[bin_] - slow[_FLOOR, bin_])
        bins[LEVEL, bin_] = 0.3 * (level[bin_] - loudness) + 0.7
        bins[PEAK, bin_] = peak
        held[bin_] = min(peak, fine[earlier, bin_], fine[long_ago, bin_])
        rise = level[bin_] - slow[_RECENT, bin_]
        slow[_RECENT, bin_] += (0.4 if rise > 0 else 0.12) * rise
        rise = slow[_RECENT, bin_] - slow[_FLOOR, bin_]
        slow[_FLOOR, bin_] += max(settling * settling, 0.005 if rise > 0 else 0.1) * rise
        band, share = _N_FINE + BAND[bin_], _PER_BAND[BAND[bin_]]
        frame[_FINE[bin_]] += _PER_FINE[_FINE[bin_]] * bins[LEVEL, bin_]
        frame[band] += share * bins[3, bin_]
        frame[band + N_BANDS] += share * abs(peak)
        frame[band + 2 * N_BANDS] += share * abs(peak - fine[earlier, bin_])
        frame[band + 3 * N_BANDS] += share * abs(peak - fine[long_ago, bin_])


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
    from_last, from_above = _apart(phasors, previous, 0), _apart(phasors, phasors, 2)
    for bin_ in range(N_BINS):
        inverse = ONE / scale[bin_]
        bins[7, bin_] = slow[_FIT, bin_]
        bins[6, bin_] = slow[_FIT, bin_] = _compressed(misfits[bin_] * width[bin_] * inverse)
        bins[8, bin_] = _compressed(unevenness[bin_] * inverse)
        bins[9, bin_] = _compressed(from_last[bin_] * inverse)
        bins[10, bin_] = _compressed(from_above[min(bin_, N_BINS - 3)] * inverse)
    for bin_ in range(N_BINS):
        bins[11, bin_] = bins[10, max(0, bin_ - 2)]
        bins[12, bin_] = 0.5 * (bins[6, max(0, bin_ - 1)] + bins[6, min(N_BINS - 1, bin_ + 1)])
        frame[_N_FINE + 4 * N_BANDS + BAND[bin_]] += _PER_BAND[BAND[bin_]] * (bins[6, bin_] + bins[8, bin_])


class Cues:
    """Describes one frame after another. Its arrays hold the newest frame, and are overwritten by the next."""

    def __init__(self, grid: Grid) -> None:
        n_mics = len(grid.offsets_m)
        self._grid = grid
        self._previous = np.zeros((2, n_mics, N_BINS), np.float32)
        self.held, self._power, self._unevenness = np.zeros((3, N_BINS), np.float32)
        self.of_bins = np.zeros((N_BIN_CUES, N_BINS), np.float32)
        self.of_frame = np.zeros(N_FRAME_CUES, np.float32)
        self.of_bins[14] = np.log((FIRST_BIN + np.arange(N_BINS)) / 64)
        self.of_bins[15] = np.log(grid.width / 0.05) / 2
        self.of_bins[16] = 4 / n_mics - 1
        self.of_bins[17] = grid.rank - 2
        self._levels, self._slow = np.zeros((2, _MEMORY, N_BINS), np.float32), np.zeros((4, N_BINS), np.float32)
        self._count = 0
        noise = analysis(n_mics).process(np.random.default_rng(0).standard_normal((17 * HOP_SAMPLES, n_mics)))[1:]
        self._dither = noise / noise.std()

    def describe(self, spectrum: np.ndarray, phasors: np.ndarray, votes: np.ndarray, misfits: np.ndarray) -> bool:
        """Take (all bins, mics), and fill the rest as `whiten` and `steer` do.

        Digital silence is passed over, so that it leaves no trace: the result is then False.
        """
        grid, cues = self._grid, (self.of_bins, self.of_frame)
        dither = self._dither[self._count % len(self._dither)]
        if not 1e-22 < whiten(spectrum, dither, phasors, self._power, self._unevenness) < 1e29:
            return False
        steer(phasors, grid.steering, grid.width, grid.steepness, votes, misfits, self.of_bins[13])
        _level_cues(self._power, self._count, self._levels, self._slow, self.held, *cues)
        _spatial_cues(phasors, self._previous, misfits, grid.width, self._unevenness, grid.scale, self._slow, *cues)
        self._previous[:] = phasors
        self._count += 1
        return True
