"""Text summaries of an analysis and of a saved model. The HTML report reuses their phrases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import is_regressor

from vrmfuzzy._utils.formatting import truncate_text
from vrmfuzzy.outliers.cellwise import MIN_VALUE_COUNT
from vrmfuzzy.pipeline.evaluation import CrossValidationResult
from vrmfuzzy.pipeline.evaluation_summary import ErrorEstimate
from vrmfuzzy.pipeline.prediction import DEFAULT_COVERAGE, Model
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.reporting.analysis import TableAnalysis
from vrmfuzzy.tables.fitted_columns import FittedCategoricalColumn
from vrmfuzzy.tables.names import format_list
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget

PERSISTENCE_LABEL = "the nearest training value in the series"
# With these four limits, the summary and the notes on the table fit on one screen.
_MAX_LISTED_ITEMS = 5
_MAX_OUTLIERS = 3
_MAX_COLUMNS = 30
_MAX_REASON_LENGTH = 140
_OUTLIER_RMSE_RATIO = 0.7  # below this RMSE ratio, the outliers account for over half of the squared error


@dataclass(frozen=True)
class ErrorFormatter:
    """Formats the errors of `estimate`. Calling it formats one error, as an RMSE or as a percentage."""

    estimate: ErrorEstimate
    is_regression: bool

    @classmethod
    def from_result(cls, cv: CrossValidationResult) -> ErrorFormatter:
        """Create the formatter for the estimate of `cv`."""
        return cls(cv.estimate, cv.test_target.task == "regression")

    def __call__(self, error: float) -> str:
        """Format `error` without the name of the metric."""
        return format(error, ".4g" if self.is_regression else ".1%")

    @property
    def metric_name(self) -> str:
        """The name of the error metric."""
        suffix = " (mean over classes)" * self.estimate.is_balanced
        return "RMSE" if self.is_regression else f"error rate{suffix}"

    @property
    def model_error_text(self) -> str:
        """The model's error and its standard error."""
        standard_error = format(self.estimate.standard_error, ".2g" if self.is_regression else ".1%")
        return f"{self(self.estimate.error)} +/- {standard_error}"

    @property
    def baseline_label(self) -> str:
        """What the constant baseline predicts."""
        return "the mean" if self.is_regression else "the majority class"

    @property
    def best_baseline_label(self) -> str:
        """What the better baseline predicts."""
        return PERSISTENCE_LABEL if self.estimate.is_persistence_better else self.baseline_label

    @property
    def block_formatter(self) -> ErrorFormatter | None:
        """The formatter for the second estimate, by contiguous blocks, if there is one."""
        estimate = self.estimate.block_estimate
        return ErrorFormatter(estimate, self.is_regression) if estimate else None

    @property
    def block_comparison(self) -> str:
        """The errors of the model and of the better baseline on contiguous blocks, or "" if not tested."""
        if (blocks := self.block_formatter) is None:
            return ""
        return (
            f"If the rows form a series, the error on a new block of it: {blocks.model_error_text} "
            f"{self.metric_name}, against {self(blocks.estimate.best_baseline_error)} for "
            f"{blocks.best_baseline_label}"
        )

    @property
    def no_skill_warning(self) -> str:
        """The warning for a model that does not beat the better baseline."""
        if (blocks := self.block_formatter) and not self.estimate.is_within_baseline_error:
            return (
                f"On contiguous blocks, the model is not clearly better than always predicting "
                f"{blocks.best_baseline_label}. If the rows form a series, it may only track their drift."
            )
        return f"The model is not clearly better than always predicting {self.best_baseline_label}."

    def format_lines(self) -> Iterator[str]:
        """Yield the errors of the model and of the baselines, and the number of test rows."""
        estimate, metric = self.estimate, self.metric_name
        yield f"Estimated error on new rows: {self.model_error_text} {metric}"
        yield f"Baseline, always predicting {self.baseline_label}: {self(estimate.baseline_error)} {metric}"
        if estimate.is_persistence_better:
            yield f"Baseline, predicting {PERSISTENCE_LABEL}: {self(estimate.best_baseline_error)} {metric}"
        yield f"Cross-validated on {estimate.test_row_count:,} rows, each held out from tuning and fitting"


def compute_recall_counts(cv: CrossValidationResult, y: ClassificationTarget) -> list[tuple[str, int, int]]:
    """Return (label, correct count, row count) for each class of the test rows `y`, lowest recall first."""
    correct = y.count_classes(1 - y.compute_losses(cv.y_pred)).astype(int)
    records = zip(map(str, y.labels), correct.tolist(), y.count_classes().tolist(), strict=True)
    return sorted((record for record in records if record[2]), key=lambda record: record[1] / record[2])


def format_r2_and_coverage(cv: CrossValidationResult, y_true: RegressionTarget) -> str:
    """State R² and the empirical coverage. A censored value is covered if the interval meets its bound."""
    nearest = y_true.values.clip(*cv.predictions[["lower", "upper"]].to_numpy(float).T)
    r2, coverage = y_true.compute_metrics(cv.y_pred)["r2"], np.mean(y_true.compute_losses(nearest) == 0)
    r2_text = "undefined" if np.isnan(r2) else f"{r2:.{2 if r2 < 0.99 else 4}f}"
    intervals = f"{DEFAULT_COVERAGE:.0%} prediction intervals"
    return f"R² is {r2_text}, and the {intervals} covered {coverage:.0%} of the true values"


