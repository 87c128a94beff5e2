"""The contract of all learners, and a custom learner that implements only the protocol."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from vrmfuzzy import AutoVicinalSVR, save_model
from vrmfuzzy.ensemble.learners.protocol import SearchState, View
from vrmfuzzy.ensemble.learners.training_set import TrainingSet
from vrmfuzzy.ensemble.search.search_space import CLASSIFICATION_SPACE, REGRESSION_SPACE
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget
from vrmfuzzy.vicinities import Vicinities


@dataclass(frozen=True)
class CubicLearner:
    """Least squares on cubic polynomials of the features. The learner is also its only candidate."""

    view = View("posterior", is_unskewed=False, has_log_target=False)
    learner_name = "cubic"
    step_count = 1

    def propose_candidates(self, state):
        return [self]

    def fit(self, training, steps, n_jobs):
        return CubicPath(np.linalg.lstsq(expand_polynomial(training.vicinities), training.target.values)[0])

    def get_hyperparameters(self, step):
        return {}


def expand_polynomial(rows):
    return np.hstack([rows.centres**power for power in range(4)])


@dataclass
class CubicPath:
    weights: np.ndarray

    def compute_scores(self, rows):
        return self.build_predictor([1.0]).compute_scores(rows, 1)[None]

    def build_predictor(self, step_weights):
        return CubicPredictor(step_weights[0] * self.weights)


@dataclass
class CubicPredictor:
    weights: np.ndarray

    def compute_scores(self, rows, n_jobs):
        return expand_polynomial(rows) @ self.weights[:, None]


class CubicAutoSVR(AutoVicinalSVR):
    search_space = replace(REGRESSION_SPACE, learners=(*REGRESSION_SPACE.learners, CubicLearner()))


def test_custom_learner_dominates_only_where_it_fits():
    X = np.random.default_rng(0).uniform(-1, 1, (60, 2))
    model = CubicAutoSVR().fit(X, X[:, 0] ** 3 - X[:, 1] ** 2)
    assert model.selected_[0]["learner"] == "cubic"
    assert model.predict([[3, 2]]) == pytest.approx(23, abs=0.1)  # An SVM cannot extrapolate this far.
    assert CubicAutoSVR().fit(X, np.sin(6 * X[:, 0] * X[:, 1])).selected_[0]["learner"] != "cubic"


def test_predictor_without_codec_is_not_saved(tmp_path):
    X = np.random.default_rng(0).uniform(-1, 1, (30, 2))
    model = AutoVicinalSVR().set_fitted_state(CubicAutoSVR().fit(X, X[:, 0] ** 3).fitted_)
    with pytest.raises(InputError, match="cannot store a CubicPredictor"):
        save_model(model, tmp_path / "model.vrm")
    assert not list(tmp_path.iterdir())


def iter_learner_cases():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 3))
    y = X[:, 0] + 0.1 * rng.normal(size=50)
    radii = np.where(rng.random(X.shape) < 0.2, 0.3, 0.0)
    for rows in Vicinities.from_points(X), Vicinities(X, radii):
        for space, target in (
            (REGRESSION_SPACE, RegressionTarget((y - y.mean()) / y.std())),
            (CLASSIFICATION_SPACE, ClassificationTarget.from_labels(np.digitize(y, [-0.5, 0.5]))),
        ):
            for learner in space.learners:
                yield learner, TrainingSet(rows, target, np.ones(50))


@pytest.mark.parametrize(("learner", "base_training"), list(iter_learner_cases()))
def test_predictor_is_weighted_sum_of_path_on_common_scale(learner, base_training):
    candidates = learner.propose_candidates(
        SearchState((50, 3), [View("posterior", True, False)], {CubicLearner(): 1.0})
    )
    assert candidates
    for candidate in candidates:
        metric_learner = candidate.view.metric_learner
        training = (
            base_training.apply_transform(metric_learner.fit(base_training))
            if metric_learner
            else base_training
        )
        path = candidate.fit(training, slice(candidate.step_count), 1)
        scores, step_weights = (
            path.compute_scores(training.vicinities),
            np.linspace(1, 2, candidate.step_count),
        )
        averaged = path.build_predictor(step_weights).compute_scores(training.vicinities, 1)
        np.testing.assert_allclose(averaged, np.tensordot(step_weights, scores, 1), atol=1e-8)
        values = training.target.values
        if isinstance(training.target, ClassificationTarget):
            # Output 1 is the pair of classes 0 and 2.
            assert scores[:, values == 0, 1].mean(axis=1).max() > 0.5
            assert scores[-1, values == 2, 1].mean() < -0.5
        else:
            assert ((scores[..., 0] - values) ** 2).mean(axis=1).min() < 0.2
