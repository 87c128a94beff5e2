"""Left-censored values (below a detection limit): the truncated posterior against substitution methods."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from numpy import ndarray
from scipy.stats import gmean

from benchmarks import datasets, trials
from benchmarks.timing import print_header, print_row, run_sections, select_by_mode
from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR

CENSORED_FRACTION = 0.35  # of each positive feature, or of the target
TREATMENTS = "half the limit", "missing", "the limit itself", "censored", "the true value"
N_JOBS = select_by_mode(-1, 1)


def _load_dataset(name: str) -> tuple[ndarray, ndarray, bool]:
    if name != "generated":
        return *datasets.load_dataset(name), datasets.is_classification(name)
    X, y = datasets.make_synthetic(200, 5, 0)
    return np.exp(X), y, False


def _censor_features(X: ndarray) -> tuple[ndarray, ndarray]:
    """Return each column's detection limit, and the mask of the censored cells in the positive columns."""
    limits = np.quantile(X, CENSORED_FRACTION, axis=0)
    return limits, (limits > X) & (X.min(axis=0) > 0)


def _run_feature_trial(name: str, train_size: int, seed: int) -> list[float]:
    """Return the test error under each of `TREATMENTS`."""
    X, y, is_classification = _load_dataset(name)
    (limits, is_censored), n_features = _censor_features(X), X.shape[1]
    train, test = trials.split_indices(y, is_classification, train_size, seed)

    def measure_error(X: ndarray, limit_columns: dict | None = None) -> float:
        estimator_class = AutoVicinalSVC if is_classification else AutoVicinalSVR
        model = estimator_class(limit_columns=limit_columns, n_jobs=1).fit(X[train], y[train])
        return trials.compute_test_error(y[test], model.predict(X[test]), is_classification)

    X_half, X_missing, X_limit = (np.where(is_censored, fill, X) for fill in (limits / 2, np.nan, limits))
    flag_columns = {column: column + n_features for column in range(n_features)}
    censored_error = measure_error(np.hstack([X_limit, is_censored]), flag_columns)
    return [*map(measure_error, (X_half, X_missing, X_limit)), censored_error, measure_error(X)]


def benchmark_censored_features(title: str, names: Sequence[str]) -> None:
    title += f": error by treatment of the lowest {CENSORED_FRACTION:.0%}, relative to {TREATMENTS[0]}"
    print_header(title, ["dataset", "censored cells", *TREATMENTS[1:]])
    ratios = []
    for name in select_by_mode(names, ("generated",)):
        if fraction := _censor_features(_load_dataset(name)[0])[1].mean():
            jobs = (
                delayed(_run_feature_trial)(name, train_size, seed)
                for train_size in trials.TRAIN_SIZES
                for seed in range(trials.SPLIT_COUNT)
            )
            errors = np.mean(Parallel(N_JOBS)(jobs), axis=0)
            ratios.append(errors[1:] / errors[0])
            print_row([name, f"{fraction:.0%}", *(f"{ratio:.2f}" for ratio in ratios[-1])])
    print_row(["geometric mean", "", *(f"{ratio:.3f}" for ratio in gmean(ratios))])


def _run_target_trial(name: str, seed: int) -> list[float]:
    """Return the RMSE on uncensored test targets, under each treatment of the censored training targets."""
    split, y_test = trials.sample_split(name, trials.TRAIN_SIZES[-1], seed)
    (X, X_test), y = split.partition_rows(split.X), split.y
    is_censored = y < (limit := np.quantile(y, CENSORED_FRACTION))

    def measure_error(X: ndarray, y: ndarray, **fit_params: ndarray) -> float:
        model = AutoVicinalSVR(n_jobs=1).fit(X, y, **fit_params)
        return trials.compute_test_error(y_test, model.predict(X_test))

    y_half, y_limit = (np.where(is_censored, fill, y) for fill in (limit / 2, limit))
    return [
        measure_error(X, y_half),
        measure_error(X[~is_censored], y[~is_censored]),
        measure_error(X, y_limit),
        measure_error(X, y_limit, target_limit=is_censored),
        measure_error(X, y),
    ]


def benchmark_censored_targets() -> None:
    title = (
        f"Error by treatment of the lowest {CENSORED_FRACTION:.0%} of targets, relative to {TREATMENTS[0]}"
    )
    print_header(title, ["dataset", "dropped", *TREATMENTS[2:]])
    ratios = []
    for name in trials.REGRESSION_DATASETS:
        jobs = (delayed(_run_target_trial)(name, seed) for seed in range(trials.REDUCED_SPLIT_COUNT))
        errors = np.mean(Parallel(N_JOBS)(jobs), axis=0)
        ratios.append(errors[1:] / errors[0])
        print_row([name, *(f"{ratio:.2f}" for ratio in ratios[-1])])
    print_row(["geometric mean", *(f"{ratio:.3f}" for ratio in gmean(ratios))])


if __name__ == "__main__":
    run_sections(
        development=partial(benchmark_censored_features, "Development datasets", trials.DEVELOPMENT_DATASETS),
        held_out=partial(benchmark_censored_features, "Held-out datasets", trials.HELD_OUT_DATASETS),
        targets=benchmark_censored_targets,
    )
