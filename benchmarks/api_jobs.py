"""The Python calls that `benchmarks.features` times, each with its scikit-learn or pandas baseline."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from scipy.io.arff import loadarff
from sklearn.base import clone
from sklearn.svm import SVC

from benchmarks import workloads
from benchmarks.baselines import make_grid_search
from benchmarks.timing import select_by_mode
from benchmarks.workloads import ERROR_COLUMNS, FEATURES, ROW_COUNT, make_table
from vrmfuzzy import (
    AutoVicinalSVC,
    AutoVicinalSVR,
    VicinalSVC,
    VicinalSVR,
    load_model,
    make_report,
    save_model,
)
from vrmfuzzy.tables.dataset import load_table
from vrmfuzzy.tables.io.writer import write_csv
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions

type Job = tuple[str, int, Callable[[], object], Callable[[], object]]  # label, row count, call, baseline


def iter_jobs(scale: int, directory: Path) -> Iterator[Job]:
    """Yield the jobs at `scale` times the typical size. Some use an earlier one's result, so run in order."""
    yield from _iter_svm_jobs(scale)
    yield from _iter_auto_jobs(scale, directory)
    yield from _iter_file_jobs(scale, directory)


def _fit_predict(model: Any, train: pd.DataFrame, test: pd.DataFrame) -> object:
    return model.fit(train.iloc[:, :-1], train["y"]).predict(test.iloc[:, :-1])


def _iter_svm_jobs(scale: int) -> Iterator[Job]:
    column_params: dict[str, dict[str, Any]] = {
        "errors": {"error_columns": ERROR_COLUMNS},
        "censored": {"limit_columns": workloads.LIMIT_COLUMNS},
    }
    for label, (params, variant) in workloads.MODELS.items():
        train, test = workloads.split_table(make_table(ROW_COUNT * scale, variant))
        estimator_class = VicinalSVR if variant == "regression" else VicinalSVC
        model = estimator_class(**params, **column_params.get(variant, {}))
        baseline = workloads.make_baseline_job(label, train, test)
        yield label, ROW_COUNT * scale, partial(_fit_predict, model, train, test), baseline


def _iter_auto_jobs(scale: int, directory: Path) -> Iterator[Job]:
    size = select_by_mode(150, 30) * scale
    binary, regression, noisy = (make_table(size, variant) for variant in ("", "regression", "errors"))
    X, y, labels = regression[FEATURES], regression["y"], binary["y"]
    X_text, X_noisy = workloads.to_text_cells(binary[FEATURES]), noisy.iloc[:, :-1]
    svc, svr = (make_grid_search(8, is_classification, n_jobs=-1) for is_classification in (True, False))
    regressor, noisy_classifier = AutoVicinalSVR(), AutoVicinalSVC(error_columns=ERROR_COLUMNS)
    fit_svr = partial(svr.fit, X, y)
    jobs: dict[str, tuple[Callable, Callable]] = {
        "Auto, classification": (partial(AutoVicinalSVC().fit, X, labels), partial(svc.fit, X, labels)),
        "Auto, regression": (partial(regressor.fit, X, y), fit_svr),
        "Auto, censored target": (partial(AutoVicinalSVR().fit, X, y.clip(-1), target_limit=y < -1), fit_svr),
        "Auto, error bars": (
            partial(noisy_classifier.fit, X_noisy, noisy["y"]),
            partial(svc.fit, X_noisy[FEATURES], noisy["y"]),
        ),
        "Auto, a frame of text": (
            partial(AutoVicinalSVC().fit, X_text, labels),
            lambda: clone(svc).fit(workloads.parse_text_cells(X_text), labels),
        ),
        "Auto's intervals": (partial(regressor.predict_with_interval, X), partial(svr.predict, X)),
        "Auto's probabilities, error bars": (
            partial(noisy_classifier.predict_proba, X_noisy),
            partial(svc.predict, X_noisy[FEATURES]),
        ),
        "make_report": (
            partial(make_report, binary, "y"),
            partial(workloads.write_baseline_report, binary, svc, str(directory / "baseline")),
        ),
    }
    for label, (job, baseline) in jobs.items():
        yield label, size, job, baseline


def _write_arff(frame: pd.DataFrame, path: Path) -> None:
    header = "@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in FEATURES)
    path.write_text(header + "@attribute y {u,v}\n@data\n" + frame.to_csv(header=False, index=False))


def _iter_file_jobs(scale: int, directory: Path) -> Iterator[Job]:
    train, large = make_table(ROW_COUNT * scale), make_table(select_by_mode(10_000, 100) * scale)
    model, svc = (estimator.fit(train[FEATURES], train["y"]) for estimator in (VicinalSVC(), SVC()))
    X_test = large[FEATURES].iloc[: len(train)]
    yield "predict", len(X_test), lambda: model.predict(X_test), lambda: svc.predict(X_test)
    model_path, joblib_path, path = (directory / name for name in ("model.vrm", "model.joblib", "file"))
    yield "save", len(train), lambda: save_model(model, model_path), lambda: joblib.dump(svc, joblib_path)
    yield "load", len(train), lambda: load_model(model_path), lambda: joblib.load(joblib_path)
    yield "write a table", len(large), lambda: write_csv(large, path), lambda: large.to_csv(path, index=False)
    options, to_csv = (ReadOptions(), ColumnOptions(target="y")), partial(pd.DataFrame.to_csv, index=False)
    formats: dict[str, tuple[pd.DataFrame, Callable, Callable]] = {
        "CSV": (large, to_csv, pd.read_csv),
        "CSV of text": (
            workloads.to_text_cells(large),
            to_csv,
            lambda path: workloads.parse_text_cells(pd.read_csv(path)),
        ),
        "csv.gz": (large, to_csv, pd.read_csv),
        "Parquet": (large, pd.DataFrame.to_parquet, pd.read_parquet),
        "ARFF": (large, _write_arff, loadarff),
        "xlsx": (large[: len(X_test)], partial(pd.DataFrame.to_excel, index=False), pd.read_excel),
    }
    for name, (frame, write, read) in formats.items():
        write(frame, path := directory / f"table.{name.lower()}")
        yield f"read and type: {name}", len(frame), partial(load_table, path, *options), partial(read, path)
