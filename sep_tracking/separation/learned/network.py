"""A recurrent layer follows the bands; then one small network, the same for every bin, corrects the mixture's mask."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sep_tracking.core.bins import band_means
from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import lanes
from sep_tracking.core.layers import judge_bins, sigmoid
from sep_tracking.core.model_file import (
    Layers,
    load_networks,
    named_layers,
    save_arrays,
)
from sep_tracking.separation.framing import VOICE_HZ
from sep_tracking.separation.learned.cues import LOG_UNIT

SHIPPED = Path(__file__).parent / "model.npz"
N_BANDS, N_CONTEXT, N_STATES = 48, 3, 80
N_POOLED = 4  # The first cues, which the recurrent layer gets as means over bands.
_PITCH = np.log(VOICE_HZ + 500)
BAND = (N_BANDS * (_PITCH - _PITCH[0]) / (np.ptp(_PITCH) + 1e-6)).astype(np.int64)
POOLING = ((BAND[:, None] == np.arange(N_BANDS)) / np.bincount(BAND)).astype(np.float32)
_EDGES = np.searchsorted(BAND, np.arange(N_BANDS + 1))


class Model(NamedTuple):
    """before: gives the mask and the gain that the spatial filter learns from. after: gives the final gain."""

    before: Layers
    after: Layers

    def save(self, path: Path) -> None:
        save_arrays(path, named_layers(**self._asdict()))


@cache
def load_model(path: Path = SHIPPED) -> Model:
    return load_networks(Model, path, SHIPPED, "separator")


@kernel
def judge(layers: Layers, cues: np.ndarray, state: np.ndarray) -> np.ndarray:
    """Map (N_CUES, bins) to the mask and the gain, (2, bins). state: (N_STATES, 1), advanced in place."""
    pooled = np.empty((N_POOLED, N_BANDS), np.float32)
    band_means(cues, _EDGES, pooled)
    result = judge_bins(layers, pooled.reshape(-1, 1), cues, BAND, state)[0]
    verdicts, odds = lanes(result), lanes(cues[0])
    for row in range(2):
        for f in range(len(odds)):
            verdicts[row, f] = sigmoid(verdicts[row, f] + LOG_UNIT * odds[f])
    return result
