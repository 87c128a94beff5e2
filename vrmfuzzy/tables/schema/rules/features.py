"""The type of each remaining column, which becomes a feature unless it is constant."""

import numpy as np

from vrmfuzzy.exceptions import InputError, Message, Option
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.schema.draft import SchemaDraft
from vrmfuzzy.tables.schema.error_bar import ErrorBar
from vrmfuzzy.tables.schema.limit_columns import LimitColumns


def exclude_unselected(draft: SchemaDraft) -> None:
    """Exclude the columns without a role, if the user has listed the features."""
    for column in draft.iter_columns(None) if draft.selected is not None else ():
        draft.assign(column.name, "not among the listed features", role="ignored")


def describe_numbers(draft: SchemaDraft, name: str) -> None:
    """Record the unit of a numeric column, and name new columns for the errors and flags in its cells."""
    column = draft.get_column(name)
    numbers, bar = column.numbers, draft.fields[name].get("error_bar")
    draft.assign(name, "", type="number", unit=numbers.full_unit)
    if numbers.censoring is not None:
        draft.assign(name, "censored cells", limit_columns=LimitColumns(draft.make_name(f"{name}_lim")))
    if (errors := numbers.errors) is not None:
        if bar:
            raise InputError(
                f"The column {name!r} has errors or ranges in its cells, and also the error {bar}. ",
                Message("Give it only one: ", Option("ignore"), " excludes an error column."),
            )
        # Among cells with errors, a plain number gets the typical error. Among ranges, it is exact.
        are_ranges = numbers.half_widths is not None and not (errors[numbers.half_widths == 0] >= 0).any()
        bar = ErrorBar((draft.make_name(f"{name}_err"),), default=0.0 if are_ranges else None)
        draft.assign(name, "ranges in its cells" if are_ranges else "errors in its cells", error_bar=bar)


def _summarize_values(draft: SchemaDraft, column: Column, is_numeric: bool) -> str:
    """Describe the range or the categories of a column, or return "constant" or "empty"."""
    if not is_numeric:  # Blank cells count: "x" or blank is two categories.
        counts = column.parse_categories(column.cell_format.parse_exact_category).counts
        return (
            f"{len(counts):,} distinct texts" if len(counts) > 1 else "constant" if any(counts) else "empty"
        )
    values, flags = draft.get_values(column.name), draft.get_censored_column(column.name).numbers.censoring
    low, high = (ufunc.reduce(values, initial=np.nan) for ufunc in (np.fmin, np.fmax))
    varies = low < high or (low == high and flags is not None and np.ptp(flags))
    return f"values from {low:.6g} to {high:.6g}" if varies else "empty" if np.isnan(low) else "constant"


def infer_features(draft: SchemaDraft) -> None:
    """Make each remaining column a numeric or categorical feature. Ask about a cell that is not a number."""
    for column in draft.iter_columns(None, "feature"):
        name = column.name
        if is_numeric := draft.fields[name].get("type") == "number" or draft.is_numeric(name):
            try:
                categorical = Message(Option("categorical", [name]), " if the column holds categories")
                column.check_numeric(categorical, Option("ignore", [name]))
            except InputError as error:
                draft.ask_about_cell(name, error)
                continue
        if (summary := _summarize_values(draft, column, is_numeric)) in ("constant", "empty"):
            draft.exclude(name, summary)
            continue
        draft.evidence[name].insert(0, summary)
        draft.assign(name, "", role="feature", type="number" if is_numeric else "category")
        if is_numeric:
            describe_numbers(draft, name)
