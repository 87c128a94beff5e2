"""Conversion of error columns and literal errors to standard deviations."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vrmfuzzy.tables.parsing.error_names import ErrorScale

ERROR_LITERAL_HINT = "'+-0.5' for a constant error, or '5%' for a relative one"
_ERROR_LITERAL = re.compile(
    r"(±|\+/?-)? *((?:\d{1,12}(?:\.\d*|,(?!\d{3}\b)\d+)?|\.\d+)(?:[eE](?:-\d+|\+?[0-7]?\d))?) *(%)?"
)


@dataclass(frozen=True)
class ErrorBar:
    """The source of a column's measurement errors.

    Attributes
    ----------
    columns : tuple of str
        No column, one symmetric column, or an upper and a lower one. The lower may be negative.
    coverage_factor : float
        The number of standard deviations that the error spans.
    scale : {"size", "fraction", "percent", "ends"}
        Whether the numbers are absolute errors, fractions or percentages of the value, or interval bounds.
    default : float or None
        The error where the columns are missing, or if there are no columns.
    unit_factor : float
        The factor from the unit of the columns to that of the values.
    """

    columns: tuple[str, ...]
    coverage_factor: float = 1.0
    scale: ErrorScale = "size"
    default: float | None = None
    unit_factor: float = 1.0

    @classmethod
    def from_spec(cls, spec: str | ErrorBar) -> ErrorBar:
        """Convert a literal error, or else the name of a column of standard deviations, to an ErrorBar."""
        return spec if isinstance(spec, ErrorBar) else cls.parse_literal(spec) or cls((spec,))

    @classmethod
    def parse_literal(cls, text: str) -> ErrorBar | None:
        """Parse "±0.5" or "5%". Return None for other text, even a bare number, which may name a column."""
        match = _ERROR_LITERAL.fullmatch(text.strip())
        if not match or not (match[1] or match[3]):
            return None
        return cls((), scale="percent" if match[3] else "size", default=float(match[2].replace(",", ".")))

    def to_spec(self) -> str | ErrorBar:
        """Return the column name if `from_spec` restores this bar from it, and otherwise the bar."""
        return self.columns[0] if self.columns and self == ErrorBar.from_spec(self.columns[0]) else self

    def compute_std(self, numbers: Mapping[str, np.ndarray], values: np.ndarray) -> np.ndarray:
        """Return the standard deviations of `values`, given the `numbers` of each error column.

        Two errors are averaged. Where one of them is missing, the other is used.
        """
        origin = values if self.scale == "ends" else 0.0
        sides = [np.abs(numbers[name] - origin) for name in self.columns] or [np.full(len(values), np.nan)]
        errors = (np.fmin(sides[0], sides[-1]) + np.fmax(sides[0], sides[-1])) / 2
        if self.default is not None:
            errors[np.isnan(errors)] = self.default
        if self.scale in ("fraction", "percent"):
            factors = np.abs(values) / (100 if self.scale == "percent" else 1)
            np.multiply(errors, factors, out=errors, where=~np.isinf(errors))
        return errors * self.unit_factor / self.coverage_factor

    def __str__(self) -> str:
        text = " and ".join(self.columns) or f"{self.default:g}"
        if len(self.columns) == 2:
            text = f"the mean {'distance to' if self.scale == 'ends' else 'size of'} {text}"
        text += {"fraction": " times the value", "percent": " % of the value"}.get(self.scale, "")
        text += "" if self.unit_factor == 1 else f" x {self.unit_factor:.3g}"
        return text if self.coverage_factor == 1 else f"{text} / {self.coverage_factor:.3g}"
