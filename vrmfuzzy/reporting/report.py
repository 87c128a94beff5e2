"""`make_report`, the Python equivalent of `vrm fit`."""

from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from vrmfuzzy.exceptions import InputError, Option, record_warnings
from vrmfuzzy.model_selection.dependence.mode import DependenceMode
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.preprocessing.target_range import TargetRange
from vrmfuzzy.reporting.analysis import analyze_table
from vrmfuzzy.reporting.held_out_table import build_held_out_table
from vrmfuzzy.reporting.page import ReportContext, render_report, save_html
from vrmfuzzy.reporting.summary import summarize_analysis
from vrmfuzzy.reporting.validation import check_balanced, check_target_range
from vrmfuzzy.tables.dataset import build_training_table, draft_schema
from vrmfuzzy.tables.io.frames import to_pandas_frame
from vrmfuzzy.tables.io.writer import check_output_path
from vrmfuzzy.tables.options import parse_options
from vrmfuzzy.tables.schema.table_schema import TableSchema


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The result of `make_report`.

    A notebook displays `html`, and `print` displays `summary`.

    Parameters
    ----------
    model : TableModel
        The model fitted to all rows.
    held_out : DataFrame
        The input table with each row's out-of-fold prediction, its probabilities or interval, `caution` (why
        the prediction is an extrapolation) and `suspect` (why the row is a suspected outlier).
    importances : DataFrame
        Permutation importances, in descending order: the feature group (`columns`), the increase in loss
        (`rise`), its 95% confidence bounds (`low`, `high`) and whether it is significant (`is_clear`). Empty
        unless the model beats the baselines.
    html : str
        The report as a self-contained page.
    summary : str
        The text summary that `vrm fit` prints.
    input_paths : tuple of Path
        The input file, if any, which `save` will not overwrite.
    """

    model: TableModel
    held_out: pd.DataFrame
    importances: pd.DataFrame
    html: str
    summary: str
    input_paths: tuple[Path, ...]

    def save(self, path: str | PathLike[str]) -> None:
        """Write `html` to a file.

        Parameters
        ----------
        path : str or path-like
            The output file. Its directory must exist.
        """
        check_output_path(Path(path), self.input_paths, Option("path"))
        save_html(self.html, Path(path))

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        """Wrap the page in an iframe, which isolates its CSS from the notebook's."""
        style = "width: 100%; height: 80vh; border: 0"
        return f'<iframe title="Report" style="{style}" srcdoc="{escape(self.html)}"></iframe>'


def make_report(
    table: Any,
    target: str | None = None,
    *,
    balanced: bool = False,
    target_range: TargetRange = "auto",
    remove_outliers: bool = True,
    dependence: str = "auto",
    seed: int = 0,
    **options: Any,
) -> Report:
    """Fit an Auto estimator to a table, cross-validate it and report on it, as `vrm fit` does.

    Parameters
    ----------
    table : DataFrame, str or path-like
        A pandas or polars DataFrame, or a file. The report numbers the rows of a DataFrame from 0.
    target : str, default=None
        Name of the column to predict. Only a LIBSVM file needs none.
    balanced : bool, default=False
        Whether all classes have the same total weight. For classification only.
    target_range : "auto", tuple (low, high) or str "LOW:HIGH", default="auto"
        The bounds of predictions and intervals, with None for an open end. For regression only.
    remove_outliers : bool, default=True
        Whether to drop the rows whose regression target is a gross error.
    dependence : {"auto", "none", "serial"}, default="auto"
        Whether to detect replicates and series, treat the rows as independent, or treat them as a series.
    seed : int, default=0
        Seed of the random splits.
    **options : dict
        Fields of `ReadOptions` and `ColumnOptions`, such as `group="mouse"`, `ignore=["id"]` or
        `error={"mass": "5%"}`, or `schema`. A single value can replace a list of one.

    Returns
    -------
    Report
        The fitted model, its out-of-fold predictions, its permutation importances and the HTML page.
    """
    if dependence not in tuple(DependenceMode):
        choices = ", ".join(DependenceMode)
        raise InputError(Option("dependence"), f" must be one of {choices}; got {dependence!r}.")
    reading, columns = parse_options({"target": target, **options})
    with record_warnings() as warnings:
        draft = draft_schema(table, reading, columns, keep_text=True)
        source, training = draft.source, build_training_table(draft, table)
        if (frame := to_pandas_frame(table)) is None:
            name, index, input_paths = Path(table).name, source.cells.index, [Path(table)]
        else:
            name, index, input_paths = "a DataFrame", frame.index, []
        check_balanced(training, balanced)
        check_target_range(training, target_range)
        analysis = analyze_table(
            training,
            balanced=balanced,
            target_range=target_range,
            remove_outliers=remove_outliers,
            seed=seed,
            dependence=DependenceMode(dependence),
            use_all_folds=True,
        )

    kwargs = {"target": target, "balanced": balanced, "dependence": str(dependence), "seed": seed, **options}
    if training.target.task == "regression":
        kwargs |= {"target_range": target_range, "remove_outliers": remove_outliers}
    arguments = ", ".join(
        f"{key}={key if isinstance(value, TableSchema) else repr(value)}" for key, value in kwargs.items()
    )
    command = f"make_report({repr(str(table)) if input_paths else 'table'}, {arguments})"
    html = render_report(analysis, ReportContext(name, source, command, warnings, str))
    records = [(item.group.label, *item.loss_increase, item.is_significant) for item in analysis.importances]
    importances = pd.DataFrame(records, columns=["columns", "rise", "low", "high", "is_clear"])
    held_out = build_held_out_table(analysis, source).set_axis(index)
    summary = "\n".join(summarize_analysis(analysis))
    return Report(analysis.model, held_out, importances, html, summary, tuple(input_paths))
