"""Parsing of a cell that holds one number. `decimal` is the decimal separator, "." or ","."""

import math
import re

import numpy as np

from vrmfuzzy.tables.names import normalize_text

_NUMBER_PATTERNS = {
    decimal: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{thousands} '\u2019]\d{{3}})+|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for decimal, thousands in (".,", ",.")
}
CURRENCY_SIGNS = "$€£¥₹₩₽₺₪"
# A currency or percent sign, unless it is between two digits.
UNIT_SIGN_PATTERN = re.compile(rf"(?<!\d)[{CURRENCY_SIGNS}%]|[{CURRENCY_SIGNS}%](?!\d)")
_NORMALIZE_SYMBOLS = str.maketrans("\u2212\u2013\uff0d\uff0e", "---.")  # Typographic and full-width forms.
_SWAP_SEPARATORS = str.maketrans(".,", ",.")
MAX_NUMBER_LENGTH = 400  # In characters. Any float fits, even without an exponent.


class Percentage(float):
    """A workbook's number that is displayed as 45%. As in a CSV file, its value is 45 and its text "45%"."""

    def __str__(self) -> str:
        return f"{self:.15g}%"


def parse_float_literal(text: str, decimal: str) -> float | None:
    """Parse `text` with `float`, which is the fast path for nearly every cell. Return None on failure."""
    try:
        # `float` would accept an identifier such as 2024_01.
        return None if "_" in text else float(text if decimal == "." else text.translate(_SWAP_SEPARATORS))
    except ValueError:
        return None


def parse_float_literals(texts: list[str], decimal: str) -> np.ndarray:
    """Return `parse_float_literal` of each text, or NaN. Only a failure leaves the C loop of `map`."""
    if decimal == ",":
        texts = ["" if "." in text else text.replace(",", ".") for text in texts]
    if "_" in "".join(texts):
        texts = ["" if "_" in text else text for text in texts]
    values, remaining = list[float](), map(float, texts)
    while len(values) < len(texts):
        try:
            values.extend(remaining)  # This keeps the values that precede an exception.
        except ValueError:
            values.append(math.nan)
    return np.fromiter(values, float, len(values))


def parse_formatted_number(text: str, decimal: str) -> float | None:
    """Parse a number with thousands separators, a currency or percent sign, or a minus as in (5) or 5.0-."""
    if len(text) > MAX_NUMBER_LENGTH or not any(map(str.isdecimal, text)):
        return None
    # NFKC normalization would turn "10²" into 102. An error column may have ± in each cell.
    text = normalize_text(UNIT_SIGN_PATTERN.sub("", text).translate(_NORMALIZE_SYMBOLS))
    text = text.removeprefix("±").lstrip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-") and ("." in text or "," in text):
        text = "-" + text[:-1]
    if not _NUMBER_PATTERNS[decimal].fullmatch(text):
        return None
    return float(re.sub(rf"[^\d{decimal}eE+-]", "", text).replace(",", "."))


def parse_number(text: str, decimal: str = ".") -> float | None:
    """Parse `text` as a float literal or a formatted number ("$1,234.5"). Return None if both fail."""
    value = parse_float_literal(text, decimal)
    return parse_formatted_number(text, decimal) if value is None else value


def is_number(text: str) -> bool:
    """Return whether `text` is a finite number with either decimal separator."""
    value = parse_number(text, ".")
    value = parse_number(text, ",") if value is None else value
    return value is not None and math.isfinite(value)
