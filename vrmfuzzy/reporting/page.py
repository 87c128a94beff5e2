"""The report as one self-contained HTML file, without scripts or network requests."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from vrmfuzzy import __version__
from vrmfuzzy._utils.blas import limit_blas_threads
from vrmfuzzy._utils.files import write_atomically
from vrmfuzzy._utils.formatting import TextTable
from vrmfuzzy.exceptions import OptionFormatter, format_message
from vrmfuzzy.inspection import baselines, feature_groups, permutation_importance
from vrmfuzzy.outliers import cellwise
from vrmfuzzy.pipeline.evaluation import CrossValidationResult
from vrmfuzzy.plotting.templating import create_jinja_environment
from vrmfuzzy.reporting import captioned_figures, conclusions, figures, summary
from vrmfuzzy.reporting.analysis import TableAnalysis
from vrmfuzzy.tables.names import format_list
from vrmfuzzy.tables.table import Table
from vrmfuzzy.targets import ClassificationTarget

_MAX_OUTLIERS, _MAX_WARNINGS = 50, 20  # keep the page readable; the remaining ones are counted
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas", "matplotlib")


@dataclass(frozen=True)
class ReportContext:
    """How an analysis was invoked.

    Attributes
    ----------
    table_name : str
        The file name, or a description of the DataFrame.
    source : Table
        The table as it was read.
    command : str
        The command line or Python call that repeats the analysis.
    warnings : sequence of Warning or str
        The warnings from reading and fitting.
    option_formatter : callable
        Formats the options in messages, as CLI flags or as Python arguments.
    """

    table_name: str
    source: Table
    command: str
    warnings: Sequence[Warning | str]
    option_formatter: OptionFormatter


def render_report(analysis: TableAnalysis, context: ReportContext) -> str:
    """Return the HTML report. This also fits the linear baseline, and refits to half of the rows."""
    cv, notes = analysis.cv_result, [*analysis.table.notes, analysis.dependence.note]
    with limit_blas_threads():
        results = None if cv is None else _compute_results(analysis, cv, context.source)
    outliers = [[analysis.format_location(o.row), o.reason] for o in analysis.outliers[:_MAX_OUTLIERS]]
    warnings = dict.fromkeys(format_message(item, context.option_formatter) for item in context.warnings)
    versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in _LIBRARIES)]
    template = create_jinja_environment("vrmfuzzy.reporting").get_template("fit.html")
    return template.render(
        title=f"Predicting {analysis.model.target}",
        analysis=analysis,
        context=context,
        results=results,
        outlier_table=TextTable(["location", "reason"], outliers),
        min_outlier_rows=cellwise.MIN_VALUE_COUNT,
        notes=[format_message(note, context.option_formatter) for note in notes],
        warnings=list(warnings),
        max_warnings=_MAX_WARNINGS,
        version=__version__,
        library_versions=versions,
    )


def save_html(html: str, path: Path) -> None:
    """Write `html` to `path` atomically, as UTF-8."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(html, "utf-8", errors="backslashreplace", newline="\n")


def _compute_results(analysis: TableAnalysis, cv: CrossValidationResult, source: Table) -> dict[str, object]:
    """Return the template variables that depend on cross-validation."""
    formatter, linear = summary.ErrorFormatter.from_result(cv), baselines.evaluate_linear_baseline(cv)
    scores: str | TextTable
    if isinstance(y_true := cv.test_target, ClassificationTarget):
        counts = summary.compute_recall_counts(cv, y_true)
        rows = [[name, f"{correct:,} of {n:,}", f"{correct / n:.0%}"] for name, correct, n in counts]
        scores = TextTable(["actual class", "predicted correctly", "recall"], rows)
    else:
        scores = summary.format_r2_and_coverage(cv, y_true)
    groups = [item.group for item in analysis.importances[: captioned_figures.MAX_IMPORTANCE_BARS]]
    return {
        "conclusion": conclusions.format_conclusion(analysis, cv, linear),
        "has_skill": baselines.has_skill(cv),
        "baseline_table": conclusions.build_baseline_table(formatter, linear),
        "caveats": list(conclusions.iter_caveats(analysis, cv)),
        "formatter": formatter,
        "scores": scores,
        "prediction_figures": list(captioned_figures.iter_prediction_figures(analysis, cv)),
        "importance_figures": list(captioned_figures.iter_importance_figures(analysis)),
        "clusters": [format_list(group.names) for group in groups if len(group.names) > 1 and not group.axis],
        "correlation_threshold": feature_groups.CORRELATION_THRESHOLD,
        "max_permuted_groups": permutation_importance.MAX_PERMUTED_GROUPS,
        "max_curves": figures.MAX_CURVES,
        "pdp_figures": list(captioned_figures.iter_pdp_figures(analysis, cv, source)),
        "learning_curve": conclusions.describe_learning_curve(analysis, cv),
    }
