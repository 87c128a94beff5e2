"""Invariants of the vicinal kernels, and their agreement with numerical quadrature."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import pairwise_kernels

from vrmfuzzy._numba.special import compute_exprel_complement
from vrmfuzzy.kernels.gram import LazyGram
from vrmfuzzy.kernels.kernel import Kernel
from vrmfuzzy.vicinities import Vicinities

parametrize_kernels = pytest.mark.parametrize(
    "kernel",
    [Kernel(base, vicinity, 0.7) for base in ("rbf", "laplacian") for vicinity in ("soft", "hard")],
    ids=lambda kernel: f"{kernel.vicinity}-{kernel.base}",
)
lengths = st.one_of(st.just(0.0), st.floats(-9, 2).map(lambda power: 10**power))


def make_vicinities(n_rows, radius_columns, seed=0, n_features=3):
    rng = np.random.default_rng(seed)
    return Vicinities(rng.normal(size=(n_rows, n_features)), rng.random((n_rows, radius_columns)) ** 3)


def integrate_factor(kernel, u, a, b):
    """Integrate the base kernel against the density of the difference of the two displacements."""

    def evaluate_base(t):
        return np.exp(-kernel.gamma * (t * t if kernel.base == "rbf" else abs(t)))

    a, b = max(a, b), min(a, b)
    if a == 0:
        return evaluate_base(u)
    if kernel.vicinity == "soft":
        scale, bound, kinks, compute_density = np.hypot(a, b), 9, [], stats.norm.pdf
    else:
        ratio = b / a
        scale, bound, kinks = a, 1 + ratio, [ratio - 1, 1 - ratio]

        def compute_density(t):
            return min(1, (bound - abs(t)) / (2 * ratio)) / 2 if ratio > 1e-12 else 0.5

    peak = [(-u + offset) / scale for offset in (-30, -3, 0, 3, 30)]
    breakpoints = sorted({t for t in [*kinks, *peak] if abs(t) < bound})
    return integrate.quad(
        lambda t: evaluate_base(u + scale * t) * compute_density(t),
        -bound,
        bound,
        points=breakpoints or None,
        epsabs=1e-12,
        limit=200,
    )[0]


@parametrize_kernels
@given(u=lengths, a=lengths, b=lengths)
def test_factor_matches_quadrature(kernel, u, a, b):
    value = kernel(
        Vicinities(np.zeros((1, 1)), np.array([[a]])), Vicinities(np.array([[u]]), np.array([[b]]))
    )
    assert value[0, 0] >= 0
    assert value[0, 0] == pytest.approx(integrate_factor(kernel, u, a, b), abs=2e-9)


@parametrize_kernels
@pytest.mark.parametrize(("source_columns", "target_columns"), [(1, 1), (3, 3), (1, 3), (3, 1)])
def test_isotropic_and_diagonal_radii_match_quadrature(kernel, source_columns, target_columns):
    sources, targets = make_vicinities(2, source_columns), make_vicinities(2, target_columns, seed=1)
    a, b = np.broadcast_to(sources.radii, (2, 3)), np.broadcast_to(targets.radii, (2, 3))
    matrix = kernel(sources, targets)
    for i, j in np.ndindex(2, 2):
        cells = zip(sources.centres[i] - targets.centres[j], a[i], b[j], strict=True)
        assert matrix[i, j] == pytest.approx(
            np.prod([integrate_factor(kernel, *cell) for cell in cells]), abs=1e-9
        )


@parametrize_kernels
def test_zero_radii_give_base_kernel(kernel):
    rows = Vicinities.from_points(make_vicinities(70, 1).centres)
    expected = pairwise_kernels(rows.centres, metric=kernel.base, gamma=kernel.gamma)
    np.testing.assert_allclose(kernel(rows, rows), expected, atol=1e-13)


@parametrize_kernels
@pytest.mark.parametrize("radius_columns", [1, 3])
def test_gram_is_positive_semidefinite_and_code_paths_agree(kernel, radius_columns):
    rows = make_vicinities(131, radius_columns)
    matrix = kernel(rows, rows)
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-10)
    assert np.linalg.eigvalsh(matrix).min() > -1e-9
    np.testing.assert_allclose(kernel.prepare_rows(rows).compute_diagonal(), matrix.diagonal(), atol=1e-9)
    weights = np.random.default_rng(0).normal(size=(2, 131))
    np.testing.assert_allclose(
        kernel.compute_weighted_sums(weights, rows, rows, 1), weights @ matrix, atol=1e-10
    )
    prepared = kernel.prepare_rows(rows)
    if not prepared.needs_float64:
        float32_rows = prepared.to_float32()
        np.testing.assert_allclose(float32_rows.compute_matrix(float32_rows)[:, :131], matrix, atol=2e-6)


@parametrize_kernels
def test_extreme_inputs_give_values_in_unit_interval(kernel):
    centers = np.repeat([[0.0], [1e-200], [5.0], [40.0], [1e30]], 500, axis=1)
    rows = Vicinities(centers, np.array([[0.1], [0.0], [0.15], [1e6], [1e-300]]))
    matrix = kernel(rows, rows)
    assert ((matrix >= 0) & (matrix <= 1 + 1e-9)).all()
    assert matrix[0, 3:].max() < 1e-100


@pytest.mark.parametrize("n_features", [11, 12, 150])
@pytest.mark.parametrize("offset", [0, 3, 1e4, 1e160])
def test_sqdist_avoids_cancellation_far_from_origin(n_features, offset):
    X = make_vicinities(90, 1, n_features=n_features).centres / n_features**0.5
    X[60:] = X[30:60] + 1e-9 * X[:30]
    X[::3] += offset
    rows, kernel = Vicinities.from_points(X), Kernel("rbf", "soft", 1.0)
    sqdist = cdist(X, X, "sqeuclidean")
    np.testing.assert_allclose(
        kernel(rows, rows), np.exp(-sqdist), rtol=1e-10 if offset == 1e4 else 1e-13, atol=1e-200
    )
    prepared = kernel.prepare_rows(rows, origin=np.zeros(n_features))
    np.testing.assert_allclose(prepared.compute_sqdist_matrix()[:, :90], sqdist, rtol=1e-12)


@parametrize_kernels
@pytest.mark.parametrize("base_radius", [0.0, 0.2])
def test_sparse_radii_give_product_over_features(kernel, base_radius):
    rows, rng = make_vicinities(70, 1, n_features=9), np.random.default_rng(1)
    rows = Vicinities(rows.centres / 3, base_radius * rows.radii + (rng.random((70, 9)) < 0.01))
    columns = [Vicinities(rows.centres[:, [j]], rows.radii[:, [j]]) for j in range(9)]
    expected = np.prod([kernel(column, column) for column in columns], axis=0)
    np.testing.assert_allclose(kernel(rows, rows), expected, atol=1e-9)
    np.testing.assert_allclose(kernel(rows[:20], rows[20:]), expected[:20, 20:], atol=1e-9)


@pytest.mark.parametrize("n_features", [2, 200])
def test_taylor_approximation_has_float32_accuracy(n_features):
    rows = make_vicinities(200, 1, n_features=n_features)
    rows = Vicinities(rows.centres / n_features**0.5, np.linspace(0, 0.08, 200)[:, None])
    kernel = Kernel("rbf", "soft", 1.0)
    float32_rows = kernel.prepare_rows(rows).to_float32()
    np.testing.assert_allclose(
        float32_rows.compute_matrix(float32_rows)[:, :200], kernel(rows, rows), rtol=4e-6
    )


def test_precomputed_gram_matches_lazy_gram():
    lazy = LazyGram(Kernel("rbf", "hard", 0.7).prepare_rows(make_vicinities(400, 1), 2))
    precomputed = lazy.to_precomputed()
    rows, weights = np.arange(399, 0, -3), np.linspace(-1, 1, 400)
    np.testing.assert_allclose(
        precomputed[rows].to_dense()[:, :133], lazy[rows].to_dense()[:, :133], atol=1e-10
    )
    np.testing.assert_allclose(
        precomputed[rows].compute_matvec(precomputed, weights),
        lazy[rows].compute_matvec(lazy, weights),
        atol=1e-9,
    )
    np.testing.assert_allclose(precomputed[rows].get_diagonal(), lazy[rows].get_diagonal(), atol=1e-9)


def test_exprel_complement_matches_scipy_on_arrays():
    x = np.array([0.1, 3.0, 1e3, 1e9])
    np.testing.assert_allclose(compute_exprel_complement(x), 1 - special.exprel(-x), rtol=1e-12)
