"""Selecting the figure that suits a run's results, and writing it as PNG and PDF."""

import warnings
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure
from matplotlib.style import context

from vrmfuzzy._utils.formatting import truncate_text
from vrmfuzzy.experiments.config.loading import Config
from vrmfuzzy.experiments.config.schema import FigureOptions
from vrmfuzzy.experiments.datasets.generated import SineSurface
from vrmfuzzy.experiments.figures import boundary, predictions, study, surface
from vrmfuzzy.experiments.report.trial_table import TrialTable
from vrmfuzzy.experiments.running.trials import SingleRunResult
from vrmfuzzy.experiments.values import MetricsDict
from vrmfuzzy.plotting.style import get_journal_style

_MAX_LABEL_LENGTH = 120  # This many characters span a page.


def save_figure(
    config: Config, source: TrialTable | SingleRunResult, metrics: MetricsDict, stem: Path
) -> None:
    """Write `stem`.png and `stem`.pdf. They hold no date or version, so a rerun gives the same bytes."""
    with context(["default", get_journal_style()]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The placeholder box already shows this.
        figure, dataset = Figure(layout="constrained"), config.settings[0].dataset
        if isinstance(source, TrialTable):
            (study.plot_sweep if config.sweep else study.plot_model_scores)(figure, source, metrics)
        elif isinstance(dataset, SineSurface):
            surface.plot_surfaces(figure, source, config.options.error_scale)
        elif dataset.is_classification and len(source.draw.feature_names) == 2:
            boundary.plot_decision_boundaries(figure, source, dataset)
        else:
            predictions.plot_predictions(figure, source)
        _apply_options(figure, config.figure)
        figure.savefig(stem.with_suffix(".png"), metadata={"Software": None})
        figure.set_layout_engine("none")  # The layout is final, and costs as much as rendering.
        metadata = dict.fromkeys(["CreationDate", "Creator", "Producer"])
        figure.savefig(stem.with_suffix(".pdf"), metadata=metadata)


def _apply_options(figure: Figure, options: FigureOptions) -> None:
    """Apply the size and the axis labels. A label replaces the first non-empty one wherever it appears."""
    for axis, text in ("xaxis", options.x_label), ("yaxis", options.y_label):
        labels = [getattr(ax, axis).label for ax in figure.axes]
        old_text = next((label.get_text() for label in labels if label.get_text()), None)
        for label in [label for label in labels if label.get_text() == old_text] or labels[:1]:
            label.set_text(label.get_text() if text is None else truncate_text(text, _MAX_LABEL_LENGTH))
    if options.width or options.height:
        width, height = figure.get_size_inches()
        figure.set_size_inches(options.width or width, options.height or height)
        rcParams["savefig.bbox"] = "standard"  # Cropping would change the requested size.
