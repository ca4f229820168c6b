"""Which measurement belongs to which track, as probabilities."""

import numpy as np

from sep_tracking.core.kernel import kernel

_ROUNDS = 20


@kernel
def associate(weights: np.ndarray) -> np.ndarray:
    """Marginals of a one-to-one matching by loopy belief propagation (Williams and Lau 2014).

    weights: (tracks, measurements), each pairing's likelihood over that of leaving both unpaired.
    """
    n_tracks, n_measurements = weights.shape
    claims, offers = np.empty_like(weights), np.ones_like(weights)
    for round_ in range(_ROUNDS + 1):
        for i in range(n_tracks):
            total = 0.0
            for j in range(n_measurements):
                total += weights[i, j] * offers[i, j]
            for j in range(n_measurements):
                own = weights[i, j] * offers[i, j]
                claims[i, j] = weights[i, j] / (1 + max(0.0, total - own)) if round_ < _ROUNDS else own / (1 + total)
        for j in range(n_measurements):
            total = 0.0
            for i in range(n_tracks):
                total += claims[i, j]
            for i in range(n_tracks):
                offers[i, j] = 1 / (1 + max(0.0, total - claims[i, j]))
    return claims
