"""Accuracy and cost of permutation importance, partial dependence and outlier detection in `vrm fit`.

Their rules were tuned on the development and additional datasets. Only the section `held_out_outliers` uses
the held-out datasets.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from time import process_time
from typing import Literal
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy import ndarray
from numpy.random import Generator

from benchmarks import datasets
from benchmarks.timing import format_duration, print_header, print_row, run_sections, select_by_mode
from benchmarks.trials import ADDITIONAL_DATASETS, DEVELOPMENT_DATASETS, HELD_OUT_DATASETS
from vrmfuzzy.inspection.partial_dependence import compute_partial_dependence
from vrmfuzzy.inspection.suspected_outliers import find_suspected_outliers
from vrmfuzzy.reporting import analysis, captioned_figures
from vrmfuzzy.reporting.analysis import TableAnalysis, analyze_table
from vrmfuzzy.reporting.page import ReportContext, render_report
from vrmfuzzy.tables.dataset import build_training_table, draft_schema
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions
from vrmfuzzy.tables.parsing.cells import CellFormat
from vrmfuzzy.tables.table import Table
from vrmfuzzy.targets import RegressionTarget

IMPORTANCE_TRAIN_SIZES = select_by_mode((100, 300), (30,))
IMPORTANCE_TRIAL_COUNT = select_by_mode(10, 1)
NOISE_FEATURE_COUNT = select_by_mode(50, 2)
OUTLIER_TRAIN_SIZE = select_by_mode(300, 30)
OUTLIER_TRIAL_COUNT = select_by_mode(5, 1)  # per real dataset
INJECTED_ROW_COUNT = 2  # per type of error and trial
TARGET_SHIFT = 6  # in units of the cross-validated RMSE
TRUE_EFFECTS: tuple[Callable[[ndarray], ndarray], ...] = (
    lambda x: 3 * x,
    lambda x: np.sin(2 * np.pi * x),
    lambda x: 10 * (x - 0.5) ** 2,
    lambda x: np.tanh(6 * x - 3),
)
NOISE_TRAIN_SIZES = select_by_mode((60, 200), (30,))  # the trials alternate between them
NOISE_TRIAL_COUNT = select_by_mode(30, 1)
NOISY_TARGETS: dict[str, Callable[[ndarray, ndarray, Generator], ndarray]] = {  # of two normal features
    "normal": lambda a, b, rng: 20 + 2 * a + rng.normal(0, 0.5, len(a)),
    "scale exponential in a feature": lambda a, b, rng: 20 + a + np.exp(b) * rng.normal(0, 0.5, len(a)),
    "two scales, 1 to 5": lambda a, b, rng: (
        20 + 2 * a + np.where(b > 0.7, 1.5, 0.3) * rng.normal(size=len(a))
    ),
    "exponential": lambda a, b, rng: 20 + 2 * a + rng.exponential(1, len(a)),
    "lognormal": lambda a, b, rng: 20 + 2 * a + rng.lognormal(0, 0.7, len(a)),
    "multiplicative, 50%": lambda a, b, rng: np.exp(2 + 0.6 * a) * rng.gamma(4, 0.25, len(a)),
}


def _analyze_data(X: ndarray | pd.DataFrame, y: ndarray, is_classification: bool = False) -> TableAnalysis:
    frame = pd.DataFrame(X).add_prefix("x") if isinstance(X, ndarray) else X
    task: Literal["classification", "regression"] = "classification" if is_classification else "regression"
    keep = tuple(name for name in frame if frame[name].nunique() > 1 and not name.endswith("_err"))
    with warnings.catch_warnings(action="ignore"):
        table, options = frame.assign(y=y), ColumnOptions("y", task, keep=keep)
        return analyze_table(
            build_training_table(draft_schema(table, ReadOptions(), options)), balanced=False, seed=0
        )


def _run_trials(run_trial: Callable[..., object], scenario: str, n_samples: int, n_trials: int) -> list:
    return Parallel(-1)(delayed(run_trial)(scenario, n_samples, seed) for seed in range(n_trials))


def _run_importance_trial(scenario: str, n_samples: int, seed: int) -> list[float]:
    """Return the metrics of `benchmark_importances` on additive data with known informative features."""
    rng, n_informative = np.random.default_rng(seed), len(TRUE_EFFECTS)
    X = rng.random((n_samples, n_informative + NOISE_FEATURE_COUNT))
    signal = sum(effect(x) for effect, x in zip(TRUE_EFFECTS, X.T, strict=False)) * (scenario != "no signal")
    y = signal + rng.normal(0, 0.5, n_samples)
    informative, aliases = {f"x{column}" for column in range(n_informative)}, {}
    if scenario == "a near-duplicate feature":
        X[:, n_informative] = X[:, 0] + rng.normal(0, 0.02, n_samples)
        aliases[f"x{n_informative}"] = "x0"
    is_classification = scenario == "classification"
    result = _analyze_data(X, y > np.median(y) if is_classification else y, is_classification)
    significant = [importance.group for importance in result.importances if importance.is_significant]
    if scenario == "no signal":
        return [np.nan, np.nan, np.nan, len(significant), np.nan]
    top_names = {name for importance in result.importances[:n_informative] for name in importance.group.names}
    model_order = result.model.feature_names_in_[np.argsort(-result.model.feature_importances_)]
    model_ranking = list(dict.fromkeys(aliases.get(name, name) for name in model_order))
    curve_errors = []
    if result.cv_result is not None and not is_classification:
        for effect in compute_partial_dependence(
            result.model, result.cv_result, significant, result.is_inlier
        ):
            if (column := int(effect.name[1:]) % n_informative) == 0 or effect.name in informative:
                expected = TRUE_EFFECTS[column](effect.grid_values)
                curve_errors.append(np.std(effect.curves[0, :, 0] - expected) / np.std(expected))
    return [
        informative <= top_names,
        informative <= set(model_ranking[:n_informative]),
        len(informative & {name for group in significant for name in group.names}),
        sum(informative.isdisjoint(group.names) for group in significant),
        np.mean(curve_errors) if curve_errors else np.nan,
    ]


def benchmark_importances() -> None:
    formats = {
        "informative features rank first": ".0%",
        "in `feature_importances_`": ".0%",
        "true positives": ".1f",
        "false positives": ".1f",
        "partial dependence error": ".0%",
    }
    print_header("Permutation importance", ["dataset", "rows", *formats])
    scenarios = "regression", "a near-duplicate feature", "classification", "no signal"
    for scenario in select_by_mode(scenarios, scenarios[:1]):
        for size in IMPORTANCE_TRAIN_SIZES:
            results = _run_trials(_run_importance_trial, scenario, size, IMPORTANCE_TRIAL_COUNT)
            cells = map(format, pd.DataFrame(results, dtype=float).mean(), formats.values(), strict=True)
            print_row([scenario, size, *("" if "nan" in cell else cell for cell in cells)])


def _run_outlier_trial(name: str, seed: int) -> dict[str, float]:
    """Inject errors into a real dataset, and return the fraction of the rows flagged for each type of error.

    A factor-of-10 error can be in any nonzero cell of a column with over two distinct values, even where the
    corrupted value is plausible.
    """
    rng, is_classification = np.random.default_rng(seed), datasets.is_classification(name)
    X, y = datasets.load_dataset(name)
    indices = rng.permutation(len(X))[:OUTLIER_TRAIN_SIZE]
    X, y = X[indices], y[indices] if is_classification else y[indices] * 1.0
    clean_result = _analyze_data(X, y, is_classification)
    is_eligible = (np.nan_to_num(X) != 0) & (pd.DataFrame(X).nunique().to_numpy() > 2)
    corrupted_rows = rng.permutation(np.flatnonzero(is_eligible.any(axis=1)))[: 3 * INJECTED_ROW_COUNT]
    large_rows, small_rows, target_rows = corrupted_rows.reshape(3, -1)
    cells = {row: rng.choice(np.flatnonzero(is_eligible[row])) for row in (*large_rows, *small_rows)}
    for row, column in cells.items():
        X[row, column] *= 10 if row in large_rows else 0.1
    if is_classification:
        y[target_rows] = [rng.choice(np.setdiff1d(y, label)) for label in y[target_rows]]
    else:
        assert clean_result.cv_result is not None
        shift = TARGET_SHIFT * clean_result.cv_result.estimate.error
        y[target_rows] += shift * rng.choice([-1, 1], INJECTED_ROW_COUNT)
    result = _analyze_data(X, y, is_classification)
    assert result.cv_result is not None
    flagged = {outlier.row: outlier.column for outlier in result.outliers}
    # After a change of units, a value's number of decimals no longer reveals a misplaced decimal point.
    X_rescaled = np.pi * result.model.encoder_.transform(result.table.features)
    outliers = find_suspected_outliers(result.model, X_rescaled, result.cv_result.rows, result.cv_result)
    flagged_rescaled = {outlier.row for outlier in outliers}
    target_label = "wrong class labels" if is_classification else f"targets shifted by {TARGET_SHIFT} RMSE"
    return {
        "factor-of-10 errors": np.mean([row in flagged for row in cells]),
        "... too large": np.mean([row in flagged for row in large_rows]),
        "... too small": np.mean([row in flagged for row in small_rows]),
        "... with the correct cell identified": np.mean(
            [flagged.get(row) == f"x{cells[row]}" for row in cells]
        ),
        "... after a change of units": np.mean([row in flagged_rescaled for row in cells]),
        target_label: np.mean([row in flagged for row in target_rows]),
        "rows of the uncorrupted datasets": len(clean_result.outliers) / len(X),
    }


def benchmark_outliers(label: str, names: Sequence[str]) -> None:
    jobs = (delayed(_run_outlier_trial)(name, seed) for name in names for seed in range(OUTLIER_TRIAL_COUNT))
    means = pd.DataFrame(Parallel(-1)(jobs), np.repeat(names, OUTLIER_TRIAL_COUNT)).groupby(level=0).mean()
    print_header(f"Suspected outliers, on the {label} datasets", ["", "flagged", "datasets", "min", "max"])
    for row, rates in means.items():
        print_row([row, f"{rates.mean():.1%}", rates.count(), f"{rates.min():.1%}", f"{rates.max():.1%}"])


def _add_measurement_errors(X: ndarray, rng: Generator) -> pd.DataFrame:
    errors = np.where(rng.random(X.shape) < 0.05, 5.0, 0.1)
    frame = pd.DataFrame(rng.normal(X, errors)).add_prefix("x")
    return frame.join(pd.DataFrame(errors, columns=frame.columns).add_suffix("_err"))


def _count_false_positives(scenario: str, n_samples: int, seed: int) -> int:
    rng, is_correlated = np.random.default_rng(seed), scenario in ("correlated", "missing values")
    X = rng.normal(size=(n_samples, 10)) + rng.normal(size=(n_samples, 1)) * is_correlated
    y: ndarray = X[:, 0] + np.sin(2 * X[:, 1]) + rng.normal(0, 0.5, n_samples)
    match scenario:
        case "values near 0, to one decimal":
            X = (10 + 3 * X).round(1)
        case "lognormal":
            X, y = np.exp(0.7 * X).round(2), np.exp(0.7 * y)
        case "missing values":
            X = np.where(rng.random(X.shape) < 0.2, np.nan, X)
        case "stated errors":
            X = _add_measurement_errors(X, rng)
        case "Friedman's surface":
            X, y = datasets.make_synthetic(n_samples, 10, 0, seed)
        case "two classes":
            y = y > 0
        case "five classes":
            y = np.digitize(y, np.quantile(y, [0.2, 0.4, 0.6, 0.8]))
    return len(_analyze_data(X, y, "classes" in scenario).outliers)


def benchmark_false_positives() -> None:
    scenarios = ["independent", "correlated", "values near 0, to one decimal", "lognormal", "missing values"]
    scenarios += ["stated errors", "Friedman's surface", "two classes", "five classes"]
    trial_counts = select_by_mode({40: 25, 300: 5}, {20: 1})  # by number of rows
    header = ["dataset", *(f"flagged of {size} rows" for size in trial_counts), "datasets with none"]
    print_header("False positives in clean datasets", header)
    for scenario in select_by_mode(scenarios, ["stated errors"]):
        counts = {
            size: _run_trials(_count_false_positives, scenario, size, n_trials)
            for size, n_trials in trial_counts.items()
        }
        rates = (f"{np.mean(counts[size]) / size:.2%}" for size in counts)
        print_row([scenario, *rates, f"{np.mean(np.concatenate(list(counts.values())) == 0):.0%}"])


def _run_noise_trial(scenario: str, seed: int) -> list[float]:
    """Return the count of suspected targets in a clean table, and the fraction found of each type of error.

    The errors are injected after cross-validation, so they affect the test but not the fits.
    """
    rng = np.random.default_rng([seed, list(NOISY_TARGETS).index(scenario)])
    X = rng.normal(size=(NOISE_TRAIN_SIZES[seed % len(NOISE_TRAIN_SIZES)], 3))
    y = NOISY_TARGETS[scenario](X[:, 0], X[:, 1], rng)
    result = _analyze_data(X, y)
    cv = result.cv_result
    assert cv is not None

    def find_suspected_rows(values: ndarray) -> list[int]:
        rows = replace(cv.rows, target=RegressionTarget(values))
        outliers = find_suspected_outliers(result.model, X, rows, replace(cv, rows=rows))
        return [outlier.row for outlier in outliers if outlier.column == "y"]

    outcomes: list[float] = [len(find_suspected_rows(y))]
    for corrupted in 10 * y, y / 10, y + TARGET_SHIFT * cv.estimate.error * rng.choice([-1, 1], len(y)):
        is_injected = rng.permutation(len(y)) < INJECTED_ROW_COUNT
        outcomes.append(
            is_injected[find_suspected_rows(np.where(is_injected, corrupted, y))].sum() / INJECTED_ROW_COUNT
        )
    return outcomes


def benchmark_noise_shapes() -> None:
    header = ["noise", "false targets per table", "x 10", "/ 10", f"shifted by {TARGET_SHIFT} RMSE"]
    print_header("Suspected targets under unequal and skewed noise", header)
    for scenario in select_by_mode(list(NOISY_TARGETS), ["normal"]):
        results = Parallel(-1)(delayed(_run_noise_trial)(scenario, seed) for seed in range(NOISE_TRIAL_COUNT))
        false_count, *rates = np.mean(results, axis=0)
        print_row([scenario, f"{false_count:.2f}", *(f"{rate:.0%}" for rate in rates)])


def _measure_cpu_time[T](job: Callable[[], T]) -> tuple[float, T]:
    start, result = process_time(), job()
    return process_time() - start, result


def _measure_overhead(n_samples: int, n_features: int, n_classes: int) -> list[str]:
    """Return the CPU time without inspection, and the ratios with inspection and with a figureless report."""

    def run_analysis() -> TableAnalysis:
        return _analyze_data(*datasets.make_synthetic(n_samples, n_features, n_classes), n_classes > 0)

    with patch.multiple(analysis, find_suspected_outliers=lambda *_: [], has_skill=lambda _: False):
        fit_time = _measure_cpu_time(run_analysis)[0]
    analysis_time, result = _measure_cpu_time(run_analysis)
    context = ReportContext("", Table(result.table.features, CellFormat()), "", [], str)
    with patch.object(captioned_figures, "render_svg", lambda *_: b""):
        total_time = analysis_time + _measure_cpu_time(lambda: render_report(result, context))[0]
    return [format_duration(fit_time), f"{analysis_time / fit_time:.2f}", f"{total_time / fit_time:.2f}"]


def benchmark_cost() -> None:
    print_header("Cost", ["rows", "columns", "classes", "fit and estimate", "with inspection", "with report"])
    _analyze_data(*datasets.make_synthetic(20, 5, 0))  # The warm-up loads the compiled functions.
    shapes = [(300, 10, 0), (300, 10, 3), (100, 55, 0), (100, 600, 0), (3000, 10, 0)]
    for shape in select_by_mode(shapes, [(20, 5, 0)]):
        print_row([*(f"{count:,}" if count else "" for count in shape), *_measure_overhead(*shape)])


if __name__ == "__main__":
    tuning_datasets = select_by_mode(DEVELOPMENT_DATASETS, ()) + ADDITIONAL_DATASETS
    run_sections(
        importances=benchmark_importances,
        false_positives=benchmark_false_positives,
        noise_shapes=benchmark_noise_shapes,
        development_outliers=partial(benchmark_outliers, "development and additional", tuning_datasets),
        held_out_outliers=partial(benchmark_outliers, "held-out", HELD_OUT_DATASETS),
        cost=benchmark_cost,
    )
