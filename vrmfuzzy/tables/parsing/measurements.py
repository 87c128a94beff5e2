"""Parsing of a cell that holds a measurement, by one grammar whose parts compose.

    [qualifier] value [uncertainty] [exponent] [unit] [qualifier]

A new notation is an entry in `_SPELLINGS` if it is another spelling of a part, and otherwise an alternative
in that part's pattern. Every repetition is possessive or bounded, so matching takes linear time.
`TypeProfile` decides whether a column is meant to hold measurements at all.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import NamedTuple

from vrmfuzzy import limits
from vrmfuzzy.tables.names import normalize_text
from vrmfuzzy.tables.parsing import numbers
from vrmfuzzy.tables.parsing.units import CURRENCY_PATTERN, normalize_unit

VOTE_SAMPLE_SIZE = 200  # The number of cells that vote first on the decimal separator.
_DECISIVE_MARGIN = 20  # If a separator leads by more votes in that sample, the other cells are skipped.
_MAX_CONCISE_DIGITS = 3  # A longer number in brackets may be a year or part of a phone number.
UPPER_LIMIT, LOWER_LIMIT = 1, -1  # The censoring flags, as in astronomical catalogs.
# The censoring of each laboratory qualifier. U is undetected, and J estimated. Directly after a number,
# those two are parsed as units (enzyme units and joules), since only the column shows which is meant.
QUALIFIERS = {"U": UPPER_LIMIT, "J": 0, "UJ": UPPER_LIMIT, "ND": UPPER_LIMIT}
COMMON_UNIT_PATTERN = re.compile(
    r"(?:[kcdmnpµμu]?(?:g|m|l|L|mol)|[mnpµμu][Ms]|[kMG]?(?:Hz|Pa|eV)|[km][JVW]|min|hr|yr|mag|deg|pp[mbt]"
    r"|°[CF]?|(?:wt\.? ?)?%)(?:/\w+)?"
)

_SUPERSCRIPT = "[⁺⁻]?[⁰¹²³⁴-⁹]{1,3}+"
_POWER = rf"(?:\^|\*\*)(?:[-+]?\d{{1,3}}+|\{{[-+]?\d{{1,3}}\}}|\([-+]?\d{{1,3}}\))|{_SUPERSCRIPT}"
# Each spelling is rewritten, in this order, to the one that the grammar uses.
_SPELLINGS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\\(?:mathrm|text)\{([^{}]*+)\}": r"\1",
    r"\\[,; ]": " ",
    r"\\%": "%",
    r"\\pm|\+/?-|(?<=\()SD[ =]*+": "±",
    r"(?<=\d)D(?=[-+]\d\d$)": "e",  # Fortran.
    r"(?:\\leq?|[≤⩽\uff1c]|<=)": "<",
    r"(?:\\geq?|[≥⩾\uff1e]|>=)": ">",
    rf" ?(?:\\times|\\cdot|[x\u00d7*·⋅]) ?10({_POWER}|-\d{{1,3}}+)": lambda m: f" e{_parse_power(m[1])}",
    rf"(?<![\w.,])10({_POWER})": lambda m: f"1e{_parse_power(m[1])}",
}
_COMPILED_SPELLINGS = [(re.compile(pattern), replacement) for pattern, replacement in _SPELLINGS.items()]

_DIGITS = r"(?=[.,]?\d)\d*+(?:[.,]\d++|[ '\u2019]\d{3}(?!\d))*+\.?+"
_NO_LEADING_ZERO = r"(?!0\d)"  # A leading zero indicates an identifier.
_EXPONENT = r"[eE][-+]?\d{1,3}+"
_SYMBOL = r"(?![eE]-?\d)(?:/?[^\W\d_]|[°%‰])(?:[^\W\d_]|[°%·.]|/(?:10++ ?)?| %){0,15}+"
_UNIT_POWER = rf"(?:{_POWER}|-?[1-4](?!\d))"
# A space joins two symbols only if the second has an exponent: "km s-1" is a unit, and "Main Street" is not.
_UNIT = (
    rf"(?!(?:UJ|ND)$)(?:{CURRENCY_PATTERN.pattern}|{_SYMBOL}{_UNIT_POWER}?"
    rf"(?:[/·]{_SYMBOL}{_UNIT_POWER}?| {_SYMBOL}(?:{_UNIT_POWER}|(?<=[¹²³⁴])|⁻[¹²³⁴])){{0,3}})"
)
# A number in an uncertainty, which may repeat the value's unit. If the value has no exponent, then one
# after a space belongs to the whole cell, as in "4.3 ± 0.2 x 10^-5".
_TERM = rf"(?P=currency)?{_DIGITS}(?:(?(exponent) ?){_EXPONENT})?+(?: ?(?P=value_unit))?"
_MARKUP = r"(?:[ ^_{}/,]|\) ?\()*+"  # What surrounds the two sides of an asymmetric error, as in LaTeX.
_SIDES = rf"{_MARKUP}(?:\+{_TERM}{_MARKUP}-|-{_TERM}{_MARKUP}\+){_TERM}\}}?"
_UNCERTAINTY = (
    rf"(?P<absolute> ?± ?{_TERM}| ?\(± ?{_TERM}\)|{_SIDES})"
    rf"|(?P<concise> ?\((?:{_TERM}|{_SIDES})\))"
    rf"|(?:-| - | to )(?P<range_end>[-+]?{_NO_LEADING_ZERO}{_TERM})"
)
_CELL = re.compile(
    r"(?P<marker>[<>]? ?[A-Za-z][A-Za-z. -]{1,40}+(?=[(<>]))?"
    r"(?P<bound>[<>] ?)?(?P<bracket>\((?P<inner_bound>[<>] ?)?)?"
    rf"(?P<sign>[-+])?(?:(?P<currency>{CURRENCY_PATTERN.pattern}) ?)?"
    rf"(?P<value>(?(sign)|[-+]?){_NO_LEADING_ZERO}{_DIGITS}(?P<exponent> ?{_EXPONENT})?+)"
    rf"(?: ?(?P<value_unit>{_UNIT}))?(?:{_UNCERTAINTY})?(?(bracket)\))"
    rf"(?(exponent)|(?: ?(?P<shared_exponent>{_EXPONENT}))?)"
    rf"(?(value_unit)|(?: ?(?P<unit>{_UNIT}))?)"
    rf"(?: ?(?P<enclosed>\()?(?P<qualifier>{'|'.join(QUALIFIERS)})(?(enclosed)\)))?"
)
_NUMBER = re.compile(rf"({_DIGITS})(?: ?({_EXPONENT}))?")
_DOLLAR_AMOUNTS = re.compile(r"[^$]*+(?:\$ ?\d[^$]*+)++|(?:[^$]*+(?<=\d)\$)++")  # As in "$10-$20".
_SPACED_BRACKET = re.compile(r"\d \(([\d.,]+)\)\D*$")

_BELOW = r"(?:< ?|below )(?:the )?(?:limit of )?"
_BELOW_DETECTION = re.compile(
    rf"{_BELOW}(?:l?lod|[ml]?dl|ld|m?rl|detection(?: limit)?)|b(?:dl?|l?od|ld)|nd|lod"
    r"|(?:not |non-?|un)detect(?:ed)?"
)
_BELOW_QUANTITATION = re.compile(
    rf"{_BELOW}(?:l?loq|[mp]?ql|lq|quanti(?:t|fic)ation(?: limit)?)|b(?:l{{0,2}}oq|lq|ql)|l?loq"
    r"|not quanti(?:fied|fiable|tated)"
)
_ABOVE_RANGE = re.compile(r"(?:> ?|above )(?:u?loq|udl|ul)")


class Measurement(NamedTuple):
    """The parsed content of one cell."""

    value: float  # NaN for a marker such as "bdl", which does not give its bound.
    error: float = math.nan  # A standard deviation.
    censoring: int = 0  # UPPER_LIMIT or LOWER_LIMIT if `value` is a bound.
    half_width: float = 0.0  # For a range, which is centered on `value`.
    is_below_quantitation: bool = False  # Whether a marker names the limit of quantitation, as "<LOQ" does.
    unit: str = ""  # It may be "%" or a currency.


def parse_measurement(text: str, decimal: str) -> Measurement | None:
    """Parse `text` with the decimal separator `decimal`. Return None on failure."""
    value = numbers.parse_float_literal(text, decimal)
    return parse_notation(text, decimal) if value is None else Measurement(value)


def parse_notation(text: str, decimal: str) -> Measurement | None:
    """Parse a cell that is not a float literal. Return None on failure."""
    if len(text) > numbers.MAX_NUMBER_LENGTH:
        return None
    text = normalize_text(text).replace("\u2212", "-").replace("\u2013", "-")
    if text.count("$") > 1 and not _DOLLAR_AMOUNTS.fullmatch(text):  # They delimit LaTeX math.
        text = text.replace("$", "").strip()
    if (value := numbers.parse_formatted_number(text, decimal)) is not None:
        return Measurement(value, unit="".join(dict.fromkeys(numbers.UNIT_SIGN_PATTERN.findall(text))))
    for pattern, replacement in _COMPILED_SPELLINGS:
        text = pattern.sub(replacement, text)
    if not (match := _CELL.fullmatch(text := " ".join(text.split()))):
        return _parse_marker(text)
    if is_ambiguous_percentage(text) or (unit := _parse_unit(match)) is None:
        return None
    marker = _parse_marker(match["marker"].strip()) if match["marker"] else Measurement(math.nan)
    if not (marker and (result := _parse_magnitudes(match, decimal))):
        return None
    bound = (match["bound"] or match["inner_bound"] or "").strip()
    censoring = {"<": UPPER_LIMIT, ">": LOWER_LIMIT}.get(bound) or marker.censoring
    censoring = censoring or QUALIFIERS.get(match["qualifier"], 0)
    # A bare "(5 mg)" may be a label or a negative amount, and a range cannot be a bound.
    is_bare_bracket = match["bracket"] and not (censoring or result.error >= 0)
    if is_bare_bracket or (censoring and result.half_width):
        return None
    return result._replace(censoring=censoring, is_below_quantitation=marker.is_below_quantitation, unit=unit)


def _parse_power(text: str) -> int:
    """Parse an exponent such as "^{-5}" or "⁻⁵"."""
    return int(unicodedata.normalize("NFKC", text).replace("\u2212", "-").strip("^*{}()"))


def _parse_magnitudes(match: re.Match[str], decimal: str) -> Measurement | None:
    """Return the value and the uncertainty of a match of `_CELL`, or None if they are malformed."""
    uncertainty = match["absolute"] or match["concise"] or match["range_end"] or ""
    terms = _NUMBER.findall(uncertainty.replace(match["value_unit"] or " ", " "))  # A unit may have digits.
    parts = _NUMBER.findall(match["value"]) + terms
    if any(numbers.parse_number(digits, decimal) is None for digits, _ in parts):
        return None
    # Decimal keeps the position of the last digit, and scales exactly.
    value, *others = (Decimal(re.sub(rf"[^\d{decimal}]", "", x).replace(",", ".") + e) for x, e in parts)
    if match["concise"] and all(digits.isdecimal() and not exponent for digits, exponent in terms):
        others = [error.scaleb(int(value.as_tuple().exponent)) for error in others]  # 6.10(5) is 6.10 ± 0.05.
        if len(terms[0][0]) > _MAX_CONCISE_DIGITS and others[0] > value:
            return None
    scale = Decimal(f"1{match['shared_exponent'] or ''}")
    value *= -scale if "-" in (match["sign"], match["value"][0]) else scale
    spread = sum(others) * scale / len(others) if others else Decimal("nan")
    if match["range_end"]:  # The mean and the standard deviation of a uniform distribution.
        radius = ((-spread if uncertainty[0] == "-" else spread) - value) / 2
        result = Measurement(float(value + radius), float(radius) / 3**0.5, half_width=float(radius))
    else:
        result = Measurement(float(value), float(spread))
    is_reversed = match["range_end"] and result.half_width <= 0
    return None if is_reversed or result.error > limits.MAX_MAGNITUDE else result


def _parse_unit(match: re.Match[str]) -> str | None:
    """Return the unit of a match of `_CELL`, or None for a label (12A, 3rd) or an amount such as "$5M"."""
    unit = match["value_unit"] or match["unit"] or ""
    is_known = COMMON_UNIT_PATTERN.fullmatch(unit) or CURRENCY_PATTERN.fullmatch(unit) or unit in QUALIFIERS
    is_label = not is_known and match.string.removesuffix(unit).isdecimal()
    return None if unit and (is_label or match["currency"]) else normalize_unit(match["currency"] or unit)


def _parse_marker(text: str) -> Measurement | None:
    """Parse a censoring marker without a number, such as "bdl" or ">LOQ"."""
    word = text.replace(".", "").casefold()
    if _BELOW_QUANTITATION.fullmatch(word):
        return Measurement(math.nan, censoring=UPPER_LIMIT, is_below_quantitation=True)
    if _BELOW_DETECTION.fullmatch(word) and text != "Nd":  # Nd is neodymium.
        return Measurement(math.nan, censoring=UPPER_LIMIT)
    return Measurement(math.nan, censoring=LOWER_LIMIT) if _ABOVE_RANGE.fullmatch(word) else None


def is_ambiguous_percentage(text: str) -> bool:
    """Return whether `text` is like "45 ± 3%", where the error may be 3 or 1.35."""
    return bool(re.fullmatch(r"(?>[^%(]+?(?:±|\+/?-))[^%]++%", text.strip()))


def reparse_bracketed_errors(parsed: Mapping[int, Measurement], texts: list[str]) -> dict[int, Measurement]:
    """Return corrections to `parsed`, by index in `texts`, for a column that does not use concise notation.

    In a column that also has "48.2 (9.5)", the error of "53.1 (10)" is 10 and not 1.0.
    """
    errors = {i: match[1] for i in parsed if (match := _SPACED_BRACKET.search(texts[i]))}
    if all(map(str.isdecimal, errors.values())):
        return {}
    return {i: parsed[i]._replace(error=float(error)) for i, error in errors.items() if error.isdecimal()}


def guess_measurement(text: str) -> Measurement | None:
    """Parse a cell whose decimal separator is unknown. Return None unless it is finite or censored."""
    result = parse_measurement(text, ".") or parse_measurement(text, ",")
    return result if result and (result.censoring or math.isfinite(result.value)) else None


def detect_decimal_separator(texts: Iterable[str]) -> str | None:
    """Return the separator of most unambiguous cells, or None if all are ambiguous, like "1,234"."""
    texts = list(texts)
    for sample in texts[:: len(texts) // VOTE_SAMPLE_SIZE + 1], texts:
        votes = list(map(_vote_on_separator, sample))
        if abs(sum(votes)) > _DECISIVE_MARGIN:
            break
    return None if not any(votes) else "," if sum(votes) > 0 else "."


def _vote_on_separator(text: str) -> int:
    """Return 1 if `text` needs a decimal comma, -1 if it needs a decimal point, and otherwise 0."""
    if numbers.parse_float_literal(text, ".") is not None:
        return -("." in text and numbers.parse_formatted_number(text, ",") is None)
    if "." not in text and "," not in text:
        return 0
    return (parse_measurement(text, ".") is None) - (parse_measurement(text, ",") is None)


def find_ambiguous_number(texts: Iterable[str], separator: str) -> str | None:
    """Return the first cell in which `separator` may be either the decimal or the thousands separator."""
    candidates = (text for text in texts if separator in text)
    return next((s for s in candidates if parse_measurement(s, ".") and parse_measurement(s, ",")), None)
