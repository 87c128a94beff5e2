"""A column of raw cells, which caches its `numbers`, `categories` and `type_profile` on first use."""

import re
from collections import Counter
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError, Message, Option, SourceLocation
from vrmfuzzy.tables.parsing import measurements, numbers
from vrmfuzzy.tables.parsing.cells import CellFormat, ColumnMetadata
from vrmfuzzy.tables.parsing.column_units import unify_units
from vrmfuzzy.tables.parsing.measurements import Measurement
from vrmfuzzy.tables.parsing.numeric_values import NumericValues
from vrmfuzzy.tables.parsing.type_profile import TypeProfile

_MAX_MARKERS = 4  # A table has at most this many texts that mean a missing value.


@dataclass(frozen=True)
class CategoricalValues:
    """A column parsed as categories.

    Attributes
    ----------
    names : list of str
        The category for each of `Column.unique_texts`, or "" for a missing value. It may have duplicates.
    codes : ndarray of shape (n_samples,)
        The index in `names` of each row.
    """

    names: list[str]
    codes: np.ndarray

    @property
    def values(self) -> np.ndarray:
        """The category of each row."""
        return np.array(self.names, dtype=object)[self.codes]

    @cached_property
    def counts(self) -> Counter[str]:
        """The row count of each category."""
        counts: Counter[str] = Counter()
        for name, count in zip(self.names, np.bincount(self.codes).tolist(), strict=True):
            counts[name] += count
        return counts

    def to_group_ids(self) -> np.ndarray:
        """Return an integer id for each row's category. Each row with a missing value is a separate group."""
        values = self.values
        return pd.factorize(np.where(values == "", -1 - np.arange(len(values)), pd.factorize(values)[0]))[0]


