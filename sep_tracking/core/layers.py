"""Neural-network layers as kernels, so that a robot needs no deep-learning library.

A layer's weights are (n_out, n_in + 1) float32; the last column is the bias.
"""

import numpy as np

from sep_tracking.core.kernel import kernel

ZERO, ONE = np.float32(0), np.float32(1)


@kernel
def sigmoid(value: np.float32) -> np.float32:
    return ONE / (ONE + np.exp(-value))


@kernel
def dense(weights: np.ndarray, inputs: np.ndarray, rectify: bool) -> np.ndarray:
    """Map (n_in,) to (n_out,)."""
    outputs = np.empty(len(weights), np.float32)
    for row in range(len(weights)):
        total = weights[row, len(inputs)]
        for column in range(len(inputs)):
            total += weights[row, column] * inputs[column]
        outputs[row] = max(total, ZERO) if rectify else total
    return outputs


@kernel
def dense_each(weights: np.ndarray, inputs: np.ndarray, rectify: bool) -> np.ndarray:
    """Map (n_in, n_items) to (n_out, n_items)."""
    n_in, n_items = inputs.shape
    outputs = np.empty((len(weights), n_items), np.float32)
    for row in range(len(weights)):
        bias = weights[row, n_in]
        for item in range(n_items):
            outputs[row, item] = bias
        for column in range(n_in):
            weight = weights[row, column]
            for item in range(n_items):
                outputs[row, item] += weight * inputs[column, item]
        if rectify:
            for item in range(n_items):
                outputs[row, item] = outputs[row, item] if outputs[row, item] > ZERO else ZERO
    return outputs


@kernel
def gru_step(from_input: np.ndarray, from_state: np.ndarray, inputs: np.ndarray, state: np.ndarray) -> None:
    """Advance a gated recurrent unit in place. The weights' rows are the reset, update and new gates."""
    size = len(state)
    fresh, past = dense(from_input, inputs, False), dense(from_state, state, False)
    for unit in range(size):
        reset, keep = sigmoid(fresh[unit] + past[unit]), sigmoid(fresh[size + unit] + past[size + unit])
        new = np.float32(2) * sigmoid(np.float32(2) * (fresh[2 * size + unit] + reset * past[2 * size + unit])) - ONE
        state[unit] = new + keep * (state[unit] - new)
