"""Loading of a file or a DataFrame: its schema, and the training data that the schema selects."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError, Message, Option, Placeholder, attach_file_path, emit_warning
from vrmfuzzy.tables.encoding import TableEncoder
from vrmfuzzy.tables.fitted_columns import (
    MAX_CATEGORIES,
    FittedNumericColumn,
    read_categories,
    read_regression_target,
)
from vrmfuzzy.tables.io.frames import read_frame
from vrmfuzzy.tables.io.reader import read_table
from vrmfuzzy.tables.names import format_list
from vrmfuzzy.tables.notes import iter_exclusion_notes, iter_notes
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions, SchemaSource, parse_options
from vrmfuzzy.tables.parsing.cells import CellFormat
from vrmfuzzy.tables.parsing.times import parse_time_ranks
from vrmfuzzy.tables.schema.draft import SchemaDraft
from vrmfuzzy.tables.schema.error_bar import ErrorBar
from vrmfuzzy.tables.schema.inference import apply_rules, build_schema
from vrmfuzzy.tables.schema.limit_columns import LimitColumns
from vrmfuzzy.tables.schema.schema_file import load_declarations
from vrmfuzzy.tables.schema.sentinels import emit_sentinel_warnings
from vrmfuzzy.tables.schema.table_schema import Question, TableSchema
from vrmfuzzy.tables.table import Table
from vrmfuzzy.targets import Target

_MAX_QUESTIONS = 30  # More would scroll off the screen.


@dataclass(frozen=True)
class TrainingTable:
    """The rows of a table that have a target, without scaling, imputation or encoding.

    `encoder()` converts `features` to an estimator's X, and `target.written` is its y.

    Parameters
    ----------
    schema : TableSchema
        The role of each column of the table.
    features : DataFrame
        The numeric and categorical features, then their errors and censoring flags. A missing number is
        NaN. The index is the line in the file.
    target : ClassificationTarget or RegressionTarget
        The target. Class labels are strings, or integers or booleans if the table has those.
    target_name : str
        The name of the target column.
    groups : ndarray of shape (n_samples,) or None
        Integer group ids, which are equal for replicates.
    time_ranks : ndarray of shape (n_samples,) or None
        The rank of each row in time, if later rows are to be forecast.
    notes : list of str
        One line for each decision about the table. Possible problems are emitted as warnings instead.
    """

    schema: TableSchema
    features: pd.DataFrame
    target: Target
    target_name: str
    groups: np.ndarray | None
    time_ranks: np.ndarray | None
    notes: list[str]

    @property
    def error_columns(self) -> dict[str, str | ErrorBar]:
        """The error of each feature that has one, in terms of columns of `features`."""
        return {f.name: f.error_bar.to_spec() for f in self.schema.select_columns("feature") if f.error_bar}

    @property
    def limit_columns(self) -> dict[str, LimitColumns]:
        """The censoring columns of each feature that has them. The flag column is in `features`."""
        return {f.name: f.limit_columns for f in self.schema.select_columns("feature") if f.limit_columns}

    def encoder(self) -> TableEncoder:
        """Create a transformer for `features`.

        Returns
        -------
        TableEncoder
            An unfitted encoder with this table's error and censoring columns.
        """
        return TableEncoder(schema=self.schema)


def infer_schema(table: Any, target: str | None = None, **options: Any) -> TableSchema:
    """Infer the type and the role of each column, as `vrm inspect` does.

    Parameters
    ----------
    table : DataFrame, str or path-like
        A pandas or polars DataFrame, or a file.
    target : str, default=None
        The column to predict. Without it, no column is tested for leakage.
    **options : dict
        Fields of `ReadOptions` and `ColumnOptions`, such as `ignore=["id"]`.

    Returns
    -------
    TableSchema
        The schema. Its `questions` are the ambiguities that options must resolve before a fit.
    """
    return build_schema(draft_schema(table, *parse_options({"target": target, **options})))


def load_table(
    path: str | PathLike[str],
    reading: ReadOptions | None = None,
    columns: ColumnOptions | None = None,
    schema: SchemaSource | None = None,
) -> TrainingTable:
    """Read a table file and infer the role of each column.

    Parameters
    ----------
    path : str or path-like
        The file.
    reading : ReadOptions, default=None
        The options for reading the file into cells.
    columns : ColumnOptions, default=None
        The target, and any other roles that should not be inferred.
    schema : TableSchema, str or path-like, default=None
        A schema or its file, which `columns` overrides.

    Returns
    -------
    TrainingTable
        The features and the target of the rows that have a target.

    Raises
    ------
    InputError
        If the file or an option is invalid, or a column is ambiguous. The message names the file and, if
        known, the line and column.
    """
    columns = columns or ColumnOptions()
    draft = draft_schema(path, reading or ReadOptions(), replace(columns, schema=schema or columns.schema))
    return build_training_table(draft, path)


def _locate_errors(source: object) -> AbstractContextManager[None]:
    return attach_file_path(Path(source)) if isinstance(source, str | PathLike) else nullcontext()


def draft_schema(
    source: Any, reading: ReadOptions, columns: ColumnOptions, keep_text: bool = False
) -> SchemaDraft:
    """Read a file or a DataFrame, and apply the rules. With `keep_text`, numbers stay as written."""
    declarations = load_declarations(columns.schema)
    if isinstance(source, str | PathLike):
        names = [name for name in (columns.target, columns.group, *columns.categorical) if name is not None]
        for name, entry in declarations.columns.items():
            names += (
                [name] if entry.get("role") in ("target", "group") or entry.get("type") == "category" else []
            )
        table = read_table(Path(source), reading, None if keep_text else names, names)
    else:
        table = read_frame(source, CellFormat(reading.missing, reading.decimal))
    with _locate_errors(source):
        return apply_rules(table, columns, declarations)


def format_questions(questions: Sequence[Question]) -> Message:
    """Return one message that lists `questions`."""
    if len(questions) == 1:
        return questions[0].message
    lines: list[object] = [Message("\n- ", question.message) for question in questions[:_MAX_QUESTIONS]]
    if rest := [repr(question.column) for question in questions[_MAX_QUESTIONS:]]:
        lines.append(f"\n- Likewise {format_list(rest)}.")
    return Message(f"{len(questions):,} questions need an answer.", *lines)


def build_training_table(draft: SchemaDraft, source: object = None) -> TrainingTable:
    """Parse the columns that `draft` selects. If `source` is a path, an InputError names it."""
    schema, table, target, name = build_schema(draft), draft.table, draft.target, draft.target_name
    with _locate_errors(source):
        if target is None or name is None:
            choices = f". There are: {format_list(table.names.names, 30)}."
            raise InputError("Name the column to predict with ", Option("target"), choices)
        if len(schema.questions) == 1:
            raise InputError(schema.questions[0].problem, location=schema.questions[0].location)
        if schema.questions:
            raise InputError(format_questions(schema.questions))
        if not schema.select_columns("feature"):
            reasons = [Message(note, ". ") for note in iter_exclusion_notes(schema)]
            advice = Message(Option("keep", [Placeholder("COLUMN")]), " makes one a feature.")
            raise InputError("No column is left to predict from. ", *reasons, advice)
        if len(target) > (max_rows := limits.MAX_TRAINING_ROWS):
            raise InputError(f"The table has more rows than the {max_rows:,} that a fit can take.")
        _emit_warnings(draft)
        if target.task == "regression" and schema[name].error_bar:
            fitted = FittedNumericColumn.fit(schema[name], draft.get_censored_column(name))
            target = read_regression_target(fitted, draft.get_column(name), table, schema)
            target, table = target[has_target := ~np.isnan(target.values)], table.filter_rows(has_target)
        features = pd.DataFrame(dict(_iter_features(table, schema)), table.cells.index, copy=False)
        groups, time_ranks = _read_groups(table, schema), None
        for column in (column for column in schema if column.role == "order" or column.is_order):
            time_ranks = parse_time_ranks(table.find_columns([column.name])[column.name])
    notes = list(iter_notes(draft.source, table, schema, features, target, groups))
    return TrainingTable(schema, features, target, name, groups, time_ranks, notes)


def _emit_warnings(draft: SchemaDraft) -> None:
    """Emit the warnings about the sentinels of the columns in use."""
    hint = Message(" Name it in ", Option("error"), " or ", Option("target_error"), " too.")
    warnings = [(draft.get_role(name), text) for name, text in draft.sentinel_warnings.items()]
    emit_sentinel_warnings(
        [Message(text, hint if role == "error" else "") for role, text in warnings if role != "ignored"]
    )


def _iter_features(table: Table, schema: TableSchema) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name and the values of each feature, then of their errors, then of their flags."""
    errors, flags, warnings = {}, {}, list[str]()
    features = schema.select_columns("feature")
    columns = table.find_columns([column.name for column in schema if column.role in ("feature", "error")])
    for feature in features:
        column, bar, source = columns[feature.name], feature.error_bar, feature.limit_columns
        if feature.type == "category":
            categories = read_categories(column, feature)
            if len(categories.counts) > MAX_CATEGORIES:
                emit_warning(
                    f"The column {feature.name!r} has {len(categories.counts):,} categories. Only the "
                    f"{MAX_CATEGORIES} most frequent are told apart. Merge similar ones, or use ",
                    Message(Option("group", feature.name), " if it identifies replicates."),
                )
            yield feature.name, categories.values
            continue
        if source:
            column = source.apply_from_table(column, table)
            flags[source.flag_column] = column.numbers.censoring_or_zeros
        values = column.numbers.values
        if source or feature.sentinels or feature.is_blank_zero:
            values = FittedNumericColumn.fit(feature, column).transform(column, warnings)
        yield feature.name, values
        for name in bar.columns if bar else ():
            if name in schema:
                fitted = FittedNumericColumn.fit(schema[name], columns[name], bar)
                errors[name] = fitted.transform(columns[name], warnings, bar)
            else:
                errors[name] = np.asarray(column.numbers.errors)
    emit_sentinel_warnings(warnings)
    yield from (errors | flags).items()


def _read_groups(table: Table, schema: TableSchema) -> np.ndarray | None:
    if (column := schema.group_column) is None:
        return None
    if (groups := table.find_columns([column.name])[column.name].categories.to_group_ids()).max() == 0:
        raise InputError(
            Option("group"), f": {column.name!r} has one value only, so no rows could be held out."
        )
    return groups
