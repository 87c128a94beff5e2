"""The words with which a column name denotes an uncertainty, and the form of the uncertainty they give."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from vrmfuzzy.tables.parsing.name_tokens import split_unit, tokenize_name

ErrorScale = Literal["size", "fraction", "percent", "ends"]  # See `ErrorBar.scale`.


def _make_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SIGMAS = _make_set("sd se sem esd std stdev sigma sig \N{GREEK SMALL LETTER SIGMA} s rsd rse")
_INTERVALS = _make_set("ci hdi hpd moe")
ERROR_WORDS = _SIGMAS | _INTERVALS | _make_set("err error unc uncert uncertainty ± e u")
_COVERAGE_FACTORS = {"68": 1.0, "90": 1.645, "95": 1.96, "99": 2.576}  # By confidence level, in percent.
_PERCENT, _FRACTION = _make_set("% pct percent rsd rse"), _make_set("rel relative frac fractional")
_INTERVAL_BOUNDS = _make_set("upper upr hi ub ucl uci lower lwr lo lb lcl lci")
_UPPER = _make_set("upper upr hi ub ucl uci high max maximum plus pos up + p")
_LOWER = _make_set("lower lwr lo lb lcl lci low min minimum minus neg down - m n l")
BOUND_WORDS = (_UPPER | _LOWER | _make_set("q quantile percentile")) - _make_set("+ - m n l")
# These name a feature as often as an error, so they matter only when the subject is the target.
DISPERSION_WORDS = _make_set(
    "var variance ivar cv iqr mad dev range spread scatter precision snr errors delta δ d"
)
_NEUTRAL = _make_set("of in abs absolute int internal ext external prop propagated tot total interval")
_CONVERTIBLE = ERROR_WORDS | _NEUTRAL | _PERCENT | _FRACTION | _make_set("conf confidence bound")
MODIFIERS = (
    _CONVERTIBLE
    | _UPPER
    | _LOWER
    | BOUND_WORDS
    | DISPERSION_WORDS
    | _make_set("limit stat sys syst expanded")
)
MODIFIERS |= {*map(str, range(100)), "05", "2.5", "97.5"}
# A single letter is an error only in these forms: e_mass, sMass, S U, u(mass), 2s.
_LETTER_FORM = re.compile(r"^(?:[eEs][_ .]|[es][A-Z]|S |[uUs][(\[])|(?<![a-z])[123] ?s(?![a-z])")
_DUPLICATE_SUFFIX = re.compile(r"\.\d+$")  # The second "2SE" of a file is named "2SE.1".


@dataclass(frozen=True)
class ErrorForm:
    """The form in which a column gives an uncertainty.

    Attributes
    ----------
    is_error : bool
        Whether the name has a word for an error. Otherwise it denotes an end of a confidence interval.
    side : str
        "upper", "lower", a digit as in "err2", or "" for both sides.
    coverage_factor : float or None
        The number of standard deviations, if the name determines it.
    scale : ErrorScale
        Whether the error is absolute or relative.
    unit_factor : float
        The factor from the unit of the error to that of its subject.
    """

    is_error: bool = True
    side: str = ""
    coverage_factor: float | None = 1.0
    scale: ErrorScale = "size"
    unit_factor: float = 1.0


def parse_error_form(name: str, modifiers: Sequence[str]) -> ErrorForm | None:
    """Return the form that the `modifiers` of the column `name` describe, or None if they denote no error."""
    words = ERROR_WORDS.intersection(modifiers)
    if not _LETTER_FORM.search(name):
        words -= {"e", "s", "u"}
    if re.search(r"^Se|/Se|^Ci", name):  # Selenium, and a leaf's intercellular CO2.
        words -= {"se", "ci"}
    if not words and _INTERVAL_BOUNDS.isdisjoint(modifiers):
        return None
    level = next((text for text in modifiers if text in _COVERAGE_FACTORS), None)
    factor = _COVERAGE_FACTORS[level or "95"] if level or words & _INTERVALS or not words else 1.0
    factor = 2.0 if name.startswith("U(") else factor  # An expanded uncertainty.
    side, is_convertible = "", level is not None or "moe" not in words  # A margin may be at 90% or 95%.
    for text, following in pairwise([*modifiers, ""]):
        if text in ("1", "2", "3") and following in _SIGMAS:
            factor = float(text)
        elif text in _UPPER | _LOWER | {"1", "2"}:
            side += "upper" if text in _UPPER else "lower" if text in _LOWER else text
        elif text not in _CONVERTIBLE and text != level:
            is_convertible = False
    # The % in "95% CI" belongs to the confidence level, and does not make the error relative.
    scale_words = {text for previous, text in pairwise(["", *modifiers]) if (previous, text) != (level, "%")}
    scale: ErrorScale = (
        "percent" if scale_words & _PERCENT else "fraction" if scale_words & _FRACTION else "size"
    )
    return ErrorForm(bool(words), side, factor if is_convertible else None, scale)


def get_bare_modifiers(name: str) -> tuple[str, ...]:
    """Return the tokens of a name that has only modifiers and perhaps a unit, such as "2SE (%)", or ()."""
    stems = (name := _DUPLICATE_SUFFIX.sub("", name)), split_unit(name)[0]
    tokens = next((tokens for tokens in map(tokenize_name, stems) if MODIFIERS.issuperset(tokens)), ())
    return () if all(re.fullmatch("[a-z]", token) for token in tokens) else tokens  # sU is the error of U.


def qualify_error_names(names: Sequence[str]) -> list[str]:
    """Prefix each bare error name with the preceding name: "Age", "2SE.1" become "Age", "Age 2SE".

    Unlike "2SE.1", the result does not depend on which other columns a table has, or on their order.
    """
    qualified, subject = [], ""
    for name in names:
        if subject and (form := parse_error_form(name, get_bare_modifiers(name))) and form.is_error:
            qualified.append(f"{subject} {_DUPLICATE_SUFFIX.sub('', name)}")
        else:
            qualified.append(subject := name)
    return qualified
