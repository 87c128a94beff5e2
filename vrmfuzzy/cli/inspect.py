"""`vrm inspect`: print a table's schema without fitting."""

from pathlib import Path
from typing import Annotated

import typer

from vrmfuzzy.cli.table_options import TableArgument, add_table_options
from vrmfuzzy.cli.terminal import format_flag, print_stdout
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions

_OUT_HELP = "Write the schema, to edit it and pass it back with --schema."


@add_table_options
def inspect_table(
    table: TableArgument,
    reading: ReadOptions,
    columns: ColumnOptions,
    out: Annotated[Path | None, typer.Option(metavar="SCHEMA.yaml", help=_OUT_HELP)] = None,
) -> None:
    """Print each column's type and role with the evidence, and any open questions. Nothing is fitted."""
    from vrmfuzzy._utils.files import write_atomically
    from vrmfuzzy.tables.dataset import draft_schema, format_questions
    from vrmfuzzy.tables.io.writer import check_output_path
    from vrmfuzzy.tables.schema.inference import build_schema
    from vrmfuzzy.tables.schema.schema_file import format_schema

    if out is not None:
        check_output_path(out, [table])
        if out.suffix.lower() not in (".yaml", ".yml") and (out.suffix or out.is_file()):
            raise InputError(f"The schema is written as YAML. Try --out {out.stem}.yaml.")
    schema = build_schema(draft := draft_schema(table, reading, columns))
    for note in draft.source.notes:
        print_stdout(note)
    print_stdout(f"\n{schema}")
    if schema.questions:
        print_stdout()
        print_stdout(format_questions(schema.questions), "yellow")
    if out is not None:
        with write_atomically(out) as path:
            path.write_text(format_schema(schema, format_flag), encoding="utf-8")
        print_stdout(f"\nWrote the schema to {out}")
