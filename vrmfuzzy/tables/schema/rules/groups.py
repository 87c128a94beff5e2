"""The column that labels subjects, each of which has several rows. See docs/estimate.md.

A held-out row's target leaks through its subject's other rows, so subjects must be held out whole. A column
whose name and values both mean a subject becomes the group. One that only behaves like it stays a feature
too, so a false positive discards nothing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy.special import fdtrc

from vrmfuzzy.exceptions import Option
from vrmfuzzy.tables.names import split_words
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.schema.draft import SchemaDraft
from vrmfuzzy.tables.schema.rules.identifiers import is_id_name, is_quantity_name

_SUBJECT_NAME = re.compile(
    "(id|subj|subject|patient|participant|respondent|individual|person|child|infant|volunteer|donor|customer"
    "|user|sample|specimen|animal|mouse|rat|chick|bird|fish|pig|cow|sheep|dog|horse|plant|tree)"
    "( ?(id|no|nr|num|number|code|name|#))?"
)
_TEXT_CODE = re.compile(r"[^\W\d]+[ .#/-]*(\d{1,15})")  # As in "M07" or "plot-12".
_HEAD_SIZE = 10  # A fraction among this many values rejects a measured column without a pass over it.
_MIN_NAMED_LEVELS = 5  # One subject for each fold.
_MIN_LEVELS = 11  # Up to 10 levels are usually those of a factor, all of which new rows will share.
_MIN_LEVELS_PER_CLASS = 2  # Otherwise holding out a level may remove a class from training.
_MAX_LEVEL_FRACTION = 1 / 3  # Of the rows. A more frequent value is a default, and would unbalance the folds.
_MIN_REPEATED_FRACTION = 0.8  # Of the rows, in levels with several. A measurement's extremes occur once.
_MIN_COUNTER_DENSITY = 0.5  # Levels per integer of their range. Some subjects may have been removed.
_MAX_COUNTER_OFFSET = 0.1  # Of the range, from 0 or a power of ten to the first code.
_MAX_DISPERSION = 0.3  # Variance over mean of the row counts in a design. Random values give 1 or more.
_YEAR_RANGE = 1800, 2100  # Years have irregular effects too, but are not subjects.
_MIN_SUBJECT_VARIANCE = 0.2  # Of the unexplained variance. Below it, the RMSE is at most 11% too low.
_MIN_ROUGHNESS = 0.25  # Arbitrary codes give about 1, and one period of a sine in 11 steps gives 0.16.
_MAX_CANDIDATES = 10  # This bounds the cost in a wide table of counts, where any column may be one.
_SIGNIFICANCE_LEVEL = 0.01 / _MAX_CANDIDATES  # Bonferroni's correction.
_MAX_ROWS = 5_000  # Whole levels with about this many rows estimate the variance fractions to a few percent.
_MAX_COVARIATES = 20  # This bounds the cost of the regression in a wide table.
_MIN_WITHIN_VARIANCE = 0.25  # Of a covariate's. With less, its slope would be extrapolated too far.
_EPSILON = 1e-9  # A smaller difference of ranks is rounding error.


@dataclass(frozen=True)
class _Levels:
    """The distinct values of a column.

    `indices` has the level of each row, or -1 if it is missing, and `counts` the row count of each level. If
    every level is a number or ends in one, `codes` has those numbers, and the levels are in their order.
    """

    indices: ndarray
    counts: ndarray
    codes: ndarray | None

    @property
    def is_counter(self) -> bool:
        """Whether the codes count from about 1, 101, 1001 and so on, with few gaps."""
        if (codes := self.codes) is None or codes[0] < 0:
            return False
        origin = 10 ** np.floor(np.log10(codes[0])) if codes[0] >= 100 else 0
        is_dense = len(codes) >= _MIN_COUNTER_DENSITY * (np.ptp(codes) + 1)
        return bool(is_dense and codes[0] - origin <= 1 + _MAX_COUNTER_OFFSET * np.ptp(codes))

    @property
    def is_designed(self) -> bool:
        """Whether each level's rows are contiguous, or all levels have about the same row count."""
        is_contiguous = np.count_nonzero(np.diff(self.indices[self.indices >= 0])) < len(self.counts)
        return bool(is_contiguous or self.counts.var() <= _MAX_DISPERSION * self.counts.mean())

    @property
    def is_coded(self) -> bool:
        """Whether there are many levels, whose codes may be arbitrary labels."""
        if (codes := self.codes) is None or len(codes) < _MIN_LEVELS or codes[0] < 0:
            return False
        is_year = _YEAR_RANGE[0] <= codes[0] and codes[-1] <= _YEAR_RANGE[1]
        return not is_year and (self.is_counter or self.is_designed)


