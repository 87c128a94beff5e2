"""A callable `radius`."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from vrmfuzzy import VicinalSVC, VicinalSVR, load_model, save_model
from vrmfuzzy.exceptions import InputError

X = np.random.default_rng(0).standard_normal((30, 3)) * [1, 2, 3]
Y = np.where(X[:, 0] + X[:, 1] > 0, "up", "down")


def compute_cell_radii(X, y):
    return 0.3 * np.abs(X) + 0.2 * (y == "up")[:, None]


@pytest.mark.parametrize(("estimator_type", "y"), [(VicinalSVC, Y), (VicinalSVR, X[:, 2] ** 2)])
def test_custom_nearest_neighbor_rule_matches_the_builtin(estimator_type, y):
    def compute_half_distances(X, y):
        return np.sort(cdist(X, X))[:, 1] / 2

    custom, builtin = (
        estimator_type(radius=rule, rho=0.5, tol=1e-9).fit(X, y)
        for rule in (compute_half_distances, "nearest")
    )
    np.testing.assert_allclose(custom.radii_, builtin.radii_)
    np.testing.assert_allclose(custom.dual_coef_, builtin.dual_coef_, atol=1e-6)


def test_rule_receives_scaled_distinct_rows_in_input_order():
    arguments = []
    model = VicinalSVC(radius=lambda *rows: arguments.extend(rows) or np.arange(29) / 100, standardize=True)
    model.fit(np.vstack([X, X[5]]), [*Y, Y[5]], sample_weight=[0] + [1] * 30)
    np.testing.assert_allclose(arguments[0], scale(np.vstack([X[1:], X[5]]))[:-1])
    assert list(arguments[1]) == list(Y[1:])
    np.testing.assert_array_equal(model.radii_, np.array([0, *range(29), 4]) / 100)


def test_per_feature_radii_match_the_analytic_gaussian_kernel():
    def compute_kernel(variances):
        widening = 1 + 2 * 0.1 * variances
        return np.prod(np.exp(-0.1 * (X[:, None] - X) ** 2 / widening) / np.sqrt(widening), axis=2)

    squares = compute_cell_radii(X, Y) ** 2
    reference = SVC(kernel="precomputed", C=5, tol=1e-9).fit(compute_kernel(squares[:, None] + squares), Y)
    model = VicinalSVC(radius=compute_cell_radii, gamma=0.1, C=5, tol=1e-9).fit(X, Y)
    np.testing.assert_allclose(
        model.decision_function(X), reference.decision_function(compute_kernel(squares[None])), atol=1e-5
    )


def test_saved_model_stores_radii_but_not_the_rule(tmp_path):
    X_empty_column = np.insert(X, 1, np.nan, axis=1)
    model = VicinalSVC(radius=compute_cell_radii).fit(X_empty_column, Y)
    save_model(model, tmp_path / "m.vrm")
    loaded = load_model(tmp_path / "m.vrm")
    np.testing.assert_array_equal(loaded.radii_[:, [0, 2, 3]], compute_cell_radii(X, Y))
    np.testing.assert_array_equal(
        loaded.vicinities(X_empty_column).radii[:, [0, 2, 3]], compute_cell_radii(X, Y)
    )
    np.testing.assert_array_equal(
        loaded.decision_function(X_empty_column), model.decision_function(X_empty_column)
    )
    with pytest.raises(InputError, match="set_params"):
        clone(loaded).fit(X, Y)


@pytest.mark.parametrize(
    ("radii", "message"),
    [
        (np.arange(30.0) - 1, "returned -1 for row 0"),
        (np.where(X > 5, np.nan, 1), "returned nan for row"),
        (np.full(30, np.inf), "returned inf"),
        (0.5, r"shape \(30,\) or \(30, 3\); got \(\)"),
        (X.T**2, r"got \(3, 30\)"),
        (None, "array of numbers; got None"),
        (X + 1j, "array of numbers"),
        ([[1], [1, 2]], "array of numbers"),
    ],
)
def test_invalid_radii_raise_with_the_rule_name(radii, message):
    def return_invalid_radii(X, y):
        return radii

    with pytest.raises(InputError, match=f"rule 'return_invalid_radii' .*{message}"):
        VicinalSVC(radius=return_invalid_radii).fit(X, Y)
