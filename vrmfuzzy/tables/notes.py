"""The lines that tell a user how a table was read, before it is fitted."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator

import numpy as np
import pandas as pd

from vrmfuzzy.tables.names import format_list
from vrmfuzzy.tables.schema.table_schema import ColumnSchema, TableSchema
from vrmfuzzy.tables.table import Table
from vrmfuzzy.targets import RegressionTarget, Target

_MAX_NAMES = 20  # Per line.


def iter_notes(
    source: Table,
    table: Table,
    schema: TableSchema,
    features: pd.DataFrame,
    target: Target,
    groups: np.ndarray | None,
) -> Iterator[str]:
    """Yield the notes on `source`, whose rows with a target are `table`."""
    yield from source.notes
    yield f"Target: {schema.select_columns('target')[0].name}, {_describe_target(target)}"
    if len(features) < len(index := source.cells.index):
        lines = list(map(str, index.difference(features.index)))
        yield f"Rows without a target, not used: {len(lines):,} ({index.name} {format_list(lines, 5)})"
    used = [column for column in schema if column.role in ("feature", "target")]
    numeric = [column for column in used if (column.role, column.type) == ("feature", "number")]
    categorical = [column.name for column in used if (column.role, column.type) == ("feature", "category")]
    censored = [_describe_censoring(column, table, features) for column in numeric]
    sections = {
        "Numbers": [column.name for column in numeric],
        "Categories": [f"{name} ({features[name].nunique()})" for name in categorical],
        "Letter case distinguishes the categories of": [
            c.name for c in used if c.is_case_sensitive and c.type == "category"
        ],
        "Blanks are 0, as the components have a constant sum": [c.name for c in numeric if c.is_blank_zero],
        "Error bars": [f"{c.name} +/- {_describe_error(c, schema)}" for c in used if c.error_bar],
        "Censored values": list(filter(None, censored)),
        "Censoring columns": [f"{c.name} for {c.describes[0]}" for c in schema.select_columns("censoring")],
    }
    yield from (f"{title}: {format_list(items, _MAX_NAMES)}" for title, items in sections.items() if items)
    if missing_count := sum(
        np.count_nonzero(np.isnan(features[column.name].to_numpy())) for column in numeric
    ):
        yield f"Missing values: {missing_count:,} cells, treated as unknown; no row is dropped"
    if groups is not None and (group := schema.find_column("group")):
        yield f"Groups: {group.name}, {groups.max() + 1:,} groups"
    yield from iter_exclusion_notes(schema)


def iter_exclusion_notes(schema: TableSchema, exclude: Container[str] = ()) -> Iterator[str]:
    """Yield one note for each reason to ignore a column, except those in `exclude`, with its columns."""
    names_by_reason = defaultdict(list)
    for column in schema:
        if column.role in ("ignored", "order") and column.evidence not in exclude:
            names_by_reason["orders the rows" if column.role == "order" else column.evidence].append(
                column.name
            )
    for reason, names in names_by_reason.items():
        yield f"Ignored ({reason}): {format_list(names, _MAX_NAMES)}"


def _describe_censoring(column: ColumnSchema, table: Table, features: pd.DataFrame) -> str:
    """Count the censored values of a feature, and those whose limit is assumed. Return "" if it has none."""
    if (source := column.limit_columns) is None or not (
        flags := features[source.flag_column].to_numpy()
    ).any():
        return ""
    numbers = source.apply_from_table(table.find_columns([column.name])[column.name], table).numbers
    assumed = features[column.name].to_numpy()[(flags > 0) & np.isnan(numbers.values)]
    detail = f"; {len(assumed):,} without a number, read as <{assumed[0]:g}" if len(assumed) else ""
    return f"{column.name} ({np.count_nonzero(flags):,}{detail})"


def _describe_error(column: ColumnSchema, schema: TableSchema) -> str:
    if (bar := column.error_bar) and bar.columns and bar.columns[0] not in schema:
        return "the errors in its cells" if bar.default is None else "a range's width / 3.46"
    return str(bar)


def _describe_target(target: Target) -> str:
    """Describe the task, and the range or the class sizes of `target`."""
    if isinstance(target, RegressionTarget):
        censored = "" if target.limits is None else f"; {np.count_nonzero(target.limits):,} are censored"
        return f"values from {target.values.min():.6g} to {target.values.max():.6g} (regression){censored}"
    classes = [f"{label} ({count:,})" for label, count in Counter(target.written.tolist()).most_common()]
    return f"{len(classes)} classes (classification): {format_list(classes)}"
