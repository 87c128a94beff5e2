"""Detection of the conventional missing-value sentinels, such as -999 and 9.999.

Such a sentinel has digits that are unlikely in a measurement, and lies far from its column's other values.
Only the `ColumnStatistics` of those values are used, so a cell gets the same result in training, in a table
to predict, and as a single row.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from vrmfuzzy.exceptions import Message, Option, TableWarning, emit_warning
from vrmfuzzy.tables.names import format_list
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.parsing.column_statistics import ColumnStatistics

NEGATIVE_SENTINEL_BOUND = -99  # Candidates up to this are sentinels unless other values are very negative.
_REPEATED_DIGITS = np.array([99, *(int(digit * count) for digit in "78" for count in range(3, 8))])
_LEADING_DIGITS = ("9.0", "9.9", "7.7", "8.8")  # In scientific notation, every sentinel starts with one.
# The distance to the nearest other value, in standard deviations. For a real extreme it is seldom above 1.
_MIN_STD_DISTANCE = 3
# Sentinel / maximum: 999 is a sentinel among weights up to 400, but not among pressures near 990.
_MIN_RATIO_ABOVE = 2
_MIN_RATIO_ABOVE_PERCENT = 3  # The same for 99 and 99.9, which may be percentages.
# Minimum / sentinel: 9.999 is a sentinel among stellar magnitudes from 13, but not among those near 10.
_MIN_RATIO_BELOW = 1.2
_MAX_COLUMN_WARNINGS = 6  # Further columns are only counted.
_PERCENT_NAME = re.compile(r"%|percent|(?<![a-z])pct", re.IGNORECASE)


class SentinelWarning(TableWarning):
    """A number was treated as a missing value."""


def _has_sentinel_digits(values: np.ndarray) -> np.ndarray:
    """Return a mask of the values made of nines (99, 9.999, -9, -999.25, 9998), sevens or eights."""
    magnitudes = np.minimum(np.maximum(np.abs(values), 1), 1e300)
    distance_to_ten = np.maximum(10 - magnitudes / 10 ** np.floor(np.log10(magnitudes)), 1e-20)
    nines = -np.log10(distance_to_ten / 10)  # The count of leading nines: an integer if no digit follows.
    is_round = (np.abs(nines - nines.round()) < 1e-3) | (values < 0) | (magnitudes == magnitudes.round())
    is_listed = (magnitudes[:, None] == _REPEATED_DIGITS).any(axis=1) | (values == -9) | (values == -9.9)
    return ((nines > 2.999) & is_round) | is_listed


def _is_outlier(value: float, statistics: ColumnStatistics | None, name: str) -> bool:
    """Return whether `value` is too far from the other values of the column `name` to be a measurement."""
    if value <= NEGATIVE_SENTINEL_BOUND and (statistics is None or statistics.minimum > value / 10):
        return True
    if statistics is None or statistics.minimum == statistics.maximum:  # 0 and 99 may be a binary feature.
        return False
    nearest = min(max(value, statistics.minimum), statistics.maximum)
    may_be_percent = 99 <= value < 100
    is_close = abs(value - nearest) <= _MIN_STD_DISTANCE * statistics.std
    if is_close or (may_be_percent and _PERCENT_NAME.search(name)):
        return False
    if value * nearest <= 0:
        return True
    if abs(value) < abs(nearest):
        return f"{abs(value):e}".startswith("9.999") and nearest / value > _MIN_RATIO_BELOW
    # A heavy tail raises the threshold to the ratio of the column's extreme to its root mean square.
    tail_ratio = abs(nearest) / np.hypot(statistics.mean, statistics.std)
    return value / nearest > max(tail_ratio, _MIN_RATIO_ABOVE_PERCENT if may_be_percent else _MIN_RATIO_ABOVE)


def find_sentinels_outside(
    statistics: ColumnStatistics | None, values: np.ndarray, name: str, is_unsigned: bool = False
) -> list[float]:
    """Return the distinct sentinels in new `values`. With `is_unsigned`, no valid value is negative."""
    outside = values[(values < statistics.minimum) | (values > statistics.maximum)] if statistics else values
    candidates = np.unique(outside[_has_sentinel_digits(outside)]).tolist() if len(outside) else []
    return [x for x in candidates if (is_unsigned and x < 0) or _is_outlier(x, statistics, name)]


def find_sentinels(values: np.ndarray, name: str, is_unsigned: bool = False) -> list[float]:
    """Return the distinct sentinels in `values`, which are the entire column `name`."""
    extremes = [ufunc.reduce(values, initial=np.nan) for ufunc in (np.fmin, np.fmax)]
    # The leading digits of the extremes rule out nearly every column, at a fraction of the cost.
    candidates = [x for x in extremes if abs(x) >= 9 and f"{abs(x):.16e}".startswith(_LEADING_DIGITS)]
    if not candidates or not _has_sentinel_digits(np.array(candidates)).any():
        return []
    sentinels = np.unique(values[_has_sentinel_digits(values)]).tolist()
    while True:  # A 99 that is accepted as a measurement widens the range, which may admit 999 too.
        statistics = ColumnStatistics.from_values(values[~np.isin(values, sentinels)])
        if (
            remaining := find_sentinels_outside(statistics, np.array(sentinels), name, is_unsigned)
        ) == sentinels:
            return sentinels
        sentinels = remaining


def describe_sentinels(column: Column, values: np.ndarray, sentinels: Sequence[float]) -> Message:
    """Return the warning that the `sentinels` among `values`, the numbers of `column`, count as missing."""
    is_sentinel = np.isin(values, sentinels)
    first, *others = (f"{value:.12g}" for value in pd.unique(values[is_sentinel]))
    problem = f"{first} is far from the column's other values, and is read as a missing value"
    if (count := np.count_nonzero(is_sentinel)) > 1:
        problem += f" ({count:,} cells in all{f', also {format_list(others, 3)}' if others else ''})"
    advice = Message("If it is real, fit with ", Option("keep", [column.name]))
    return Message(f"{column.locate_first(is_sentinel)}: {problem}. ", advice, ".")


def emit_sentinel_warnings(messages: Sequence[str]) -> None:
    """Emit the first few `messages`, one for each column, and count the others."""
    if (excess := len(messages) - _MAX_COLUMN_WARNINGS) > 1:
        messages = [*messages[:-excess], f"{excess:,} more columns hold such missing-value sentinels."]
    for message in messages:
        emit_warning(message, category=SentinelWarning)
