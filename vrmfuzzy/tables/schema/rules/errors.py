"""Columns that give the measurement error of another column, their subject."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from vrmfuzzy.exceptions import Option
from vrmfuzzy.tables.names import split_words
from vrmfuzzy.tables.parsing.error_names import (
    ERROR_WORDS,
    MODIFIERS,
    ErrorForm,
    get_bare_modifiers,
    parse_error_form,
)
from vrmfuzzy.tables.parsing.name_tokens import split_unit, tokenize_name
from vrmfuzzy.tables.parsing.units import find_conversion_factor
from vrmfuzzy.tables.schema.draft import SchemaDraft
from vrmfuzzy.tables.schema.error_bar import ErrorBar

_MIN_ROW_FRACTION = 0.95  # A condition must hold in this fraction of rows. Others may be data-entry errors.
# A column's spread includes its errors, so a typical error is at most this multiple of it, even by chance.
_MAX_ERROR_TO_SPREAD = 2
_ACRONYM = re.compile(r"(sd|se|sem|ci|sig|sigma|\u03c3|error)(?:\.\d+)?")  # Each also names quantities.
_EXPLICIT_LETTER = re.compile(r"[eE][_ .]|[uU]\(")
_WEAK_WORD = re.compile(r"^s(?=[A-Z])|^sig(?=[_ ])|Se$")  # Also soluble, significant and selenium.
_USUAL_PATTERNS = "sd", "s", "sig", "Se"
_MARGIN_FACTORS = ("90%", 1.645), ("95%", 1.96)


class _Match(NamedTuple):
    subject: str
    form: ErrorForm
    is_explicit: bool  # Whether the name has its subject's name and a whole word that means an error.
    pattern: str = ""  # For a name with another ordinary reading, the part that other such names would share.


def has_one_sign(values: np.ndarray) -> bool:
    """Return whether `values` have one sign, except for a marker such as -1, and are not 0/1 flags."""
    values = values[~np.isnan(values)]
    minority = min(values[values < 0], values[values > 0], key=len)
    is_signed = len(minority) > (1 - _MIN_ROW_FRACTION) * len(values) and np.ptp(minority) > 0
    return len(values) > 0 and not is_signed and not (np.isin(values, (0, 1)).all() and np.ptp(values))


def find_bound_side(values: np.ndarray, measured: np.ndarray) -> int:
    """Return 1 if `values` are consistently above `measured`, -1 if below, and otherwise 0."""
    above, below, equal = (np.count_nonzero(op(values, measured)) for op in (np.greater, np.less, np.equal))
    tolerance = (1 - _MIN_ROW_FRACTION) * (above + below + equal)
    return int(np.sign(above - below)) if min(above, below) <= tolerance < abs(above - below) else 0


def match_name(draft: SchemaDraft, name: str, previous: str | None) -> _Match | None:
    """Match `name` to a subject that it names, or else to the `previous` numeric column."""
    for subject, modifiers in draft.subjects.iter_matches(name, MODIFIERS):
        if form := parse_error_form(name, modifiers):
            words = ERROR_WORDS.intersection(modifiers) & {*split_words(name), "err", "error", "±"}
            pattern = subject != draft.target_name and (word := _WEAK_WORD.search(name)) and word[0]
            is_explicit = words - {"e", "s", "u"} or _EXPLICIT_LETTER.match(name)
            return _Match(subject, form, form.is_error and bool(is_explicit), pattern or "")
    if name[1:] in (previous, draft.target_name) and (
        name[0] in ("sde" if name[1:] == draft.target_name else "s") or (name[0] == "S" and name.isupper())
    ):
        return _Match(name[1:], ErrorForm(), False, f"{name[0]}NAME")  # As in x, dx and U, SU.
    if previous and (form := parse_error_form(name, get_bare_modifiers(name))):
        acronym = match[1] if (match := _ACRONYM.fullmatch(name.lower())) else ""
        is_summary = previous != draft.target_name and re.search("mean|avg|median", previous.lower())
        return None if acronym and is_summary else _Match(previous, form, False, acronym)
    return None


def _get_unit(draft: SchemaDraft, name: str, subject: str) -> str:
    """Return the unit of the cells, or else that in brackets after the name, unlike in "u(m)" or "m (SD)"."""
    suffix = split_unit(name)[1]
    is_modifier = len(suffix) > 1 and MODIFIERS.issuperset(tokenize_name(suffix))
    is_subject = suffix == split_unit(subject)[0] and suffix not in split_unit(name)[0].split()
    return draft.get_column(name).numbers.full_unit or ("" if is_modifier or is_subject else suffix)


def convert_form(draft: SchemaDraft, name: str, subject: str, form: ErrorForm) -> ErrorForm:
    """Adjust `form` for the units of both columns. Its factor is None if they cannot be converted."""
    if not (form.coverage_factor and draft.is_numeric(name) and draft.is_numeric(subject)):
        return replace(form, coverage_factor=None)
    unit, subject_unit = _get_unit(draft, name, subject), _get_unit(draft, subject, subject)
    is_relative = {"rsd", "rse", "rel", "relative", "frac"} & set(tokenize_name(name))
    if unit == "%":
        return replace(form, scale="size" if subject_unit == "%" and not is_relative else "percent")
    if form.scale == "fraction" and np.nanmedian(np.abs(draft.get_values(name))) > 1:
        return replace(form, scale="percent")
    factor = find_conversion_factor(unit, subject_unit) if unit and subject_unit else 1.0
    if factor is None or draft.get_column(name).numbers.errors is not None:  # The cells may be ranges.
        return replace(form, coverage_factor=None)
    return replace(form, unit_factor=factor)


def _build_error_bars(draft: SchemaDraft, subject: str, forms: dict[str, ErrorForm]) -> list[ErrorBar]:
    """Return the error bars that the columns in `forms` give, alone or as an upper and a lower one."""
    forms = {name: convert_form(draft, name, subject, form) for name, form in forms.items()}
    if {f"E_{subject}", f"e_{subject}"} <= forms.keys():  # The convention of astronomical catalogs.
        for name, side in (f"E_{subject}", "upper"), (f"e_{subject}", "lower"):
            forms[name] = replace(forms[name], side=side)
    bars, measured = [], draft.get_values(subject)
    for (upper, form), (lower, other) in product(forms.items(), repeat=2):
        if not form.coverage_factor or replace(other, side=form.side) != form:
            continue
        if upper == lower and not form.side and form.is_error:
            bars.append(ErrorBar((upper,), form.coverage_factor, form.scale, None, form.unit_factor))
        elif (form.side, other.side) in (("upper", "lower"), ("1", "2")):
            values = draft.get_values(upper), draft.get_values(lower)
            pair = tuple(name for name in forms if name in (upper, lower))
            if form.scale == "size" and [find_bound_side(side, measured) for side in values] == [1, -1]:
                bars.append(ErrorBar(pair, form.coverage_factor, "ends"))
            elif form.is_error and (form.side == "upper" or not (values[1] > 0).any()):
                bars.append(ErrorBar(pair, form.coverage_factor, form.scale, None, form.unit_factor))
    return bars


def _rank_conversion(bar: ErrorBar) -> tuple[bool, bool, bool]:
    """Return a sort key that is smallest for the most direct conversion to a standard deviation."""
    return bar.scale != "size", not bar.coverage_factor.is_integer(), not isinstance(bar.to_spec(), str)


def _is_small(draft: SchemaDraft, subject: str, bar: ErrorBar) -> bool:
    values = draft.get_values(subject)
    errors = bar.compute_std({name: draft.get_values(name) for name in bar.columns}, values)
    if not (is_present := ~np.isnan(errors + values)).any():
        return False
    return bool(np.median(errors[is_present]) <= _MAX_ERROR_TO_SPREAD * np.nanstd(values))


def _make_option(draft: SchemaDraft, subject: str, spec: str) -> Option:
    return Option("target_error", spec) if subject == draft.target_name else Option("error", {subject: spec})


def _is_plausible(draft: SchemaDraft, name: str, match: _Match) -> bool:
    """Return whether the types and the signs of the values allow `match`."""
    if not draft.is_numeric(match.subject) or not draft.is_numeric(name):  # It may hold text such as +1/-2.
        return match.is_explicit and (match.subject == draft.target_name or draft.is_numeric(match.subject))
    return bool(match.form.side) or has_one_sign(draft.get_values(name))  # An interval's ends have any sign.


def _find_doubt(draft: SchemaDraft, name: str, match: _Match, is_small: bool) -> str | None:
    """Return why the column `name`, which would give an error bar, may as well be a feature, or None."""
    if not is_small:
        return (
            f"is named like the error of {match.subject!r}, but exceeds its spread"
            if match.is_explicit
            else None
        )
    given = None if match.subject == draft.target_name else draft.get_values(match.subject)
    # If a usual name for an error says nothing else about the target, little depends on its reading.
    is_doubtful = match.pattern and (
        match.pattern not in _USUAL_PATTERNS or draft.is_predictive(draft.get_values(name), given)
    )
    return f"may be the error of {match.subject!r}" if is_doubtful else None


def _assign_error_bar(draft: SchemaDraft, subject: str, matches: dict[str, _Match]) -> None:
    """Give `subject` the one error bar that its `matches` support, or ask."""
    bars = _build_error_bars(draft, subject, {name: match.form for name, match in matches.items()})
    small = [bar for bar in bars if _is_small(draft, subject, bar)]
    best = [bar for bar in small if _rank_conversion(bar) == min(map(_rank_conversion, small))]
    names = [bar.columns[0] for bar in best or bars]
    answers = [(_make_option(draft, subject, name), "if that is the error") for name in names]
    if len(best) > 1:
        draft.ask(subject, "has several error columns", *answers, key="error")
        for name in matches:
            draft.assign(name, f"may be the error of {subject!r}", role="undecided")
    elif names and (doubt := _find_doubt(draft, names[0], matches[names[0]], bool(best))):
        draft.ask_role(names[0], doubt, answers[0])
    elif best:
        draft.assign_error(subject, best[0], "name, and values that fit an error")
    for name in (name for name in matches if "moe" in split_words(name) and not best):
        answers = [(_make_option(draft, subject, f"{name}/{z}"), f"for {p}") for p, z in _MARGIN_FACTORS]
        draft.ask_role(name, "is a margin of error at an unknown confidence level", *answers)


def infer_errors(draft: SchemaDraft) -> None:
    """Pair each column that is named like an error, and has the values of one, with its subject."""
    matches, previous = defaultdict[str, dict[str, _Match]](dict), None
    for name in draft.names:
        match = match_name(draft, name, previous)
        if match and draft.get_role(name) not in ("feature", "target") and _is_plausible(draft, name, match):
            if draft.get_role(name) is None:
                matches[match.subject][name] = match
        elif draft.is_numeric(name):
            previous = name
    patterns = Counter(match.pattern for group in matches.values() for match in group.values())
    for subject, group in matches.items():
        # A convention that two columns follow is no coincidence.
        group = {n: m._replace(pattern="") if patterns[m.pattern] > 1 else m for n, m in group.items()}
        reason = "an error that is not needed"
        if draft.is_used(subject) and draft.is_numeric(subject) and "error_bar" not in draft.fields[subject]:
            _assign_error_bar(draft, subject, group)
            if "error_bar" not in draft.fields[subject]:
                reason = "an error, but not clearly a standard deviation"
        for name, match in group.items():
            if not match.form.is_error:
                continue
            bar = ErrorBar((name,), match.form.coverage_factor or 1.0, match.form.scale)
            is_plain = not (match.pattern or match.form.side) and match.form.coverage_factor
            if match.is_explicit or (is_plain and _is_small(draft, subject, bar)):
                draft.assign(name, reason, role="ignored")
