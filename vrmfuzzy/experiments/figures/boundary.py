"""Plots of classifiers on two features: decision regions, training points, vicinities and support vectors."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse, Rectangle

from vrmfuzzy._utils.formatting import truncate_text
from vrmfuzzy.experiments.datasets.draws import Dataset, Draw
from vrmfuzzy.experiments.datasets.generated import PlanarDataset, make_grid_points
from vrmfuzzy.experiments.running.fitting import FittedModel
from vrmfuzzy.experiments.running.trials import SingleRunResult
from vrmfuzzy.plotting import style
from vrmfuzzy.plotting.style import StyleOptions, get_color

_GRID_SIZE = 240  # Points per axis: smooth in print, at the cost of 57,600 predictions.
_MAX_POINTS = 1_000  # More would hide the boundary.
_MAX_LEGEND_CLASSES = 12  # These fill three lines of the legend.
_FITTED_LINE: StyleOptions = {"color": "black", "linewidth": 1.0}
_TRUE_LINE: StyleOptions = {"color": "0.35", "linewidth": 0.9, "linestyle": "--"}
_SHIFT_LINE: StyleOptions = {"color": "0.45", "linewidth": 0.5}
_SUPPORT_MARKER: StyleOptions = {"marker": "o", "ls": "", "fillstyle": "none", "color": "black", "mew": 0.6}


def plot_decision_boundaries(figure: Figure, result: SingleRunResult, dataset: Dataset) -> None:
    """Plot one panel per model, or only the training points if there is no model."""
    draw, target = result.draw, result.draw.train.target.classes
    models: dict[str, FittedModel | None] = dict(result.fitted_models) or {"training points": None}
    axes = style.create_axes_grid(figure, len(models), aspect=1.0, margin=0.55 if len(models) > 3 else 0.9)
    xs, ys = _make_grid_axes(dataset, draw)
    shown = np.unique(np.linspace(0, len(target) - 1, _MAX_POINTS).round().astype(int))
    size = 4.0 if len(shown) <= 30 else 2.8
    legend: dict[str, Artist] = {}

    for index, (ax, (name, model)) in enumerate(zip(axes, models.items(), strict=True)):
        for k, label in enumerate(map(str, target.labels)):
            points = draw.train.X[shown[target.values[shown] == k], :2]
            (line,) = ax.plot(*points.T, style.get_marker(k), color=get_color(k), ms=size, mew=0, zorder=4)
            if k < _MAX_LEGEND_CLASSES:
                legend[f"{truncate_text(draw.target_name, 14)} = {truncate_text(label, 16)}"] = line
        title = style.format_panel_title(index, len(models), truncate_text(name))
        if model is not None:
            _plot_regions(ax, model, target.labels, xs, ys)
            legend["fitted boundary"] = Line2D([], [], **_FITTED_LINE)
            title += f"\ntest error {result.records[name]['error']:.1%}"
        if isinstance(dataset, PlanarDataset):
            for curve in dataset.compute_true_boundary():
                (legend["true boundary"],) = ax.plot(*curve.T, **_TRUE_LINE)
        if model is not None and model.svm:
            legend |= _plot_vicinities(ax, model, draw, shown)
            support = draw.train.X[np.intersect1d(model.estimator.support_, shown), :2]
            (legend["support vector"],) = ax.plot(*support.T, ms=1.9 * size, zorder=5, **_SUPPORT_MARKER)
        ax.set(title=title, xlim=xs[[0, -1]], ylim=ys[[0, -1]], box_aspect=1)

    style.label_outer_axes(axes, *draw.feature_names)
    figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=4 if len(axes) > 1 else 3)


def _make_grid_axes(dataset: Dataset, draw: Draw) -> list[np.ndarray]:
    """Return the x and y coordinates of a grid that covers the training points with a margin."""
    if isinstance(dataset, PlanarDataset):
        return [np.linspace(-0.03, 1.03, _GRID_SIZE) * dataset.side] * 2
    coordinates = []
    for values in draw.train.X[:, :2].T:
        finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        margin = 0.1 * np.ptp(finite) or 1.0
        coordinates.append(np.linspace(finite.min() - margin, finite.max() + margin, _GRID_SIZE))
    return coordinates


def _plot_regions(ax: Axes, model: FittedModel, labels: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> None:
    """Shade each class's decision region, for inputs without measurement error."""
    grid = np.pad(make_grid_points(xs, ys), [(0, 0), (0, model.column_count - 2)])
    if model.svm and len(labels) == 2:
        decision = model.estimator.decision_function(grid)
        margins = [-decision, decision]
    else:
        y_pred = model.predict(grid)
        margins = [(y_pred == label) - 0.5 for label in labels]
    for k, margin in enumerate(margins):
        z = margin.reshape(len(ys), len(xs))
        if z.max() > 0:
            ax.contourf(xs, ys, z, [0, z.max()], colors=[to_rgba(get_color(k), 0.11)])
        if z.min() < 0 < z.max() and k:  # The other classes' outlines include that of class 0.
            ax.contour(xs, ys, z, [0], colors=_FITTED_LINE["color"], linewidths=_FITTED_LINE["linewidth"])


def _plot_vicinities(ax: Axes, model: FittedModel, draw: Draw, indices: np.ndarray) -> dict[str, Artist]:
    """Plot the vicinities of the training rows at `indices`, and return their legend entries."""
    vicinities = model.estimator.vicinities(draw.train.X[:, : model.column_count])
    centers = vicinities.centres[indices]
    radii = np.broadcast_to(vicinities.radii, vicinities.centres.shape)[indices]
    if not radii.any():
        return {}
    is_hard = model.estimator.vicinity == "hard"
    pairs = zip(centers, radii, strict=True)
    shapes = [Rectangle(center - r, *2 * r) if is_hard else Ellipse(center, *2 * r) for center, r in pairs]
    colors = [get_color(k) for k in draw.train.target.values[indices]]
    fills = [to_rgba(color, 0.1) for color in colors]
    ax.add_collection(PatchCollection(shapes, facecolors=fills, edgecolors=colors, linewidths=0.5))
    handle = Line2D([], [], marker="s" if is_hard else "o", ms=11, ls="", mfc="0.92", mec="0.45", mew=0.6)
    entries: dict[str, Artist] = {"hard vicinity" if is_hard else "soft vicinity (1 sd)": handle}

    measured = draw.train.X[indices, :2]
    if draw.error_columns and not np.allclose(centers, measured):
        ax.add_collection(LineCollection(list(np.stack([measured, centers], axis=1)), **_SHIFT_LINE))
        entries["shift to vicinity's center"] = Line2D([], [], **_SHIFT_LINE)
    return entries
