"""Columns that may be computed from the target. New rows would not have them, so none is used unasked."""

import re
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from vrmfuzzy.exceptions import Option
from vrmfuzzy.tables.names import split_words
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.parsing.error_names import (
    BOUND_WORDS,
    DISPERSION_WORDS,
    MODIFIERS,
    get_bare_modifiers,
    parse_error_form,
)
from vrmfuzzy.tables.parsing.name_tokens import split_unit, tokenize_name
from vrmfuzzy.tables.schema.draft import SchemaDraft
from vrmfuzzy.tables.schema.rules.censoring import find_indicator
from vrmfuzzy.tables.schema.rules.errors import find_bound_side, has_one_sign
from vrmfuzzy.tables.schema.rules.identifiers import is_sorted
from vrmfuzzy.targets import RegressionTarget, Target

_MIN_ROWS = 10  # With fewer rows, a column may match the target by chance.
_SAMPLE_SIZE = 200  # This many rows suffice for a table of any length.
_MAX_SPARSITY = 20  # A column with a value in one of this many rows still fills the sample.
_MIN_DISTINCT = 5  # A line through fewer points may be a coincidence.
# With coarser rounding than these allow, a real effect would look exact. A straight line is the likelier
# one, whereas a logarithm such as pH is often given to one decimal.
_MIN_LINEAR_CORRELATION, _MIN_LOG_CORRELATION = 0.9999, 0.999
_MIN_EXACT_FRACTION = 0.8  # The other rows may have been corrected, or be in another unit.
_MIN_REPEATS = 3  # Any two columns of mostly distinct values correspond one to one.
_MAX_BOUND_SCATTER = 0.9  # Around the target, in its standard deviations. An unrelated column exceeds 1.
_LOGARITHM = re.compile(r"^(?:log(?:10)?|ln)[\W_]*(?=\w)", re.IGNORECASE)
_MIN_MONOTONIC_FRACTION = 0.65  # Of steps in one direction. An unrelated column has 0.5, and is not fitted.
_REFIT_COUNT = 3  # Each fit leaves out the worst rows of the last one.
_SLACK = 1.5  # Times the rounding error, since the line is only estimated.
_RATIO_TOLERANCE = 1e-6  # In factors of 1,000.
_SIGNIFICANT_DIGITS = 7  # As in float32, the least that a conversion by a program preserves.


class _Finding(NamedTuple):
    observation: str
    is_certain: bool = False  # Whether the column's name agrees.
    answers: tuple[tuple[Option, str], ...] = ()  # Besides ignoring and keeping the column.


def _get_rounding_error(values: np.ndarray) -> np.ndarray:
    """Return the largest error that rounding to the digits of each value may have caused."""
    digits = np.arange(_SIGNIFICANT_DIGITS)[:, None]
    steps = 10.0 ** (np.floor(np.log10(np.maximum(np.abs(values), 1e-300))) - digits)
    is_multiple = np.abs(values / steps - (values / steps).round()) < 1e-6
    # The last digits of a value may be zeros, so the column's digits or decimals set a limit.
    own_steps = np.where(is_multiple, steps, steps[-1]).max(axis=0)
    digit_count = round(np.quantile(np.log10(steps[0] / own_steps), 0.9))
    return np.minimum(own_steps, np.maximum(steps[digit_count], np.median(own_steps))) / 2


def _fit_conversion(x: np.ndarray, y: np.ndarray) -> float:
    """Return the largest fraction of rows in which a line, on linear or log scales, fits up to rounding."""
    scales, fraction = [], 0.0
    for values in x, y:
        errors = _get_rounding_error(values)
        scales.append([(values, errors), *([(np.log(values), errors / values)] if values.min() > 0 else [])])
    for (u, u_errors), (v, v_errors) in product(*scales):
        is_inlier = np.ones(len(u), bool)
        min_correlation = _MIN_LINEAR_CORRELATION if (u is x) == (v is y) else _MIN_LOG_CORRELATION
        for _ in range(_REFIT_COUNT):
            if min(len(np.unique(u[is_inlier])), len(np.unique(v[is_inlier]))) < _MIN_DISTINCT:
                break
            covariance = np.cov(u[is_inlier], v[is_inlier])
            slope = covariance[0, 1] / covariance[0, 0]
            residuals = np.abs(v - v[is_inlier].mean() - slope * (u - u[is_inlier].mean()))
            if slope * covariance[0, 1] > min_correlation**2 * covariance[1, 1]:
                fraction = max(fraction, np.mean(residuals <= _SLACK * (v_errors + abs(slope) * u_errors)))
            is_inlier = residuals <= np.quantile(residuals, _MIN_EXACT_FRACTION)
    return fraction


