"""Comparison of a record with the column types that a sample of the table implies."""

import re
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from vrmfuzzy.tables.io.records import Records
from vrmfuzzy.tables.io.unit_cells import is_unit
from vrmfuzzy.tables.parsing.cells import is_missing_token, normalize_category
from vrmfuzzy.tables.parsing.measurements import guess_measurement
from vrmfuzzy.tables.parsing.numbers import is_number, parse_number

# The sample must extend past any preamble. Its cell count is capped, so that a wide table costs no more.
_MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS, _MAX_SAMPLE_CELLS = 30, 200, 50_000
# The tail of the sample, which is least likely to be preamble, determines which columns are numeric.
_MIN_TAIL_ROWS, _MAX_TAIL_CELLS = 5, 5_000
_MIN_ID_COUNT = 7  # Fewer category values may all be distinct by chance.

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|合计|总计|合計|итого):?", re.IGNORECASE)
_STATISTIC = re.compile(r"(mean|average|avg|median|st\.? ?dev|std|sd)[.:]?", re.IGNORECASE)

# How a cell writes a number: its unit, whether it is censored, and whether it has a standard error.
type _Notation = tuple[str, bool, bool]
_PLAIN_NOTATION = "", False, False


class RecordSample:
    """The leading records, with the column types that the last of them imply.

    Attributes
    ----------
    rows, columns : list
        The cells by row, and by column with short rows padded.
    median_value_count : int
        The median number of non-missing cells in a row of the tail.
    numeric_columns : dict
        The notations that each numeric column uses, by column index.
    """

    def __init__(self, records: Records) -> None:
        row_budget = _MAX_SAMPLE_CELLS // int(records.field_counts[:MAX_SAMPLE_ROWS].max())
        size = min(len(records), MAX_SAMPLE_ROWS, max(_MIN_SAMPLE_ROWS, row_budget))
        self.rows = [records.split_fields(row) for row in range(size)]
        self.columns = list(zip_longest(*self.rows, fillvalue=""))
        tail = self.rows[size // 2 :][-max(_MIN_TAIL_ROWS, _MAX_TAIL_CELLS // len(self.columns)) :]
        self.median_value_count = sorted(map(count_values, tail))[len(tail) // 2]
        self.numeric_columns: dict[int, set[_Notation]] = {}
        for column, cells in enumerate(zip_longest(*tail, fillvalue="")):
            notations = list(filter(None, map(_detect_notation, cells)))
            if notations and (len(notations) == len(cells) or 2 * len(notations) >= count_values(cells)):
                self.numeric_columns[column] = {_PLAIN_NOTATION, *notations}

    def partition_cells(self, row: int) -> tuple[list[str], list[str]]:
        """Return the numbers and the words that `row` has in the numeric columns.

        A notation that the column does not use is a word: above plain numbers, "400 nm" and "<2" are words.
        """
        numbers, words = list[str](), list[str]()
        for column, cell in enumerate(self.rows[row]):
            if column in self.numeric_columns and not is_missing_token(cell):
                (numbers if _detect_notation(cell) in self.numeric_columns[column] else words).append(cell)
        return numbers, words

    def find_recurrences(self, row: int) -> list[bool]:
        """Return, for each text column with repeated values, whether the cell of `row` recurs below it."""
        recurrences = []
        for column, cell in enumerate(self.rows[row]):
            if cell and column not in self.numeric_columns:
                value, *below = map(normalize_category, self.columns[column][row:])
                if value in below or len(set(below)) < len(below):
                    recurrences.append(value in below)
        return recurrences

    def is_title(self, row: int) -> bool:
        """Return whether `row` is a single text field in the first half of a multicolumn sample."""
        cells = self.rows[row]
        return len(cells) == 1 < len(self.columns) and row < len(self.rows) // 2 and not is_number(cells[0])

    def is_data(self, row: int) -> bool:
        """Return whether the header candidate `row` resembles the rows below it."""
        numbers, words = self.partition_cells(row)
        is_last = row + 1 == len(self.rows)
        if words or (is_last and len(numbers) < count_values(self.rows[row])):
            return False
        # Columns may be named by wavelength or by year.
        if _is_arithmetic_sequence(numbers) and (is_last or not _is_arithmetic_sequence(self.rows[row + 1])):
            return False
        recurrences = self.find_recurrences(row)
        if numbers:
            return any(recurrences) or not recurrences
        return 2 * sum(recurrences) > len(self.rows[row])

    def is_unit_row(self, row: int) -> bool:
        """Return whether `row` has mostly units in the numeric columns, and no number or category."""
        if row + 1 >= len(self.rows):
            return False
        numbers, words = self.partition_cells(row)
        if numbers or not words or self.has_measurements(row) or any(self.find_recurrences(row)):
            return False
        return 2 * sum(map(is_unit, words)) >= len(words)

    def has_measurements(self, row: int) -> bool:
        """Return whether a word of `row` is a bound or has an error, or half of them are like "0 mM"."""
        words = self.partition_cells(row)[1]
        values = list(filter(None, map(guess_measurement, words)))
        # A few units, such as "1000 t", are also measurements.
        return 2 * len(values) >= len(words) > 0 or any(x.censoring or x.error >= 0 for x in values)

    def has_mixed_units(self, row: int) -> bool:
        """Return whether the words of `row` are measurements in several units, unlike "400 nm", "410 nm"."""
        values = list(map(guess_measurement, self.partition_cells(row)[1]))
        return all(values) and len({value.unit for value in values if value}) > 1

    def is_summary(self, row: int, cells: list[str], column: int) -> bool:
        """Return whether `cells`, the fields of `row`, are totals or statistics labeled in `column`."""
        label, above = cells[column], self.columns[column][:row] if column < len(self.columns) else ()
        values = [cell for cell in cells[column + 1 :] if not is_missing_token(cell)]
        if not values or not all(map(is_number, values)) or label in above:
            return False
        # "Average" may also be a category, but not in a column of numbers or ids, or among empty cells.
        is_id_column = len(set(above)) == len(above) >= _MIN_ID_COUNT
        is_label = column in self.numeric_columns or is_id_column or "" in cells[1:-1]
        return bool(_TOTAL.fullmatch(label) or (is_label and _STATISTIC.fullmatch(label)))


def _detect_notation(cell: str) -> _Notation | None:
    if is_number(cell):
        return _PLAIN_NOTATION
    measurement = guess_measurement(cell)
    return measurement and (measurement.unit, measurement.censoring != 0, measurement.error >= 0)


def count_values(cells: Sequence[str]) -> int:
    """Return the number of `cells` that are not missing."""
    return sum(not is_missing_token(cell) for cell in cells)


def _is_arithmetic_sequence(cells: list[str]) -> bool:
    steps = np.diff([value for value in map(parse_number, cells) if value is not None and abs(value) < 1e15])
    return len(steps) >= 3 and steps[0] != 0 and bool(np.allclose(steps, steps[0]))
