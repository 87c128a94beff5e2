"""Inference of a column's unit, and conversion of its cells to that unit."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vrmfuzzy.tables.parsing.measurements import COMMON_UNIT_PATTERN, QUALIFIERS
from vrmfuzzy.tables.parsing.numeric_values import NumericValues
from vrmfuzzy.tables.parsing.units import CURRENCY_PATTERN, find_conversion

# A number suggests another unit if it is beyond the range of the others by a factor between these. The larger
# one applies toward zero, where blanks lie, and to the next step of a series such as 1, 10, 100.
_MIN_SCALE_RATIO, _MAX_SCALE_RATIO = 3, 10
_MAX_TYPICAL_FRACTION = 2  # Plain numbers with a larger median are not fractions.
# The ratio of the median percentage to the median plain number is about 1 on the same scale, and about 100
# if the plain numbers are fractions. Within this factor of neither, their scale is ambiguous.
_MEDIAN_RATIO_TOLERANCE = 5


def unify_units(numbers: NumericValues, units: np.ndarray, declared: str, cells: pd.Series) -> NumericValues:
    """Convert each row from its entry in `units` to the `declared` unit, or else to the most frequent one.

    A row that cannot be converted becomes invalid. `cells` are the rows as written.
    """
    has_value = ~np.isnan(numbers.values)
    written = sorted(set(units[has_value]))
    for letter in QUALIFIERS.keys() & written:  # J is joules only if all numbers are energies.
        if not all(find_conversion(letter, other) for other in ([declared] if declared else written)):
            numbers = numbers.apply_qualifier(letter, has_value & (units == letter))
            units = np.where(units == letter, "", units)
    if not (has_unit := has_value & (units != "")).any():
        return numbers.assign_unit(declared)
    codes, names = pd.factorize(units[has_unit])
    unit = declared or names[np.bincount(codes).argmax()]
    factors, offsets = np.ones(len(units)), np.zeros(len(units))
    conversions = np.array([find_conversion(name, unit) or (np.nan, 0) for name in names])
    factors[has_unit], offsets[has_unit] = conversions[codes].T
    converted = numbers.rescale(factors, offsets).assign_unit(unit, has_unit | bool(declared))
    if (is_foreign := np.isnan(factors)).any():
        problem = f"has the unit {units[is_foreign][0]!r}, which does not convert to its column's {unit!r}"
        return _reject_rows(converted, is_foreign, problem)
    is_plain = has_value & ~has_unit
    if declared or not numbers.values[is_plain].any():  # Zero is the same on every scale.
        return converted
    if (is_converted := (factors != 1) | (offsets != 0)).any():
        problem = f"has no unit, but its column has both {unit!r} and {units[is_converted][0]!r}"
        return _reject_rows(converted, is_plain & (numbers.values != 0), problem)
    plain, annotated = (np.abs(numbers.values[rows & (numbers.values != 0)]) for rows in (is_plain, has_unit))
    if unit == "%" and (result := _convert_fractions(converted, is_plain, annotated)):
        return result
    if has_unit.sum() > is_plain.sum():
        return converted
    # An unfamiliar suffix is a typo or a remark, except in the first row, where people write the unit once.
    is_in_first_row = f" {unit}" in str(cells.iloc[has_value.argmax()]).replace("µ", "μ")
    is_unit = is_in_first_row or COMMON_UNIT_PATTERN.fullmatch(unit) or CURRENCY_PATTERN.fullmatch(unit)
    if is_unit and (not len(annotated) or _is_on_scale(np.median(annotated), plain)):
        return converted
    return _reject_rows(
        numbers, has_unit, f"has the unit {unit!r}, which the rest of its column may not have"
    )


def _is_on_scale(magnitude: float, others: np.ndarray) -> bool:
    """Return whether `magnitude` is plausible among the positive numbers `others`."""
    others = np.unique(others)
    step = np.clip(others[-1] / others[-2:][0], _MIN_SCALE_RATIO, _MAX_SCALE_RATIO)
    return bool(others[0] / _MAX_SCALE_RATIO <= magnitude <= others[-1] * step)


def _convert_fractions(
    numbers: NumericValues, is_plain: np.ndarray, percents: np.ndarray
) -> NumericValues | None:
    """Convert or reject plain numbers that may be fractions. Return None if they are on the percent scale."""
    magnitudes = np.abs(numbers.values)
    is_plain = is_plain & (magnitudes > 0) & (magnitudes < 100)  # A larger one may be a sentinel: -999.
    if not (len(percents) and len(plain := magnitudes[is_plain])):
        return None
    ratio = np.median(percents) / np.median(plain)
    if np.median(plain) > _MAX_TYPICAL_FRACTION or ratio <= _MEDIAN_RATIO_TOLERANCE:
        return None
    if ratio >= 100 / _MEDIAN_RATIO_TOLERANCE and plain.min() < 1 and plain.max() <= 1:
        return numbers.rescale(np.where(is_plain, 100, 1)).assign_unit("%")
    return _reject_rows(numbers, is_plain, "may be a fraction or a percentage, since other cells have '%'")


def _reject_rows(numbers: NumericValues, row_mask: np.ndarray, problem: str) -> NumericValues:
    values, is_invalid = np.where(row_mask, np.nan, numbers.values), numbers.is_invalid | row_mask
    return replace(
        numbers, values=values, is_invalid=is_invalid, unit_conflict=(int(row_mask.argmax()), problem)
    )