def summarize_analysis(analysis: TableAnalysis) -> Iterator[str]:
    """Yield the lines that `vrm fit` prints about its results. The first is the error estimate."""
    if (cv := analysis.cv_result) is None or (evaluation := analysis.model.evaluation_) is None:
        yield "Estimated error: unknown, as there are too few rows or groups to hold any out"
    else:
        yield from (formatter := ErrorFormatter.from_result(cv)).format_lines()
        if isinstance(y_true := cv.test_target, RegressionTarget):
            yield format_r2_and_coverage(cv, y_true)
        else:
            counts = compute_recall_counts(cv, y_true)
            recalls = [f"{truncate_text(name, 24)} {correct / total:.0%}" for name, correct, total in counts]
            yield f"Recall (correct per class), lowest first: {format_list(recalls, _MAX_LISTED_ITEMS)}"
        if formatter.block_comparison:
            yield formatter.block_comparison
        if analysis.importances:
            yield _format_top_features(evaluation.top_features)
        else:
            yield "Permutation importance: not shown, since the model may not beat the baseline"
    if count := len(analysis.outliers):
        yield f"Suspected outliers: {count:,}" + ", such as" * (count > _MAX_OUTLIERS)
        for outlier in analysis.outliers[:_MAX_OUTLIERS]:
            reason = truncate_text(outlier.reason, _MAX_REASON_LENGTH)
            yield f"  {analysis.format_location(outlier.row)}, {reason}"
        if impact := describe_outlier_impact(analysis):
            yield f"  {impact}"
    else:
        is_testable = len(analysis.is_inlier) >= MIN_VALUE_COUNT
        yield f"Suspected outliers: {'none found' if is_testable else 'too few rows to test'}"


def describe_outlier_impact(analysis: TableAnalysis) -> str | None:
    """State the RMSE without the suspected outliers, if they dominate it. Otherwise return None."""
    if (cv := analysis.cv_result) is None or cv.test_target.task == "classification":
        return None
    error = cv.filter_rows(analysis.is_inlier).estimate.error
    if error >= _OUTLIER_RMSE_RATIO * cv.estimate.error:
        return None
    return f"Without suspected outliers, the RMSE is {error:.4g}. Correct any data-entry errors, and refit."


def _format_top_features(labels: Sequence[str]) -> str:
    names = format_list(labels, _MAX_LISTED_ITEMS) or "no single column is significant"
    return f"Top columns by permutation importance: {names}"


def summarize_model(model: Model) -> Iterator[str]:
    """Yield the lines of `vrm show`: the estimator, target, input columns, error and top features."""
    yield f"Model: {type(model.to_numeric_estimator()).__name__}"
    task = "regression" if is_regressor(model) else f"classes {format_list(list(map(str, model.classes_)))}"
    yield "Target: " + (f"{model.target}, {task}" if getattr(model, "target", "") else task)
    yield from _describe_columns(model)
    if isinstance(model, TableModel) and (evaluation := model.evaluation_):
        yield from (formatter := ErrorFormatter(evaluation.estimate, is_regressor(model))).format_lines()
        if formatter.block_comparison:
            yield formatter.block_comparison
        is_competitive = evaluation.estimate.is_baseline_competitive
        yield formatter.no_skill_warning if is_competitive else _format_top_features(evaluation.top_features)
        return
    yield "Estimated error: not recorded in this file"
    if (weights := getattr(model, "feature_importances_", None)) is not None:
        names = getattr(model, "feature_names_in_", [f"column {i + 1}" for i in range(len(weights))])
        ranked = [f"{names[i]} ({weights[i]:.0%})" for i in np.argsort(-weights, kind="stable") if weights[i]]
        yield f"Feature importance, from the training rows only: {format_list(ranked, _MAX_LISTED_ITEMS)}"


def _describe_columns(model: Model) -> Iterator[str]:
    """Yield one line for each kind of input column that `model` reads."""
    if (encoding := model.encoding_) is None:
        yield f"Required columns: {model.n_features_in_:,} numeric, without names, in training order"
        return
    numeric, categorical = [], []
    for name in dict.fromkeys(encoding.source_features.values()):
        if isinstance(column := encoding.columns_by_name[name], FittedCategoricalColumn):
            categorical.append(f"{name} ({format_list(list(filter(None, column.categories)), 3)})")
        else:
            numeric.append(name)
    sections = {
        "Required numeric columns": numeric,
        "Required categorical columns": categorical,
        "Optional standard errors": [f"{name} +/- {bar}" for name, bar in encoding.error_bars.items()],
        "Optional limit flags": [f"{name} by {c.flag_column}" for name, c in encoding.limit_columns.items()],
    }
    yield from (f"{title}: {format_list(items, _MAX_COLUMNS)}" for title, items in sections.items() if items)
