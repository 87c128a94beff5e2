"""Nearest-neighbor search, partner distances and unique rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris

from vrmfuzzy import VicinalSVC
from vrmfuzzy._utils.unique import find_unique_rows
from vrmfuzzy.neighbors.radius_rules import compute_partner_distances
from vrmfuzzy.neighbors.search import find_neighbors


def compute_radii(X, k=5, fuzzifier=2.0, euclidean=True):
    return compute_partner_distances(X, k, fuzzifier, euclidean, None)


@pytest.mark.parametrize("euclidean", [True, False])
@pytest.mark.parametrize(
    "make_samples",
    [
        lambda rng: rng.normal(size=(2100, 3)),
        lambda rng: rng.normal(size=(1100, 60)) + 1e6,
        lambda rng: rng.standard_cauchy((1500, 4)) ** 3,
        lambda rng: rng.integers(0, 6, (1500, 5)) / 10,
        lambda rng: rng.normal(size=(30, 2)).repeat(9, axis=0) + 1e-9 * rng.normal(size=(270, 2)),
        lambda rng: rng.normal(size=(1200, 13)) + 1e5 * rng.integers(0, 3, (1200, 1)),
        lambda rng: rng.standard_cauchy((300, 20)) ** 3,
    ],
    ids=["normal", "wide-offset", "heavy-tails", "ties", "near-duplicates", "clusters", "wide-heavy-tails"],
)
def test_neighbors_match_brute_force(make_samples, euclidean):
    X = np.unique(make_samples(np.random.default_rng(0)), axis=0)
    pairwise = cdist(X, X, "euclidean" if euclidean else "chebyshev")
    np.fill_diagonal(pairwise, np.inf)
    indices, distances = find_neighbors(X, 5, euclidean, 2)
    np.testing.assert_allclose(distances, np.sort(pairwise)[:, :5], rtol=3e-6)
    np.testing.assert_allclose(distances, np.take_along_axis(pairwise, indices, 1), rtol=1e-12)


def test_ties_are_broken_by_row_index():
    grid = np.unique(np.random.default_rng(0).integers(0, 6, (1500, 5)), axis=0)
    pairwise = cdist(grid, grid, "sqeuclidean") + 1e9 * np.eye(len(grid))
    indices, _ = find_neighbors(grid * 0.1 + 0.7, 5, True, 2)
    np.testing.assert_array_equal(indices, pairwise.argsort(kind="stable")[:, :5])


@pytest.mark.parametrize("euclidean", [True, False])
def test_radii_are_equivariant_to_scale_shift_and_row_order(euclidean):
    X = load_iris().data
    order = np.random.default_rng(0).permutation(len(X))
    expected = compute_radii(X, euclidean=euclidean)
    np.testing.assert_allclose(compute_radii(X * 1000, euclidean=euclidean), expected * 1000, rtol=1e-9)
    np.testing.assert_allclose(compute_radii(X + 1e6, euclidean=euclidean), expected, rtol=1e-6)
    np.testing.assert_array_equal(compute_radii(X[order], euclidean=euclidean), expected[order])


@pytest.mark.parametrize("n_features", [2, 30])
def test_precomputed_distances_give_same_radii_as_search(n_features):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (150, n_features)) / 10 + 7
    for rows in np.vstack([X, X[:20]]), np.vstack([X, np.nextafter(X[:3], 9)]):
        model = VicinalSVC(rho=1.0).fit(rows, rng.integers(0, 2, len(rows)))
        np.testing.assert_allclose(model.radii_, compute_radii(rows), rtol=1e-10)


def test_duplicate_rows_count_as_one_point():
    X = np.random.default_rng(0).random((12, 2))
    np.testing.assert_array_equal(
        compute_radii(np.vstack([X, X[:4]])), np.append(compute_radii(X), compute_radii(X)[:4])
    )
    np.testing.assert_array_equal(compute_radii(np.ones((3, 2))), 0)


def test_weights_do_not_overflow():
    X = np.vstack([np.random.default_rng(0).random((12, 2)), [[0, 0], [1e-200, 0], [0, 1e-150]]])
    radii = compute_radii(X, fuzzifier=1 + 1e-9)
    assert np.isfinite(radii).all()
    assert (radii[:12] > 0).all()


@given(st.lists(st.tuples(*[st.sampled_from([-2.5, -0.0, 0.0, 1e-300, 1.0, 256.0])] * 3), min_size=1))
def test_unique_rows_match_numpy(rows):
    rows = np.array(rows)
    indices, inverse = find_unique_rows(rows)
    np.testing.assert_array_equal(rows[indices], np.unique(rows + 0.0, axis=0))
    np.testing.assert_array_equal(rows[indices][inverse], rows)
    # NaN sorts as the largest value, and `extra_columns` as if they were appended to the rows.
    with_nan = np.where(rows == 256, np.nan, rows)
    np.testing.assert_array_equal(find_unique_rows(with_nan[:, :2], with_nan[:, 2])[1], inverse)
