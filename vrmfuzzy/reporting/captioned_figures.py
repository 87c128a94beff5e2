"""The selection of figures for a report, and their captions."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from vrmfuzzy._utils.formatting import truncate_text
from vrmfuzzy.inspection.partial_dependence import PartialDependence, compute_partial_dependence
from vrmfuzzy.pipeline.evaluation import CrossValidationResult
from vrmfuzzy.reporting import figures
from vrmfuzzy.reporting.analysis import TableAnalysis
from vrmfuzzy.reporting.figures import MAX_CURVES, MAX_ERROR_BARS, MAX_NAME_LENGTH, MAX_POINTS, render_svg
from vrmfuzzy.tables.names import format_list
from vrmfuzzy.tables.table import Table
from vrmfuzzy.targets import ClassificationTarget

MAX_IMPORTANCE_BARS = 12  # keeps the figure about square
_MAX_PDP_FIGURES = 6  # two rows of partial dependence plots (PDPs) on the page
_MAX_PDP_CLASSES = 12  # with more, the rows that a curve is averaged over hold too few of each class


@dataclass(frozen=True)
class CaptionedFigure:
    """An SVG image as a `data_uri`, with its `caption`. `name` is a file stem, never user input."""

    name: str
    caption: str
    data_uri: str


def _render_figure(name: str, caption: str, draw: Callable[..., None], *args: object) -> CaptionedFigure:
    encoded = b64encode(render_svg(draw, *args)).decode()
    return CaptionedFigure(name, caption, f"data:image/svg+xml;base64,{encoded}")


def iter_prediction_figures(analysis: TableAnalysis, cv: CrossValidationResult) -> Iterator[CaptionedFigure]:
    """Yield a confusion matrix and a reliability diagram, or a plot of predicted against actual values."""
    y_true, name = cv.test_target, truncate_text(analysis.model.target, MAX_NAME_LENGTH)
    if isinstance(y_true, ClassificationTarget):
        caption = (
            "Confusion matrix. Correct predictions lie on the diagonal. A darker square holds a larger "
            "fraction of its actual class. Classes are in sorted order, from the top left."
        )
        yield _render_figure("confusion", caption, figures.draw_held_out_confusion, cv, y_true, name)
        caption = (
            "Reliability diagram. If the predicted probabilities are accurate, the points lie near the "
            "dashed line. Each point has its number of rows above it, and a 95% confidence interval."
        )
        if cv.block_ids.max() + 1 < len(cv.rows):
            caption += " The intervals are too short here, because they treat related rows as independent."
        yield _render_figure("reliability", caption, figures.draw_calibration_curve, cv)
        return
    is_inlier = analysis.is_inlier[cv.test_indices]
    caption = "Each point is a row. Perfect predictions would lie on the dashed line."
    if is_inlier.sum() > MAX_ERROR_BARS:
        points = f" and {MAX_POINTS:,} have points" * bool(is_inlier.sum() > MAX_POINTS)
        caption += f" Only {MAX_ERROR_BARS} rows have bars{points}, chosen evenly along the target."
    if y_true.censoring.any():
        caption += " An arrow marks a censored value (only a bound), and points toward the true value."
    if not is_inlier.all():
        caption += " A suspected outlier beyond the axis range is drawn on the edge."
    yield _render_figure("held-out", caption, figures.draw_predicted_vs_actual, cv, y_true, name, is_inlier)


def iter_importance_figures(analysis: TableAnalysis) -> Iterator[CaptionedFigure]:
    """Yield a bar chart of the permutation importances, and one of the bands of each spectrum.

    The first is omitted if its only bar would be a spectrum.
    """
    is_regression = analysis.table.target.task == "regression"
    axis = ("increase in RMSE", 1) if is_regression else ("decrease in probability (% points)", 100)
    top = analysis.importances[:MAX_IMPORTANCE_BARS]
    if len(top) > 1 or (top and not top[0].bands):
        caption = "Lines are 95% confidence intervals. A gray bar is negligible, or could be due to chance."
        if any(len(importance.group.names) > 1 for importance in top):
            caption += " A name followed by +N stands for a group with N more columns."
        if len(analysis.importances) > len(top):
            caption += f" These are the top {len(top)} of {len(analysis.importances):,}."
        yield _render_figure("importances", caption, figures.draw_importances, top, *axis)
    for number, spectrum in enumerate((item for item in analysis.importances if item.bands), 1):
        mean = analysis.table.features[list(spectrum.group.names)][analysis.is_inlier].mean().to_numpy()
        caption = (
            f"The spectrum {spectrum.group.label}, one band at a time, with 95% confidence intervals. A "
            "permuted band is first matched to its new row's offset, slope and scale. A model also uses "
            "bands to correct others, so a tall bar need not be a peak of what is measured."
        )
        yield _render_figure(f"spectrum-{number}", caption, figures.draw_spectrum, spectrum, mean, *axis)


def iter_pdp_figures(
    analysis: TableAnalysis, cv: CrossValidationResult, source: Table
) -> Iterator[CaptionedFigure]:
    """Yield a partial dependence plot for each of the top significant feature groups, except spectra."""
    target, model = analysis.table.target, analysis.model
    groups = [item.group for item in analysis.importances if item.is_significant and not item.bands]
    if not groups or len(target.classes.labels) > _MAX_PDP_CLASSES:
        return
    pdps = compute_partial_dependence(model, cv, groups[:_MAX_PDP_FIGURES], analysis.is_inlier)
    outputs, label = {0: ""}, f"predicted {truncate_text(model.target, 20)}"
    if isinstance(target, ClassificationTarget):
        ranges = np.max([np.ptp(pdp.curves[0], axis=0) for pdp in pdps], axis=0)
        indices = [1] if len(ranges) == 2 else sorted(np.argsort(-ranges)[:MAX_CURVES])
        outputs = {index: str(target.labels[index]) for index in indices}
        label = "probability" + f" of {truncate_text(outputs[indices[0]], 16)}" * (len(indices) == 1)
    values = np.concatenate([pdp.curves[:, :, list(outputs)] for pdp in pdps], axis=None)
    y_range = np.nanmin(values) if target.task == "regression" else 0, np.nanmax(values)
    for number, pdp in enumerate(pdps, 1):
        caption = f"Partial dependence on {pdp.name}."
        if pdp.correlated_features:
            caption += f" Correlated columns vary with it: {format_list(pdp.correlated_features, 3)}."
        if pdp.is_truncated:
            caption += f" Only its {len(pdp.grid_values)} most frequent categories are shown."
        if pdp.has_missing_indicator:
            caption += " The model also uses whether it is missing, which is not shown."
        args = _restore_category_names(pdp, source), outputs, label, y_range
        yield _render_figure(f"partial-dependence-{number}", caption, figures.draw_partial_dependence, *args)


def _restore_category_names(pdp: PartialDependence, source: Table) -> PartialDependence:
    """Replace the model's normalized, lowercase categories with their text in `source`."""
    if pdp.grid_values.dtype != object:
        return pdp
    column = source.find_columns([pdp.name])[pdp.name]
    texts = dict(zip(column.categories.names, column.unique_texts, strict=True))
    return replace(pdp, grid_values=np.array([texts.get(name, name) for name in pdp.grid_values], object))
