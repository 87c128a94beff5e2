"""Plots of studies: each model's mean score and confidence interval, along a sweep or side by side."""

from functools import partial
from itertools import product
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vrmfuzzy._utils.formatting import format_number, truncate_text
from vrmfuzzy.experiments.report import formatting
from vrmfuzzy.experiments.report.trial_table import TrialTable
from vrmfuzzy.experiments.values import MetricsDict
from vrmfuzzy.metrics import METRICS
from vrmfuzzy.plotting import style

_MAX_PANELS = 12  # Four rows fill a page.
_MAX_TICKS = 10  # More labels would overlap.
_MAX_TICK_CHARACTERS = 70  # Unrotated tick labels of this total length span a page, with their spacing.
_MAX_DOTS = 300  # Per model. More dots would be indistinguishable.
# A model is off scale if its distance from the other models' scores exceeds this multiple of their range.
_OFF_SCALE_RATIO = 2


def _stack_intervals(intervals: list[MetricsDict]) -> np.ndarray:
    """Return the means, the lower bounds and the upper bounds in shape (3, n), with NaN for None."""
    return np.array([[interval[key] for interval in intervals] for key in ("mean", "low", "high")], float)


def _format_caption(metrics: MetricsDict) -> str:
    prefix = "mean and 95% interval over " if formatting.has_intervals(metrics) else ""
    return prefix + formatting.format_draw_count(metrics)


def plot_sweep(figure: Figure, study: TrialTable, metrics: MetricsDict) -> None:
    """Plot the mean scores against the first swept key, with a panel per combination of the other keys."""
    (x_key, *panel_keys), (x_values, *panel_values) = study.config.sweep, study.config.sweep.values()
    names, metric, options = study.config.model_names, metrics["metric"], study.config.figure
    points = [dict(zip(panel_keys, values, strict=True)) for values in product(*panel_values)]
    n_panels = min(len(points), _MAX_PANELS)
    axes = style.create_axes_grid(figure, n_panels, aspect=0.7 if n_panels == 1 else 0.8, margin=0.6)
    is_numeric = all(type(x) in (int, float) for x in x_values) and (len(x_values) > 2 or bool(options.log_x))
    xs = np.array(x_values, dtype=float) if is_numeric else np.arange(len(x_values), dtype=float)
    order = np.argsort(xs)

    for index, ax in enumerate(axes):
        settings, handles = metrics["settings"][index :: len(points)], []
        for k, name in enumerate(names):
            mean, low, high = _stack_intervals([s["models"][name][metric] for s in settings])[:, order]
            color = style.get_color(k)
            plot = partial(ax.plot, color=color, marker=style.get_marker(k), ms=3.5, lw=1.1)
            if is_numeric:
                ax.fill_between(xs[order], low, high, color=color, alpha=0.18, lw=0)
                handles += plot(xs[order], mean)
            else:
                offset = 0.5 * ((k + 0.5) / len(names) - 0.5)
                handles += plot(xs + offset, mean, linestyle="")
                ax.vlines(xs + offset, low, high, color=color, lw=1.1)
        title = formatting.format_sweep_point(points[index], formatting.format_key_label)
        title = truncate_text(title, 48 if n_panels < 3 else 30)
        ax.set_title(style.format_panel_title(index, n_panels, title))
        _format_x_axis(ax, xs, x_values, is_numeric, options.log_x)

    if options.log_y:
        axes[0].set_yscale("log")
        style.set_decimal_log_ticks(axes[0].yaxis)
    elif not METRICS[metric].higher_is_better:
        axes[0].set_ylim(bottom=0)
    style.label_outer_axes(axes, formatting.format_key_label(x_key), METRICS[metric].label)
    caption = _format_caption(metrics)
    caption += f"; the first {n_panels} of {len(points)} panels" if n_panels < len(points) else ""
    labels = [truncate_text(name, 26) for name in names]
    n_columns = 4 if n_panels > 1 else 2 if len(names) == 4 else 3
    figure.legend(handles, labels, loc="outside lower center", ncols=n_columns, title=caption)


