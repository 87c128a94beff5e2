"""Grid search by cross-validation on the training rows."""

from functools import partial
from itertools import product

import numpy as np

from vrmfuzzy._utils import progress
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.config.models import ModelSpec
from vrmfuzzy.experiments.config.schema import Folds
from vrmfuzzy.experiments.running.fitting import FittedModel, ModelFitter
from vrmfuzzy.experiments.values import ConfigMapping
from vrmfuzzy.metrics import compute_error
from vrmfuzzy.model_selection.cross_validation import map_splits
from vrmfuzzy.model_selection.groups import group_observations
from vrmfuzzy.model_selection.observations import Observations
from vrmfuzzy.model_selection.splits import Split, make_kfold_splits

TIE_RATIO = 1.01  # Errors within 1% of the minimum are ties, so that rounding noise does not decide.


def tune_and_fit(model: ModelSpec, fitter: ModelFitter, folds: Folds) -> FittedModel:
    """Search the model's grid, if it has one, and refit on all training rows with the best parameters."""
    parameters = _search_grid(model, fitter, folds) if model.parameter_grid else model.parameters
    return fitter.fit(model.estimator, parameters, fitter.draw.train)[0]


def _search_grid(model: ModelSpec, fitter: ModelFitter, folds: Folds) -> ConfigMapping:
    """Return the simplest candidate among those with the lowest out-of-fold error."""
    rows, balanced = fitter.draw.train, model.parameters.get("class_weight") == "balanced"
    splits = _make_splits(rows, folds, fitter.seed)
    test_target = rows.target[np.concatenate([test for _, test in splits])]

    def predict_fold(parameters: ConfigMapping, split: Split) -> np.ndarray:
        models, X_test = fitter.fit(model.estimator, parameters, rows[split[0]]), rows[split[1]].X
        return np.array([fitted.predict(X_test) for fitted in models])

    # All values of C are fitted together, as one regularization path on one kernel matrix.
    grid = model.parameter_grid
    path = [{"C": C} for C in grid.pop("C", [])] or [{}]
    combinations = list(product(*grid.values()))
    candidates, errors = [], []
    for finished_count, values in enumerate(combinations, 1):
        parameters = model.parameters | dict(zip(grid, values, strict=True))
        with progress.use_callback(None):
            predictions = np.hstack(map_splits(partial(predict_fold, parameters), splits, "Tuning"))
        candidates += [parameters | step for step in path]
        errors += [compute_error(test_target, y_pred, balanced) for y_pred in predictions]
        progress.report_progress("Tuning", finished_count, len(combinations))
    best_indices = np.flatnonzero(np.array(errors) <= TIE_RATIO * np.min(errors))
    return min((candidates[index] for index in best_indices), key=_get_complexity)


def _get_complexity(parameters: ConfigMapping) -> tuple[float, float]:
    """Return the tie-breaking key: the smallest C, then the widest kernel. Grid order decides the rest."""
    C, gamma = parameters.get("C"), parameters.get("gamma_times_d", parameters.get("gamma"))
    if "sigma2" in parameters:
        gamma = 1 / parameters["sigma2"]
    return (C if isinstance(C, int | float) else 0.0, gamma if isinstance(gamma, int | float) else 0.0)


def _make_splits(rows: Observations, folds: Folds, seed: int) -> list[Split]:
    # A table's `cv_groups` already keep duplicate rows and groups together.
    group_ids = group_observations(rows) if (cv_groups := rows.cv_groups) is None else cv_groups
    if (n_groups := len(np.unique(group_ids))) < 2:
        raise InputError("Tuning needs 2 distinct training rows or groups. Give more, or single values.")
    n_folds = n_groups if folds == "loo" else min(n_groups, folds)
    splits = make_kfold_splits(group_ids, rows.target, n_folds, np.random.RandomState(seed))
    if rows.target.task == "classification":  # A training fold needs two classes.
        splits = [(train, test) for train, test in splits if np.ptp(rows.target.values[train])]
    if not splits:
        raise InputError("Tuning needs a class with 2 training rows or groups. Give more, or single values.")
    return splits