class _Effect(NamedTuple):
    """How the target differs between levels, apart from the effects of other columns within a level.

    `variance_fraction` is the intraclass correlation, or 0 if it is not significant. `is_rough` is whether
    the differences are not a smooth function of the codes, and `is_exact` whether each level has one target.
    """

    variance_fraction: float = 0.0
    is_rough: bool = False
    is_exact: bool = False


def _find_levels(draft: SchemaDraft, column: Column) -> _Levels | None:
    """Return the levels of a column of integers or text, or None if it cannot label subjects."""
    if column.is_numeric and ((column.numbers.values[:_HEAD_SIZE] % 1 > 0).any() or column.numbers.full_unit):
        return None
    if is_id_name(column.name):  # Its cells are compared as text, since floats would merge long ids.
        indices, codes = _factorize_text(column)
    elif is_quantity_name(column.name):
        return None
    elif not column.is_numeric:
        indices, codes = _factorize_text(column)
    elif ((values := draft.get_values(column.name)) % 1 > 0).any():
        return None
    else:
        indices, codes = pd.factorize(values, sort=True)
    counts = np.bincount(indices[indices >= 0])
    has_repeats = _MIN_NAMED_LEVELS <= len(counts) < counts.sum()
    is_valid = has_repeats and counts.max() <= _MAX_LEVEL_FRACTION * len(indices)
    return _Levels(indices, counts, codes) if is_valid else None


def _factorize_text(column: Column) -> tuple[ndarray, ndarray | None]:
    """Return the `indices` and the `codes` of `_Levels` for the categories of `column`."""
    names, codes = [name for name in column.categories.counts if name], None
    if all(map(_TEXT_CODE.fullmatch, names)):
        numbers = np.array([float(_TEXT_CODE.sub(r"\1", name)) for name in names])
        names, codes = [names[index] for index in numbers.argsort(kind="stable")], np.sort(numbers)
    return pd.Index(names).get_indexer(column.categories.names)[column.categories.codes], codes


def _compute_level_means(values: ndarray, indices: ndarray) -> ndarray:
    """Return the mean of each column of `values` in each level, shape (n_levels, n_columns)."""
    return pd.DataFrame(values).groupby(indices).mean().to_numpy()


def _read_covariates(draft: SchemaDraft, name: str, rows: ndarray) -> ndarray:
    """Return the centered ranks of the possible numeric features other than `name`, with 0 if missing."""
    names = (
        c.name for c in draft.iter_columns(None, "feature") if c.name != name and draft.is_numeric(c.name)
    )
    values = {other: draft.get_values(other)[rows] for other in islice(names, _MAX_COVARIATES)}
    return (pd.DataFrame(values, range(len(rows))).rank(pct=True) - 0.5).fillna(0).to_numpy(float)


