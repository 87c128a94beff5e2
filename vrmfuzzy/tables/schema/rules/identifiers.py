"""Columns that label rows instead of measuring them: ids, row numbers, dates and free text.

Tables are often sorted by their target, so a row number leaks it and a model learns nothing else.
"""

import re

import numpy as np

from vrmfuzzy.exceptions import InputError, Option
from vrmfuzzy.tables.names import split_words
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.schema.draft import SchemaDraft

_PERSON = "patient|subject|participant|respondent|individual|specimen|customer"
_ITEM = "sample|animal|row|case|serial|obs|observation|record|run|trial|item|entry|accession|lab"
_NUMBER = "no|nr|num|number|code|name|#|id|index|idx|key"
_ID_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|identifier)|id .*|{_PERSON}|({_PERSON}|{_ITEM}) ?({_NUMBER})|row ?names( \d)?"
)
_POSSIBLE_ID_NAME = re.compile(rf"(s |sr |sl |lfd )?({_NUMBER}|{_ITEM}|unnamed 0|.* key)")  # NO is a gas too.
_CODE_NAME = re.compile(" (?:num|number|no|code|key)$")  # With cells such as 12A, it is no count.
_UNIT_SUFFIX = re.compile(r".*[ _](?:[kcmnµu]?[mgl]|s|h|k|c|ppm|ppb|rpm|hz|pct|%)|.*[)\]]", re.IGNORECASE)
# Experiments step these quantities through 1, 2, 3 as a row number does.
_SWEEP_WORD = re.compile(
    "(age|conc|concentration|cycle|day|depth|distance|dose|hour|minute|month|period|ph|quarter|rank|score|second"
    "|size|t|temp|temperature|time|week|x|year)s?"
)
_LEADING_NUMBER = re.compile(r"\W?(-?\d{1,9}(?:\.\d+|(?=[:' ]))(?![\d.]))(?!.*[a-zA-Z]{3})")
_DATE_WORDS = {"date", "datum", "datetime", "timestamp"}
_FREE_TEXT_WORDS = {"comment", "comments", "note", "notes", "remark", "remarks", "description"}
_MIN_DATE_SERIAL = 20_000  # A spreadsheet's serial number for a day in 1954. 20240131 is also above it.
_MAX_ID_CATEGORIES = 10  # A column such as site_id is categorical up to this many distinct values.
_YEARS = range(1801, 2100)  # A sequence that starts in this range may be calendar years.
_MIN_ROWS = 4  # Fewer values may be distinct, or consecutive, by chance.
_MIN_UNIQUE_FRACTION = 0.95  # The other rows may be data-entry errors.
_MAX_COUNTER_RANGE = 1.25  # Relative to the row count, since some rows may have been deleted.
_MAX_MEASURED_INTEGER = 1e15  # No instrument resolves more digits.


def is_id_name(name: str) -> bool:
    """Return whether a column's `name` means an id."""
    return bool(_ID_NAME.fullmatch(" ".join(split_words(name))) and not _UNIT_SUFFIX.fullmatch(name))


def is_quantity_name(name: str) -> bool:
    """Return whether a column's `name` has a unit, or means a date or a quantity that experiments step."""
    words = split_words(name)
    return bool(
        _UNIT_SUFFIX.fullmatch(name) or any(w in _DATE_WORDS or _SWEEP_WORD.fullmatch(w) for w in words)
    )


def _infer_named_id(draft: SchemaDraft, column: Column) -> None:
    """Exclude a column whose name means an id, or make it categorical if it has a few repeated values."""
    counts = [count for category, count in column.categories.counts.items() if category]
    if len(counts) <= min(_MAX_ID_CATEGORIES, max(2, sum(counts) / 2)):
        draft.assign(column.name, "a few repeated ids", type="category")
    else:
        draft.assign(column.name, "id", role="ignored", type="text")


def is_sorted(values: np.ndarray) -> bool:
    """Return whether `values` never decrease, or never increase."""
    return bool((np.diff(values) >= 0).all() or (np.diff(values) <= 0).all())


