"""Neural-network layers as kernels, so that a robot needs no deep-learning library.

Values are (features, items), float32. A layer's weights are (n_out, n_in + 1); the last column is the bias.
"""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import LANES, Lanes, copy, empty, lanes
from sep_tracking.core.model_file import Layers

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
_PADE = tuple(np.float32(term) for term in (135135, 17325, 378, 62370, 3150, 28, 4.97))
_NO_FLOOR = np.float32(-np.inf)


@kernel
def tanh(value: Lanes) -> Lanes:
    """Within 1e-4, as a ratio of polynomials: the library's would keep loops from vectorising."""
    a, b, c, d, e, f, limit = _PADE
    x = min(max(value, -limit), limit)
    square = x * x
    return x * (a + square * (b + square * (c + square))) / (a + square * (d + square * (e + square * f)))


@kernel
def sigmoid(value: Lanes) -> Lanes:
    return HALF + HALF * tanh(HALF * value)


@kernel
def dense(weights: np.ndarray, inputs: np.ndarray, rectify: bool) -> np.ndarray:
    n_in, n_items = inputs.shape
    if n_items % LANES == 0:
        return _dense_lanes(weights, inputs, ZERO if rectify else _NO_FLOOR)
    padded = np.empty((n_in + 1, n_items), np.float32)
    source, target = inputs.ravel(), padded.ravel()
    for index in range(len(source)):
        target[index] = source[index]
    for item in range(n_items):
        padded[n_in, item] = ONE
    outputs = np.dot(weights, target).reshape(-1, 1) if n_items == 1 else np.dot(weights, padded)
    if rectify:
        flat = outputs.ravel()
        for index in range(len(flat)):
            flat[index] = flat[index] if flat[index] > ZERO else ZERO
    return outputs


@kernel
def _dense_lanes(weights: np.ndarray, inputs: np.ndarray, floor: np.float32) -> np.ndarray:
    """Faster than BLAS on matrices this small."""
    n_out, n_in = len(weights), len(inputs)
    outputs = empty((n_out, inputs.shape[1]))
    x, y = lanes(inputs), lanes(outputs)
    for first in range(0, n_out, 6):  # Six rows of sums fill AVX2's registers; the last ones may repeat.
        p, q, r = first, min(first + 1, n_out - 1), min(first + 2, n_out - 1)
        s, t, u = min(first + 3, n_out - 1), min(first + 4, n_out - 1), min(first + 5, n_out - 1)
        for item in range(x.shape[1]):
            a, b, c = weights[p, n_in], weights[q, n_in], weights[r, n_in]
            d, e, f = weights[s, n_in], weights[t, n_in], weights[u, n_in]
            for k in range(n_in):
                z = x[k, item]
                a, b, c = a + weights[p, k] * z, b + weights[q, k] * z, c + weights[r, k] * z
                d, e, f = d + weights[s, k] * z, e + weights[t, k] * z, f + weights[u, k] * z
            y[p, item], y[q, item], y[r, item] = max(a, floor), max(b, floor), max(c, floor)
            y[s, item], y[t, item], y[u, item] = max(d, floor), max(e, floor), max(f, floor)
    return outputs


@kernel
def gru_step(from_input: np.ndarray, from_state: np.ndarray, inputs: np.ndarray, state: np.ndarray) -> None:
    """Advance a gated recurrent unit in place. The weights' rows are the reset, update and new gates.

    The state's size must be a multiple of LANES.
    """
    fresh, past = dense(from_input, inputs, False), dense(from_state, state, False)
    a, b, units = lanes(fresh.reshape(3, -1)), lanes(past.reshape(3, -1)), lanes(state.ravel())
    for unit in range(len(units)):
        reset, keep = sigmoid(a[0, unit] + b[0, unit]), sigmoid(a[1, unit] + b[1, unit])
        new = tanh(a[2, unit] + reset * b[2, unit])
        units[unit] = new + keep * (units[unit] - new)


@kernel
def judge_bins(
    layers: Layers, of_frame: np.ndarray, of_bins: np.ndarray, band: np.ndarray, state: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A recurrent layer follows the frame and hands each band some numbers; then one small network judges each bin.

    of_frame: (cues, 1). of_bins: (cues, bins). band: each bin's. Returns that network's outputs, and its inputs.
    """
    embed, from_input, from_state, to_context, first, second, last = layers
    gru_step(from_input, from_state, dense(embed, of_frame, True), state)
    context = dense(to_context, state, False).reshape(-1, band[-1] + 1)
    inputs = empty((len(context) + len(of_bins), len(band)))
    for row in range(len(context)):
        for bin_ in range(len(band)):
            inputs[row, bin_] = context[row, np.uint64(band[bin_])]
    copy(of_bins, inputs[len(context) :])
    return dense(last, dense(second, dense(first, inputs, True), True), False), inputs
