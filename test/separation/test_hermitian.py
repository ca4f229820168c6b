import numpy as np

from sep_tracking.separation import hermitian

SIZE, N_BINS = 5, 48


def vectors(count, seed=0):
    parts = np.random.default_rng(seed).standard_normal((2, count, SIZE, N_BINS))
    return parts[0] + 1j * parts[1]


def accumulated(frames, keep):
    covariance = hermitian.zeros(SIZE, N_BINS)
    for frame in frames:
        hermitian.accumulate(covariance, keep, hermitian.split(frame), np.full(N_BINS, 2, np.float32))
    return covariance


def solved(covariance, loading, x):
    lower, parts = np.zeros_like(covariance), hermitian.split(x)
    hermitian.factorise(covariance, loading, SIZE, lower)
    hermitian.solve_lower(lower, parts)
    hermitian.solve_upper(lower, parts)
    return hermitian.joined(parts)


def test_products_and_solutions_are_numpys():
    frames, x = vectors(20), vectors(1, seed=1)[0]
    covariance = accumulated(frames, 0.9)
    expected = np.einsum("t,tif,tjf->fij", 2 * 0.9 ** np.arange(20)[::-1], frames, frames.conj())
    product = hermitian.joined(hermitian.times(covariance, hermitian.split(x)))
    np.testing.assert_allclose(product, np.einsum("fij,jf->if", expected, x), rtol=1e-4)
    loaded = expected + 0.1 * np.einsum("fii->f", expected)[:, None, None] / SIZE * np.eye(SIZE)
    np.testing.assert_allclose(solved(covariance, 0.1, x), np.linalg.solve(loaded, x.T[..., None])[..., 0].T, atol=1e-6)


def test_inner_products_conjugate_their_first_vector():
    a, x = vectors(2)
    product = hermitian.joined(hermitian.inner(hermitian.split(a), hermitian.split(x)))
    np.testing.assert_allclose(product, np.sum(a.conj() * x, axis=0), atol=1e-5)
    np.testing.assert_allclose(hermitian.energy(hermitian.split(x)), np.sum(abs(x) ** 2, axis=0), rtol=1e-5)


def test_singular_matrices_give_finite_solutions():
    x = vectors(1, seed=1)[0]
    assert np.isfinite(solved(accumulated([], 1.0), 1e-5, x)).all()
    assert np.isfinite(solved(accumulated([vectors(1)[0]] * 500, 1.0), 1e-5, x)).all()
