"""Columns that flag which values of another column are only limits, and columns of detection limits."""

import re

import numpy as np

from vrmfuzzy.exceptions import Option, Placeholder
from vrmfuzzy.tables.names import split_words
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.parsing.measurements import LOWER_LIMIT, UPPER_LIMIT
from vrmfuzzy.tables.parsing.name_tokens import split_unit
from vrmfuzzy.tables.schema.draft import SchemaDraft
from vrmfuzzy.tables.schema.limit_columns import BOOLEAN_FLAGS, SIGNS, Indicator, normalize_flag, parse_flag

_CATALOG_WORDS = {"l", "lim", "uplim", "ul"}  # Catalogs' abbreviations, under which 1 is an upper limit.
_INDICATOR_WORDS = {"limit", "cens", "cen", "censored", "detect", "detected", "nondetect", "nd"}
_INDICATOR_WORDS |= {"bdl", "blq", "bloq", "bql", "below"}
_QUALIFIER_WORDS = {"flag", "f", "q", "qual", "qualifier", "qualifiers", "remark", "sign", "relation"}
_FLAG_MODIFIERS = _CATALOG_WORDS | _INDICATOR_WORDS | _QUALIFIER_WORDS | {"is", "up", "upper"}
_LOQ_WORDS = {"loq", "lloq", "pql", "quantitation", "quantification"}
_LIMIT_WORDS = _LOQ_WORDS | {"lod", "llod", "dl", "mdl", "rl", "mrl", "detection", "reporting"}
_MAX_FLAG_COUNT = 20  # A column with more distinct cells does not hold flags.
_MIN_TIES = 3  # Fewer rows may share a value by chance.
_MIN_TIED_FRACTION = 0.8  # Of censored rows at a shared limit, and of measured rows elsewhere.
_MIN_DISTINCT_RATIO = 2  # Distinct values per row, among measured rows relative to censored ones.


def _are_at_limits(values: np.ndarray, is_flagged: np.ndarray) -> bool:
    """Return whether the flagged `values` are missing or tied at a few limits, unlike the others."""
    values = np.nan_to_num(values, nan=-np.inf)
    limits, counts = np.unique(values[is_flagged], return_counts=True)
    others = values[~is_flagged]
    return bool(
        counts[counts > 1].sum() >= max(_MIN_TIES, _MIN_TIED_FRACTION * counts.sum())
        and len(np.unique(others)) / max(len(others), 1) >= _MIN_DISTINCT_RATIO * len(limits) / counts.sum()
        and np.mean(~np.isin(others, limits)) >= _MIN_TIED_FRACTION
    )


def find_indicator(column: Column, values: np.ndarray) -> Indicator | None:
    """Return the category of the binary `column`, if any, in whose rows `values` are tied at limits."""
    if len(column.unique_texts) <= _MAX_FLAG_COUNT and len(column.categories.counts.keys() - {""}) <= 2:
        for level in filter(None, column.categories.counts):
            if _are_at_limits(values, is_flagged := column.categories.values == level):
                limits, measured = values[is_flagged], values[~is_flagged]
                is_above = np.isfinite(limits).any() and np.nanmedian(limits) > np.nanmedian(measured)
                return Indicator(column.name, level, LOWER_LIMIT if is_above else UPPER_LIMIT)
    return None


def _list_neighbors(draft: SchemaDraft, name: str) -> list[str]:
    """Return the numeric columns that a flag may describe without naming them, the most likely first."""
    index = draft.indices[name]
    names = *draft.names[index + 1 : index + 2], *draft.names[max(index - 1, 0) : index], draft.target_name
    numeric = [other for other in names if other and draft.is_numeric(other)]
    first_word = split_words(name)[:1]  # "Standard Relation" describes "Standard Value".
    return sorted(numeric, key=lambda other: split_words(other)[:1] != first_word)


