"""The columns that describe another column's censoring: flags, and limits of detection and quantitation."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.parsing.cells import normalize_category
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.parsing.measurements import LOWER_LIMIT, UPPER_LIMIT, guess_measurement
from vrmfuzzy.tables.schema.sentinels import find_sentinels
from vrmfuzzy.tables.table import Table

SIGNS = dict.fromkeys(["<", "<=", "<<", "≤", "lt", "le"], UPPER_LIMIT) | dict.fromkeys(
    [">", ">=", ">>", "≥", "gt", "ge"], LOWER_LIMIT
)
BOOLEAN_FLAGS = {"1": 1, "true": 1, "yes": 1, "y": 1, "0": 0, "false": 0, "no": 0, "n": 0, "-1": -1}
# Laboratories mark a non-detect with U. Their other codes, such as J for an estimate, mark measured values.
_NON_DETECT_CODE = re.compile(r"u[a-z]?[-+*]?|[a-z]u")
_MEASURED_CODE = re.compile(r"[=~≈]|[a-wz][a-z]?[-+*]?|detect(?:ed)?|measured|estimated|quantified")


class Indicator(NamedTuple):
    """A column in which the category `level` marks the censored rows, whose censoring is `flag`."""

    column: str
    level: str
    flag: int


@dataclass(frozen=True)
class LimitColumns:
    """The names of the columns that describe one column's censoring. A table need not have any of them.

    Attributes
    ----------
    flag_column : str
        The column that flags which values are upper or lower bounds.
    lod_column, loq_column : str or None
        The limits of detection and quantitation, which give the bounds of cells such as "ND" and "<LOQ".
    indicator : Indicator or None
        A column that marks censored rows in its own way, such as "detected" with the level "no".
    """

    flag_column: str
    lod_column: str | None = None
    loq_column: str | None = None
    indicator: Indicator | None = None

    @classmethod
    def from_spec(cls, spec: str | LimitColumns) -> LimitColumns:
        """Convert the name of a flag column to a LimitColumns."""
        return spec if isinstance(spec, LimitColumns) else cls(spec)

    @property
    def names(self) -> list[str]:
        """The names of all the columns."""
        names = self.flag_column, self.lod_column, self.loq_column, self.indicator and self.indicator.column
        return [name for name in names if name is not None]

    def apply_from_table(self, column: Column, table: Table) -> Column:
        """Call `apply_censoring` with those of the columns that `table` has."""
        return self.apply_censoring(column, table.find_columns(self.names))

    def apply_censoring(self, column: Column, others: Mapping[str, Column]) -> Column:
        """Return `column` with the flags and the limits from `others`."""
        values, flags = column.numbers.values, column.numbers.censoring_or_zeros
        if self.flag_column in others:
            flags = np.where(flags, flags, _read_flags(others[self.flag_column]))
        if (indicator := self.indicator) and indicator.column in others:
            is_marked = others[indicator.column].categories.values == normalize_category(indicator.level)
            flags = np.where(is_marked, indicator.flag, flags)
        is_quantitation = column.numbers.is_below_quantitation
        # A marker takes the limit that it names, or else the other one.
        for name, rows in (
            (self.loq_column, is_quantitation),
            (self.lod_column, True),
            (self.loq_column, True),
        ):
            if name is not None and name in others and rows is not None:
                others[name].check_numeric()
                limits = (
                    others[name].numbers.convert_to(column.numbers.full_unit) or others[name].numbers
                ).values
                is_unknown = rows & (flags == UPPER_LIMIT) & np.isnan(values)
                values = np.where(is_unknown & ~np.isin(limits, find_sentinels(limits, name)), limits, values)
        censoring = flags if flags.any() else None
        return column.replace_numbers(replace(column.numbers, values=values, censoring=censoring))


def normalize_flag(text: str) -> str:
    """Return the canonical form of a flag, without the quotes that some databases export."""
    return normalize_category(text.strip("'\" ")).casefold()


def parse_flag(text: str, column: Column) -> int | None:
    """Return the censoring that a cell of `column` denotes, or None if it is not a flag."""
    if column.cell_format.is_missing_number(text):
        return 0
    if (measurement := guess_measurement(text)) and np.isnan(measurement.value):
        return measurement.censoring
    if _NON_DETECT_CODE.fullmatch(code := normalize_flag(text)):
        return UPPER_LIMIT
    return (SIGNS | BOOLEAN_FLAGS).get(code, 0 if _MEASURED_CODE.fullmatch(code) else None)


def _read_flags(column: Column) -> np.ndarray:
    """Return the flag of each row. Raise InputError for an invalid one."""
    if None in (flags := [parse_flag(text, column) for text in column.unique_texts]):
        raise InputError(
            f"{column.unique_texts[flags.index(None)][:60]!r} is not a censoring flag. Write < or 1 for an "
            "upper limit, > or -1 for a lower one, and nothing or 0 for a measured value.",
            location=column.locate_first(column.codes == flags.index(None)),
        )
    return np.array(flags, float)[column.codes]
