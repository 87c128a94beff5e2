"""The values, errors, censoring and unit of a column that is parsed as numbers."""

from dataclasses import dataclass, replace

import numpy as np

from vrmfuzzy.tables.parsing.column_statistics import ColumnStatistics
from vrmfuzzy.tables.parsing.measurements import QUALIFIERS
from vrmfuzzy.tables.parsing.units import CURRENCY_PATTERN, find_conversion, normalize_unit
from vrmfuzzy.targets import RegressionTarget


@dataclass(frozen=True)
class NumericValues:
    """A column parsed as numbers. Arrays have shape (n_samples,). Optional ones are None if unused.

    Attributes
    ----------
    values : ndarray
        The numbers. NaN marks a missing or invalid cell, or a censored one without a bound, such as "bdl".
    is_percentage : ndarray
        Whether the value is known to be in percent.
    is_invalid : ndarray
        Whether the cell is neither missing nor a number in the column's unit.
    is_overflow : ndarray
        Whether the cell is infinite or exceeds `limits.MAX_MAGNITUDE`.
    ambiguous_text : str or None
        A cell such as "1,234", if the decimal separator cannot be inferred.
    unit : str
        The unit of the values, unless that is "%" or a currency. See `full_unit`.
    errors : ndarray or None
        The standard deviation that the cell gives, or NaN.
    half_widths : ndarray or None
        Half the width of a range, or 0.
    censoring : ndarray or None
        1 for an upper bound, -1 for a lower bound, and otherwise 0.
    is_below_quantitation : ndarray or None
        Whether the cell names the limit of quantitation ("<LOQ"), as opposed to that of detection.
    currency : str
        The currency of the values, such as "$" or "CHF".
    unit_conflict : tuple of (int, str) or None
        The first row that is invalid because of its unit, and the reason.
    """

    values: np.ndarray
    is_percentage: np.ndarray
    is_invalid: np.ndarray
    is_overflow: np.ndarray
    ambiguous_text: str | None = None
    unit: str = ""
    errors: np.ndarray | None = None
    half_widths: np.ndarray | None = None
    censoring: np.ndarray | None = None
    is_below_quantitation: np.ndarray | None = None
    currency: str = ""
    unit_conflict: tuple[int, str] | None = None

    @property
    def full_unit(self) -> str:
        """The unit, the currency or "%", whichever the values have."""
        return self.unit or self.currency or ("%" if self.is_percentage.any() else "")

    @property
    def censoring_or_zeros(self) -> np.ndarray:
        """`censoring`, or zeros if no value is censored."""
        return np.zeros(len(self.values)) if self.censoring is None else self.censoring

    def assign_unit(self, unit: str, row_mask: np.ndarray | bool = True) -> NumericValues:
        """Set `full_unit` without changing a value. `row_mask` selects the rows known to have that unit."""
        currency = normalize_unit(unit) if CURRENCY_PATTERN.fullmatch(unit) else ""
        is_percentage = np.full(len(self.values), unit == "%") & row_mask
        unit = "" if currency or unit == "%" else normalize_unit(unit)
        return replace(self, unit=unit, currency=currency, is_percentage=is_percentage)

    def rescale(self, factor: np.ndarray | float, offset: np.ndarray | float = 0.0) -> NumericValues:
        """Multiply the values, errors and ranges by `factor`, and add `offset` to the values."""
        errors, half_widths = (None if x is None else x * factor for x in (self.errors, self.half_widths))
        return replace(self, values=self.values * factor + offset, errors=errors, half_widths=half_widths)

    def apply_qualifier(self, qualifier: str, row_mask: np.ndarray) -> NumericValues:
        """Apply the censoring of a laboratory qualifier to the uncensored rows in `row_mask`."""
        flags = self.censoring_or_zeros
        flags = np.where(row_mask & (flags == 0), QUALIFIERS[qualifier], flags)
        return replace(self, censoring=flags if flags.any() else None)

    def convert_to(self, unit: str, is_difference: bool = False) -> NumericValues | None:
        """Convert to `unit`, a model's `full_unit`. Return None if that is impossible.

        Plain numbers are unchanged, and so are percentages and currency amounts if `unit` is "".
        With `is_difference`, as for an error column, a temperature gets no offset.
        """
        if not self.full_unit or not (unit or self.unit):
            return self
        if conversion := find_conversion(self.full_unit, unit):
            return self.rescale(conversion.factor, 0 if is_difference else conversion.offset).assign_unit(
                unit
            )
        if self.unit in QUALIFIERS:  # All rows of a small table may be undetected, as in "0.6 U".
            return self.apply_qualifier(self.unit, ~np.isnan(self.values)).assign_unit("")
        return None

    def mask_censored(self, values: np.ndarray) -> np.ndarray:
        """Return `values` with NaN in the censored rows, so that ">999" is not detected as a sentinel."""
        return values if self.censoring is None else np.where(self.censoring, np.nan, values)

    def fill_unknown_limits(self, statistics: ColumnStatistics | None) -> NumericValues:
        """Use the minimum of `statistics` for unknown upper bounds, and the maximum for lower ones."""
        if self.censoring is None or statistics is None:
            return self
        is_unknown = (self.censoring != 0) & np.isnan(self.values)
        bounds = np.where(self.censoring > 0, statistics.minimum, statistics.maximum)
        return replace(self, values=np.where(is_unknown, bounds, self.values))

    def to_regression_target(self) -> RegressionTarget:
        """Convert to a target. A cell such as "bdl" gets the column's minimum as its bound."""
        filled = self.fill_unknown_limits(ColumnStatistics.from_values(self.values))
        return RegressionTarget(filled.values, self.errors, self.censoring)
