"""Small complex linear algebra, for all frequency bins at once.

Complex arrays are split: float32, with the real and imaginary parts on the last axis but one and the bins on the last.
A vector is (n, 2, bins). A Hermitian or triangular matrix is (n, n, 2, bins), of which the lower triangle is used.
The kernels take a multiple of LANES bins.
"""

import math

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import aligned, empty, lanes

TINY = np.float32(1e-20)  # A power far below any microphone's, whose inverse still leaves room in float32.
_LEAST_PIVOT = np.float32(1e-6)  # Covariances here sum frames that were scaled to about unit power.


def zeros(size: int, n_bins: int) -> np.ndarray:
    return aligned(np.zeros((size, size, 2, n_bins), np.float32))


def split(values: np.ndarray) -> np.ndarray:
    """Map complex (..., bins) to (..., 2, bins)."""
    parts = np.empty((*values.shape[:-1], 2, values.shape[-1]), np.float32)
    parts[..., 0, :], parts[..., 1, :] = values.real, values.imag
    return parts


def joined(parts: np.ndarray) -> np.ndarray:
    """Map (..., 2, bins) to complex (..., bins)."""
    return np.asarray(parts[..., 0, :] + np.complex64(1j) * parts[..., 1, :])


@kernel
def accumulate(covariance: np.ndarray, keep: float, x: np.ndarray, weight: np.ndarray) -> None:
    """covariance = keep * covariance + weight * x x^H, with weight (bins,)."""
    sums, z, weights = lanes(covariance), lanes(x), lanes(weight)
    for i in range(len(x)):
        for j in range(i + 1):
            for f in range(len(weights)):
                a, b, c, d = weights[f] * z[i, 0, f], weights[f] * z[i, 1, f], z[j, 0, f], z[j, 1, f]
                sums[i, j, 0, f] = keep * sums[i, j, 0, f] + a * c + b * d
                sums[i, j, 1, f] = keep * sums[i, j, 1, f] + b * c - a * d


@kernel
def factorise(covariance: np.ndarray, loading: float, n_columns: int, lower: np.ndarray) -> None:
    """The first columns of Cholesky's L, with its diagonal inverted. L L^H is the covariance with a loaded diagonal.

    loading: a share of the mean diagonal. No pivot falls below it, so rounding cannot break a singular matrix's factor.
    The covariance may be its own `lower`.
    """
    given, factor, diagonal = lanes(covariance), lanes(lower), lanes(mean_diagonal(covariance))
    for f in range(len(diagonal)):
        for j in range(n_columns):
            pivot = diagonal[f]
            for i in range(j, len(covariance)):
                real, imag = given[i, j, 0, f], given[i, j, 1, f]
                for k in range(j):
                    a, b, c, d = factor[i, k, 0, f], factor[i, k, 1, f], factor[j, k, 0, f], factor[j, k, 1, f]
                    real, imag = real - (a * c + b * d), imag - (b * c - a * d)
                if i == j:
                    pivot = factor[j, j, 0, f] = 1 / math.sqrt(max(real, 0) + loading * diagonal[f] + _LEAST_PIVOT)
                else:
                    factor[i, j, 0, f], factor[i, j, 1, f] = pivot * real, pivot * imag


@kernel
def solve_lower(lower: np.ndarray, x: np.ndarray) -> None:
    """x = L^-1 x, with L from `factorise`."""
    factor, z = lanes(lower), lanes(x)
    for i in range(len(x)):
        for f in range(z.shape[2]):
            real, imag = z[i, 0, f], z[i, 1, f]
            for k in range(i):
                a, b, c, d = z[k, 0, f], z[k, 1, f], factor[i, k, 0, f], factor[i, k, 1, f]
                real, imag = real - (a * c - b * d), imag - (b * c + a * d)
            z[i, 0, f], z[i, 1, f] = factor[i, i, 0, f] * real, factor[i, i, 0, f] * imag


@kernel
def solve_upper(lower: np.ndarray, x: np.ndarray) -> None:
    """x = L^-H x, with L from `factorise`."""
    factor, z = lanes(lower), lanes(x)
    for i in range(len(x) - 1, -1, -1):
        for f in range(z.shape[2]):
            real, imag = z[i, 0, f], z[i, 1, f]
            for k in range(i + 1, len(x)):
                a, b, c, d = z[k, 0, f], z[k, 1, f], factor[k, i, 0, f], factor[k, i, 1, f]
                real, imag = real - (a * c + b * d), imag - (b * c - a * d)
            z[i, 0, f], z[i, 1, f] = factor[i, i, 0, f] * real, factor[i, i, 0, f] * imag


@kernel
def inner(a: np.ndarray, x: np.ndarray) -> np.ndarray:
    """a^H x, as (2, bins)."""
    result = empty((2, x.shape[2]))
    total, w, z = lanes(result), lanes(a), lanes(x)
    for f in range(total.shape[1]):
        real = imag = 0.0
        for i in range(len(x)):
            real += z[i, 0, f] * w[i, 0, f] + z[i, 1, f] * w[i, 1, f]
            imag += z[i, 1, f] * w[i, 0, f] - z[i, 0, f] * w[i, 1, f]
        total[0, f], total[1, f] = real, imag
    return result


@kernel
def energy(x: np.ndarray) -> np.ndarray:
    """x^H x of a vector or of a single (2, bins), as (bins,)."""
    result = empty((x.shape[-1],))
    totals, z = lanes(result), lanes(x.reshape(-1, len(result)))
    for f in range(len(totals)):
        total = 0.0
        for row in range(len(z)):
            total += z[row, f] * z[row, f]
        totals[f] = total
    return result


@kernel
def mean_diagonal(covariance: np.ndarray) -> np.ndarray:
    result = empty((covariance.shape[3],))
    means, entries = lanes(result), lanes(covariance)
    for f in range(len(means)):
        total = 0.0
        for i in range(len(covariance)):
            total += entries[i, i, 0, f]
        means[f] = total / len(covariance)
    return result


@kernel
def times(covariance: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The product of a Hermitian matrix and a vector."""
    result = empty(x.shape)
    product, entries, z = lanes(result), lanes(covariance), lanes(x)
    for i in range(len(x)):
        for f in range(z.shape[2]):
            real = imag = 0.0
            for j in range(len(x)):
                row, column, sign = (i, j, 1) if j <= i else (j, i, -1)
                c, d = entries[row, column, 0, f], sign * entries[row, column, 1, f]
                real, imag = real + (z[j, 0, f] * c - z[j, 1, f] * d), imag + (z[j, 1, f] * c + z[j, 0, f] * d)
            product[i, 0, f], product[i, 1, f] = real, imag
    return result


@kernel
def multiplied(x: np.ndarray, factors: np.ndarray, conjugate: float) -> np.ndarray:
    """Each element of x times its own factor, or times the only one. conjugate: -1 to conjugate those, else 1."""
    result = empty(x.shape)
    product, z, w = lanes(result), lanes(x), lanes(factors)
    for i in range(len(x)):
        k = i % len(factors)
        for f in range(z.shape[2]):
            a, b, c, d = z[i, 0, f], z[i, 1, f], w[k, 0, f], conjugate * w[k, 1, f]
            product[i, 0, f], product[i, 1, f] = a * c - b * d, b * c + a * d
    return result
