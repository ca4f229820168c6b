"""Neural-network layers as kernels, so that a robot needs no deep-learning library.

Values are (features, items), float32. A layer's weights are (n_out, n_in + 1); the last column is the bias.
"""

import numpy as np

from sep_tracking.core.kernel import kernel

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
_PADE = tuple(np.float32(term) for term in (135135, 17325, 378, 62370, 3150, 28, 4.97))


@kernel
def tanh(value: np.float32) -> np.float32:
    """Within 1e-4, as a ratio of polynomials: the library's would keep loops from vectorising."""
    a, b, c, d, e, f, limit = _PADE
    x = limit if value > limit else -limit if value < -limit else value
    square = x * x
    return x * (a + square * (b + square * (c + square))) / (a + square * (d + square * (e + square * f)))


@kernel
def sigmoid(value: np.float32) -> np.float32:
    return HALF + HALF * tanh(HALF * value)


@kernel
def dense(weights: np.ndarray, inputs: np.ndarray, rectify: bool) -> np.ndarray:
    n_in, n_items = inputs.shape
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
def gru_step(from_input: np.ndarray, from_state: np.ndarray, inputs: np.ndarray, state: np.ndarray) -> None:
    """Advance a gated recurrent unit in place. The weights' rows are the reset, update and new gates."""
    fresh, past = dense(from_input, inputs, False).reshape(3, -1), dense(from_state, state, False).reshape(3, -1)
    flat = state.ravel()
    for unit in range(len(flat)):
        reset, keep = sigmoid(fresh[0, unit] + past[0, unit]), sigmoid(fresh[1, unit] + past[1, unit])
        new = tanh(fresh[2, unit] + reset * past[2, unit])
        flat[unit] = new + keep * (flat[unit] - new)
