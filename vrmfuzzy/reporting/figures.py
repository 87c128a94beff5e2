"""The figures of the HTML report. Each is one journal column wide, which also fits a phone screen."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.style import context
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy import ndarray
from scipy.stats import binomtest

from vrmfuzzy._utils.formatting import truncate_text
from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.inspection.partial_dependence import PartialDependence
from vrmfuzzy.inspection.permutation_importance import PermutationImportance
from vrmfuzzy.pipeline.evaluation import CrossValidationResult
from vrmfuzzy.plotting.confusion_matrix import draw_confusion_matrix
from vrmfuzzy.plotting.style import (
    PAGE_WIDTH,
    StyleOptions,
    get_color,
    get_journal_style,
    get_marker,
    set_decimal_log_ticks,
)
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget

MAX_POINTS, MAX_ERROR_BARS = 1_000, 100  # more would overlap
MAX_CURVES = 5  # classes that can be distinguished in one partial dependence plot
MAX_NAME_LENGTH = 24  # characters of a column name that fit in an axis label
_LOG_SCALE_RATIO = 100  # above this ratio of maximum to minimum, small values would overlap on a linear axis
_PROBABILITY_BIN_EDGES = (0.5, 0.7, 0.8, 0.9, 0.97)  # denser toward 1, where most predictions lie
_MIN_BIN_ROWS = 10  # a smaller bin would show only noise, so it is merged with its neighbor
_CONFUSION_ROW_WIDTH = 190  # the font size in points times the number of digits that fit in one matrix row
_MAX_TICK_CHARACTERS = 40  # longer tick labels, in total, are rotated
_ROTATED_TICK_HEIGHT = 0.6  # inches


def render_svg(draw: Callable[..., None], *args: object) -> bytes:
    """Call `draw(ax, *args)` on a new figure, and return it as reproducible SVG.

    Text is not converted to paths, so it stays editable, and a browser can find a font for any script.
    """
    style = get_journal_style()
    style["font.family"].append("sans-serif")
    style |= {"svg.fonttype": "none", "svg.hashsalt": "", "savefig.bbox": None}
    style |= {"axes.spines.top": False, "axes.spines.right": False, "axes.formatter.useoffset": False}
    style |= {"legend.fontsize": 7, "legend.columnspacing": 1, "legend.handlelength": 1.4}
    with context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((PAGE_WIDTH / 2, 2.6), layout="constrained")
        draw(figure.subplots(), *args)
        figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def _get_figure(ax: Axes) -> Figure:
    return cast(Figure, ax.figure)  # `render_svg` creates no subfigures


def draw_predicted_vs_actual(
    ax: Axes, cv: CrossValidationResult, y_true: RegressionTarget, name: str, is_inlier: ndarray
) -> None:
    """Plot the out-of-fold predictions and their intervals against the target `name`.

    The axes span only the inliers, so that one data-entry error cannot dominate the axis limits.
    """
    _get_figure(ax).set_figheight(3.6)
    y, (y_pred, lower, upper) = y_true.values, cv.predictions.to_numpy(float).T
    values = np.append(y[is_inlier], y_pred[is_inlier]) if is_inlier.any() else y
    if values.min() > 0 and values.max() > _LOG_SCALE_RATIO * values.min():
        ax.set(xscale="log", yscale="log")
    ax.plot(*[[values.min(), values.max()]] * 2, "--", color="0.35", linewidth=0.8)
    ax.margins(0.07)
    limits = ax.get_xlim()
    ax.set(xlim=limits, ylim=limits, box_aspect=1, xlabel=f"actual {name}", ylabel=f"predicted {name}")
    if ax.get_xscale() == "linear":
        ax.locator_params(nbins=5)
    else:
        set_decimal_log_ticks(ax.xaxis)
        set_decimal_log_ticks(ax.yaxis)

    inliers = np.flatnonzero(is_inlier)[y[is_inlier].argsort()]
    bars = inliers[sample_systematically(len(inliers), MAX_ERROR_BARS)]
    points = np.union1d(inliers[sample_systematically(len(inliers), MAX_POINTS)], bars)
    ax.vlines(y[bars], lower[bars], upper[bars], lw=0.6, alpha=0.6, color=get_color(5), label="90% interval")
    if y_true.errors is not None:
        left, right = y[bars] + np.outer([-1, 1], y_true.errors[bars])
        ax.hlines(y_pred[bars], left, right, colors="0.3", lw=0.6, label="standard error")
    for flag, marker, label in (0, "o", None), (1, "<", "upper limit"), (-1, ">", "lower limit"):
        if len(rows := points[y_true.censoring[points] == flag]):
            color, size = (get_color(2), 4) if flag else (get_color(0), 3)
            ax.plot(y[rows], y_pred[rows], marker, label=label, color=color, ms=size, mew=0, alpha=0.75)
    if not is_inlier.all():
        outliers = np.array([y, y_pred])[:, ~is_inlier][:, :MAX_ERROR_BARS].clip(*limits)
        ax.plot(*outliers, "x", color=get_color(1), ms=4.5, clip_on=False, label="suspected outlier")
    _get_figure(ax).legend(loc="outside upper center", ncols=3)


def draw_held_out_confusion(
    ax: Axes, cv: CrossValidationResult, y_true: ClassificationTarget, name: str
) -> None:
    """Draw the confusion matrix of the out-of-fold predictions of the target `name`."""
    _get_figure(ax).set_figheight(3.2)
    ax.set(xticks=[], yticks=[], box_aspect=1, xlabel=f"predicted {name}", ylabel=f"actual {name}")
    draw_confusion_matrix(ax, y_true, cv.y_pred)
    if ax.texts:  # an annotated matrix is small enough to draw as vector graphics
        (image,), centers = ax.images, np.arange(len(y_true.labels))
        ax.pcolormesh(centers, centers, np.asarray(image.get_array()), cmap=image.cmap, vmin=0, vmax=1)
        image.remove()
    digit_count = len(str(y_true.count_classes().max()))
    for text in ax.texts:
        text.set_fontsize(min(9, _CONFUSION_ROW_WIDTH / (len(y_true.labels) * digit_count)))
    ax.spines[:].set_visible(True)


def draw_calibration_curve(ax: Axes, cv: CrossValidationResult) -> None:
    """Draw a reliability diagram: accuracy against the top-class probability, with Wilson score intervals."""
    _get_figure(ax).set_figheight(3.2)
    confidence, is_correct = cv.probabilities.max(axis=1), cv.test_target.compute_losses(cv.y_pred) == 0
    edges = [0.0]
    for edge in _PROBABILITY_BIN_EDGES:
        n_below = ((edges[-1] <= confidence) & (confidence < edge)).sum()
        if min(n_below, (confidence >= edge).sum()) >= _MIN_BIN_ROWS:
            edges.append(edge)
    bins = np.digitize(confidence, edges)
    for mask in (bins == index for index in np.unique(bins)):
        x, test = confidence[mask].mean(), binomtest(int(is_correct[mask].sum()), int(mask.sum()))
        ax.vlines(x, *test.proportion_ci(method="wilson"), color=get_color(0), lw=0.8)
        ax.plot(x, test.statistic, "o", color=get_color(0), ms=4)
        ax.text(x, 1.04, f"{test.n:,}", ha="center", va="bottom", rotation=90, size=6.5, color="0.3")
    ax.plot([0, 1], [0, 1], "--", color="0.35", linewidth=0.8)
    ax.set(xlim=(max(min(confidence.min() - 0.05, 0.5), 0), 1.02), ylim=(-0.02, 1.02))
    ax.set(xlabel="probability of the predicted class", ylabel="correct predictions")
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(PercentFormatter(1, 0))


def _get_bar_colors(importances: Sequence[PermutationImportance]) -> list[str]:
    return [get_color(0) if importance.is_significant else "0.75" for importance in importances]


def draw_importances(ax: Axes, items: Sequence[PermutationImportance], label: str, scale: float) -> None:
    """Draw a bar for each of `items`, multiplied by `scale`, along an axis named `label`."""
    _get_figure(ax).set_figheight(0.7 + 0.24 * len(items))
    values, low, high = scale * np.array([item.loss_increase for item in items]).T
    ax.barh(y := np.arange(len(items)), values, 0.65, color=_get_bar_colors(items))
    ax.hlines(y, low, high, color="black", lw=0.8)
    ax.axvline(0, color="0.35", lw=0.6)
    groups, length = [item.group.names for item in items], MAX_NAME_LENGTH - 4
    ax.set_yticks(y, [truncate_text(name, length) + f" +{len(rest)}" * bool(rest) for name, *rest in groups])
    ax.set_ylim(len(y) - 0.4, -0.6)
    ax.locator_params("x", nbins=4)
    _get_figure(ax).supxlabel(label, size=8)


def draw_spectrum(ax: Axes, spectrum: PermutationImportance, mean: ndarray, label: str, scale: float) -> None:
    """Draw the importance of each band, multiplied by `scale`, below the `mean` spectrum."""
    _get_figure(ax).set_figheight(3.0)
    values, low, high = scale * np.array([band.loss_increase for band in spectrum.bands]).T
    edges = np.array([[band.group.axis[0], band.group.axis[-1]] for band in spectrum.bands])
    widths = np.ptp(edges, axis=1) + np.abs(np.diff(spectrum.group.axis)).min() / 2
    ax.bar(edges.mean(axis=1), values, widths, color=_get_bar_colors(spectrum.bands))
    ax.vlines(edges.mean(axis=1), low, high, color="black", lw=0.8)
    ax.axhline(0, color="0.35", lw=0.6)
    ax.set(xlabel=f"channel: {truncate_text(spectrum.group.label, 28)}", ylabel=label)
    inset = ax.inset_axes((0, 1.03, 1, 0.25), sharex=ax)
    inset.plot(spectrum.group.axis, mean, color=get_color(1), lw=0.9)
    inset.set_title("mean spectrum", size=7, color=get_color(1), pad=1)
    inset.set_axis_off()


def draw_partial_dependence(
    ax: Axes, pdp: PartialDependence, outputs: dict[int, str], label: str, y_range: tuple[float, float]
) -> None:
    """Draw the final model's curves over thinner ones of the folds' models.

    `outputs` maps the index of each output to draw to its legend entry, and `label` names the y axis. That
    axis covers `y_range`, which all plots of a report share so that they can be compared.
    """
    is_categorical, height = pdp.grid_values.dtype == object, 2.9 if len(outputs) > 1 else 2.6
    grid = np.arange(len(pdp.grid_values)) if is_categorical else pdp.grid_values
    style: StyleOptions = {"ls": "", "ms": 4.5} if is_categorical else {"lw": 1.6, "ms": 3.5, "markevery": 6}
    for index, (output, name) in enumerate(outputs.items()):
        final_curve, *fold_curves = pdp.curves[:, :, output]
        x, color = grid + is_categorical * 0.12 * (index - (len(outputs) - 1) / 2), get_color(index)
        for curve in fold_curves:
            mask = ~np.isnan(curve)
            ax.plot(x[mask], curve[mask], "_" if is_categorical else "-", color=color, lw=0.5, alpha=0.45)
        marker = get_marker(index) if is_categorical or len(outputs) > 1 else ""
        ax.plot(x, final_curve, marker=marker, color=color, label=truncate_text(name, 14), **style)
    if is_categorical:
        names = [truncate_text(category, 14) for category in pdp.grid_values]
        is_rotated = max(map(len, names)) * len(names) > _MAX_TICK_CHARACTERS
        ax.set_xticks(grid, names, rotation=90 * is_rotated)
        height += _ROTATED_TICK_HEIGHT * is_rotated
        ax.set_xlim(-0.5, len(names) - 0.5)
    else:
        rug = pdp.rug_values, np.full(len(pdp.rug_values), 0.02)
        ax.plot(*rug, "|", ms=5, transform=ax.get_xaxis_transform(), color="0.3", mew=0.5, alpha=0.6)
        ax.locator_params("x", nbins=5, integer=bool((grid % 1 == 0).all()))
    ax.set(xlabel=truncate_text(pdp.name), ylabel=label)
    ax.update_datalim([(grid[0], y) for y in y_range])
    ax.margins(y=0.08)
    _get_figure(ax).set_figheight(height)
    if len(outputs) > 1:
        _get_figure(ax).legend(loc="outside upper center", ncols=3)
