"""The `vrm` commands that `benchmarks.features` times, each with an equivalent scikit-learn script."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from benchmarks.timing import VRM_COMMAND, select_by_mode
from benchmarks.workloads import FEATURES, MODELS, ROW_COUNT, make_table, to_text_cells

type Job = tuple[str, int, list[str], list[str]]  # label, size, command, baseline command

# Fragments of the baseline scripts, whose only argument is the path of the table.
_READ_CODE = (
    "import sys, joblib, pandas as pd; from sklearn import model_selection as ms, svm; "
    "X = pd.read_csv(sys.argv[1]); y = X.pop('y'); "
)
_GRID_CODE = _READ_CODE + (
    "grid = {'C': [.25, 1, 4, 16, 64, 256], 'gamma': [1/128, 1/32, 1/8, 1/2]}; "
    "model = ms.GridSearchCV(svm.SVC(), grid, n_jobs=-1); "
)
_PLOT_CODE = (
    "import matplotlib.pyplot as plt; plt.hist(scores); "
    "plt.savefig(sys.argv[1] + '.png'); plt.savefig(sys.argv[1] + '.pdf')"
)
_PLUGIN_CODE = "def make_constant_radii(X, y):\n    return [0.05] * len(X)\n"
# Quick mode runs one model, because each costs two processes and their imports.
_MODEL_LABELS = select_by_mode(list(MODELS), ["error bars"])


def iter_jobs(scale: int, directory: Path) -> Iterator[Job]:
    """Yield the jobs at `scale` times the typical size.

    Run each job before requesting the next: they overwrite the same input files in `directory`.
    """
    yield from _iter_experiment_jobs(scale, directory)
    yield from _iter_model_jobs(scale, directory)


def _make_script_command(code: str, table_path: str) -> list[str]:
    return [sys.executable, "-c", code, table_path]


def _iter_experiment_jobs(scale: int, directory: Path) -> Iterator[Job]:
    table_path, config_path, size = str(directory / "table.csv"), directory / "config.yaml", ROW_COUNT * scale

    def prepare_run(**config: Any) -> list[str]:
        dataset = {"name": "table", "path": table_path, "target": "y"}
        config_path.write_text(yaml.safe_dump({"dataset": dataset, **config}))
        return [*VRM_COMMAND, "run", str(config_path), "--out", str(directory)]

    def make_baseline_command(label: str) -> list[str]:
        code = "import sys; from benchmarks.workloads import run_baseline; "
        code += f"scores = run_baseline(sys.argv[1], {label!r}); "
        return _make_script_command(code + _PLOT_CODE, table_path)

    for label in _MODEL_LABELS:
        params, variant = MODELS[label]
        make_table(size, variant).to_csv(table_path, index=False)
        yield f"run: {label}", size, prepare_run(model={"tol": 1e-3, **params}), make_baseline_command(label)

    make_table(size).to_csv(table_path, index=False)
    (plugin_path := directory / "rule.py").write_text(_PLUGIN_CODE)
    command = prepare_run(model={"tol": 1e-3, "radius": "rule:make_constant_radii"})
    command += ["--plugin", str(plugin_path)]
    yield "run: a plugin's rule", size, command, make_baseline_command("radius none")

    make_table(300).to_csv(table_path, index=False)
    n_draws = select_by_mode(100, 2) * scale
    code = f"scores = ms.cross_val_score(svm.SVC(), X, y, cv=ms.ShuffleSplit({n_draws}, test_size=0.2)); "
    baseline = _make_script_command(_READ_CODE + code + _PLOT_CODE, table_path)
    yield (
        "run: study and report (draws)",
        n_draws,
        prepare_run(model={"tol": 1e-3}, repeats=n_draws),
        baseline,
    )


def _iter_model_jobs(scale: int, directory: Path) -> Iterator[Job]:
    table_path, model_path = str(directory / "table.csv"), str(directory / "model.vrm")

    def make_job(label: str, size: int, arguments: list[str], baseline_code: str) -> Job:
        return label, size, [*VRM_COMMAND, *arguments], _make_script_command(baseline_code, table_path)

    size = select_by_mode(100, 30) * scale
    make_table(size).to_csv(table_path, index=False)
    fit = ["fit", table_path, "--target", "y", "--out"]
    code = "ms.cross_val_score(model, X, y); joblib.dump(model.fit(X, y), sys.argv[1] + '.joblib')"
    yield make_job("fit", size, [*fit, model_path], _GRID_CODE + code)

    refit = [*fit, model_path + "2"]  # `show` and `predict` need the first model.
    flags = ["--report", str(directory / "page.html"), "--held-out", table_path + ".tsv"]
    code = "from benchmarks.workloads import write_baseline_report; "
    code += "write_baseline_report(X.assign(y=y), model, sys.argv[1])"
    yield make_job("fit --report --held-out", size, refit + flags, _GRID_CODE + code)

    code = "import sys, joblib; print(joblib.load(sys.argv[1] + '.joblib'))"
    yield make_job("show", size, ["show", model_path], code)

    n_repeats = select_by_mode(10, 2)
    compare = ["compare", table_path, "--target", "y", "--out", str(directory), "--repeats", str(n_repeats)]
    code = (
        "from sklearn.ensemble import RandomForestClassifier as Forest; "
        "forest = ms.GridSearchCV(Forest(), {'max_features': ['sqrt', 1.0]}, n_jobs=-1); "
        f"splits = ms.ShuffleSplit({n_repeats}, test_size=0.2); "
        "scores = [ms.cross_val_score(search, X, y, cv=splits) for search in (model, forest)]; "
    )
    yield make_job("compare", size, compare, _GRID_CODE + code + _PLOT_CODE)

    to_text_cells(_make_replicates(size)).to_csv(table_path, index=False)
    code = "from benchmarks.workloads import parse_text_cells; X = parse_text_cells(X); "
    code += "ms.cross_val_score(model, X, y, groups=X.index // 4, cv=ms.GroupKFold()); model.fit(X, y)"
    yield make_job("fit: replicates, cells of text", size, refit, _GRID_CODE + code)

    size = select_by_mode(100_000, 100) * scale
    make_table(size).to_csv(table_path, index=False)
    predict = ["predict", model_path, table_path, "--out", table_path + ".out"]
    write_code = ".to_csv(sys.argv[1] + '.out', index=False)"
    code = "X.assign(y=y, prediction=joblib.load(sys.argv[1] + '.joblib').predict(X))"
    yield make_job("predict", size, predict, _READ_CODE + code + write_code)
    code = "import sys, pandas; pandas.read_csv(sys.argv[1])"
    yield make_job("predict, against pandas' read and write alone", size, predict, code + write_code)


def _make_replicates(n_rows: int) -> pd.DataFrame:
    """Return a table in which each sample has four consecutive rows that differ by measurement noise."""
    frame = make_table(n_rows // 4).loc[np.arange(n_rows) // 4 % (n_rows // 4)]
    noise = np.random.default_rng(0).normal(scale=0.02, size=(n_rows, len(FEATURES)))
    return frame.assign(**(frame[FEATURES] + noise).round(4)).reset_index(drop=True)