def _infer_flag_column(draft: SchemaDraft, column: Column) -> None:
    name = column.name
    named = {s: set(m) for s, m in draft.subjects.iter_matches(name, _FLAG_MODIFIERS) if draft.is_numeric(s)}
    words = next(iter(named.values()), set(split_words(name)))
    is_boolean_name = bool(words & _INDICATOR_WORDS or (named and words & _CATALOG_WORDS))
    if (column.has_numeric_dtype and not is_boolean_name) or len(column.unique_texts) > _MAX_FLAG_COUNT:
        return
    if None in (flags := [parse_flag(text, column) for text in column.unique_texts]):
        return
    marks = {normalize_flag(text) for text, flag in zip(column.unique_texts, flags, strict=True) if flag}
    subjects = list(named)[:1] or _list_neighbors(draft, name)
    is_flagged = np.array(flags, bool)[column.codes]
    if named and words & _CATALOG_WORDS:
        draft.assign_limits(subjects[0], name, "name and flags", flag_column=name)
    elif marks - BOOLEAN_FLAGS.keys():
        tied = [subject for subject in subjects if _are_at_limits(draft.get_values(subject), is_flagged)]
        # U and "Not Detected" are also ordinary categories, as of a test result, whereas < is only a flag.
        is_named = named or words & _QUALIFIER_WORDS or any(not m.isalpha() for m in marks & SIGNS.keys())
        if not is_named and not any("detect" in mark for mark in marks):  # U may be "unknown", beside blanks.
            tied = [subject for subject in tied if not np.isnan(draft.get_values(subject)[is_flagged]).all()]
        if subjects and (tied or is_named):
            evidence = "flags that coincide with ties at a limit" if tied else "flags beside the values"
            draft.assign_limits((tied or subjects)[0], name, evidence, flag_column=name)
    elif marks and is_boolean_name:
        for subject in subjects:
            if indicator := find_indicator(column, draft.get_values(subject)):
                draft.assign_limits(subject, name, "name, and ties at a limit", indicator=indicator)
                return
        is_beside_target = abs(draft.indices.get(draft.target_name or "", -2) - draft.indices[name]) == 1
        may_censor_target = words & {"cens", "censored"} and is_beside_target
        if draft.is_used(subjects[0]) if named else may_censor_target:
            option = Option("censoring", {subjects[0] if named else Placeholder("COLUMN"): name})
            ignore = Option("ignore", [name]), "to exclude it"
            observation = "is named like a censoring flag, but does not coincide with ties at a limit"
            draft.ask_role(name, observation, (option, "if 1 marks an upper limit"), ignore)


def _infer_limit_column(draft: SchemaDraft, column: Column) -> None:
    name, words = column.name, set(split_words(split_unit(column.name)[0]))
    if not words & _LIMIT_WORDS or re.search("[gl][_/ ]dl", name.lower()) or not draft.is_numeric(name):
        return
    subjects = [subject for subject, _ in draft.subjects.iter_matches(name, _LIMIT_WORDS | {"limit"})]
    if not subjects and ("limit" in words or words <= _LIMIT_WORDS):
        subjects = draft.names[max(draft.indices[name] - 2, 0) : draft.indices[name]][::-1]
    for subject in filter(draft.is_numeric, subjects):
        # LOD is also a log-odds score and the loss on drying, which vary and come without censored values.
        is_constant = len(column.unique_texts) == 1
        if is_constant or draft.get_censored_column(subject).numbers.censoring is not None:
            field = "loq_column" if words & _LOQ_WORDS else "lod_column"
            if getattr(draft.fields[subject].get("limit_columns"), field, None) is None:
                draft.assign_limits(subject, name, "name, and limits of censored values", **{field: name})
                return


def infer_censoring(draft: SchemaDraft) -> None:
    """Find the flag columns, and then the limits of the values that they censor."""
    for infer_column in _infer_flag_column, _infer_limit_column:
        for column in draft.iter_columns(None):
            infer_column(draft, column)
