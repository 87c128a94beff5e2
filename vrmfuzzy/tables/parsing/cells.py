"""Parsing of non-numeric cells: categories and missing-value markers."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from vrmfuzzy.tables.names import normalize_text
from vrmfuzzy.tables.parsing.measurements import detect_decimal_separator
from vrmfuzzy.tables.parsing.numbers import parse_number

MISSING_TOKENS = {"", "na", "n/a", "n.a.", "nan", "null", "<na>", "?", ".", "...", "…", "missing"}
MISSING_TOKENS |= {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}  # Spreadsheet errors.
# In a numeric column these are missing values too. In a text column they may be categories.
_NUMERIC_MISSING_TOKENS = MISSING_TOKENS | {"none", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"}


def is_missing_token(text: str) -> bool:
    """Return whether `text` is a standard marker of a missing value in a numeric column."""
    return text.strip().casefold() in _NUMERIC_MISSING_TOKENS


def normalize_category(text: str, is_case_sensitive: bool = False) -> str:
    """Return the canonical form of a category: "Cat " becomes "cat" and "1.0" becomes "1"; "001" stays."""
    text = normalize_text(unicodedata.normalize("NFKC", text))
    if integer := re.fullmatch(r"\+?(-?\d+)(?:[.,]0{1,2})?", text):
        return integer[1]
    # Short codes are often case-sensitive, like the genotypes AA, Aa and aa.
    is_short_code = len(text) <= 2 and text.casefold() not in ("no", "na")
    return text if is_short_code else (text if is_case_sensitive else text.casefold()).removesuffix(".")


@dataclass(frozen=True)
class ColumnMetadata:
    """What a file declares about a column, apart from its name and its cells.

    Attributes
    ----------
    unit : str
        The unit, as in a row of units below the header.
    is_categorical : bool
        Whether the values are categories, even if they are numbers.
    is_index : bool
        Whether the column is an unnamed index, which only labels the rows.
    """

    unit: str = ""
    is_categorical: bool = False
    is_index: bool = False


@dataclass(frozen=True)
class CellFormat:
    """The user's missing-value markers for a table, and its decimal separator if that is known."""

    missing: Sequence[str | float] = ()
    decimal: str | None = None

    @cached_property
    def _markers(self) -> set[str]:
        return {normalize_category(str(marker)).casefold() for marker in self.missing}

    def is_declared_missing(self, text: str) -> bool:
        """Return whether `text` is one of the markers in `missing`."""
        return bool(self._markers) and normalize_category(text).casefold() in self._markers

    def is_missing_number(self, text: str) -> bool:
        """Return whether `text` is a missing value in a numeric column."""
        return is_missing_token(text) or self.is_declared_missing(text)

    def parse_missing_values(self, decimal: str) -> list[float]:
        """Return the numeric markers in `missing`. `decimal` is the separator for ambiguous ones."""
        values = [
            parse_number(item, detect_decimal_separator([item]) or decimal) if isinstance(item, str) else item
            for item in self.missing
        ]
        return [value for value in values if value is not None]

    def parse_category(self, text: str, is_case_sensitive: bool = False) -> str:
        """Return the normalized category, or "" for a missing value."""
        is_missing = text.strip().casefold() in MISSING_TOKENS or self.is_declared_missing(text)
        return "" if is_missing else normalize_category(text, is_case_sensitive)

    def parse_exact_category(self, text: str) -> str:
        """Return the result of `parse_category` in the letter case of `text`."""
        return self.parse_category(text, is_case_sensitive=True)
