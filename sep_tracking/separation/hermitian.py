"""Small complex linear algebra, for all frequency bins at once.

Complex arrays are split: float32, with the real and imaginary parts on the last axis but one and the bins on the last.
A vector is (n, 2, bins). A Hermitian or triangular matrix is (n, n, 2, bins), of which the lower triangle is used.
"""

import numpy as np

from sep_tracking.core.kernel import kernel

TINY = np.float32(1e-20)  # A power far below any microphone's, whose inverse still leaves room in float32.
_LEAST_PIVOT = np.float32(1e-6)  # Covariances here sum frames that were scaled to about unit power.


def zeros(size: int, n_bins: int) -> np.ndarray:
    return np.zeros((size, size, 2, n_bins), np.float32)


def split(values: np.ndarray) -> np.ndarray:
    """Map complex (..., bins) to (..., 2, bins)."""
    parts = np.empty((*values.shape[:-1], 2, values.shape[-1]), np.float32)
    parts[..., 0, :], parts[..., 1, :] = values.real, values.imag
    return parts


def joined(parts: np.ndarray) -> np.ndarray:
    """Map (..., 2, bins) to complex (..., bins)."""
    return np.asarray(parts[..., 0, :] + np.complex64(1j) * parts[..., 1, :])


@kernel
def add_product(total: np.ndarray, a: np.ndarray, b: np.ndarray, sign: float, conjugate: float) -> None:
    """total += sign * a * b, with b's imaginary part times conjugate. All are (2, bins); the scalars are 1 or -1."""
    s, c = np.float32(sign), np.float32(sign * conjugate)
    for f in range(total.shape[1]):
        ar, ai, br, bi = a[0, f], a[1, f], s * b[0, f], c * b[1, f]
        total[0, f] += ar * br - ai * bi
        total[1, f] += ar * bi + ai * br


@kernel
def accumulate(covariance: np.ndarray, keep: float, x: np.ndarray, weight: np.ndarray) -> None:
    """covariance = keep * covariance + weight * x x^H, with weight (bins,)."""
    keeps = np.full(len(weight), keep, np.float32)
    for i in range(len(x)):
        weighted = x[i].copy()
        _scale(weighted, weight)
        for j in range(i + 1):  # As one loop, these two would not be vectorised.
            _scale(covariance[i, j], keeps)
            add_product(covariance[i, j], weighted, x[j], 1.0, -1.0)


@kernel
def factorise(covariance: np.ndarray, loading: float, n_columns: int, lower: np.ndarray) -> None:
    """The first columns of Cholesky's L, with its diagonal inverted. L L^H is the covariance with a loaded diagonal.

    loading: a share of the mean diagonal. No pivot falls below it, so rounding cannot break a singular matrix's factor.
    """
    load = mean_diagonal(covariance)
    for f in range(len(load)):
        load[f] = np.float32(loading) * load[f] + _LEAST_PIVOT
    for j in range(n_columns):
        pivot = lower[j, j, 0]
        for i in range(j, len(covariance)):
            entry, source = lower[i, j], covariance[i, j]
            for f in range(len(load)):
                entry[0, f], entry[1, f] = source[0, f], source[1, f]
            for k in range(j):
                add_product(entry, lower[i, k], lower[j, k], -1.0, -1.0)
            if i == j:
                for f in range(len(load)):
                    pivot[f] = np.float32(1) / np.sqrt(max(pivot[f], np.float32(0)) + load[f])
            else:
                _scale(entry, pivot)


@kernel
def _scale(x: np.ndarray, factor: np.ndarray) -> None:
    for f in range(len(factor)):
        x[0, f] *= factor[f]
        x[1, f] *= factor[f]


@kernel
def solve_lower(lower: np.ndarray, x: np.ndarray) -> None:
    """x = L^-1 x, with L from `factorise`."""
    for i in range(len(x)):
        for k in range(i):
            add_product(x[i], x[k], lower[i, k], -1.0, 1.0)
        _scale(x[i], lower[i, i, 0])


@kernel
def solve_upper(lower: np.ndarray, x: np.ndarray) -> None:
    """x = L^-H x, with L from `factorise`."""
    for i in range(len(x) - 1, -1, -1):
        for k in range(i + 1, len(x)):
            add_product(x[i], x[k], lower[k, i], -1.0, -1.0)
        _scale(x[i], lower[i, i, 0])


@kernel
def inner(a: np.ndarray, x: np.ndarray) -> np.ndarray:
    """a^H x, as (2, bins)."""
    total = np.zeros(x.shape[1:], np.float32)
    for i in range(len(x)):
        add_product(total, x[i], a[i], 1.0, -1.0)
    return total


@kernel
def energy(x: np.ndarray) -> np.ndarray:
    """x^H x, as (bins,)."""
    total = np.zeros(x.shape[2], np.float32)
    for i in range(len(x)):
        for f in range(len(total)):
            total[f] += x[i, 0, f] * x[i, 0, f] + x[i, 1, f] * x[i, 1, f]
    return total


@kernel
def mean_diagonal(covariance: np.ndarray) -> np.ndarray:
    total = np.zeros(covariance.shape[3], np.float32)
    for i in range(len(covariance)):
        for f in range(len(total)):
            total[f] += covariance[i, i, 0, f] / np.float32(len(covariance))
    return total


@kernel
def times(covariance: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The product of a Hermitian matrix and a vector."""
    product = np.zeros(x.shape, np.float32)
    for i in range(len(x)):
        for j in range(len(x)):
            add_product(product[i], x[j], covariance[max(i, j), min(i, j)], 1.0, 1.0 if j <= i else -1.0)
    return product


@kernel
def multiplied(x: np.ndarray, factors: np.ndarray, conjugate: float) -> np.ndarray:
    """Each element of x times its own factor, or times the only one; conjugate is as in `add_product`."""
    product = np.zeros(x.shape, np.float32)
    for i in range(len(x)):
        add_product(product[i], x[i], factors[i % len(factors)], 1.0, conjugate)
    return product


@kernel
def whitened_energy(lower: np.ndarray, x: np.ndarray) -> np.ndarray:
    """x^H (L L^H)^-1 x, as positive (bins,)."""
    whitened = x.copy()
    solve_lower(lower, whitened)
    total = energy(whitened)
    for f in range(len(total)):
        total[f] += TINY
    return total
