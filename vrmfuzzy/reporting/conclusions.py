"""The sentences of the HTML report that depend on the results."""

from collections.abc import Iterator

import numpy as np

from vrmfuzzy._utils.formatting import TextTable
from vrmfuzzy.inspection.baselines import BaselineResult, evaluate_half_data_fit, has_skill
from vrmfuzzy.pipeline.evaluation import CrossValidationResult
from vrmfuzzy.reporting.analysis import TableAnalysis
from vrmfuzzy.reporting.summary import PERSISTENCE_LABEL, ErrorFormatter, describe_outlier_impact
from vrmfuzzy.targets import ClassificationTarget

_MIN_TEST_BLOCKS = 30  # with fewer, the 95% interval of the standard error is wider than about ±25%
_MIN_CLASS_ROWS = 10  # with fewer, one row changes the recall by more than 10 percentage points
_SMALL_GAIN = 0.1  # a difference in error, relative to the model's error
_NEGLIGIBLE_GAIN = 0.02  # relative to the baseline's error, for a model whose own error is near 0


def format_conclusion(analysis: TableAnalysis, cv: CrossValidationResult, linear: BaselineResult) -> str:
    """State how the model compares with the better baseline and with the `linear` model."""
    formatter, estimate = ErrorFormatter.from_result(cv), cv.estimate
    comparison = (
        f"On held-out rows, its {formatter.metric_name} for {analysis.model.target} was "
        f"{formatter(estimate.error)}, against {formatter(estimate.best_baseline_error)} for the baseline "
        f"(predicting {formatter.best_baseline_label}) and {formatter(linear.error)} for a linear model."
    )
    if formatter.block_comparison:
        comparison += f" {formatter.block_comparison}."
    if analysis.importances and not has_skill(cv):
        return f"The model clearly beats the baseline only if suspected outliers are excluded. {comparison}"
    if estimate.is_baseline_competitive:
        scope = "" if estimate.is_within_baseline_error else " for a new part of a series"
        return f"{formatter.no_skill_warning} {comparison} Do not rely on its predictions{scope}."
    if not has_skill(cv):
        return f"The model may be better than the baseline, but that could be due to chance. {comparison}"
    if linear.excess_error.low > 0:
        narrowly = ", narrowly," * (linear.excess_error.value < _SMALL_GAIN * estimate.error)
        return f"The model beats the baseline and{narrowly} a linear model. {comparison}"
    if linear.excess_error.high < 0:
        return f"The model beats the baseline, but a linear model does better still. {comparison}"
    return f"The model beats the baseline, but is not clearly better than a linear model. {comparison}"


def build_baseline_table(formatter: ErrorFormatter, linear: BaselineResult) -> TextTable:
    """Tabulate the errors of the model, the `linear` model and the baselines."""
    rows = [
        ["this model", formatter.model_error_text.replace("+/-", "±")],
        ["linear model", formatter(linear.error)],
        [f"baseline: {formatter.baseline_label}", formatter(formatter.estimate.baseline_error)],
    ]
    if formatter.estimate.persistence_error is not None:
        rows.append([f"baseline: {PERSISTENCE_LABEL}", formatter(formatter.estimate.persistence_error)])
    return TextTable(["predictor", formatter.metric_name], rows)


def iter_caveats(analysis: TableAnalysis, cv: CrossValidationResult) -> Iterator[str]:
    """Yield the limitations of the error estimate that apply to this table."""
    rows, y_true = cv.rows, cv.test_target
    if impact := describe_outlier_impact(analysis):
        yield impact
    if rows.times is not None:
        yield "Later rows were forecast from earlier ones, so the earliest rows were never tested."
    elif rows.series_positions is not None:
        yield "The rows form a series, so contiguous blocks were held out. The error is that for a new block."
    elif cv.block_result:
        yield (
            "Neighboring rows are similar, as in a sorted table or a series. The error and the intervals "
            "apply to new rows from among these, and are optimistic for a new part of a series."
        )
    if (group_count := cv.group_ids.max() + 1) < len(rows):
        yield (
            f"The {len(rows):,} rows are {group_count:,} independent samples, and the rows of each were "
            "held out together. The error is that for a new sample."
        )
    if analysis.dependence.mode == "none":
        yield "Detection of replicates and series was off. If there are any, the error is underestimated."
    if (block_count := len(np.unique(cv.block_ids[cv.test_indices]))) < _MIN_TEST_BLOCKS:
        unit = "samples" if rows.series_positions is None else "contiguous blocks"
        yield f"Only {block_count} {unit} were tested, so all estimates and standard errors are imprecise."
    if isinstance(y_true, ClassificationTarget):
        if count := np.count_nonzero(y_true.count_classes() < _MIN_CLASS_ROWS):
            yield f"Recall is imprecise for {count} of the classes, with under {_MIN_CLASS_ROWS} rows tested."
    elif count := np.count_nonzero(y_true.censoring):
        yield (
            f"{count:,} of the tested values are censored: only a bound is known. A prediction within "
            "the bound counts as exact, so the error, R² and coverage are optimistic. The linear model and "
            "the mean treated the bounds as measurements, which puts them at a disadvantage."
        )


def describe_learning_curve(analysis: TableAnalysis, cv: CrossValidationResult) -> str:
    """Refit the model to half of the rows, and state whether more rows would reduce the error."""
    if (half := evaluate_half_data_fit(analysis.model, cv, analysis.seed)) is None:
        return "Very likely. There are too few rows even to try a fit to half of them."
    formatter, error = ErrorFormatter.from_result(cv), cv.estimate.error
    half_text, full_text = formatter(half.error), formatter(error)
    evidence = f"The error was {half_text} with half of the training rows, and {full_text} with all."
    if describe_outlier_impact(analysis):
        return f"Inconclusive, because suspected outliers dominate the error. {evidence}"
    if not has_skill(cv):
        return f"Inconclusive. {evidence} Either there are too few rows, or the columns are uninformative."
    if half.excess_error.low > 0:
        slightly = ", though only a little" * (half.excess_error.value < _SMALL_GAIN * error)
        return f"Probably{slightly}. {evidence} Doubling the rows again usually gains less than that."
    if not cv.test_target.compute_losses(cv.y_pred).any():
        return f"Every test row was predicted correctly, so more rows would mainly confirm that. {evidence}"
    if half.excess_error.high < max(_SMALL_GAIN * error, _NEGLIGIBLE_GAIN * cv.estimate.best_baseline_error):
        return f"Probably little. {evidence} New or more precise measurements are more likely to help."
    return f"Inconclusive. {evidence} A difference of that size could be due to chance."
