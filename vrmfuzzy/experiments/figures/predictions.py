"""Plots of test-set predictions: confusion matrices, or predicted against actual values."""

import numpy as np
from matplotlib.figure import Figure

from vrmfuzzy._utils.formatting import format_number, truncate_text
from vrmfuzzy.experiments.running.trials import SingleRunResult
from vrmfuzzy.plotting.confusion_matrix import draw_confusion_matrix
from vrmfuzzy.plotting.style import create_axes_grid, format_panel_title, get_color, label_outer_axes
from vrmfuzzy.targets import ClassificationTarget

_MAX_VECTOR_POINTS = 2_000  # More make a PDF slow to open, so they are rasterized.


def plot_predictions(figure: Figure, result: SingleRunResult) -> None:
    """Plot one panel per model, or a histogram of the training target if there is no model."""
    train_target, target = result.draw.train.target, result.draw.test.target
    target_name, color = truncate_text(result.draw.target_name, 24), get_color(0)
    axes = create_axes_grid(figure, max(1, len(result.fitted_models)), aspect=0.9, margin=0.5)
    if not result.fitted_models:
        values = train_target.values
        if isinstance(train_target, ClassificationTarget):
            values = np.array([truncate_text(str(label), 14) for label in train_target.labels])[values]
        axes[0].hist(values, color=color)
        label_outer_axes(axes, target_name, "training rows")
        return

    for index, (ax, (name, model)) in enumerate(zip(axes, result.fitted_models.items(), strict=True)):
        record, y_pred = result.records[name], model.predict(result.draw.test.X)
        if isinstance(target, ClassificationTarget):
            draw_confusion_matrix(ax, target, y_pred)
            score = f"test error {record['error']:.1%}"
        else:
            is_dense = len(y_pred) > _MAX_VECTOR_POINTS
            ax.plot(target.values, y_pred, "o", ms=2.8, mew=0, alpha=0.6, color=color, rasterized=is_dense)
            score = f"RMSE {format_number(record['rmse'])}, R² {format_number(record['r2'])}"
        title = format_panel_title(index, len(axes), truncate_text(name, 28))
        ax.set(title=f"{title}\n{score}", box_aspect=1)

    if isinstance(target, ClassificationTarget):
        label_outer_axes(axes, f"predicted {target_name}", f"actual {target_name}")
        colorbar_ax = axes[-1].inset_axes((1.06, 0, 0.05, 1))
        figure.colorbar(axes[-1].images[0], colorbar_ax, label="fraction of the actual class")
        return
    label_outer_axes(axes, f"actual {target_name}", f"predicted {target_name}")
    bounds = [*axes[0].get_xlim(), *axes[0].get_ylim()]
    limits = min(bounds), max(bounds)
    for ax in axes:
        ax.plot(limits, limits, "--", color="0.35", linewidth=0.8)
        ax.set(xlim=limits, ylim=limits)
