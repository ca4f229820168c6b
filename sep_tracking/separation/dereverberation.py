"""Weighted prediction error (Nakatani et al. 2010): subtract what earlier frames predict of the present one."""

import math

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import LANES, across_sum, empty, lanes, zeros
from sep_tracking.separation import hermitian
from sep_tracking.separation.framing import kept_per_frame

_FIRST_LAG = 2  # The frame before shares most of its samples with the present one, and would predict the voice.
_INPUTS = 24  # Microphones times lags. The cost grows with the square.
_MOST_LAGS = 4
_KEPT = kept_per_frame(6.0)
_SOLVE_FRAMES = 16
_BATCH_FRAMES = 8  # The covariance is too large to go through the processor for each frame.
_LOADING = 2e-3  # Above the rounding error of float32 sums of one steady tone, which would make them indefinite.
_WARY_FRAMES = 220  # A fit to few frames is noise, so the loading starts high.
_MOST_WEIGHT = 40.0  # Of a whole frame. A steady tone is predicted exactly, and would outweigh later speech.
_PAST_SHARE = 1e-3  # Keeps a sudden silence from outweighing all other frames.


class Dereverberator:
    """Keeps covariances and solves them now and then: unlike a recursive inverse, that cannot diverge in float32."""

    def __init__(self, n_mics: int, n_bins: int) -> None:
        n_lags = min(max(_INPUTS // n_mics, 2), _MOST_LAGS)
        lags = np.array([*range(_FIRST_LAG, _FIRST_LAG + n_lags), 0])
        self._n_needed, n_slots = lags.max() + 1, lags.max() + _BATCH_FRAMES
        self._ring = zeros((n_slots, n_mics, 2, n_bins))
        # For the frame in each slot, the ring's rows that make up its stack: the past ones, then itself.
        slots = (np.arange(n_slots)[:, None] - lags) % n_slots
        self._stacks = (n_mics * slots[..., None] + np.arange(n_mics)).reshape(n_slots, -1).astype(np.uint64)
        self._rows, self._weights = self._ring.reshape(-1, 2, n_bins), zeros((n_slots, n_bins))
        self._covariance = hermitian.zeros(n_mics * len(lags), n_bins)
        self._filters = zeros((n_mics, n_mics * n_lags, 2, n_bins))
        self._slot = self._n_intact = self._n_learned = 0
        self._batch: list[int] = []
        self._powers = zeros((2, n_bins))

    def process(self, frame: np.ndarray, is_intact: bool) -> np.ndarray:
        """Map a split (n_mics, 2, bins) frame to the same without its late reverberation."""
        if not is_intact:
            self._add_batch()
        self._n_intact = self._n_intact + 1 if is_intact else 0
        self._slot = (self._slot + 1) % len(self._ring)
        self._ring[self._slot] = frame
        if self._n_intact < self._n_needed:
            return frame
        return _residual(self._filters, self._rows, self._stacks[self._slot], self._powers)

    def learn(self, share: np.ndarray) -> None:
        """From the newest frame, if it was intact. share: how much of each bin's dry power is the talkers' variance."""
        if self._n_intact < self._n_needed:
            return
        _weigh(self._powers, share, self._weights[self._slot])
        self._batch.append(self._slot)
        self._n_learned += 1
        if self._n_learned % _BATCH_FRAMES == 0:
            self._add_batch()
        if self._n_learned % _SOLVE_FRAMES == 0:
            _solve(self._covariance, _LOADING * (1 + (_WARY_FRAMES / self._n_learned) ** 2), self._filters)

    def _add_batch(self) -> None:
        if self._batch:
            _accumulate(self._covariance, self._rows, self._stacks[self._batch], self._weights[self._batch])
            self._batch.clear()


@kernel
def _residual(filters: np.ndarray, rows: np.ndarray, stack: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """The present frame less G^H times the past ones. Fills (2, bins) with its power, and the whole stack's."""
    n_mics, n_inputs = filters.shape[:2]
    result = empty((n_mics, 2, rows.shape[2]))
    dry, z, g, power = lanes(result), lanes(rows), lanes(filters), lanes(powers)
    for f in range(z.shape[2]):
        left = whole = 0.0
        for mic in range(n_mics):
            real, imag = z[stack[n_inputs + mic], 0, f], z[stack[n_inputs + mic], 1, f]
            for past in range(n_inputs):
                a, b, c, d = z[stack[past], 0, f], z[stack[past], 1, f], g[mic, past, 0, f], g[mic, past, 1, f]
                real, imag = real - (a * c + b * d), imag - (b * c - a * d)
            dry[mic, 0, f], dry[mic, 1, f], left = real, imag, left + real * real + imag * imag
        for row in stack:
            whole += z[row, 0, f] * z[row, 0, f] + z[row, 1, f] * z[row, 1, f]
        power[0, f], power[1, f] = left, whole
    return result


@kernel
def _weigh(powers: np.ndarray, share: np.ndarray, weights: np.ndarray) -> None:
    power, shares, weight, total = lanes(powers), lanes(share), lanes(weights), 0.0
    for f in range(len(weight)):
        weight[f] = 1 / (shares[f] * power[0, f] + _PAST_SHARE * power[1, f] + hermitian.TINY)
        total += weight[f] * power[1, f]
    excess = max(1.0, across_sum(total) / len(weights) / _MOST_WEIGHT)
    for f in range(len(weight)):
        weight[f] /= excess


@kernel
def _accumulate(covariance: np.ndarray, rows: np.ndarray, stacks: np.ndarray, weights: np.ndarray) -> None:
    """`hermitian.accumulate` for several frames' stacks in turn."""
    n_frames, size = stacks.shape
    sums, z, weight, x = lanes(covariance), lanes(rows), lanes(weights), lanes(empty((size, n_frames, 2 * LANES)))
    fading, keep = _KEPT ** np.arange(n_frames - 1.0, -1.0, -1.0), _KEPT**n_frames
    for f in range(z.shape[2]):
        for t in range(n_frames):
            root = math.sqrt(fading[t] * weight[t, f])
            for i in range(size):
                x[i, t, 0], x[i, t, 1] = root * z[stacks[t, i], 0, f], root * z[stacks[t, i], 1, f]
        for i in range(size):
            for j in range(i + 1):
                ac = bd = bc = ad = 0.0
                for t in range(n_frames):
                    a, b, c, d = x[i, t, 0], x[i, t, 1], x[j, t, 0], x[j, t, 1]
                    ac, bd, bc, ad = ac + a * c, bd + b * d, bc + b * c, ad + a * d
                sums[i, j, 0, f] = keep * sums[i, j, 0, f] + (ac + bd)
                sums[i, j, 1, f] = keep * sums[i, j, 1, f] + (bc - ad)


@kernel
def _solve(covariance: np.ndarray, loading: float, filters: np.ndarray) -> None:
    """With the past first and the present last, the factor's lower left block is P^H L^-H, and G = R^-1 P."""
    n_mics, n_inputs = filters.shape[:2]
    lower = empty(covariance.shape)
    hermitian.factorise(covariance, loading, n_inputs, lower)
    g, factor = lanes(filters), lanes(lower)
    for mic in range(n_mics):
        for past in range(n_inputs):
            for f in range(g.shape[3]):
                g[mic, past, 0, f] = factor[n_inputs + mic, past, 0, f]
                g[mic, past, 1, f] = -factor[n_inputs + mic, past, 1, f]
        hermitian.solve_upper(lower, filters[mic])
