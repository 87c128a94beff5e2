"""Warm fit and predict times against scikit-learn and its intelex, with equal C, gamma, tol and cores."""

from functools import partial
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from scipy.stats import gmean
from sklearn import svm
from sklearn.metrics.pairwise import laplacian_kernel

from benchmarks import baselines, datasets, timing
from benchmarks.timing import format_duration, format_speedup, print_header, print_row, select_by_mode
from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR, VicinalSVC, VicinalSVR

type Case = tuple[Any, ...]  # the arguments of `load_case`

CASES: list[Case] = [
    ("wdbc", 40),
    ("concrete", 40),
    ("wdbc", 200),
    ("concrete", 200),
    ("vehicle", 200),
    ("ada", None),
    ("page_blocks0", None),
    ("satimage", None),
    ("compactiv", None),
    ("ccpp", None),
    ("sylva", None),
    ("generated", 8_000, 200, 2),
    ("generated", 20_000, 10, 5),
    ("CASP", None),
    ("generated", 60_000, 20, 2),
]
QUICK_CASES = [("generated", 40, 5, 0), ("generated", 4_000, 4, 2)]
# Many features or many classes have different bottlenecks from many rows.
CORNER_CASES = [
    ("generated", 300, 5_000, 2),
    ("generated", 3_000, 1_000, 2),
    ("generated", 476, 166, 2),
    ("generated", 20_000, 16, 26),
    ("generated", 3_000, 8, 100),
]
MAX_PREDICT_ROWS = 10_000


class ModelTiming(NamedTuple):
    fit_seconds: float
    predict_seconds: float
    y_pred: ndarray


def load_case(name: str, n_samples: int | None, *shape: int) -> tuple[ndarray, ndarray, bool]:
    """Return standardized `X`, `y`, and whether the task is classification.

    `n_samples` is None for all rows. For generated data, `shape` is `n_features, n_classes`.
    """
    X, y = datasets.make_synthetic(n_samples or 0, *shape) if shape else datasets.load_dataset(name)
    is_classification = bool(shape[1]) if shape else datasets.is_classification(name)
    indices = np.random.default_rng(0).permutation(len(X))[:n_samples]
    X, y = datasets.standardize(X[indices]), y[indices]
    return X, y if is_classification else datasets.standardize(y), is_classification


def _import_baseline_modules() -> dict[str, Any]:
    if find_spec("sklearnex") is None:
        return {"scikit-learn": svm}
    import sklearnex.svm

    return {"scikit-learn": svm, "intelex": sklearnex.svm}


def _time_model(model: Any, X: ndarray, y: ndarray) -> ModelTiming:
    model.fit(X[:2000], y[:2000]).predict(X[:100])  # warm-up
    fit_seconds = timing.time_call(lambda: model.fit(X, y), min_runs=3)
    predictions: list[ndarray] = []
    predict_seconds = timing.time_call(lambda: predictions.append(model.predict(X[:MAX_PREDICT_ROWS])), 0.5)
    return ModelTiming(fit_seconds, predict_seconds, predictions[0])


def _describe_task(y: ndarray, is_classification: bool) -> str:
    return f"{len(set(y))} classes" if is_classification else "regression"


