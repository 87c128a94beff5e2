"""The Auto estimators against tuned baselines on real datasets. Pass section names to run only those."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import gmean

from benchmarks import baselines, timing, trials
from benchmarks.ablation import benchmark_ablation
from benchmarks.calibration import benchmark_intervals, benchmark_probabilities
from benchmarks.skewed_targets import benchmark_skewed_targets
from benchmarks.speed import load_case
from benchmarks.target_errors import benchmark_target_errors
from benchmarks.timing import print_header, print_row, select_by_mode
from benchmarks.trials import HELD_OUT_DATASETS, REDUCED_SPLIT_COUNT, TRAIN_SIZES, FitPredict, predict_auto
from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR

NOISE_TYPES = select_by_mode(("per cell", "per row", "missing"), ("per cell",))
NOISY_TRAIN_SIZE = select_by_mode(100, 20)


def _compare_with_baselines(title: str, names: Sequence[str], sizes: Sequence[int], n_splits: int) -> None:
    models = {"linear": baselines.predict_linear, "GP": baselines.predict_gp}
    models |= select_by_mode({"CatBoost": baselines.predict_catboost}, {})
    header, columns, ratios_to_best = ["dataset"], [], {}
    for size in sizes:
        auto_errors, svm_errors, *other_errors = (
            trials.measure_errors(model, names, size, n_splits=n_splits)
            for model in (predict_auto, baselines.predict_tuned_svm, *models.values())
        )
        header += [f"{label}, {size}" for label in ("Auto", *models)]
        columns += [errors / svm_errors for errors in (auto_errors, *other_errors)]
        for name, ratio in zip(names, auto_errors / np.min([svm_errors, *other_errors], axis=0), strict=True):
            ratios_to_best[f"{name} at {size} rows"] = ratio
    print_header(f"{title}: error relative to the tuned SVM, by training rows", header)
    for name, row in zip(names, np.transpose(columns), strict=True):
        print_row([name, *(f"{ratio:.2f}" for ratio in row)])
    print_row(["**geometric mean**", *(f"**{gmean(column):.2f}**" for column in columns)])
    worst = max(ratios_to_best, key=ratios_to_best.__getitem__)
    print(
        "\nRelative to the best baseline of each dataset and size, Auto's error is "
        f"{gmean(list(ratios_to_best.values())):.2f}, and at worst {ratios_to_best[worst]:.2f} ({worst})."
    )


def benchmark_held_out() -> None:
    _compare_with_baselines("Held-out datasets", HELD_OUT_DATASETS, TRAIN_SIZES, trials.SPLIT_COUNT)


def benchmark_development() -> None:
    for title, names, sizes in (
        ("Development datasets", trials.DEVELOPMENT_DATASETS, TRAIN_SIZES),
        ("Additional datasets", trials.ADDITIONAL_DATASETS, TRAIN_SIZES[-1:]),
    ):
        _compare_with_baselines(title, names, sizes, REDUCED_SPLIT_COUNT)


def benchmark_error_bars() -> None:
    models: dict[str, FitPredict] = {
        "Auto": predict_auto,
        "Auto, errors ignored": lambda split: predict_auto(replace(split, errors=None)),
        "errors as features": baselines.predict_with_error_features,
        "inverse-variance weights": baselines.predict_with_inverse_variance,
        "boosting": baselines.predict_boosting,
        "IterativeImputer": baselines.predict_imputed_svm,
    }
    print_header("Error relative to a tuned SVM that ignores the errors", ["noise", *models])
    for noise in NOISE_TYPES:
        measure_errors = partial(
            trials.measure_errors, names=HELD_OUT_DATASETS, train_size=NOISY_TRAIN_SIZE, noise=noise
        )
        svm_errors = measure_errors(baselines.predict_tuned_svm)
        skipped = "Auto, errors ignored" if noise == "missing" else "IterativeImputer"
        rows = {noise: {name: model for name, model in models.items() if name != skipped}}
        if noise == "per cell":
            for scale in 2, 0.5:
                rows[f"per cell, stated x {scale}"] = {"Auto": partial(predict_auto, error_scale=scale)}
        for label, row in rows.items():
            ratios = {name: gmean(measure_errors(model) / svm_errors) for name, model in row.items()}
            print_row([label, *(f"{ratios[name]:.3f}" if name in ratios else "" for name in models)])


def benchmark_tuning_time() -> None:
    header = ["dataset", "rows", "grid search", "Auto"]
    print_header("Fit time of Auto and the grid search, on two cores", header)
    speedups, n_jobs = {}, select_by_mode(2, 1)
    for name in select_by_mode(("ada", "satimage", "compactiv"), ("iris",)):
        for size in select_by_mode((40, 250, 2000), (40,)):
            X, y, is_classification = load_case(name, size)
            grid = baselines.make_grid_search(X.shape[1], is_classification, n_jobs)
            auto = (AutoVicinalSVC if is_classification else AutoVicinalSVR)(n_jobs=n_jobs)
            # The warm-up starts the workers and loads the compiled functions.
            grid.fit(*load_case(name, 40)[:2])
            auto.fit(X, y)
            grid_time, auto_time = (timing.time_call(partial(model.fit, X, y)) for model in (grid, auto))
            speedups[name, size] = grid_time / auto_time
            cells = timing.format_duration(grid_time), timing.format_speedup(auto_time, grid_time)
            print_row([name, size, *cells])
    small_mean = gmean([speedup for (_, size), speedup in speedups.items() if size <= 250])
    print(f"\nGeometric mean: {gmean(list(speedups.values())):.1f}x, and {small_mean:.1f}x up to 250 rows.")


if __name__ == "__main__":
    timing.print_machine()
    warnings.filterwarnings("ignore", "The least populated class")
    timing.run_sections(
        held_out=benchmark_held_out,
        development=benchmark_development,
        error_bars=benchmark_error_bars,
        skewed_targets=benchmark_skewed_targets,
        intervals=benchmark_intervals,
        probabilities=benchmark_probabilities,
        ablation=benchmark_ablation,
        target_errors=benchmark_target_errors,
        tuning_time=benchmark_tuning_time,
    )
