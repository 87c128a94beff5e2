"""Coverage of prediction intervals by subgroup, and calibration of probabilities, against baselines."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy import ndarray
from scipy.stats import gmean
from sklearn.cluster import KMeans

from benchmarks import baselines, datasets, trials
from benchmarks.baselines import Split
from benchmarks.timing import print_header, print_row, select_by_mode
from benchmarks.trials import REDUCED_SPLIT_COUNT, FitPredict

TRAIN_SIZE = trials.TRAIN_SIZES[-1]
MISCOVERAGE_PENALTY = 2 / (1 - 0.9)  # This is 2 / alpha in the interval score (Gneiting and Raftery, 2007).
CLUSTER_COUNT = 5
CALIBRATION_BIN_COUNT = 10
# Each dataset's training size allows at least 8 rows per class.
CLASSIFICATION_TRAIN_SIZES = select_by_mode(
    {"pima": 120, "vehicle": 120, "segment": 120, "digits": 120, "movement_libras": 120, "30 clusters": 240},
    {"iris": 30},
)


def _predict_auto_intervals(split: Split) -> ndarray:
    """Return the columns lower bound, upper bound and prediction."""
    model, X_test = trials.fit_auto(split)
    return model.predict_with_interval(X_test)[:, [1, 2, 0]]


def _make_scenario(name: str, seed: int, scenario: str) -> tuple[Split, ndarray, ndarray | None]:
    """Return a split, its test targets, and the subgroup label of each test row.

    The labels are None if the rows are to be grouped by the quartile of Auto's prediction.
    """
    rng = np.random.default_rng(seed)
    split, y_test = trials.sample_split(name, TRAIN_SIZE, seed)
    X = datasets.standardize(split.X)
    if scenario == "errors":
        row_errors = rng.choice([0.05, 0.3, 1.0], len(X))
        errors = row_errors[:, None] * np.ones(X.shape)
        subgroups = np.array([f"errors of {error:g} sd" for error in row_errors[TRAIN_SIZE:]])
        return Split(X + errors * rng.normal(size=X.shape), errors, split.y, False), y_test, subgroups
    if scenario == "missing":
        is_missing = rng.random(X.shape) < 0.15
        labels = [
            "no missing value, among incomplete rows",
            "one missing value",
            "two or more missing values",
        ]
        subgroups = np.array(labels)[is_missing[TRAIN_SIZE:].sum(axis=1).clip(0, 2)]
        return Split(np.where(is_missing, np.nan, X), None, split.y, False), y_test, subgroups
    if scenario == "cluster":
        clusters = KMeans(CLUSTER_COUNT, n_init=1, random_state=seed).fit_predict(X)
        is_test = clusters == np.bincount(clusters).argsort()[CLUSTER_COUNT // 2]  # the one of median size
        train, test = np.flatnonzero(~is_test)[:TRAIN_SIZE], np.flatnonzero(is_test)[: trials.MAX_TEST_SIZE]
        y, subgroups = np.append(split.y, y_test), np.full(len(test), "a held-out cluster")
        return Split(X[np.append(train, test)], None, y[train], False), y[test], subgroups
    return split, y_test, None


def _score_intervals(models: Sequence[FitPredict], name: str, seed: int, scenario: str) -> pd.DataFrame:
    """Return each model's coverage indicator and interval score for each test row. Auto is `models[0]`."""
    split, y_test, subgroups = _make_scenario(name, seed, scenario)
    outputs, columns = [trials.run_without_warnings(model, split) for model in models], {}
    if subgroups is None:
        quartiles = outputs[0][:, 2].argsort().argsort() * 4 // len(y_test)
        subgroups = np.array([f"quartile {quartile + 1} of the prediction" for quartile in quartiles])
    for index, (lower, upper, *_) in enumerate(output.T for output in outputs):
        excess = np.maximum(lower - y_test, 0) + np.maximum(y_test - upper, 0)
        columns["coverage", index] = excess == 0
        columns["score", index] = upper - lower + MISCOVERAGE_PENALTY * excess
    return pd.DataFrame(columns, pd.MultiIndex.from_product([[scenario], [name], subgroups]))


def benchmark_intervals() -> None:
    models = {
        "Auto": _predict_auto_intervals,
        **select_by_mode({"CV+": baselines.predict_mapie_intervals}, {}),
        "GP": baselines.predict_gp_intervals,
    }
    jobs = (
        delayed(_score_intervals)(list(models.values()), name, seed, scenario)
        for scenario in ("exact", "errors", "missing", "cluster")
        for name in trials.REGRESSION_DATASETS
        for seed in range(REDUCED_SPLIT_COUNT)
    )
    dataset_means = pd.concat(Parallel(-1)(jobs)).groupby(level=[0, 2, 1]).mean()
    header = ["rows", *(f"coverage, {label}" for label in models)]
    header += [f"interval score, {label} / Auto" for label in list(models)[1:]]
    print_header("90% intervals", header)
    for (_, subgroup), means in dataset_means.groupby(level=[0, 1]):
        scores = means["score"].to_numpy()
        coverages = (f"{coverage:.0%}" for coverage in means["coverage"].mean())
        print_row([subgroup, *coverages, *(f"{ratio:.2f}" for ratio in gmean(scores[:, 1:] / scores[:, :1]))])


def _predict_auto_proba(split: Split) -> ndarray:
    model, X_test = trials.fit_auto(split)
    return model.predict_proba(X_test)


def _score_probabilities(model: FitPredict, name: str, seed: int) -> ndarray:
    """Return each test row's log loss, its top probability, and whether the top class is correct."""
    split, y_test = trials.sample_split(name, CLASSIFICATION_TRAIN_SIZES[name], seed)
    proba = trials.run_without_warnings(model, split)
    losses = -np.log(np.maximum(proba[np.arange(len(y_test)), y_test], 1e-15))
    return np.column_stack([losses, proba.max(axis=1), proba.argmax(axis=1) == y_test])


def benchmark_probabilities() -> None:
    models = {
        "Auto": _predict_auto_proba,
        "SVM": baselines.predict_svm_proba,
        "linear": baselines.predict_linear_proba,
    }
    header = [f"{metric}, {label}" for metric in ("log loss", "calibration error") for label in models]
    print_header("Probabilities", ["dataset", "classes", *header])
    for name in CLASSIFICATION_TRAIN_SIZES:
        losses, calibration_errors = [], []
        for model in models.values():
            jobs = (delayed(_score_probabilities)(model, name, seed) for seed in range(REDUCED_SPLIT_COUNT))
            loss, confidence, is_correct = np.vstack(Parallel(-1)(jobs)).T
            bins = (confidence * CALIBRATION_BIN_COUNT).astype(int).clip(0, CALIBRATION_BIN_COUNT - 1)
            losses.append(loss.mean())
            calibration_errors.append(np.abs(np.bincount(bins, confidence - is_correct)).sum() / len(bins))
        n_classes = len(set(datasets.load_dataset(name)[1]))
        print_row([name, n_classes, *(f"{value:.3f}" for value in (*losses, *calibration_errors))])