def _compare_with_baselines(title: str, cases: list[Case], C: float) -> list[tuple[int, float, float, float]]:
    """Print the table, and return each case's row count and three speedups over the fastest baseline.

    The speedups are for fitting with fuzzy radii, fitting without radii, and predicting.
    """
    modules = _import_baseline_modules()
    header = [*(f"{name} fit" for name in modules), "vrmfuzzy fit, fuzzy", "vrmfuzzy fit, none"]
    header += [*(f"{name} predict" for name in modules), "vrmfuzzy predict", "largest difference"]
    print_header(title, ["dataset", "rows x features", "task", *header])
    results = []
    for case in cases:
        X, y, is_classification = load_case(*case)
        params: dict[str, Any] = {"C": C, "gamma": 1 / X.shape[1], "tol": 1e-3}
        baseline_timings = [
            _time_model((module.SVC if is_classification else module.SVR)(cache_size=2000, **params), X, y)
            for module in modules.values()
        ]
        fit_times, predict_times, predictions = zip(*baseline_timings, strict=True)
        estimator_class = VicinalSVC if is_classification else VicinalSVR
        fuzzy = _time_model(estimator_class(radius="fuzzy_knn", **params), X, y)
        plain = _time_model(estimator_class(radius="none", **params), X, y)
        best_fit, best_predict = min(fit_times), min(predict_times)
        fit_speedups = best_fit / fuzzy.fit_seconds, best_fit / plain.fit_seconds
        results.append((len(X), *fit_speedups, best_predict / fuzzy.predict_seconds))
        cells = [case[0], f"{len(X):,} x {X.shape[1]}", _describe_task(y, is_classification)]
        cells += map(format_duration, fit_times)
        cells += [format_speedup(result.fit_seconds, best_fit) for result in (fuzzy, plain)]
        cells += [*map(format_duration, predict_times), format_speedup(fuzzy.predict_seconds, best_predict)]
        if is_classification:
            cells.append(f"{(plain.y_pred != predictions[0]).sum()} labels")
        else:
            cells.append(f"{np.abs(plain.y_pred - predictions[0]).max():.0e}")
        print_row(cells)
    return results


def benchmark_fit_predict() -> None:
    results = _compare_with_baselines("Fit and predict", select_by_mode(CASES, QUICK_CASES), C=1.0)
    large_speedups = np.transpose([speedups for n_samples, *speedups in results if n_samples >= 4000])
    for label, values in zip(("fit, fuzzy", "fit, none", "predict"), large_speedups, strict=True):
        print(
            f"\nFrom 4,000 rows, {label}: geometric mean {gmean(values):.1f}x, at worst {min(values):.1f}x."
        )


def benchmark_corner_cases() -> None:
    cases = select_by_mode(CORNER_CASES, [("generated", 60, 100, 5)])
    _compare_with_baselines("Wide tables and many classes", cases, C=10.0)


def benchmark_catboost() -> None:
    n_samples = select_by_mode(2000, 40)
    title = f"Fit time of Auto and CatBoost's defaults on {n_samples:,} rows"
    print_header(title, ["dataset", "task", "CatBoost", "Auto"])
    make_baseline = select_by_mode(baselines.make_catboost, lambda *_, **__: svm.SVC())
    speedups = []
    for name in select_by_mode(("ada", "page_blocks0", "satimage", "compactiv", "ccpp", "CASP"), ("iris",)):
        X, y, is_classification = load_case(name, n_samples)
        auto = (AutoVicinalSVC if is_classification else AutoVicinalSVR)().fit(X, y)
        baseline_time, auto_time = (
            timing.time_call(partial(model.fit, X, y), 3)
            for model in (make_baseline(is_classification, thread_count=-1), auto)
        )
        speedups.append(baseline_time / auto_time)
        task = _describe_task(y, is_classification)
        print_row([name, task, format_duration(baseline_time), format_speedup(auto_time, baseline_time)])
    print(f"\nGeometric mean: {gmean(speedups):.1f}x, at worst {min(speedups):.1f}x.")


def benchmark_other_kernels() -> None:
    n_samples = select_by_mode(5000, 100)
    print_header(f"Other kernels at {n_samples:,} x 10", ["model", "classification fit", "regression fit"])
    classification, regression = (load_case("generated", n_samples, 10, count)[:2] for count in (2, 0))

    def time_precomputed(estimator_class: Any, X: ndarray, y: ndarray) -> float:
        model = estimator_class(kernel="precomputed", cache_size=2000)
        return timing.time_call(lambda: model.fit(laplacian_kernel(X, gamma=0.1), y), 2)

    baseline_times = time_precomputed(svm.SVC, *classification), time_precomputed(svm.SVR, *regression)
    print_row(["scikit-learn, precomputed Laplacian", *map(format_duration, baseline_times)])
    for vicinity, kernel in ("soft", "laplacian"), ("hard", "rbf"), ("hard", "laplacian"):
        params: dict[str, Any] = {"vicinity": vicinity, "kernel": kernel, "C": 1.0, "gamma": 0.1}
        times = (
            _time_model(VicinalSVC(**params), *classification).fit_seconds,
            _time_model(VicinalSVR(**params), *regression).fit_seconds,
        )
        print_row([f"{vicinity}, {kernel}", *map(format_speedup, times, baseline_times, strict=True)])