def _measure_restatement(x: np.ndarray, y: np.ndarray) -> float:
    """Return the fraction of rows in which `x` is `y` on another scale, or with another unit prefix."""
    step = len(x) // (_SAMPLE_SIZE * _MAX_SPARSITY) + 1
    rows = step * np.flatnonzero(~np.isnan(x[::step] + y[::step]))
    if len(rows := rows[:: len(rows) // _SAMPLE_SIZE + 1]) < _MIN_ROWS:
        return 0.0
    x, y = x[rows], y[rows]
    steps = np.diff(x[np.lexsort((x, y))])
    is_monotonic = max(np.mean(steps >= 0), np.mean(steps <= 0)) >= _MIN_MONOTONIC_FRACTION
    with np.errstate(all="ignore"):
        is_prefixed = np.abs((np.log10(x / y) / 3 + 0.5) % 1 - 0.5) < _RATIO_TOLERANCE  # As in nM and µM.
    fraction = is_prefixed.mean() if len(np.unique(y[is_prefixed])) >= _MIN_ROWS else 0.0
    return max(fraction, _fit_conversion(x, y) if is_monotonic else 0.0)


def _is_relabeling(column: Column, y: np.ndarray) -> bool:
    """Return whether `y` has repeated values, to which those of `column` correspond one to one."""
    for stop in _SAMPLE_SIZE, None:
        codes, levels = pd.factorize(y[:stop])
        if len(codes) < max(_MIN_ROWS, _MIN_REPEATS * len(levels)):
            return False
        if not np.array_equal(pd.factorize(column.cells.to_numpy()[:stop])[0], codes):
            return False
    return True


def _is_ordered_alike(
    column: Column, values: np.ndarray | None, y: np.ndarray, has_similar_name: bool
) -> bool:
    """Return whether `column` is a monotonic function of the numbers `y`, such as their rank or their bin."""
    step = len(y) // _SAMPLE_SIZE + 1
    x = (column.categories.values if values is None else values)[::step]
    x, y = x[is_present := ~pd.isna(x)], y[::step][is_present]
    ordered, level_count = x[np.lexsort((pd.factorize(x, sort=True)[0], y))], len(pd.unique(x))
    if (
        len(x) < 2 * _MIN_ROWS
        or level_count < 2
        or np.count_nonzero(ordered[1:] != ordered[:-1]) >= level_count
    ):
        return False
    if values is None or level_count < _MIN_ROWS:
        return has_similar_name and len(x) >= _MIN_REPEATS * level_count and len(pd.unique(y)) > level_count
    # In a sweep or a time series, which is sorted, unrelated columns grow together.
    is_rank = level_count >= _MIN_EXACT_FRACTION * len(pd.unique(y)) and not is_sorted(y)
    return len(set(np.sign(np.diff(ordered))) - {0}) == 1 and (has_similar_name or is_rank)


def _separates_classes(draft: SchemaDraft, name: str, y: np.ndarray) -> bool:
    """Return whether the values of a column in one class are disjoint from those in all the others."""
    values = draft.get_values(name) if draft.is_numeric(name) else draft.get_column(name).codes
    ranges = [(values[y == label], values[y != label]) for label in np.unique(y)[:_MIN_ROWS]]
    return len(y) >= _MIN_ROWS and any(
        own.min() > rest.max() or own.max() < rest.min() for own, rest in ranges
    )


def _marks_extreme(column: Column, y: np.ndarray) -> bool:
    """Return whether one category of `column` marks the rows where `y` is tied at its minimum or maximum."""
    if len(pd.unique(column.cells.to_numpy()[:_SAMPLE_SIZE])) > 3 or not (
        indicator := find_indicator(column, y)
    ):
        return False
    return set(y[column.categories.values == indicator.level]) in ({y.min()}, {y.max()})


def _is_blank_if_censored(values: np.ndarray, target: Target | None) -> bool:
    """Return whether `values` exist only where the target is measured, as those computed from it do."""
    if (flags := getattr(target, "limits", None)) is None or np.count_nonzero(flags) < _MIN_ROWS:
        return False
    return bool(np.isnan(values[flags != 0]).all() and np.isnan(values[flags == 0]).mean() < 0.5)


def _get_added_words(name: str, draft: SchemaDraft) -> set[str]:
    """Return the modifiers that `name` adds to the target's name, or to a name that resembles it."""
    for subject, modifiers in draft.subjects.iter_matches(name, MODIFIERS):
        return set(modifiers) if subject == draft.target_name else set()
    target_words = split_words(_LOGARITHM.sub("", split_unit(str(draft.target_name))[0]))
    words = set(split_words(split_unit(name)[0]))
    # "mass_err" resembles "log_mass" and "mass_kg", and "mass_fit_err" resembles "mass".
    is_similar = words >= set(target_words) or words - MODIFIERS == set(target_words[:1])
    added = words - set(target_words) if is_similar else set(get_bare_modifiers(name)) & BOUND_WORDS
    # temp_min is not a bound of temp_max.
    return added if BOUND_WORDS.isdisjoint(tokenize_name(" ".join(target_words))) else added - BOUND_WORDS


def _find_close_bound(values: np.ndarray, y: np.ndarray) -> int:
    """Return 1 or -1 if `values` follow `y` closely from above or from below, and otherwise 0."""
    side = find_bound_side(values, y)
    return side if side and np.nanstd(values - y) < _MAX_BOUND_SCATTER * y.std() else 0


def _is_similar(name: str, target: str) -> bool:
    """Return whether two names share a word, or one contains the other, as "lprice" does "price"."""
    short, long = sorted((name.casefold(), target.casefold()), key=len)
    words = {word for word in split_words(name) if len(word) > 2}
    return (len(short) > 2 and short in long) or not words.isdisjoint(split_words(target))


def _get_trigrams(name: str) -> set[str]:
    return set(re.findall(r"(?=([^\W\d_]{3}))", name.casefold()))


def _find_derivation(
    draft: SchemaDraft, column: Column, y: np.ndarray, values: np.ndarray | None
) -> _Finding | None:
    """Return how `column` derives from the target `y`. Its `values` are None unless both are numeric."""
    name, target, is_regression = (
        column.name,
        str(draft.target_name),
        isinstance(draft.target, RegressionTarget),
    )
    is_similar = any(
        _is_similar(name, str(other)) for other in (target, *getattr(draft.target, "labels", ()))
    )
    # Beside an exact relation, an abbreviation is evidence enough: loglen for bladelen.
    is_related = is_similar or not _get_trigrams(name).isdisjoint(_get_trigrams(target))
    if (is_similar or not is_regression) and _is_relabeling(column, y):
        return _Finding("restates the target", is_related)
    if values is not None and (fraction := _measure_restatement(values, y)) >= _MIN_EXACT_FRACTION:
        return _Finding("restates the target", fraction == 1 and is_related)
    if re.fullmatch(rf"{re.escape(target)}\.\d+", name):
        return _Finding("has the same name as the target")
    if not is_regression:
        return (
            _Finding("separates the target's classes")
            if is_similar and _separates_classes(draft, name, y)
            else None
        )
    if _marks_extreme(column, y):
        answer = Option("censoring", {target: name}), "if those values are only limits"
        return _Finding("marks the rows where the target is at its limit", False, (answer,))
    if (values is not None or is_similar) and _is_ordered_alike(column, values, y, is_similar):
        return _Finding("is a function of the target", is_similar and not is_sorted(y))
    if values is not None and _is_blank_if_censored(values, draft.target):
        return _Finding("is blank wherever the target is censored")
    return None


def infer_leakage(draft: SchemaDraft) -> None:
    """Exclude a column that both its name and its values derive from the target. Ask if only one does."""
    if draft.target is None:
        return
    y, features = draft.target.values, list(draft.iter_columns("feature"))
    findings, sides = dict[str, _Finding | None](), dict[str, int]()
    for column in (column for column in features if column.name not in draft.confirmed):
        is_numeric = draft.is_numeric(name := column.name) and draft.target.task == "regression"
        values = draft.get_values(name) if is_numeric else None
        if values is not None and "error_bar" not in draft.fields[name]:
            words = _get_added_words(name, draft)
            is_error = bool((form := parse_error_form(name, list(words - {"s", "u"}))) and form.is_error)
            if words & BOUND_WORDS and (side := _find_close_bound(values, y)):
                sides[name] = side
            elif (is_error or words & DISPERSION_WORDS) and has_one_sign(values):
                findings[name] = _Finding("gives an uncertainty of the target", is_error)
        if name not in findings and len(features) > 1:  # An only feature has no other reading.
            findings[name] = _find_derivation(draft, column, y, values)
    findings |= dict.fromkeys(sides, _Finding("bounds the target", set(sides.values()) == {-1, 1}))
    for name, finding in findings.items():
        if finding and finding.is_certain:
            draft.exclude(name, finding.observation)
        elif finding:
            ignore = Option("ignore", [name]), "if new rows will not have it"
            draft.ask_role(name, finding.observation, *finding.answers, ignore)
