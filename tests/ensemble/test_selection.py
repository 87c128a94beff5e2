"""The weights of the average are continuous in the losses, and racing compares like with like."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_friedman1

from vrmfuzzy import AutoVicinalSVR
from vrmfuzzy.ensemble.averaging import _compute_step_weights
from vrmfuzzy.ensemble.learners.protocol import View
from vrmfuzzy.ensemble.search.racing import RacingCV
from vrmfuzzy.ensemble.search.scorers import RegressionScorer


@pytest.mark.parametrize("is_small_budget", [False, True])
def test_step_weights_are_continuous_in_the_losses(is_small_budget):
    losses = dict(enumerate(np.random.default_rng(0).uniform(1, 1.3, (9, 3))))

    def compute_weights(loss):
        losses[0][1] = loss
        kept = _compute_step_weights(losses, dict.fromkeys(losses, np.ones(3)), 10, is_small_budget)
        return np.ravel([kept.get(candidate, np.zeros(3)) for candidate in losses])

    # Refine the grid around its largest change. A discontinuity would keep its size.
    low, high = 0.7, 1.8
    for point_count in 4000, 100, 100:
        grid = np.linspace(low, high, point_count)
        changes = np.abs(np.diff(list(map(compute_weights, grid)), axis=0)).max(axis=1)
        low, high = grid[changes.argmax() :][:2]
    assert changes.max() < 1e-4


def test_tied_views_are_averaged(monkeypatch):
    """Two views have almost equal losses, and the prediction must not depend on which is lower."""
    X, y = make_friedman1(60, 5, noise=1, random_state=0)
    X, y = np.exp(2 * X), y - y.mean()
    original_search, view_losses = RacingCV.run_search, {}

    def record_search(cv, space):
        races = original_search(cv, space)
        view_losses.update({view: races[0]._compute_view_loss(view) for view in races[0].views})
        return races

    with monkeypatch.context() as patch:
        patch.setattr(RacingCV, "run_search", record_search)
        patch.setattr(
            AutoVicinalSVR,
            "search_space",
            replace(AutoVicinalSVR.search_space, learners=AutoVicinalSVR.search_space.learners[:1]),
        )
        AutoVicinalSVR().fit(X, y)
    ratio = view_losses[View("posterior", False, False)] / view_losses[View("posterior", True, False)]
    predictions = []
    for factor in ratio * (1 - 1e-7), ratio * (1 + 1e-7):
        monkeypatch.setattr(
            View, "loss_multiplier", property(lambda view, f=factor: f if view.is_unskewed else 1)
        )
        predictions.append(AutoVicinalSVR().fit(X, y).predict(X))
    np.testing.assert_allclose(*predictions, atol=1e-3)


def test_easy_first_fold_does_not_favor_eliminated_candidates(monkeypatch):
    original_losses, original_search, races = RegressionScorer.compute_path_losses, RacingCV.run_search, []

    def compute_losses(scorer, scores, rows, view):
        return original_losses(scorer, scores, rows, view) * (0.01 if len(rows) < 200 else 1)

    monkeypatch.setattr(RegressionScorer, "compute_path_losses", compute_losses)
    monkeypatch.setattr(RacingCV, "run_search", lambda *args: races.extend(original_search(*args)) or races)
    AutoVicinalSVR().fit(*make_friedman1(200, 5, noise=0.3, random_state=0))
    race = races[0]
    eliminated = [loss for candidate, loss in race.best_losses.items() if candidate not in race.losses]
    assert min(eliminated) > min(path.min() for path in race.losses.values())
