"""The immutable description of a table, which inference produces and every later stage consumes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from vrmfuzzy.exceptions import Message, SourceLocation
from vrmfuzzy.tables.schema.error_bar import ErrorBar
from vrmfuzzy.tables.schema.limit_columns import LimitColumns

Role = Literal["feature", "target", "error", "censoring", "group", "order", "ignored", "undecided"]
ColumnType = Literal["number", "category", "date", "text"]
SINGLE_ROLES = "target", "group", "order"  # At most one column has each.
_MAX_PADDING = 32  # In characters, so that one long name does not widen every line.


class Question(NamedTuple):
    """An ambiguity that the user must resolve. `key` is what a schema file would declare about `column`."""

    column: str
    key: str
    problem: Message
    location: SourceLocation | None = None

    @property
    def message(self) -> Message:
        """The problem, after its location."""
        return Message(f"{self.location}: " if self.location else "", self.problem)


@dataclass(frozen=True)
class ColumnSchema:
    """How one column is read.

    Parameters
    ----------
    name : str
        The column name.
    role : {"feature", "target", "error", "censoring", "group", "order", "ignored", "undecided"}
        The use of the column. It is "undecided" while a question about it is open.
    type : {"number", "category", "date", "text"}
        The type of its values. A categorical target means classification.
    unit : str
        The unit of its numbers, or "%" if 45% is read as 45.
    describes : tuple of str
        The columns whose error or censoring it gives.
    sentinels : tuple of float or None
        The numbers that mean a missing value. Unless this is empty, which disables detection, a sentinel
        that first occurs in another table is detected there.
    error_bar : ErrorBar or None
        The source of its measurement errors.
    limit_columns : LimitColumns or None
        The source of its censoring.
    is_case_sensitive : bool
        Whether categories that differ only in letter case are distinct.
    is_blank_zero : bool
        Whether a missing number is 0, as in a composition.
    is_order : bool
        Whether a feature also orders the rows in time.
    is_group : bool
        Whether a feature also labels subjects, whose rows are held out together.
    evidence : str
        The reasons for the other fields.
    """

    name: str
    role: Role = "feature"
    type: ColumnType = "number"
    unit: str = ""
    describes: tuple[str, ...] = ()
    sentinels: tuple[float, ...] | None = None
    error_bar: ErrorBar | None = None
    limit_columns: LimitColumns | None = None
    is_case_sensitive: bool = False
    is_blank_zero: bool = False
    is_order: bool = False
    is_group: bool = False
    evidence: str = field(default="", compare=False)


@dataclass(frozen=True)
class TableSchema:
    """The type and the role of each column of a table. `schema[name]` is a column's `ColumnSchema`.

    Parameters
    ----------
    columns : tuple of ColumnSchema
        The columns, in the table's order.
    missing : tuple of str or float
        Additional markers of a missing value, for all columns.
    questions : tuple of Question
        The open questions, each with the options that answer it. A table with any cannot be fitted.
    """

    columns: tuple[ColumnSchema, ...]
    missing: tuple[str | float, ...] = ()
    questions: tuple[Question, ...] = ()

    @cached_property
    def _columns_by_name(self) -> Mapping[str, ColumnSchema]:
        return {column.name: column for column in self.columns}

    @property
    def group_column(self) -> ColumnSchema | None:
        """The column with the role "group", or else the feature that also labels subjects."""
        return self.find_column("group") or next((column for column in self if column.is_group), None)

    def __getitem__(self, name: str) -> ColumnSchema:
        return self._columns_by_name[name]

    def __contains__(self, name: object) -> bool:
        return name in self._columns_by_name

    def __iter__(self) -> Iterator[ColumnSchema]:
        return iter(self.columns)

    def __str__(self) -> str:
        """Tabulate the name, type, role and evidence of each column."""
        rows = [("column", "type", "role", "evidence")]
        for column in self.columns:
            role = f"{column.role} of {', '.join(column.describes)}" if column.describes else column.role
            unit = f" ({column.unit})" if column.unit else ""
            rows.append((column.name, column.type + unit, role, column.evidence))
        widths = [min(max(len(row[index]) for row in rows), _MAX_PADDING) for index in range(3)]
        return "\n".join(
            "  ".join([*map(str.ljust, row[:3], widths, strict=True), row[-1]]).rstrip() for row in rows
        )

    def get_column(self, name: str) -> ColumnSchema:
        """Look up a column that an error bar names.

        Parameters
        ----------
        name : str
            The name. Errors that were extracted from another column's cells have one that is not listed.

        Returns
        -------
        ColumnSchema
            The listed column, or else a plain error column.
        """
        return self._columns_by_name.get(name) or ColumnSchema(name, "error")

    def select_columns(self, role: Role) -> list[ColumnSchema]:
        """List the columns that have a role.

        Parameters
        ----------
        role : str
            One of the roles of `ColumnSchema`.

        Returns
        -------
        list of ColumnSchema
            The columns, in the table's order.
        """
        return [column for column in self.columns if column.role == role]

    def find_column(self, role: Role) -> ColumnSchema | None:
        """Find the one column that has a role.

        Parameters
        ----------
        role : {"target", "group", "order"}
            A role that at most one column has.

        Returns
        -------
        ColumnSchema or None
            The column, if there is one.
        """
        return next(iter(self.select_columns(role)), None)