class Column:
    """A column whose `cells` are text, numbers or, from a workbook, both. Their index is the source line."""

    def __init__(
        self, cells: pd.Series, cell_format: CellFormat, metadata: ColumnMetadata | None = None
    ) -> None:
        self.cells, self.cell_format, self.name = cells, cell_format, str(cells.name)
        self.metadata = metadata or ColumnMetadata()
        self.has_numeric_dtype = cells.dtype.kind in "iuf"

    def get_location(self, row: int) -> SourceLocation:
        """Return the source location of the cell at position `row`."""
        return SourceLocation(self.cells.index.name or "row", self.cells.index[row], self.cells.name)

    def locate_first(self, row_mask: np.ndarray) -> SourceLocation:
        """Return the source location of the first cell where `row_mask` is true."""
        return self.get_location(int(row_mask.argmax()))

    @cached_property
    def _factorized(self) -> tuple[np.ndarray, list[object]]:
        """The code of each row, and the distinct cells, with "" for NaN."""
        # NumPy would convert times to integers, and nullable integers to floats, which merges long ids.
        is_lossy = self.cells.dtype.kind in "Mm" or (self.cells.dtype.kind in "iu" and self.cells.hasnans)
        codes, unique = pd.factorize((self.cells.astype(object) if is_lossy else self.cells).to_numpy())
        if (codes < 0).any():
            return np.where(codes < 0, len(unique), codes), [*unique.tolist(), ""]
        return codes, unique.tolist()

    @cached_property
    def unique_texts(self) -> list[str]:
        """The distinct cells, as written."""
        return list(map(str, self._factorized[1]))

    @property
    def codes(self) -> np.ndarray:
        """The index in `unique_texts` of each row."""
        return self._factorized[0]

    def replace_numbers(self, numbers: NumericValues) -> Column:
        """Return a copy of this column whose parsed values are `numbers`."""
        column = copy(self)
        column.numbers = numbers
        return column

    def mask_rows(self, row_mask: np.ndarray) -> Column:
        """Return a copy of this column whose cells are missing where `row_mask` is true."""
        column = Column(self.cells.mask(row_mask), self.cell_format, self.metadata)
        return column.replace_numbers(
            replace(self.numbers, values=np.where(row_mask, np.nan, self.numbers.values))
        )

    def parse_categories(self, normalize: Callable[[str], str]) -> CategoricalValues:
        """Parse the cells as categories, by applying `normalize` to each distinct text."""
        return CategoricalValues(list(map(normalize, self.unique_texts)), self.codes)

    @cached_property
    def categories(self) -> CategoricalValues:
        """The cells, parsed as normalized categories."""
        return self.parse_categories(self.cell_format.parse_category)

    @cached_property
    def type_profile(self) -> TypeProfile:
        """The type that is inferred from the cells' text."""
        return TypeProfile.from_texts(self.unique_texts, np.bincount(self.codes), self.cell_format)

    @property
    def is_numeric(self) -> bool:
        """Whether the column is meant to be numeric, even if some cells are not."""
        return self.has_numeric_dtype or self.type_profile.is_numeric

    @cached_property
    def has_leading_zeros(self) -> bool:
        """Whether a cell is written like 001, which indicates labels and not measurements."""
        texts = [] if self.has_numeric_dtype else self.unique_texts
        return bool(re.search(r"\x000\d++\x00", "\0".join(["", *texts, ""])))

    @cached_property
    def numbers(self) -> NumericValues:
        """The cells, parsed as numbers in the column's unit."""
        if self.has_numeric_dtype:
            values, units = self.cells.to_numpy().astype(float, copy=False), None
            values = self._mask_missing(values, self.cell_format.decimal or ".")
            parsed = NumericValues(values, *np.zeros((3, len(values)), bool))
        else:
            parsed, units = self._parse_cells()
        if units is not None:
            parsed = unify_units(parsed, units, self.metadata.unit, self.cells)
        elif self.metadata.unit:
            parsed = parsed.assign_unit(self.metadata.unit)
        # Unlike `np.abs`, these reductions allocate no array.
        low, high = np.fmin.reduce(parsed.values, initial=0), np.fmax.reduce(parsed.values, initial=0)
        if max(-low, high) <= limits.MAX_MAGNITUDE:
            return parsed
        is_overflow = np.abs(parsed.values) > limits.MAX_MAGNITUDE
        return replace(parsed, values=np.where(is_overflow, np.nan, parsed.values), is_overflow=is_overflow)

    def _parse_cells(self) -> tuple[NumericValues, np.ndarray | None]:
        """Parse each distinct cell once. Return the numbers as written, and the unit of each row."""
        (codes, cells), texts, floats = self._factorized, self.unique_texts, {}
        if set(map(type, cells)) != {str}:
            # A workbook's float cells are already parsed, so they do not affect the decimal separator.
            floats = {i: cell for i, cell in enumerate(cells) if isinstance(cell, float)}
            texts = ["" if i in floats else text for i, text in enumerate(texts)]
        decimal, ambiguous_text = self._infer_decimal_separator(texts)
        values, is_invalid = numbers.parse_float_literals(texts, decimal), np.zeros(len(cells), bool)
        values[list(floats)] = list(floats.values())
        parsed = {i: Measurement(x, unit="%") for i, x in floats.items() if type(x) is numbers.Percentage}
        for i in np.flatnonzero(np.isnan(values)).tolist():
            if self.cell_format.is_missing_number(texts[i]):
                continue
            if result := measurements.parse_notation(texts[i], decimal):
                parsed[i], values[i] = result, result.value
            else:
                is_invalid[i] = True
        parsed |= measurements.reparse_bracketed_errors(parsed, texts)

        def gather_field(name: str, dtype: type = float) -> np.ndarray | None:
            """Return a field of `Measurement` for each row, or None if it has its default in all rows."""
            default, items = Measurement._field_defaults[name], [getattr(x, name) for x in parsed.values()]
            if not any(item and item == item for item in items):  # Each default is false or NaN.
                return None
            field: np.ndarray = np.full(len(cells), default, dtype)
            field[list(parsed)] = items
            return field[codes]

        return NumericValues(
            self._mask_missing(values, decimal)[codes],
            is_percentage=np.zeros(len(codes), bool),
            is_invalid=is_invalid[codes],
            is_overflow=np.zeros(len(codes), bool),
            ambiguous_text=ambiguous_text,
            errors=gather_field("error"),
            half_widths=gather_field("half_width"),
            censoring=gather_field("censoring"),
            is_below_quantitation=gather_field("is_below_quantitation", bool),
        ), gather_field("unit", object)

    def _mask_missing(self, values: np.ndarray, decimal: str) -> np.ndarray:
        """Return `values` with NaN for the user's missing-value markers."""
        missing = self.cell_format.parse_missing_values(decimal)
        return np.where(np.isin(values, missing), np.nan, values) if missing else values

    def _infer_decimal_separator(self, texts: list[str]) -> tuple[str, str | None]:
        """Return the decimal separator and, if it is only a default, a cell whose value depends on it."""
        if self.cell_format.decimal != "," and "," not in "".join(texts):
            return ".", None
        sample = islice(filter(None, texts), measurements.VOTE_SAMPLE_SIZE)
        decimal = measurements.detect_decimal_separator(sample) or self.cell_format.decimal
        return (decimal, None) if decimal else (".", measurements.find_ambiguous_number(texts, ","))

    def check_numeric(self, *alternatives: object, allow_infinite: bool = False) -> None:
        """Raise InputError for the first cell that is not a number or missing, and offer `alternatives`."""
        parsed = self.numbers
        if text := parsed.ambiguous_text:
            location = self.locate_first(self.codes == self.unique_texts.index(text))
            raise InputError(describe_ambiguous_number(text, ","), location=location)
        is_invalid = parsed.is_invalid if allow_infinite else parsed.is_invalid | parsed.is_overflow
        if not is_invalid.any():
            return
        row = int(is_invalid.argmax())
        text, location = str(self.cells.iloc[row]).strip(), self.get_location(row)
        if measurements.is_ambiguous_percentage(text):
            problem = f"in {text[:60]!r}, the % may belong to both numbers or to the error alone. "
            advice = "Write both with it, as in 45% ± 3%, or give a relative error a column of its own."
            raise InputError(problem, advice, location=location)
        remedy = "Correct it"
        if parsed.is_overflow[row]:
            problem = "is too large"
        elif parsed.unit_conflict and parsed.unit_conflict[0] == row:
            problem, remedy = parsed.unit_conflict[1], "Write the whole column in one unit"
        elif measurements.guess_measurement(text):
            problem = "has another decimal separator than the rest of its column"
        else:
            problem = "is not a number"
        texts = [self.unique_texts[code].strip()[:60] for code in pd.unique(self.codes[is_invalid])]
        meaning = f" if {'it marks' if len(texts) == 1 else 'those mark'} a missing value"
        choices = [Message(Option("missing", texts[:_MAX_MARKERS]), meaning), *alternatives]
        choices = choices[1:] if len(texts) > _MAX_MARKERS and alternatives else choices
        advice = Message(*[part for choice in choices for part in (", or ", choice)][1:], ".")
        raise InputError(f"{text[:60]!r} {problem}. {remedy}, or use ", advice, location=location)


def describe_ambiguous_number(text: str, separator: str) -> Message:
    """Return the error message for `text`, whose `separator` may mark either decimals or thousands."""
    noun, other = ("comma", ".") if separator == "," else ("point", ",")
    problem = f"the {noun} in {text!r} may be a decimal or a thousands separator. "
    decimals, thousands = Option("decimal", separator), Option("decimal", other)
    return Message(problem, "Use ", decimals, " for decimals or ", thousands, " for thousands.")
