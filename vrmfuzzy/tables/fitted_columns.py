"""What training learns about one column, and how that transforms the column of another table."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from vrmfuzzy.exceptions import InputError, Message, Option, TableWarning, emit_warning
from vrmfuzzy.tables.names import format_list
from vrmfuzzy.tables.parsing.cells import normalize_category
from vrmfuzzy.tables.parsing.column import CategoricalValues, Column
from vrmfuzzy.tables.parsing.column_statistics import ColumnStatistics
from vrmfuzzy.tables.parsing.numbers import parse_number
from vrmfuzzy.tables.schema.error_bar import ErrorBar
from vrmfuzzy.tables.schema.sentinels import (
    describe_sentinels,
    emit_sentinel_warnings,
    find_sentinels,
    find_sentinels_outside,
)
from vrmfuzzy.tables.schema.table_schema import ColumnSchema, TableSchema
from vrmfuzzy.tables.table import Table
from vrmfuzzy.targets import RegressionTarget

MAX_CATEGORIES = 100  # Per column. Rarer categories are encoded like unseen ones.


class NewCategoryWarning(TableWarning):
    """A row has a category that was not seen in training. This is expected in cross-validation."""


@dataclass(frozen=True)
class FittedNumericColumn:
    """A numeric column. In the methods, `bar` is the error bar that the column belongs to, if any.

    Attributes
    ----------
    schema : ColumnSchema
        The column's unit and sentinels.
    statistics : ColumnStatistics or None
        The statistics of the training values, if there were any.
    """

    schema: ColumnSchema
    statistics: ColumnStatistics | None = None

    @property
    def name(self) -> str:
        """The column name."""
        return self.schema.name

    @classmethod
    def fit(cls, schema: ColumnSchema, column: Column, bar: ErrorBar | None = None) -> FittedNumericColumn:
        """Compute the statistics of `column` without its sentinels."""
        column.check_numeric(allow_infinite=bar is not None)
        numbers, values, sentinels = column.numbers, column.numbers.values, schema.sentinels
        if sentinels is None:
            sentinels = tuple(
                find_sentinels(
                    numbers.mask_censored(values), schema.name, bar is not None and bar.scale != "ends"
                )
            )
        return cls(
            schema, ColumnStatistics.from_values(values[~np.isin(values, sentinels)] if sentinels else values)
        )

    def convert_unit(self, column: Column) -> Column:
        """Return `column` in the unit of training. Raise InputError if it cannot be converted."""
        numbers, unit = column.numbers, self.schema.unit
        if numbers.full_unit in ("", unit) or (not unit and column.metadata.unit):
            return column
        if (converted := numbers.convert_to(unit, is_difference=self.schema.role == "error")) is None:
            expected = repr(unit) if unit else "not written"
            raise InputError(
                f"the unit is {numbers.full_unit!r}, but in training it was {expected}. ",
                "Write the numbers as in training.",
                location=column.locate_first(~np.isnan(numbers.values)),
            )
        sentinels = [*(self.schema.sentinels or ()), *find_sentinels_outside(None, numbers.values, self.name)]
        values = np.where(np.isin(numbers.values, sentinels), numbers.values, converted.values)
        return column.replace_numbers(replace(converted, values=values))

    def transform(self, column: Column, warnings: list[str], bar: ErrorBar | None = None) -> np.ndarray:
        """Return the numbers in the training unit, with NaN for missing values, sentinels and invalid cells.

        A censored value is returned as its bound. An error may be infinite. A sentinel that the schema does
        not list is reported in `warnings`.
        """
        numbers, is_unsigned = column.numbers, self._is_unsigned(bar)
        values = self._convert_percentages(column)
        if self.schema.is_blank_zero:
            values = np.where(np.isnan(values) & (numbers.censoring_or_zeros == 0), 0.0, values)
        if (known := self.schema.sentinels) != ():
            uncensored = numbers.mask_censored(values)
            found = find_sentinels_outside(self.statistics, uncensored, self.name, is_unsigned)
            if new := [value for value in found if value not in (known or ())]:
                warnings.append(describe_sentinels(column, uncensored, new))
            if sentinels := [*new, *(known or ())]:
                values = np.where(np.isin(uncensored, sentinels), np.nan, values)
        if bar is not None:
            values = np.where(numbers.is_overflow, np.inf, values)
        elif numbers.censoring is not None:
            values = replace(numbers, values=values).fill_unknown_limits(self.statistics).values
        if is_unsigned and (values < 0).any():
            value = float(values[values < 0][0])
            raise InputError(
                f"an error cannot be negative, but this is {value:g}. ",
                Message(
                    "If that marks a missing value, use ", Option("missing", [f"{column.name}={value:g}"])
                ),
                Message(", or fit with ", Option("keep"), " if the column is a feature."),
                location=column.locate_first(values < 0),
            )
        return values

    def _is_unsigned(self, bar: ErrorBar | None) -> bool:
        """Return whether the column must be non-negative. A lower error and an interval bound need not be."""
        is_negated = (
            self.statistics is not None and self.statistics.minimum < 0 and self.statistics.maximum <= 0
        )
        return bar is not None and bar.scale != "ends" and self.name == bar.columns[0] and not is_negated

    @staticmethod
    def merge_inline_errors(column: Column, values: np.ndarray, fallback: np.ndarray) -> np.ndarray:
        """Return the errors in the cells, in the unit of `values`, and `fallback` where a cell has none."""
        numbers, is_percentage = column.numbers, column.numbers.is_percentage
        if numbers.errors is None:
            return fallback
        is_divided = is_percentage & (np.abs(values) < np.abs(numbers.values)).any(where=is_percentage)
        return np.where(np.isnan(numbers.errors), fallback, numbers.errors / np.where(is_divided, 100, 1))

    def _convert_percentages(self, column: Column) -> np.ndarray:
        """Return the values, with percentages divided by 100 if the training values were fractions."""
        values, is_percentage = column.numbers.values, column.numbers.is_percentage
        if self.schema.unit == "%" or self.statistics is None or not is_percentage.any():
            return values
        if not self.statistics.is_fraction_scale(values[is_percentage]):
            return values
        emit_warning(
            f"The percentages in the column {column.name!r} are divided by 100, since the model was fitted "
            "to fractions: 45% is 0.45."
        )
        return np.where(is_percentage, values / 100, values)


@dataclass(frozen=True)
class FittedCategoricalColumn:
    """A categorical column, with its normalized categories in sorted order."""

    schema: ColumnSchema
    categories: tuple[str, ...]

    @property
    def name(self) -> str:
        """The column name."""
        return self.schema.name

    @classmethod
    def fit(cls, schema: ColumnSchema, column: Column) -> FittedCategoricalColumn:
        """Learn the `MAX_CATEGORIES` most frequent categories."""
        counts = read_categories(column, schema).counts
        by_frequency = sorted(counts, key=lambda category: (-counts[category], category))
        return cls(schema, tuple(sorted(by_frequency[:MAX_CATEGORIES])))

    @property
    def encoded_categories(self) -> tuple[str, ...]:
        """The categories that get a one-hot column. A binary feature needs only one."""
        return self.categories[1:] if len(self.categories) == 2 else self.categories

    @property
    def pools_rare_categories(self) -> bool:
        """Whether `categories` is full, so that all other categories form one more, encoded as zeros."""
        return len(self.categories) >= MAX_CATEGORIES

    def transform(self, column: Column) -> np.ndarray:
        """Return the one-hot columns, and warn of categories that were not seen in training."""
        names, codes = read_categories(column, self.schema).names, column.codes
        indices = self._find_indices(names)
        unseen = [code for code in np.flatnonzero(indices < 0) if names[code]]
        if unseen and not self.pools_rare_categories:
            texts = format_list([repr(column.unique_texts[code]) for code in unseen], 5)
            problem = f": categories not seen in training count as unknown: {texts}."
            emit_warning(column.locate_first(codes == unseen[0]), problem, category=NewCategoryWarning)
        return self.encode_indices(indices[codes])

    def encode_indices(self, indices: np.ndarray) -> np.ndarray:
        """One-hot encode `indices` into `categories`. -1 is all zeros, or NaN for a binary feature."""
        if len(self.categories) == 2:
            return np.where(indices < 0, np.nan, indices)[:, None]
        return indices[:, None] == np.arange(len(self.categories))

    def find_unknown(self, encoded: np.ndarray) -> np.ndarray:
        """Return a mask of the rows of `encoded`, the output of `transform`, that match no training row."""
        if len(self.categories) == 2:
            return np.isnan(encoded[:, 0])
        return ~encoded.any(axis=1) & (not self.pools_rare_categories)

    def _find_indices(self, names: list[str]) -> np.ndarray:
        """Return the index in `categories` of each name, or -1.

        pandas.read_csv converts "None" to a missing value and "001" to 1, and NumPy converts True to 1, so
        those forms match too.
        """
        indices: dict[object, int] = {"": self.categories.index("none")} if "none" in self.categories else {}
        indices |= {
            float(name == "true"): i for i, name in enumerate(self.categories) if name in ("true", "false")
        }
        for to_key in (
            parse_number,
            str if self.schema.is_case_sensitive else str.casefold,
            str,
        ):  # Later keys take precedence.
            indices |= {to_key(category): index for index, category in enumerate(self.categories)}
        indices.pop(None, None)

        def find_index(name: str) -> int:
            value = parse_number(name)
            fraction = float(f"{value / 100:.15g}") if value is not None and "%" in name else None
            keys = name, name if self.schema.is_case_sensitive else name.casefold(), value, fraction
            return next((indices[key] for key in keys if key in indices), -1)

        return np.array(list(map(find_index, names)), int)


FittedColumn = FittedNumericColumn | FittedCategoricalColumn


def read_categories(column: Column, schema: ColumnSchema) -> CategoricalValues:
    """Parse `column` as categories, in their own letter case if `schema` distinguishes it."""
    is_exact = schema.is_case_sensitive
    return column.parse_categories(column.cell_format.parse_exact_category) if is_exact else column.categories


def match_class_labels(column: Column, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each test cell's index in the training `labels` or -1, and a mask of the missing cells."""
    is_exact = len({normalize_category(str(label)) for label in labels}) < len(labels)
    index_by_label = {normalize_category(str(label), is_exact): index for index, label in enumerate(labels)}
    cells = pd.Series(column.parse_categories(lambda text: normalize_category(text, is_exact)).values)
    indices, values = cells.map(index_by_label).fillna(-1).to_numpy(np.intp), column.numbers.values
    is_sentinel = np.isin(values, find_sentinels_outside(None, values, column.name))
    return indices, (indices < 0) & ((column.categories.values == "") | is_sentinel)


def read_regression_target(
    fitted: FittedNumericColumn, column: Column, table: Table, schema: TableSchema
) -> RegressionTarget:
    """Parse the target `column` as in training, with NaN where it is missing or its error is infinite.

    Its errors and its censoring come from its cells, and from those of their columns that `table` has.
    """
    source, bar, warnings = fitted.schema.limit_columns, fitted.schema.error_bar or ErrorBar(()), list[str]()
    column = fitted.convert_unit(source.apply_from_table(column, table) if source else column)
    values = fitted.transform(column, warnings)
    sides = dict.fromkeys(bar.columns, np.full(len(values), np.nan))
    for name, side in table.find_columns(bar.columns).items():
        sides[name] = FittedNumericColumn.fit(schema.get_column(name), side, bar).transform(
            side, warnings, bar
        )
    emit_sentinel_warnings(warnings)
    errors = fitted.merge_inline_errors(column, values, bar.compute_std(sides, values))
    values = np.where(np.isinf(errors), np.nan, values)
    return RegressionTarget(values, None if np.isnan(errors).all() else errors, column.numbers.censoring)