def _format_x_axis(ax: Axes, xs: np.ndarray, values: list, is_numeric: bool, log: bool | None) -> None:
    """Label `xs` with the swept `values`. If `log` is None, a range of 4 times or more gets a log scale."""
    if not is_numeric:
        ax.set_xlim(-0.5, len(xs) - 0.5)
    elif log or (log is None and xs.min() > 0 and xs.max() >= 4 * xs.min()):
        ax.set_xscale("log")
        ax.minorticks_off()
    step = ceil(len(values) / _MAX_TICKS)
    labels = [truncate_text(formatting.format_sweep_value(value), 16) for value in values[::step]]
    ax.set_xticks(xs[::step], labels)
    if sum(map(len, labels)) > _MAX_TICK_CHARACTERS / ax.get_gridspec().ncols:  # type: ignore[union-attr]
        ax.set_xticklabels(labels, rotation=40, ha="right", rotation_mode="anchor")
    ax.grid(axis="y", color="0.9", lw=0.5)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)


def plot_model_scores(figure: Figure, study: TrialTable, metrics: MetricsDict) -> None:
    """Plot the score of every draw by model, and next to it the paired difference from the first model."""
    names, metric, setting = study.config.model_names, metrics["metric"], metrics["settings"][0]
    figure.set_size_inches(style.PAGE_WIDTH, 1.2 + 0.42 * len(names))
    axes = figure.subplots(1, min(2, len(names)), sharey=True, squeeze=False)[0]
    scores = np.array([study.get_column_values(metric, 0, name) for name in names])
    differences = {p["model"]: p["difference"] for p in setting["pairs"] if p["versus"] == names[0]}
    for row, name in enumerate(names):
        is_off_scale = _is_off_scale(scores, row) and not METRICS[metric].higher_is_better
        _plot_row(axes[0], row, scores[row], setting["models"][name][metric], is_off_scale)
        if row:
            _plot_row(axes[1], row, scores[row] - scores[0], differences[name], is_off_scale)

    axes[0].set(xlabel=METRICS[metric].label, ylim=(len(names) - 0.5, -0.5))
    axes[0].set_yticks(range(len(names)), [truncate_text(name, 28) for name in names])
    if len(names) > 1:
        axes[1].axvline(0, color="0.35", lw=0.8, ls="--")
        axes[1].set_xlabel(f"difference from {truncate_text(names[0], 24)}")
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.locator_params(axis="x", nbins=5)
    if study.config.figure.log_x:
        axes[0].set_xscale("log")
        style.set_decimal_log_ticks(axes[0].xaxis)
    direction = "Higher" if METRICS[metric].higher_is_better else "Lower"
    caption = f"Dots: draws. Black: {_format_caption(metrics)}. {direction} is better."
    figure.supxlabel(caption, size="medium", color="0.3", wrap=True)


def _is_off_scale(scores: np.ndarray, row: int) -> bool:
    """Return whether the model in `row`, often the baseline, would compress the others to a point."""
    others = np.delete(scores, row, axis=0)
    if row == 0 or len(others) < 2:
        return False
    return scores[row].min() - others.max() > _OFF_SCALE_RATIO * np.ptp(others)


def _plot_row(ax: Axes, row: int, values: np.ndarray, interval: MetricsDict, is_off_scale: bool) -> None:
    """Plot one model's `values` and `interval`, or print its mean at the edge if it is off scale."""
    if is_off_scale:
        text = f"{format_number(interval['mean'])} \N{RIGHTWARDS ARROW}"
        ax.text(1, row, text, ha="right", va="center", transform=ax.get_yaxis_transform())
        return
    xs, color = values[:_MAX_DOTS], style.get_color(row)
    ax.plot(xs, row + np.linspace(-0.25, 0.25, len(xs)), "o", ms=2.6, mew=0, alpha=0.55, color=color)
    mean, low, high = _stack_intervals([interval])[:, 0]
    ax.plot([low, high], [row, row], "|-", color="black", lw=1.1, ms=5)
    ax.plot(mean, row, "D", color="black", ms=3.5)
