"""The contents of points.csv, trials.csv and summary.csv. `ownership` matches their headers."""

from math import floor, log10

import numpy as np
import pandas as pd

from vrmfuzzy.experiments.datasets.draws import Draw
from vrmfuzzy.experiments.report.formatting import count_distinct_draws
from vrmfuzzy.experiments.report.trial_table import TrialTable
from vrmfuzzy.experiments.running.fitting import FittedModel
from vrmfuzzy.experiments.running.trials import SingleRunResult
from vrmfuzzy.experiments.values import MetricsDict

# Relative precisions. Finer digits depend on the CPU: through BLAS in a fit, and through SIMD sin and cos in
# generated data.
_FIT_PRECISION, _DATA_PRECISION = 1e-6, 1e-9


def build_points_frame(result: SingleRunResult) -> pd.DataFrame:
    """Return one row per model and training point: the model's outputs, followed by the data."""
    draw, models = result.draw, result.fitted_models
    data = pd.DataFrame(draw.train.X[:, : len(draw.feature_names)], columns=list(draw.feature_names))
    data.insert(data.shape[1], draw.target_name, draw.train.target.written, allow_duplicates=True)
    if draw.line_numbers is None:
        data = data.apply(lambda column: _round_values(column.to_numpy(), _DATA_PRECISION))
    if not models:
        return data
    blocks = [pd.DataFrame({"model": name, **_compute_outputs(models[name], draw)}) for name in models]
    outputs = pd.concat(blocks, ignore_index=True)
    if draw.line_numbers is not None:
        outputs.insert(1, "line", np.tile(draw.line_numbers, len(models)))
    data = data.rename(columns=lambda name: f"{name} (data)" if name in outputs else name)
    return pd.concat([outputs, pd.concat([data] * len(models), ignore_index=True)], axis=1)


def _compute_outputs(model: FittedModel, draw: Draw) -> dict[str, np.ndarray]:
    """Return one model's rounded columns of points.csv."""
    train, svm = draw.train, model.svm
    is_classification = train.target.task == "classification"
    tolerance, y_pred = svm.tol if svm else 0.0, model.predict(train.X)
    if not is_classification:
        # `tol` is either absolute or relative to the target's standard deviation, so use the finer of both.
        tolerance *= min(1.0, train.target.values.std())
        y_pred = _round_values(y_pred, _FIT_PRECISION, tolerance)
    columns = {"fitted": y_pred}
    if svm:
        radii = svm.radii_.reshape(len(train), -1).mean(axis=1)  # A rule may return one radius per feature.
        columns["radius"] = _round_values(radii, _FIT_PRECISION)
        # A multiclass model has a coefficient against each other class. The largest in magnitude is written.
        largest = np.abs(svm.dual_coef_).argmax(axis=0)
        coefficients = np.zeros(len(train))
        coefficients[svm.support_] = svm.dual_coef_[largest, np.arange(len(largest))]
        columns["coefficient"] = _round_values(coefficients, _FIT_PRECISION, tolerance)
        if is_classification and len(svm.dual_coef_) == 1:
            decision = svm.decision_function(train.X[:, : model.column_count])
            columns["decision"] = _round_values(decision, _FIT_PRECISION, tolerance)
    return columns


def _round_values(values: np.ndarray, precision: float, tolerance: float = 0.0) -> np.ndarray:
    """Drop the digits below `tolerance`, and below `precision` times each value or, if smaller, the range."""
    if values.dtype.kind != "f":
        return values
    resolutions = np.maximum(tolerance, precision * np.fmin(np.abs(values), np.ptp(values) or np.inf))
    pairs = zip(values.tolist(), resolutions.tolist(), strict=True)
    # Adding 0.0 turns -0.0 into 0.0.
    return np.array([round(value, -floor(log10(step))) if step > 0 else value for value, step in pairs]) + 0.0


def build_trials_frame(study: TrialTable) -> pd.DataFrame:
    """Return one row per trial, with a column for each swept key, and "copy_of" if draws are duplicated."""
    trials, settings = study.trials.drop(columns="setting"), study.config.settings
    if "support_vectors" in trials:
        trials["support_vectors"] = trials["support_vectors"].astype("Int64")
    originals = np.array([study.find_original_draws(index) for index in range(len(settings))])
    original = pd.Series(originals[study.trials["setting"], trials["draw"]], dtype="Int64")
    if (is_duplicate := original != trials["draw"]).any():
        trials.insert(trials.shape[1] - 1, "copy_of", original.where(is_duplicate))
    points = pd.DataFrame([setting.sweep_point for setting in settings], dtype=object)
    return pd.concat([points.iloc[study.trials["setting"]].reset_index(drop=True), trials], axis=1)


def build_summary_frame(metrics: MetricsDict, metric_names: tuple[str, ...]) -> pd.DataFrame:
    """Return one row per setting and model, with the mean and the confidence interval of each metric."""
    suffixes = {"mean": "", "low": "_low", "high": "_high"}
    rows = [
        {**setting["at"], "model": name, "draws": draw_count, "failed": model["failed"]}
        | {metric + suffix: model[metric][key] for metric in metric_names for key, suffix in suffixes.items()}
        for setting, draw_count in zip(metrics["settings"], count_distinct_draws(metrics), strict=True)
        for name, model in setting["models"].items()
    ]
    return pd.DataFrame(rows, dtype=object)
