"""The tables and models that `benchmarks.features` times, and scikit-learn's nearest equivalents.

The timed baseline processes import this module, so it must not import vrmfuzzy.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import IterativeImputer
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR

from benchmarks.timing import select_by_mode

FEATURES = list("abcdefgh")
ERROR_COLUMNS: dict[str | int, str | int] = {name: f"e_{name}" for name in FEATURES}
LIMIT_COLUMNS = {name: f"{name}_lim" for name in FEATURES[:4]}
# label: (estimator parameters, `variant` of `make_table`).
MODELS: dict[str, tuple[dict[str, Any], str]] = {
    "radius none": ({"radius": "none"}, ""),
    "radius nearest": ({"radius": "nearest"}, ""),
    "radius fuzzy_knn": ({}, ""),
    "hard": ({"vicinity": "hard"}, ""),
    "Laplacian": ({"kernel": "laplacian"}, ""),
    "hard Laplacian": ({"kernel": "laplacian", "vicinity": "hard"}, ""),
    "6 classes": ({}, "multiclass"),
    "regression": ({}, "regression"),
    "error bars": ({}, "errors"),
    "missing values": ({}, "missing"),
    "a few missing values": ({}, "few missing"),
    "censored values": ({}, "censored"),
}
ROW_COUNT = select_by_mode(1500, 100)  # This is the typical size, including the test rows.


def make_table(n_samples: int, variant: str = "") -> pd.DataFrame:
    """Generate a table with the target "y". The default `variant` has two classes and exact features."""
    rng = np.random.default_rng(2007)
    X = rng.normal(size=(n_samples, 8)) @ (np.eye(8) + 0.3 * rng.normal(size=(8, 8)))
    signal = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 3 + X[:, 3] / 2 + 0.3 * rng.normal(size=n_samples)
    frame = pd.DataFrame(X, columns=FEATURES)
    if variant == "errors":
        errors = rng.choice([0.1, 1.0], X.shape)
        frame += errors * rng.normal(size=X.shape)
        frame[list(ERROR_COLUMNS.values())] = errors
    if variant.endswith("missing"):
        frame = frame.mask(rng.random(X.shape) < (0.1 if variant == "missing" else 0.004))
    if variant == "censored":
        for name, flag in LIMIT_COLUMNS.items():
            frame[flag], frame[name] = 1 * (frame[name] < -1), frame[name].clip(-1)
    labels = list("uvwxyz" if variant == "multiclass" else "uv")
    return frame.assign(
        y=signal if variant == "regression" else pd.qcut(signal, len(labels), labels).astype(str)
    ).round(4)


def split_table(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the first 80% of the rows for training, and the rest for testing."""
    train_size = len(frame) * 4 // 5
    return frame.iloc[:train_size], frame.iloc[train_size:]


def to_text_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Convert three columns to text: cells such as "6.1 ± 0.1", cells such as "<-1", and categories."""
    return frame.assign(
        a=frame["a"].astype(str) + " ± 0.1",
        b=frame["b"].astype(str).mask(frame["b"] < -1, "<-1"),
        c=pd.cut(frame["c"], 4, labels=list("pqrs")).astype(str),
    )


def parse_text_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Convert the output of `to_text_cells` to numbers with pandas alone."""
    numbers = {name: frame[name].str.extract(r"(-?[\d.]+)")[0].astype(float) for name in "ab"}
    return pd.get_dummies(frame.assign(**numbers), columns=["c"])


def write_baseline_report(frame: pd.DataFrame, model: Any, path: str) -> None:
    """Write out-of-fold predictions, and partial dependence plots of the three most important features."""
    import matplotlib.pyplot as plt
    from sklearn.inspection import PartialDependenceDisplay, permutation_importance
    from sklearn.model_selection import cross_val_predict

    X, y = frame[FEATURES], frame["y"]
    frame.assign(prediction=cross_val_predict(model, X, y)).to_csv(path + ".out")
    importances = permutation_importance(model.fit(X, y), X, y, random_state=0).importances_mean
    PartialDependenceDisplay.from_estimator(model, X, importances.argsort()[-3:], grid_resolution=20)
    plt.savefig(path + ".svg")
    plt.close()


def run_baseline(path: str, label: str) -> np.ndarray:
    """Return the test predictions of the baseline for `MODELS[label]` on the CSV file at `path`."""
    return make_baseline_job(label, *split_table(pd.read_csv(path)))()


def make_baseline_job(label: str, train: pd.DataFrame, test: pd.DataFrame) -> Callable[[], np.ndarray]:
    """Return a function that fits and predicts with scikit-learn's nearest equivalent of `MODELS[label]`."""
    params, variant = MODELS[label]
    kernel = (lambda a, b: laplacian_kernel(a, b, 1 / 8)) if "kernel" in params else "rbf"
    model = (SVR if variant == "regression" else SVC)(kernel=kernel, cache_size=2000)
    model = make_pipeline(IterativeImputer(random_state=0), model) if variant.endswith("missing") else model
    return lambda: model.fit(train[FEATURES], train["y"]).predict(test[FEATURES])
