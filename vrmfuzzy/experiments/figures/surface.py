"""Plots of the sine surface: the true function, or each fitted one with a map of its error."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.mplot3d import Axes3D

from vrmfuzzy._utils.formatting import truncate_text
from vrmfuzzy.experiments.datasets.generated import SineSurface, make_grid_points
from vrmfuzzy.experiments.running.trials import SingleRunResult
from vrmfuzzy.plotting.style import PAGE_WIDTH, StyleOptions

_XS, _YS = np.linspace(-0.5, 0.5, 31), np.linspace(0, 1, 31)
_Z_MIN, _Z_MAX = 0.0, 0.6  # All figures of this surface share one scale.
_DECIMALS = 7  # Finer digits depend on the CPU, and would change the contours in the PDF.
_POINT_MARKER: StyleOptions = {"marker": "o", "ls": "", "ms": 3.6, "mfc": "black", "mec": "white", "mew": 0.5}


def plot_surfaces(figure: Figure, result: SingleRunResult, error_scale: float | None) -> None:
    """Plot one row per model. The error maps span ±`error_scale`, by default the rounded maximum error."""
    grid, shape = make_grid_points(_XS, _YS), (len(_YS), len(_XS))
    z_true = SineSurface.compute_height(grid).reshape(shape)
    train, models = result.draw.train, result.fitted_models
    if not models:
        figure.set_size_inches(4.6, 3.9)
        _plot_surface(figure.add_subplot(projection="3d"), z_true, "z = sin y / (2 + sin x)")
        return

    surfaces = {name: model.predict(grid).round(_DECIMALS).reshape(shape) for name, model in models.items()}
    max_error = max(np.abs(z - z_true).max() for z in surfaces.values())
    scale = error_scale or MaxNLocator(2).tick_values(0, max_error)[-1]
    levels, ticks = np.linspace(-scale, scale, 22), np.linspace(-scale, scale, 5)
    extend = "both" if max_error > scale else "neither"
    figure.set_size_inches(PAGE_WIDTH, 3.0 * len(surfaces) + 0.3)
    gridspec = figure.add_gridspec(len(surfaces), 2, width_ratios=[1.2, 1])
    for row, (name, z) in enumerate(surfaces.items()):
        surface_ax = figure.add_subplot(gridspec[row, 0], projection="3d")
        _plot_surface(surface_ax, z, f"{truncate_text(name)}: fitted surface")
        surface_ax.plot(*train.X.T, train.target.values, zorder=5, **_POINT_MARKER)

        record, ax = result.records[name], figure.add_subplot(gridspec[row, 1])
        contours = ax.contourf(_XS, _YS, z - z_true, levels, cmap="RdBu_r", extend=extend)
        ax.plot(*train.X.T, clip_on=False, zorder=5, **_POINT_MARKER)
        title = f"RMSE {record['rmse']:.2g}, max error {record['max_error']:.2g}"
        ax.set(title=title, xlabel="x", ylabel="y", aspect=1, xticks=[-0.5, 0, 0.5], yticks=[0, 0.5, 1])
        colorbar_ax = ax.inset_axes((1.05, 0, 0.05, 1))
        figure.colorbar(contours, colorbar_ax, label="fitted z \N{MINUS SIGN} true z", ticks=ticks)
    figure.legend([Line2D([], [], **_POINT_MARKER)], ["training point"], loc="outside lower center")


def _plot_surface(ax: Axes3D, z: np.ndarray, title: str) -> None:
    ax.computed_zorder = False  # This keeps the points visible on both sides of the surface.
    x, y = np.meshgrid(_XS, _YS)
    ax.plot_surface(x, y, z, cmap="viridis", vmin=_Z_MIN, vmax=_Z_MAX, alpha=0.9, lw=0.15, ec="white")
    ax.view_init(elev=24, azim=-58)
    ax.set(title=title, xlabel="x", ylabel="y", zlabel="z", xticks=[-0.4, 0, 0.4], yticks=[0, 0.5, 1])
    ax.set(xlim=_XS[[0, -1]], ylim=_YS[[0, -1]], zlim=(_Z_MIN, _Z_MAX), zticks=np.linspace(_Z_MIN, _Z_MAX, 4))
    ax.set_box_aspect(None, zoom=0.95)
    ax.tick_params(pad=0)
    for axis in ax.xaxis, ax.yaxis, ax.zaxis:
        axis.set_pane_color("white")
        axis.labelpad = -2
