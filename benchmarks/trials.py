"""Seeded splits of the real datasets, with optional noise of known size, and a model's mean test error.

The defaults of the Auto estimators were tuned on the development and additional datasets. The held-out
datasets are only for evaluation.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sklearn
from joblib import Parallel, delayed
from numpy import ndarray
from sklearn.model_selection import train_test_split

from benchmarks import datasets
from benchmarks.baselines import Split
from benchmarks.timing import select_by_mode
from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR
from vrmfuzzy.ensemble.search.search_space import SearchSpace

DEVELOPMENT_DATASETS = select_by_mode(
    (
        *("australian", "haberman", "pima", "wdbc", "glass0", "spectf", "balance", "segment"),
        *("airfoil", "concrete", "real_estate_valuation", "laser"),
    ),
    ("iris", "diabetes"),
)
HELD_OUT_DATASETS = select_by_mode(
    (
        *("bupa", "ionosphere", "saheart", "wisconsin", "vehicle0", "mammographic", "newthyroid", "vehicle"),
        *("autoMPG6", "qsar_fish_toxicity", "ccpp", "wankara"),
    ),
    ("diabetes",),
)
ADDITIONAL_DATASETS = select_by_mode(tuple(datasets.R_DATASETS), ("iris",))
REGRESSION_DATASETS = tuple(
    name
    for name in dict.fromkeys(DEVELOPMENT_DATASETS + HELD_OUT_DATASETS)
    if not datasets.is_classification(name)
)
TRAIN_SIZES = select_by_mode((40, 120), (20,))
MAX_TEST_SIZE = select_by_mode(1000, 30)
SPLIT_COUNT = select_by_mode(12, 1)
REDUCED_SPLIT_COUNT = select_by_mode(4, 1)  # This suffices where many datasets or variants are averaged.

type SearchSpaceModifier = Callable[[SearchSpace], SearchSpace]
type FitPredict = Callable[[Split], ndarray]


def split_indices(y: ndarray, is_classification: bool, train_size: int, seed: int) -> tuple[ndarray, ndarray]:
    """Return training and test row indices, stratified for classification."""
    strata = y if is_classification else None
    train, test = train_test_split(
        np.arange(len(y)), train_size=train_size, random_state=seed, stratify=strata
    )
    return train, test[:MAX_TEST_SIZE]


def sample_split(name: str, train_size: int, seed: int, noise: str = "") -> tuple[Split, ndarray]:
    """Return a split of the dataset `name`, and its test targets.

    `noise` is "", "per cell", "per row" or "missing". It applies to training and test rows, and its size is
    in standard deviations of each feature.
    """
    (X, y), is_classification = datasets.load_dataset(name), datasets.is_classification(name)
    train, test = split_indices(y, is_classification, train_size, seed)
    X, errors = (datasets.standardize(X) if noise else X)[np.append(train, test)], None
    rng = np.random.default_rng(seed)
    if noise == "missing":
        X[rng.random(X.shape) < 0.25] = np.nan
    elif noise:
        per_cell = np.where(rng.random(X.shape) < 0.25, 2.0, 0.1)
        per_row = np.where(rng.random((len(X), 1)) < 0.3, 1.5, 0.1) * np.ones(X.shape)
        errors = {"per cell": per_cell, "per row": per_row}[noise]
        X = X + errors * rng.normal(size=X.shape)
    return Split(X, errors, y[train], is_classification), y[test]


def fit_auto(
    split: Split, error_scale: float = 1.0, modify_space: SearchSpaceModifier = lambda space: space
) -> tuple[Any, ndarray]:
    """Fit an Auto estimator, and return it with its test input.

    `error_scale` multiplies the standard errors passed to it, and `modify_space` edits its search space.
    """
    X, n_features, error_columns = split.X, split.X.shape[1], None
    if split.errors is not None:
        X = np.hstack([X, error_scale * split.errors])
        error_columns = {column: column + n_features for column in range(n_features)}
    base_class = AutoVicinalSVC if split.is_classification else AutoVicinalSVR

    class ModifiedEstimator(base_class):  # type: ignore[valid-type, misc]
        search_space = modify_space(base_class.search_space)

    X_train, X_test = split.partition_rows(X)
    return ModifiedEstimator(error_columns=error_columns, n_jobs=1).fit(X_train, split.y), X_test


def predict_auto(split: Split, **options: Any) -> ndarray:
    model, X_test = fit_auto(split, **options)
    return model.predict(X_test)


def run_without_warnings(fit_predict: FitPredict, split: Split) -> ndarray:
    with warnings.catch_warnings(action="ignore"), sklearn.config_context(skip_parameter_validation=True):
        return fit_predict(split)


def compute_test_error(y_true: ndarray, y_pred: ndarray, is_classification: bool = False) -> float:
    """Return the error rate for classification, or the RMSE for regression."""
    return np.mean(y_pred != y_true) if is_classification else np.mean((y_pred - y_true) ** 2) ** 0.5


def _run_trial(fit_predict: FitPredict, name: str, train_size: int, seed: int, noise: str) -> float:
    split, y_test = sample_split(name, train_size, seed, noise)
    return compute_test_error(y_test, run_without_warnings(fit_predict, split), split.is_classification)


def measure_errors(
    fit_predict: FitPredict,
    names: Sequence[str],
    train_size: int,
    noise: str = "",
    n_splits: int = SPLIT_COUNT,
) -> ndarray:
    """Return each dataset's mean test error over `n_splits` splits, plus 1e-12 so that ratios are defined."""
    jobs = (
        delayed(_run_trial)(fit_predict, name, train_size, seed, noise)
        for name in names
        for seed in range(n_splits)
    )
    return np.reshape(Parallel(-1)(jobs), (len(names), n_splits)).mean(axis=1) + 1e-12