def _measure_effect(draft: SchemaDraft, name: str, levels: _Levels) -> _Effect:
    """Test the `levels` of the column `name` by an analysis of covariance on ranks.

    The variance between levels comes from successive differences (von Neumann, 1941), which cancel a trend.
    """
    if (target := draft.target) is None:
        return _Effect()
    level_count = max(int(np.searchsorted(levels.counts.cumsum(), _MAX_ROWS)) + 1, _MIN_LEVELS)
    rows = np.flatnonzero((levels.indices >= 0) & (levels.indices < level_count))
    indices, counts, y = levels.indices[rows], levels.counts[:level_count], pd.Series(target.values[rows])
    Y = (y.rank().to_frame() if target.task == "regression" else pd.get_dummies(y)).to_numpy(float)
    X = _read_covariates(draft, name, rows)
    # Slopes within levels remove the effects of covariates such as time, but none of the levels' own.
    X_within, Y_within = (values - _compute_level_means(values, indices)[indices] for values in (X, Y))
    is_varying = X_within.var(axis=0) > _MIN_WITHIN_VARIANCE * X.var(axis=0) + _EPSILON
    slopes, _, rank, _ = np.linalg.lstsq(X_within * is_varying, Y_within)
    means = _compute_level_means(Y - X @ slopes, indices)
    steps, step_noise = np.square(np.diff(means, axis=0)).sum(axis=1), 1 / counts[1:] + 1 / counts[:-1]
    if (within_degrees := len(rows) - len(counts) - rank) < 1 or not steps.any():
        return _Effect()
    # The two largest steps are left out, since a quantity may have a threshold or one special value.
    is_rough = bool(np.sort(steps)[:-2].mean() > 2 * _MIN_ROUGHNESS * means.var(axis=0, ddof=1).sum())
    if np.abs(Y_within).max() <= _EPSILON:
        return _Effect(1.0, is_rough, is_exact=True)
    within = max(np.square(Y_within - X_within @ slopes).sum() / within_degrees, _EPSILON)
    mean_square = np.mean(steps / step_noise)
    # Successive differences are correlated, which leaves about 2/3 of their degrees of freedom.
    if fdtrc(2 * len(steps) / 3, within_degrees, mean_square / within) > _SIGNIFICANCE_LEVEL:
        return _Effect()
    between = (mean_square - within) / np.mean(2 / step_noise)
    return _Effect(float(between / (between + within)), is_rough)


class _Candidate(NamedTuple):
    """A column whose name or codes allow it to label subjects. `is_named` refers to `_SUBJECT_NAME`."""

    name: str
    levels: _Levels
    is_id: bool
    is_named: bool

    def is_confirmed(self, effect: _Effect) -> bool:
        """Return whether the column labels subjects, given its `effect` on the target."""
        # Subjects may be numbered in the order of their targets, but "fish" may also be a count.
        levels = self.levels
        may_be_smooth = levels.codes is None or (levels.is_designed and (self.is_named or effect.is_exact))
        is_large = effect.variance_fraction >= _MIN_SUBJECT_VARIANCE
        return self.is_id or (is_large and (effect.is_rough or may_be_smooth))


def _iter_candidates(draft: SchemaDraft) -> Iterator[_Candidate]:
    class_count = 1 if draft.target is None else len(draft.target.classes.labels)
    for column in draft.iter_columns(None):
        levels = _find_levels(draft, column)
        if levels is None or len(counts := levels.counts) < _MIN_LEVELS_PER_CLASS * class_count:
            continue
        is_id = is_id_name(column.name) and len(counts) >= _MIN_LEVELS
        is_named = bool(_SUBJECT_NAME.fullmatch(" ".join(split_words(column.name))))
        is_repeated = counts[counts > 1].sum() >= _MIN_REPEATED_FRACTION * counts.sum()
        if is_id or (is_repeated and (is_named or levels.is_coded)):
            yield _Candidate(column.name, levels, is_id, is_named)


def infer_group(draft: SchemaDraft) -> None:
    """Make the column that labels subjects the group, unless the user has given a group or an order."""
    fields = draft.fields.values()
    if any(f.get("role") in ("group", "order") or f.get("is_group") or f.get("is_order") for f in fields):
        return
    candidates = nlargest(
        _MAX_CANDIDATES, _iter_candidates(draft), lambda c: (c.is_id, c.is_named, c.levels.is_designed)
    )
    effects = {c.name: _measure_effect(draft, c.name, c.levels) for c in candidates}
    if not (confirmed := [c for c in candidates if c.is_confirmed(effects[c.name])]):
        return
    best = max(confirmed, key=lambda c: (c.is_id, c.is_named, c.levels.is_counter, effects[c.name]))
    name, effect, evidence = best.name, effects[best.name], f"labels {len(best.levels.counts):,} subjects"
    # As a feature, a number that follows the target would leak it even to new subjects.
    is_leaking = effect.is_exact and not effect.is_rough and draft.is_numeric(name)
    has_label_codes = is_leaking or effect.is_rough or (best.levels.is_coded and best.levels.is_counter)
    if best.is_id or draft.selected is not None or (best.is_named and has_label_codes):
        draft.assign(name, evidence, role="group")
    elif not is_leaking:
        draft.assign(name, evidence, is_group=True)
    elif best.levels.is_counter:
        observation = "may only number subjects, yet determines the target"
        draft.ask_role(name, observation, (Option("group", name), "if it does"))
