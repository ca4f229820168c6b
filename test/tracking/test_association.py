import itertools

import numpy as np
import pytest

from sep_tracking.tracking.association import associate


def enumerated(weights):
    n_tracks, n_measurements = weights.shape
    marginals, total = np.zeros_like(weights), 0.0
    for choice in itertools.product(range(-1, n_measurements), repeat=n_tracks):
        pairs = [(i, j) for i, j in enumerate(choice) if j >= 0]
        if len({j for _, j in pairs}) == len(pairs):
            weight = np.prod([weights[pair] for pair in pairs])
            total += weight
            for pair in pairs:
                marginals[pair] += weight
    return marginals / total


@pytest.mark.parametrize("weights", [[[3.0, 0.5, 40]], [[3.0], [0.5], [40]], [[9.0, 2, 0], [0, 5, 1], [0, 0, 70]]])
def test_marginals_are_exact_without_loops(weights):
    np.testing.assert_allclose(associate(np.array(weights)), enumerated(np.array(weights)), atol=1e-9)


def test_marginals_are_close_with_loops():
    weights = np.random.default_rng(0).exponential(1, (4, 3))
    np.testing.assert_allclose(associate(weights), enumerated(weights), atol=0.03)


@pytest.mark.parametrize("shape", [(0, 0), (0, 2), (2, 0)])
def test_nothing_to_pair(shape):
    assert associate(np.zeros(shape)).shape == shape
