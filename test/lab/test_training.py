import numpy as np
import pytest

from sep_tracking.localization.cues import N_BIN_CUES, N_FRAME_CUES
from sep_tracking.localization.grid import N_BINS
from sep_tracking.localization.scorer import ERROR_UNIT_RAD, N_CELL_CUES, N_PEAK_CUES, score
from sep_tracking.localization.weigher import weigh

torch = pytest.importorskip("torch", reason="training needs the train extra")
networks = pytest.importorskip("sep_tracking.lab.training.networks")


def test_the_weigher_kernel_agrees_with_pytorch():
    network, of_frames, of_bins = networks.Weigher(), torch.randn(9, N_FRAME_CUES), torch.randn(9, N_BINS, N_BIN_CUES)
    batch = {"of_frames": of_frames[None], "of_bins": of_bins[None], "bins": torch.arange(N_BINS).expand(1, 9, -1)}
    state = np.zeros((network.gru.hidden_size, 1), np.float32)
    ours = np.empty((9, N_BINS), np.float32)
    for of_frame, cues, weights in zip(of_frames, of_bins, ours, strict=True):
        weigh(network.layers(), of_frame.numpy(), cues.T.numpy().copy(), state, weights)
    np.testing.assert_allclose(ours, network(batch)[0].sigmoid().detach(), atol=1e-4)


def test_the_scorer_kernel_agrees_with_pytorch():
    network, of_cells, of_peaks = (
        networks.Scorer().eval(),
        torch.randn(16, 9, N_CELL_CUES),
        torch.randn(16, 9, N_PEAK_CUES),
    )
    outputs = (
        network({"of_cells": of_cells, "of_peaks": of_peaks, "weight": torch.ones(16, 9)}).detach().reshape(16, 9, 2)
    )
    state, cells = np.zeros((network.gru.hidden_size, 16), np.float32), np.array([2, 0])
    for scan in range(9):
        cues = of_cells[:, scan].T.numpy().copy(), cells, of_peaks[cells, scan].T.numpy().copy()
        speech, errors_rad = score(network.layers(), *cues, state)
        np.testing.assert_allclose(speech, outputs[cells, scan, 0].sigmoid(), atol=1e-4)
        np.testing.assert_allclose(errors_rad, ERROR_UNIT_RAD * outputs[cells, scan, 1].exp(), atol=1e-4)
