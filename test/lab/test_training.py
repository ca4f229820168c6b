import numpy as np
import pytest

from sep_tracking.localization.cues import N_BIN_CUES, N_FRAME_CUES
from sep_tracking.localization.grid import N_BINS
from sep_tracking.localization.scorer import N_PEAK_CUES, score
from sep_tracking.localization.weigher import weigh

torch = pytest.importorskip("torch", reason="training needs the train extra")
networks = pytest.importorskip("sep_tracking.lab.training.networks")


def test_the_weigher_kernel_agrees_with_pytorch():
    network, of_frames, of_bins = networks.Weigher(), torch.randn(9, N_FRAME_CUES), torch.randn(9, N_BINS, N_BIN_CUES)
    batch = {"of_frames": of_frames[None], "of_bins": of_bins[None], "bins": torch.arange(N_BINS).expand(1, 9, -1)}
    state = np.zeros(network.gru.hidden_size, np.float32)
    ours = [
        weigh(network.layers(), f.numpy(), b.T.numpy().copy(), state) for f, b in zip(of_frames, of_bins, strict=True)
    ]
    np.testing.assert_allclose(ours, network(batch)[0].sigmoid().detach(), atol=1e-5)


def test_the_scorer_kernel_agrees_with_pytorch():
    network, cues = networks.Scorer(), torch.randn(5, N_PEAK_CUES)
    expected = network({"cues": cues})[:, 0].sigmoid().detach()
    np.testing.assert_allclose(score(network.layers(), cues.numpy())[:, 0], expected, atol=1e-5)
