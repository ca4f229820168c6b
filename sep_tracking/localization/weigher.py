"""The bin weigher: how likely each bin is to hold a voice's direct sound, and so to point at its speaker."""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import lanes
from sep_tracking.core.layers import judge_bins, sigmoid
from sep_tracking.core.model_file import Layers
from sep_tracking.localization.cues import BAND

N_CONTEXT = 4  # Numbers that the recurrent layer hands to the bins of each band.


@kernel
def weigh(layers: Layers, of_frame: np.ndarray, of_bins: np.ndarray, state: np.ndarray, weights: np.ndarray) -> None:
    """Fill (bins,)."""
    outputs, inputs = judge_bins(layers, of_frame.reshape(-1, 1), of_bins, BAND, state)
    logits, context, chances = lanes(outputs), lanes(inputs), lanes(weights)
    for f in range(len(chances)):
        chances[f] = sigmoid(logits[0, f] + context[0, f])
