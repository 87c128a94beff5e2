"""Inference of a text column's type from its most frequent cells."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from vrmfuzzy.tables.parsing.cells import CellFormat
from vrmfuzzy.tables.parsing.measurements import Measurement, guess_measurement, is_ambiguous_percentage
from vrmfuzzy.tables.parsing.numbers import is_number

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])"
_MONTH += r"(?:r?uary?|ch|il|ust|t?(?:em|o)ber|\w)?\.?"
_DAY = (
    r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){1,2}|\d{4}[-/](?:0\d|1[0-2])|\d\d?/(?:19|20)\d\d"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH}(?:[-/, ]*\d{{2,4}})?"
    rf"|{_MONTH}[-/ ]\d\d?\w*(?:[-/, ]+\d{{2,4}})?|\d{{4}}[- ]?(?:[qw]\d\d?|{_MONTH})"
    rf"|q\d[- ]\d{{4}}|\d{{4}}年\d\d?月(?:\d\d?日)?"
)
_TIME = r"\d\d?:[0-5]\d(?::[\d.]+(?: ?[ap]m)?| ?[ap]m)"  # A bare 1:10 may be a ratio or a duration.
_DATE = re.compile(rf"(?:[a-z]+,? )??(?:{_DAY})(?:[t ,]+\d\d?:\d\d.*)?|{_TIME}")
_SAMPLE_SIZE = 300  # This many distinct cells suffice for a column of any length.
_OPEN_BIN, _MAX_BINS = re.compile(r"\d+\+"), 12  # A survey's answers, as in 0, 1, 2, 3+.
_MAX_LEVELS = 8  # Up to this many distinct cells such as "5 mg" and "10 mg" are categories.
_MIN_CORRELATION = 0.5  # The bounds of measured ranges are correlated, unlike the parts of an identifier.
_MAX_BOUND_RATIO = 4  # Of a typical range's upper to its lower bound. In the phone number 555-5678 it is 10.
_MAX_BINNED_PLAIN_SHARE = 0.8  # With a larger share of plain numbers, the few ranges are not bins.
_MIN_NUMBER_COUNT = 3  # This many distinct numbers outweigh a marker such as "ND" that fills most rows.


@dataclass(frozen=True)
class TypeProfile:
    """The inferred type of a text column, from its most frequent non-missing cells.

    Attributes
    ----------
    is_numeric : bool
        Whether the column is meant to be numeric, even if some cells are not.
    is_datetime : bool
        Whether most cells are dates or times of day.
    """

    is_numeric: bool
    is_datetime: bool

    @classmethod
    def from_texts(cls, texts: list[str], frequencies: np.ndarray, cell_format: CellFormat) -> TypeProfile:
        """Profile a column from its distinct `texts` and the row count of each."""
        counts: Counter[str] = Counter()
        for index in np.argsort(-frequencies, kind="stable")[:_SAMPLE_SIZE]:
            if not cell_format.is_missing_number(texts[index]):
                counts[texts[index].strip()] += int(frequencies[index])
        row_count, numeric = counts.total(), set(filter(is_number, counts))
        others = [text for text in counts if text not in numeric]
        max_levels = min(_MAX_LEVELS, max(2, row_count / 2))
        parsed = {text: value for text in counts if (value := guess_measurement(text))} if others else {}
        numeric.update(s for s, m in parsed.items() if not (m.unit or m.censoring or m.error >= 0))  # 10^3
        annotated = [s for s in others if s in parsed or is_ambiguous_percentage(s) or s[0] in "~≈"]
        is_mostly_plain = sum(counts[text] for text in numeric) > _MAX_BINNED_PLAIN_SHARE * row_count
        may_be_labels = len(numeric) <= max_levels and not is_mostly_plain
        are_labels = may_be_labels and _are_range_labels(list(parsed.values()), len(counts))
        are_labels |= len(counts) <= _MAX_BINS and any(map(_OPEN_BIN.fullmatch, others))
        if numeric or len(annotated) > max_levels or any("±" in text or "+/-" in text for text in annotated):
            numeric.update(annotated)
        has_row_majority = 2 * sum(counts[text] for text in numeric) >= row_count
        has_text_majority = len(numeric) >= _MIN_NUMBER_COUNT and 2 * len(numeric) > len(counts)
        is_numeric = (has_row_majority or has_text_majority) and not are_labels
        date_count = sum(count for text, count in counts.items() if _DATE.fullmatch(text.casefold()))
        return cls(is_numeric, 2 * date_count > row_count)


def _are_range_labels(measurements: list[Measurement], unique_count: int) -> bool:
    """Return whether a column's ranges are bins, which never overlap, or identifiers such as 555-1234."""
    if not (range_count := sum(bool(m.half_width) for m in measurements)):
        return False
    bounds = sorted((m.value - m.half_width, m.value + m.half_width) for m in measurements if not m.censoring)
    low, high = np.array(bounds).T
    if (low[1:] >= high[:-1] - 1e-9 * np.abs(high[:-1])).all():
        return True
    if range_count < len(bounds):  # Single values lie within the ranges.
        return False
    are_correlated = np.ptp(low) > 0 and np.ptp(high) > 0 and np.corrcoef(low, high)[0, 1] > _MIN_CORRELATION
    are_narrow = np.median(high - low) <= (_MAX_BOUND_RATIO - 1) * np.median(np.abs(low))
    return not (are_correlated and are_narrow and len(measurements) == unique_count)