def benchmark_error_columns() -> None:
    n_samples = select_by_mode(10_000, 100)
    print_header(f"Per-cell errors at {n_samples:,} x 10", ["model", "fit", "predict"])
    X, y, _ = load_case("generated", n_samples, 10, 2)
    rng = np.random.default_rng(0)
    errors = np.where(rng.random(X.shape) < 0.25, 2.0, 0.1)
    X_noisy = X + errors * rng.normal(size=X.shape)
    times = _time_model(svm.SVC(cache_size=2000), X_noisy, y)[:2]
    print_row(["scikit-learn SVC, errors ignored", *map(format_duration, times)])
    model = VicinalSVC(error_columns={column: column + 10 for column in range(10)})
    times = _time_model(model, np.hstack([X_noisy, errors]), y)[:2]
    print_row(["VicinalSVC with errors", *map(format_duration, times)])


def benchmark_first_call() -> None:
    def time_script(code: str, **environment: str) -> float:
        script = f"import time; start = time.perf_counter(); {code}; print(time.perf_counter() - start)"
        return float(timing.run_python(script, **environment))

    fit_code = "import numpy as np; from vrmfuzzy import VicinalSVC; "
    fit_code += "X = np.random.default_rng(0).random((40, 4)); VicinalSVC().fit(X, X[:, 0] > 0.5)"
    import_time = min(time_script("import sklearn.svm") for _ in range(select_by_mode(3, 1)))
    with TemporaryDirectory() as cache_directory:
        environment = select_by_mode({"NUMBA_CACHE_DIR": cache_directory}, {})
        times = [time_script(fit_code, **environment) for _ in range(select_by_mode(2, 1))]
    print_header("First call in a process", ["job", "time"])
    print_row(["import sklearn.svm", format_duration(import_time)])
    for label, seconds in ("compiling", times[0]), ("compiled before", times[-1]):
        cell = f"{format_duration(seconds)} ({seconds / import_time:.1f} times that)"
        print_row([f"import and fit 40 rows, {label}", cell])


def benchmark_memory() -> None:
    print_header("Peak memory of the whole process", ["job", "time", "peak"])
    template = (
        "from benchmarks.speed import *; import time; X, y, _ = load_case('generated', {n_samples}, 10, 2); "
        "{setup}; start = time.perf_counter(); {statement}; "
        "print(time.perf_counter() - start, open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    error_setup = "X = np.hstack([X, np.full(X.shape, 0.3)]); "
    error_setup += "model = VicinalSVC(error_columns={c: c + 10 for c in range(10)})"
    error_rows = select_by_mode(10_000, 100)
    jobs = [
        ("fit {:,} x 10", 200_000, "model = VicinalSVC()", "model.fit(X, y)"),
        (
            "predict {:,} rows",
            1_000_000,
            "model = VicinalSVC().fit(X[:20_000], y[:20_000])",
            "model.predict(X)",
        ),
        ("fit and predict {:,} x 10 with errors", error_rows, error_setup, "model.fit(X, y).predict(X)"),
    ]
    for label, n_samples, setup, statement in select_by_mode(jobs, jobs[-1:]):
        output = timing.run_python(template.format(n_samples=n_samples, setup=setup, statement=statement))
        seconds, kilobytes = map(float, output.split())
        print_row([label.format(n_samples), format_duration(seconds), f"{kilobytes / 1024:.0f} MB"])


if __name__ == "__main__":
    timing.print_machine()
    timing.run_sections(
        fit_predict=benchmark_fit_predict,
        corners=benchmark_corner_cases,
        catboost=benchmark_catboost,
        other_kernels=benchmark_other_kernels,
        with_errors=benchmark_error_columns,
        first_call=benchmark_first_call,
        memory=benchmark_memory,
    )
