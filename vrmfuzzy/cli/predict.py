"""`vrm predict`: write a table with a model's predictions."""

import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vrmfuzzy.cli.table_options import TableArgument, add_table_options
from vrmfuzzy.cli.terminal import escape_control_chars, print_stderr, show_progress
from vrmfuzzy.exceptions import InputError, attach_file_path
from vrmfuzzy.tables.options import ReadOptions

ModelArgument = Annotated[Path, Argument(metavar="MODEL", help="A file from vrm fit or save_model.")]


@add_table_options
def write_predictions(
    model: ModelArgument,
    table: TableArgument,
    reading: ReadOptions,
    out: Annotated[Path | None, Option(metavar="FILE", help="The output CSV file. Default: stdout.")] = None,
    coverage: Annotated[
        float | None,
        Option(metavar="P", help="Fraction of true values that intervals should cover. Default: 0.9."),
    ] = None,
    training_first_index: Annotated[
        int | None, Option(min=0, max=1, metavar="N", help="--first-index of the LIBSVM training file.")
    ] = None,
) -> None:
    """Write the table as CSV with a prediction for each row, and probabilities or an interval."""
    if coverage is not None and not 0 < coverage < 1:
        raise InputError(f"--coverage must lie between 0 and 1, such as 0.9; got {coverage:g}.")

    from vrmfuzzy.reporting.prediction_table import describe_test_score, predict_table
    from vrmfuzzy.serialization.model_file import load_model
    from vrmfuzzy.tables.io.reader import read_table
    from vrmfuzzy.tables.io.writer import check_output_path, write_csv

    if out is not None:
        check_output_path(out, [model, table])
        if out.suffix.lower() in (".xlsx", ".xls", ".vrm"):
            raise InputError(f"Predictions are written as CSV, not {out.suffix}. Try --out {out.stem}.csv.")
    fitted = load_model(model)
    if coverage is not None and not hasattr(fitted, "predict_interval"):
        raise InputError(f"--coverage is for models that give intervals, and {model} gives none.")
    source = read_table(table, reading, expected_columns=list(getattr(fitted, "feature_names_in_", ())))
    for note in source.notes:
        print_stderr(note)
    with show_progress(), attach_file_path(table):
        output = predict_table(fitted, source, coverage, training_first_index)
        score_text = describe_test_score(fitted, source, output["prediction"].to_numpy())

    if out is not None:
        with show_progress():
            write_csv(output, out)
        print_stderr(f"Wrote {len(output):,} rows to {out}")
    elif sys.stdout.isatty():
        write_csv(output, buffer := io.StringIO())
        sys.stdout.write(escape_control_chars(buffer.getvalue()))
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # redirected output is identical to the file from --out
        with show_progress():
            write_csv(output, sys.stdout)
        sys.stdout.flush()
    # Only Auto estimators have `feature_importances_`. With others, a `caution` column is the user's own.
    if hasattr(fitted, "feature_importances_") and (count := (output["caution"] != "").sum()):
        print_stderr(f"Rows unlike the training rows: {count:,}. See the column 'caution'.", "yellow")
    if score_text:
        print_stderr(f"{score_text} This is optimistic if any rows were used in training.")
