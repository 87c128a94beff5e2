"""`vrm fit`: fit a model to a table, cross-validate it and save it."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from vrmfuzzy.cli import table_options
from vrmfuzzy.cli.terminal import format_flag, print_stdout, show_progress
from vrmfuzzy.exceptions import InputError, Option, emit_warning, record_warnings
from vrmfuzzy.model_selection.dependence.mode import DependenceMode
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions

_HELD_OUT_HELP = "Write each row's cross-validated prediction, and flag suspected outliers."


@table_options.add_table_options
def fit_model(
    table: table_options.TableArgument,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write, such as model.vrm.")],
    reading: ReadOptions,
    columns: ColumnOptions,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write an HTML report.")] = None,
    held_out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help=_HELD_OUT_HELP)] = None,
    balanced: table_options.BalancedOption = False,
    target_range: table_options.TargetRangeOption = "auto",
    keep_outliers: table_options.KeepOutliersOption = False,
    dependence: table_options.DependenceOption = DependenceMode.auto,
    seed: table_options.SeedOption = 0,
) -> None:
    """Fit a model to a table, estimate its error on new rows by cross-validation, and save it."""
    from vrmfuzzy.reporting.validation import check_balanced, check_target_range
    from vrmfuzzy.tables.dataset import build_training_table, draft_schema
    from vrmfuzzy.tables.io.writer import write_csv

    _check_output_paths([table, Path(str(columns.schema or table))], out, report, held_out)
    with record_warnings() as recorded_warnings:
        draft = draft_schema(table, reading, columns, keep_text=held_out is not None)
        source, training = draft.source, build_training_table(draft, table)
        check_balanced(training, balanced)
        check_target_range(training, target_range)
        for note in training.notes:
            print_stdout(note)

        # These imports take seconds, so they come after the table has been validated.
        from vrmfuzzy.reporting.analysis import analyze_table
        from vrmfuzzy.reporting.held_out_table import build_held_out_table
        from vrmfuzzy.reporting.summary import ErrorFormatter, summarize_analysis
        from vrmfuzzy.serialization.model_file import save_model

        with show_progress():
            analysis = analyze_table(
                training,
                balanced=balanced,
                target_range=target_range,
                remove_outliers=not keep_outliers,
                seed=seed,
                dependence=dependence,
                use_all_folds=bool(held_out),
            )
    save_model(analysis.model, out)
    print_stdout(analysis.dependence.note)
    print_stdout()
    for index, line in enumerate(summarize_analysis(analysis)):
        print_stdout(line, "bold" if index == 0 else None)
    if analysis.cv_result and analysis.cv_result.estimate.is_baseline_competitive:
        emit_warning(ErrorFormatter.from_result(analysis.cv_result).no_skill_warning, category=UserWarning)
    print_stdout(f"Saved the model, fitted to all {len(training.target):,} rows, as {out}")

    if held_out is not None:
        with show_progress():
            write_csv(output := build_held_out_table(analysis, source), held_out)
        suffix = f"; {count:,} have no prediction" if (count := output["prediction"].isna().sum()) else ""
        print_stdout(f"Wrote {len(output):,} rows to {held_out}{suffix}")
    if report is not None:
        from vrmfuzzy.reporting.page import ReportContext, render_report, save_html

        command = shlex.join(["vrm", *sys.argv[1:]])
        context = ReportContext(table.name, source, command, recorded_warnings, format_flag)
        with show_progress():
            save_html(render_report(analysis, context), report)
        print_stdout(f"Wrote the report to {report}")


def _check_output_paths(inputs: list[Path], out: Path, report: Path | None, held_out: Path | None) -> None:
    """Raise an InputError unless the output paths are writable, distinct and have suitable extensions."""
    from vrmfuzzy.tables.io.writer import check_output_path

    options_by_path: dict[Path, Option] = {}
    for name, path in ("out", out), ("report", report), ("held_out", held_out):
        if path is not None:
            check_output_path(path, inputs, option := Option(name))
            if (other := options_by_path.setdefault(path.resolve(), option)) != option:
                raise InputError(other, " and ", option, f" both name {path}. Give each its own file.")
    if out.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls"):
        raise InputError(f"--out names the model file, but {out} has a table extension. Try {out.stem}.vrm.")
    if report is not None and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is written as HTML. Try --report {report.stem}.html.")
    if held_out is not None and held_out.suffix.lower() in (".xlsx", ".xls", ".vrm", ".html"):
        raise InputError(f"Held-out predictions are written as CSV. Try --held-out {held_out.stem}.csv.")
