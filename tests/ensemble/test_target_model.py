"""Predictions estimate the conditional mean, within the support of the target."""

import numpy as np
import pytest

from vrmfuzzy import AutoVicinalSVR, load_model, save_model
from vrmfuzzy.ensemble.learners.protocol import View
from vrmfuzzy.ensemble.learners.svm import SVMCandidate
from vrmfuzzy.ensemble.learners.training_set import TrainingSet
from vrmfuzzy.ensemble.regression_data import RegressionData
from vrmfuzzy.ensemble.target_model import TargetModel
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.preprocessing.target_range import infer_bounds
from vrmfuzzy.targets import RegressionTarget
from vrmfuzzy.vicinities import Vicinities

UNBOUNDED = np.array([-np.inf, np.inf])
SKEWED_TARGETS = {
    "gamma": lambda rng, mean: rng.gamma(0.4, mean / 0.4),
    "counts": lambda rng, mean: 1.0 * rng.poisson(rng.gamma(0.5, 2 * mean)),
    "zero-heavy": lambda rng, mean: (rng.random(len(mean)) < 0.2) * rng.exponential(5 * mean),
    "signed": lambda rng, mean: rng.exponential(mean) - 0.5,
}


def make_line(row_count=40):
    x = np.linspace(1, 5, row_count)[:, None]
    return x, x[:, 0] + 0.05 * np.random.default_rng(0).normal(size=row_count)


@pytest.mark.parametrize("name", SKEWED_TARGETS)
def test_mean_prediction_matches_training_mean(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    y = SKEWED_TARGETS[name](rng, 2 * np.exp(0.5 * X[:, 0]))
    assert AutoVicinalSVR().fit(X, y).predict(X).mean() == pytest.approx(y.mean(), rel=0.1)


@pytest.mark.parametrize("name", SKEWED_TARGETS)
def test_loss_is_minimized_by_the_mean(name):
    y, weights = SKEWED_TARGETS[name](np.random.default_rng(0), np.full(200, 2.0)), np.ones(200)
    constants = y.mean() * np.array([[0.99], [1.0], [1.01]])
    assert TargetModel.fit(y, weights, UNBOUNDED).compute_loss(y, constants, weights).argmin() == 1


def test_svm_member_has_no_median_bias():
    rng = np.random.default_rng(0)
    rows, y = Vicinities.from_points(rng.normal(size=(200, 2))), rng.exponential(size=200)
    candidate = SVMCandidate(View("posterior", False, False), "rbf", 0.25, 0.1, (0.25, 4.0))
    path = candidate.fit(TrainingSet(rows, RegressionTarget(y), np.ones(200)), slice(2), 1)
    np.testing.assert_allclose(path.compute_scores(rows).mean(axis=1), y.mean(), rtol=1e-3)


def test_ties_from_rounding_are_rarely_a_bound():
    samples = np.random.default_rng(0).uniform(-4.5, 4.5, (200, 40)).round()
    assert np.mean([np.isfinite(infer_bounds(values)).any() for values in samples]) < 0.02


def test_saturation_is_a_bound():
    values = np.random.default_rng(0).normal(80, 20, 100).round().clip(max=100)
    np.testing.assert_array_equal(infer_bounds(values), [0, 100])


def test_non_negative_target_stays_non_negative():
    outputs = AutoVicinalSVR().fit(*make_line()).predict_with_interval([[-1.0], [-1e6], [1e6]])
    assert np.isfinite(outputs).all()
    assert outputs.min() == 0


@pytest.mark.parametrize(
    ("target_range", "expected"),
    [((None, None), [-1, 7]), ((-0.5, 6), [-0.5, 6]), (":6", [-1, 6]), ("0.5:", [0.5, 7])],
    ids=str,
)
def test_declared_range_replaces_inferred_bounds(target_range, expected, tmp_path):
    save_model(AutoVicinalSVR(target_range=target_range).fit(*make_line()), tmp_path / "model.vrm")
    model = load_model(tmp_path / "model.vrm")
    assert model.target_range == target_range
    np.testing.assert_allclose(model.predict([[-1.0], [7.0]]), expected, atol=0.4)


def test_declared_range_overrides_training_values():
    x, y = make_line()
    with pytest.warns(UserWarning, match="outside the target range from 2 to 4"):
        outputs = AutoVicinalSVR(target_range=(2, 4)).fit(x, y).predict_with_interval(x)
    assert (outputs.min(), outputs.max()) == (2, 4)


@pytest.mark.parametrize(
    "target_range", [(1, 1), (2, 1), (0,), (np.nan, 1), ("0", 1), "0-1", None, 5], ids=str
)
def test_invalid_range_is_rejected(target_range):
    with pytest.raises(InputError, match="target_range must be"):
        AutoVicinalSVR(target_range=target_range).fit(*make_line())


def test_fold_training_set_is_independent_of_held_out_targets():
    x, y = make_line()
    rows, train, weights = {"posterior": Vicinities.from_points(x)}, np.arange(0, 40, 2), np.ones(40)
    links, errors = TargetModel.fit(y, weights, UNBOUNDED).links, np.linspace(0.1, 1, 40)
    first, second = (
        RegressionData(rows, RegressionTarget(values, errors), weights)[train].build_training_sets(links)[
            "posterior", False
        ]
        for values in (y, y + 3 * (np.arange(40) % 2))
    )
    np.testing.assert_array_equal(first.target.values, second.target.values)
    np.testing.assert_array_equal(first.loss_weights, second.loss_weights)
