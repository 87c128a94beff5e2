"""A workbook's number formats that change what a cell means: percentages, limits, units and codes."""

import operator
import re
from dataclasses import dataclass

from vrmfuzzy.tables.parsing.measurements import guess_measurement
from vrmfuzzy.tables.parsing.numbers import Percentage

type _Condition = tuple[str, float] | None

# By section count. Sections without a condition are for positive values, negative values, zero and text.
_DEFAULT_CONDITIONS: dict[int, tuple[_Condition, ...]] = {
    1: (None,),
    2: ((">=", 0), ("<", 0)),
    3: ((">", 0), ("<", 0), None),
}
_MAX_FORMAT_LENGTH = 255  # Excel's limit, in characters.
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general|e[+-])|.')
_PLACEHOLDER = re.compile(r"[0#?.,@]|general|e[+-]", re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) *\]")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISONS |= {"=": operator.eq, "<>": operator.ne}
_LIMIT_SIGN = re.compile("[<>]=?|[≤≥\uff1c\uff1e]")
_CURRENCY_SIGN = re.compile("[$€£¥]")
_SIGN_CHARACTERS = " \xa0()+-\u2212"  # Literals that show a number's sign, or align it.


class FormattedNumber(str):
    """A workbook's number as text, with the limit sign or the unit of its format. It has a decimal point."""

    def use_decimal_comma(self) -> str:
        """Return the text with a decimal comma."""
        return re.sub(r"\.(?=\d)", ",", self)


@dataclass(frozen=True)
class _Section:
    """The part of a number format that applies to the values that meet `condition`.

    Attributes
    ----------
    condition : tuple of str and float, or None
        A key of `_COMPARISONS` and its right operand. None matches every value.
    limit_sign, unit : str
        The literals before and after the number.
    is_percentage : bool
        Whether the number is displayed multiplied by 100.
    hides_minus : bool
        Whether only negative values match, and no literal shows their sign.
    fixed_limit : str
        A limit, such as "<0.01" or "n.d.", that is displayed instead of the number.
    code_template : tuple
        For a zero-padded code, its literals and None for each digit.
    """

    condition: _Condition
    limit_sign: str = ""
    unit: str = ""
    is_percentage: bool = False
    hides_minus: bool = False
    fixed_limit: str = ""
    code_template: tuple[str | None, ...] = ()

    def format_value(self, value: float) -> str | float:
        if self.fixed_limit:
            return FormattedNumber(self.fixed_limit)
        if self.code_template and value.is_integer() and 0 <= value < 10 ** self.code_template.count(None):
            digits = iter(str(int(value)).zfill(self.code_template.count(None)))
            return "".join(next(digits) if part is None else part for part in self.code_template).strip()
        if self.is_percentage:  # Round to Excel's 15 digits, so that 0.07 gives 7 and not 7.000000000000001.
            value = float(f"{100 * value:.15g}")
        if not self.limit_sign and self.unit in ("", "%"):
            return Percentage(value) if self.unit else value
        # Assay tables store "below 0.5" as -0.5, in the format 0.0;"<"0.0.
        number = repr(abs(value) if self.limit_sign and self.hides_minus else value).removesuffix(".0")
        return FormattedNumber(f"{self.limit_sign}{number} {self.unit}".rstrip())


class NumberFormat:
    """A parsed format code, such as `[<0.01]"<0.01";0.00" mg"`. Its rounding is ignored."""

    def __init__(self, code: str) -> None:
        sections: list[list[str]] = [[]]
        for token in _TOKEN.findall(code[:_MAX_FORMAT_LENGTH]):
            if token == ";":
                sections.append([])
            else:
                sections[-1].append(token)
        defaults = _DEFAULT_CONDITIONS[min(len(sections), 3)]
        if len(sections) == 2 and any(map(_CONDITION.fullmatch, sections[0])):
            defaults = None, None
        self._sections = list(map(_parse_section, sections, defaults, strict=False))

    def format_value(self, value: float) -> str | float:
        """Return `value` as a `Percentage` or as text if the format adds meaning, and otherwise unchanged."""
        for section in self._sections:
            if section.condition is None or _COMPARISONS[section.condition[0]](value, section.condition[1]):
                return section.format_value(value)
        return value


def _parse_section(tokens: list[str], condition: _Condition) -> _Section:
    for match in filter(None, map(_CONDITION.fullmatch, tokens)):
        condition = match[1], float(match[2])
    texts = list(map(_get_displayed_text, tokens))
    indices = [index for index, token in enumerate(tokens) if _PLACEHOLDER.fullmatch(token)]
    if not indices or any(token in "123456789" for token in tokens):  # Only 0 is a placeholder in "<"0.01.
        measurement = guess_measurement(text := "".join(texts).strip())
        if measurement and measurement.censoring:
            return _Section(condition, fixed_limit=text)
        if not indices:
            return _Section(condition)
    placeholders = "".join(tokens[index] for index in indices)
    prefix, suffix = "".join(texts[: indices[0]]), "".join(texts[indices[-1] + 1 :])
    limit_sign = next(iter(_LIMIT_SIGN.findall(prefix)), "")
    is_percentage = "%" in tokens
    unit = suffix.strip(_SIGN_CHARACTERS) or "".join(_CURRENCY_SIGN.findall(prefix))
    # After a comma, which scales the display by 1,000, a literal is not the unit of the stored value. A
    # literal that does not parse as a unit would turn a numeric column into text.
    measurement = guess_measurement(f"{limit_sign}1.5 {unit}")
    if is_percentage or placeholders.endswith(",") or not measurement or measurement.value != 1.5:
        unit = "%" if is_percentage else ""
    is_negative = condition is not None and condition[0] in ("<", "<=") and condition[1] <= 0
    hides_minus = is_negative and not re.search("[-(\u2212]", prefix)
    is_code = re.fullmatch("00+", placeholders) and not (limit_sign or unit)
    template = tuple(None if token == "0" else text for token, text in zip(tokens, texts, strict=True))
    return _Section(condition, limit_sign, unit, is_percentage, hides_minus, "", template if is_code else ())


def _get_displayed_text(token: str) -> str:
    """Return the text of a literal or a currency. Colors, conditions and padding display none."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if len(token) > 1 and token[0] in "[_*":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