def _infer_integer_label(draft: SchemaDraft, column: Column, values: np.ndarray) -> None:
    """Exclude or ask about a column of integers that may only number the rows."""
    name, words, present = column.name, split_words(column.name), values[~np.isnan(values)]
    has_id_name, is_ordered = _POSSIBLE_ID_NAME.fullmatch(" ".join(words)), is_sorted(present)
    if present.min() > _MAX_MEASURED_INTEGER and (
        name.lower().endswith("id") or column.cells.dtype.kind != "f"
    ):
        draft.assign(name, "id", role="ignored", type="text")
    elif (has_id_name or is_ordered) and len(present) >= _MIN_ROWS and not _UNIT_SUFFIX.fullmatch(name):
        unique_fraction = len(np.unique(present)) / len(present)
        is_unique = unique_fraction >= _MIN_UNIQUE_FRACTION
        is_counter = is_unique and np.ptp(present) < _MAX_COUNTER_RANGE * len(present)
        is_sweep = name != "X" and any(map(_SWEEP_WORD.fullmatch, words))  # R names its row numbers X.
        is_sweep |= present.min() in _YEARS
        # In a table that is sorted by its target, any serial number leaks it, unless the target is a sweep.
        is_serial = is_ordered and is_unique and draft.target is not None and is_sorted(draft.target.values)
        is_serial &= not any(map(_SWEEP_WORD.fullmatch, split_words(draft.target_name or "")))
        # A sweep may also step by 1, but it seldom starts at 0, 1, 101 and so on.
        is_row_number = (present.min() % 100 <= 1 if is_counter else is_serial) and not is_sweep
        if has_id_name and is_unique and (is_counter or not draft.is_predictive(values)):
            draft.assign(name, "id", role="ignored", type="text")
        elif is_row_number or (has_id_name and (is_unique or (is_ordered and unique_fraction > 0.5))):
            _ask_if_predictive(draft, name, values, "may only number the rows")


def _ask_if_predictive(draft: SchemaDraft, name: str, values: np.ndarray, suspicion: str) -> None:
    if draft.is_predictive(values):
        draft.ask_role(
            name, f"{suspicion}, yet predicts the target", (Option("ignore", [name]), "if it does")
        )


def _parse_leading_numbers(column: Column) -> np.ndarray:
    """Return the number with which each cell starts, or NaN."""
    matches = map(_LEADING_NUMBER.match, column.unique_texts)
    return np.array([float(match[1]) if match else np.nan for match in matches])[column.codes]


def _infer_text_label(draft: SchemaDraft, column: Column) -> None:
    """Exclude a text column that cannot serve as categories, since its values do not recur."""
    counts = column.categories.counts
    row_count, single_count = counts.total() - counts[""], sum(n == 1 for text, n in counts.items() if text)
    is_unique = single_count > max(row_count / 2, _MAX_ID_CATEGORIES) or single_count == row_count > 1
    has_text_name = _FREE_TEXT_WORDS.intersection(split_words(column.name)[-1:])
    if is_unique and draft.is_predictive(_parse_leading_numbers(column)):
        location = column.get_location(int(np.argmax(column.categories.values != "")))
        problem = "this column has numbers in a notation that cannot be read. Write plain numbers, or use "
        draft.ask_about_cell(
            column.name, InputError(problem, Option("ignore", [column.name]), ".", location=location)
        )
    elif is_unique or (has_text_name and row_count < counts[""]):
        draft.assign(column.name, "names or free text", role="ignored", type="text")


def _has_lettered_numbers(column: Column) -> bool:
    invalid = column.cells[column.numbers.is_invalid]
    return invalid.nunique() > 1 and all(str(cell)[:1].isdigit() for cell in invalid)


def _has_few_codes(column: Column) -> bool:
    """Return whether a column that looks like dates has a few repeated codes such as 10-10-10."""
    texts = column.unique_texts
    is_repeated = len(texts) <= min(_MAX_ID_CATEGORIES, len(column.cells) / _MIN_ROWS)
    return is_repeated and all(re.fullmatch(r"(\d\d?-){2}\d\d?|", text) for text in texts)


def infer_identifiers(draft: SchemaDraft) -> None:
    """Exclude the ids, dates and free text among the columns without a role."""
    for column in draft.iter_columns(None):
        name, words = column.name, split_words(column.name)
        has_id_name = is_id_name(name)
        if column.metadata.is_index:
            draft.assign(name, "the index in the file", role="ignored", type="text")
        elif "type" in draft.fields[name]:
            continue
        elif not column.has_numeric_dtype and column.type_profile.is_datetime and not _has_few_codes(column):
            draft.assign(name, "date or time", role="ignored", type="date")
        elif column.is_numeric and _CODE_NAME.search(" ".join(words)) and _has_lettered_numbers(column):
            _infer_named_id(draft, column)
        elif not column.is_numeric:
            (_infer_named_id if has_id_name else _infer_text_label)(draft, column)
        elif not np.isnan(values := draft.get_values(name)).all():
            if _DATE_WORDS.intersection(words) and np.nanmin(values) > _MIN_DATE_SERIAL:
                if _DATE_WORDS.issuperset(words) or (
                    (values % 1 == 0).all() and not draft.is_predictive(values)
                ):
                    draft.assign(name, "date or time", role="ignored", type="date")
                elif not (values % 1 > 0).any():
                    _ask_if_predictive(draft, name, values, "may hold dates")
            elif not (values[:_MAX_ID_CATEGORIES] % 1 > 0).any() and not (values % 1 > 0).any():
                if has_id_name:
                    _infer_named_id(draft, column)
                else:
                    _infer_integer_label(draft, column, values)
