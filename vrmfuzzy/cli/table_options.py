"""The options of every command that reads a table.

`add_table_options` replaces a command's `ColumnOptions` and `ReadOptions` parameters with a flag per field::

    @add_table_options
    def compare_models(table: TableArgument, reading: ReadOptions, columns: ColumnOptions): ...

The dataclasses define the names, types and defaults. This module adds only metavars and help texts.
"""

from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any, get_args

import typer

from vrmfuzzy.cli.terminal import format_flag
from vrmfuzzy.exceptions import InputError, Option
from vrmfuzzy.model_selection.dependence.mode import DependenceMode
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions

TableArgument = Annotated[
    Path, typer.Argument(metavar="TABLE", help="A table file, such as CSV, xlsx or Parquet.")
]
SeedOption = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seed of random splits.")]
BalancedOption = Annotated[bool, typer.Option("--balanced", help="Give all classes the same total weight.")]
TargetRangeOption = Annotated[
    str, typer.Option(metavar="LOW:HIGH", help="Bounds of a regression target. Leave an open end empty.")
]
KeepOutliersOption = Annotated[
    bool, typer.Option("--keep-outliers", help="Fit the rows whose target looks like a gross error too.")
]
DependenceOption = Annotated[
    DependenceMode,
    typer.Option(help="auto: detect replicates and series. none: rows are independent. serial: a series."),
]

_PANEL_TITLES = {ColumnOptions: "Columns", ReadOptions: "Reading the table"}
# The metavar and the help text of each field, in the order of --help.
_FIELD_HELP = {
    "target": ("COLUMN", "The column to predict. A LIBSVM file needs none."),
    "task": ("TASK", "classification or regression."),
    "schema": ("FILE.yaml", "A schema from vrm inspect --out. Other options override it."),
    "feature": ("COLUMN", "Use only these columns as features. Repeatable."),
    "ignore": ("COLUMN", "Exclude a column. Repeatable."),
    "keep": ("COLUMN", "Use a column as written, even with IDs or sentinels such as -999. Repeatable."),
    "categorical": ("COLUMN", "Read a column as categories. Repeatable."),
    "ignore_case": ("COLUMN", "Merge categories that differ only in letter case. Repeatable."),
    "group": ("COLUMN", "Rows with the same value are replicates, and are held out together."),
    "order": ("COLUMN", "Dates, times or numbers: evaluate forecasts of later rows."),
    "error": ("FEATURE=COLUMN", "A feature's standard error: a column, +-0.5 or 5%. Repeatable."),
    "target_error": ("COLUMN", "The target's standard error: a column, +-0.5 or 5%."),
    "censoring": ("COLUMN=FLAGS", "The column that flags which values are only limits. Repeatable."),
    "encoding": ("NAME", "Text encoding, if not UTF-8: cp1252, utf-16..."),
    "sep": ("CHAR", "Field separator, or 'tab' or 'space'."),
    "decimal": ("CHAR", "Decimal separator, '.' or ',', if it is ambiguous."),
    "skip_rows": ("N", "Number of lines above the header."),
    "no_header": (None, "There is no header: name the columns column1, column2..."),
    "sheet": ("NAME", "The sheet of a workbook, by name or number."),
    "missing": ("TOKEN", "Text that marks a missing value, or COLUMN=NUMBER for one column. Repeatable."),
    "first_index": ("N", "The first feature index of a LIBSVM file: 0 or 1."),
}


def _make_parameter(field: Field, panel_title: str) -> Parameter:
    """Return the Typer parameter of `field`.

    Every option with a value is declared as a list, because Typer would silently keep only the last value of
    a repeated option.
    """
    metavar, text = _FIELD_HELP[field.name]
    flag = format_flag(Option(field.name))
    option = typer.Option(flag, metavar=metavar, help=text, rich_help_panel=panel_title, case_sensitive=False)
    item_type = get_args(field.type)[0] if field.default is None and field.name != "schema" else str
    cls, default = (bool, False) if field.type is bool else (GenericAlias(list, item_type) | None, None)
    return Parameter(field.name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[cls, option])


def _convert_value(field: Field, value: Any) -> Any:
    """Convert what Typer parsed for `_make_parameter(field)` to the type of `field`."""
    if field.type is bool:
        return value
    if field.default == ():
        return tuple(value or ())
    if field.default_factory is dict:
        return _parse_pairs(field.name, value or [])
    first, *others = dict.fromkeys(value or [field.default])
    if others:
        texts = " and ".join(repr(str(item)) for item in (first, *others))
        raise InputError(Option(field.name), f" takes one value, but was given {texts}. Keep one of them.")
    return first


def _parse_pairs(option_name: str, pairs: list[str]) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs:
        key, _, value = pair.partition("=")
        if not key or not value or mapping.setdefault(key, value) != value:
            metavar = _FIELD_HELP[option_name][0]
            raise InputError(Option(option_name), f" takes {metavar}, once for each column; got {pair!r}.")
    return mapping


def add_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Expose the `ColumnOptions` and `ReadOptions` parameters of `command` to Typer as individual options."""
    parameters = signature(command).parameters.values()
    classes = {p.name: cls for cls in _PANEL_TITLES for p in parameters if p.annotation is cls}

    @wraps(command)
    def run_command(**kwargs: Any) -> None:
        for name, cls in classes.items():
            kwargs[name] = cls(**{f.name: _convert_value(f, kwargs.pop(f.name)) for f in fields(cls)})
        command(**kwargs)

    options = [_make_parameter(f, _PANEL_TITLES[cls]) for cls in classes.values() for f in fields(cls)]
    options.sort(key=lambda option: list(_FIELD_HELP).index(option.name))
    exposed = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters if p.name not in classes] + options
    vars(run_command)["__signature__"] = Signature(exposed)
    run_command.__annotations__ = {p.name: p.annotation for p in exposed}
    return run_command
