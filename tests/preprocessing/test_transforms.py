import numpy as np
import pytest

from vrmfuzzy.ensemble.learners.metric_learning import (
    ARD_METRIC,
    CORRELATION_METRIC,
    GRADIENT_METRIC,
    NEIGHBOR_METRIC,
)
from vrmfuzzy.ensemble.learners.training_set import TrainingSet, compute_feature_stds
from vrmfuzzy.preprocessing.asinh import AsinhTransform, apply_asinh, compute_asinh_derivative, invert_asinh
from vrmfuzzy.preprocessing.transforms import Projection, SoftClip
from vrmfuzzy.targets import RegressionTarget
from vrmfuzzy.vicinities import Vicinities


@pytest.mark.parametrize("metric_learner", [CORRELATION_METRIC, ARD_METRIC])
def test_diagonal_metric_finds_the_relevant_feature(metric_learner):
    X = np.random.default_rng(0).normal(size=(80, 5)) * [1, 1, 1, 1, 0]
    training = TrainingSet(Vicinities.from_points(X), RegressionTarget(np.tanh(X[:, 2])), np.ones(80))
    factors = compute_feature_stds(training.apply_transform(metric_learner.fit(training)))
    assert factors[2] > 0.9 * np.linalg.norm(factors)
    assert factors[4] == 0


def test_asinh_reduces_skew_and_keeps_binary_columns():
    normal = np.random.default_rng(0).normal(size=300)
    X = np.column_stack([normal, np.exp(normal), -np.exp(normal), normal > 1])
    X = (X - np.median(X, axis=0)) / X.std(axis=0)
    transformed = AsinhTransform.fit(X)(Vicinities.from_points(X)).centres
    assert min(np.abs(np.corrcoef(transformed[:, :3].T, normal)[3])) > 0.98
    np.testing.assert_array_equal(transformed[:, 3], X[:, 3])


@pytest.mark.parametrize("metric_learner", [GRADIENT_METRIC, NEIGHBOR_METRIC])
def test_linear_metric_finds_the_difference_of_correlated_columns(metric_learner):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 1)) + 0.2 * rng.normal(size=(150, 4))
    signal = (X[:, 0] - X[:, 1]) / (X[:, 0] - X[:, 1]).std()
    training = TrainingSet(Vicinities.from_points(X), RegressionTarget(np.tanh(signal)), np.ones(150))
    projected = training.apply_transform(metric_learner.fit(training)).vicinities.centres

    def compute_signal_fraction(rows):
        return ((signal @ rows / 150) ** 2).sum() / rows.var(axis=0).sum()

    assert compute_signal_fraction(X) < 0.05
    assert compute_signal_fraction(projected) > 0.2


def test_projection_preserves_marginal_variances():
    rng = np.random.default_rng(0)
    rows = Vicinities(rng.normal(size=(1, 3)), np.array([[0.5, 0.0, 2.0]]))
    matrix = rng.normal(size=(3, 2))
    draws = (rows.centres + rows.radii * rng.normal(size=(200_000, 3))) @ matrix
    np.testing.assert_allclose(Projection(matrix)(rows).radii[0], draws.std(axis=0), rtol=0.01)


def test_soft_clip_is_linear_for_two_ranges_then_logarithmic():
    soft_clip = SoftClip.fit(np.array([[0.0], [10.0]]))
    clipped = soft_clip(Vicinities.from_points(np.array([[-20.0], [30.0], [40.0], [1e6]]))).centres[:, 0]
    np.testing.assert_allclose(clipped, [-20, 30, 30 + 10 * np.log(2), 145.1], atol=0.1)


@pytest.mark.parametrize("scale", [0.0, 2.0, np.zeros(2), np.array([0.0, 2.0])], ids=str)
def test_asinh_inverse_and_derivative_match_the_transform(scale):
    X, step = np.random.default_rng(0).normal(scale=10, size=(20, 2)), 1e-6
    np.testing.assert_allclose(invert_asinh(apply_asinh(X, scale), scale), X)
    differences = (apply_asinh(X + step, scale) - apply_asinh(X - step, scale)) / (2 * step)
    np.testing.assert_allclose(compute_asinh_derivative(X, scale), differences, rtol=1e-6)
