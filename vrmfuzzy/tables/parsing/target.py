"""Parsing of a target column, as regression values or as class labels."""

import re
from collections import Counter

import numpy as np
from pandas.api.types import infer_dtype

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError, Message, Option, emit_warning
from vrmfuzzy.tables.names import format_list, normalize_text
from vrmfuzzy.tables.parsing.cells import MISSING_TOKENS, is_missing_token, normalize_category
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.parsing.numbers import is_number
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget

_MAX_CLASSES_PER_ROW = 0.75  # Above this, most classes have one row, as in an id or a regression target.
_MIN_SUMMED_ROWS = 5  # With fewer rows, the last one may equal their sum by chance.
CLASSIFICATION, REGRESSION = Option("task", "classification"), Option("task", "regression")


def _check_not_constant(column: Column, unique: list[str] | list[float]) -> None:
    if len(unique) < 2:
        content = f"only the value {unique[0]!r}" if unique else "no values"
        raise InputError(f"The target {column.name!r} has {content}, so there is nothing to learn.")


def parse_regression_target(column: Column) -> tuple[RegressionTarget, np.ndarray]:
    """Return the target of the rows that have one, and a mask of those rows."""
    column.check_numeric()
    target = column.numbers.to_regression_target()
    has_value = ~np.isnan(target.values)
    values, censoring = target.values[has_value], target[has_value].limits
    if censoring is not None and censoring.all():
        raise InputError(
            f"The target {column.name!r} holds only censored values (bounds such as <5), and a fit needs ",
            Message("some measured values. Use ", CLASSIFICATION, " if these are class labels."),
        )
    _check_not_constant(column, np.unique([values.min(), values.max()]).tolist() if len(values) else [])
    others, last = values[:-1], values[-1]
    is_outlier = has_value[-1] and len(others) >= _MIN_SUMMED_ROWS and last > 2 * np.abs(others).max()
    if is_outlier and np.isclose(last, others.sum(), atol=0):
        advice = "Delete the row of totals, or write 'Total' in its first cell."
        raise InputError(f"this is the sum of the rows above. {advice}", location=column.get_location(-1))
    return RegressionTarget(values, limits=censoring), has_value


def parse_class_labels(column: Column, is_case_sensitive: bool) -> tuple[ClassificationTarget, np.ndarray]:
    """Return the labels of the rows that have one, and a mask of those rows.

    Labels stay as written. Variants of one label ("Cat", "cat") take the most frequent spelling.
    """
    cells = column.parse_categories(normalize_text if column.cells.dtype.kind != "f" else normalize_category)
    missing = set(filter(is_missing_token, cells.counts))
    if len(cells.counts) - len(missing) < 2 or not all(map(is_number, cells.counts.keys() - missing)):
        # Among text labels, "NA" or "None" may be a class. A spreadsheet error such as #N/A cannot.
        missing = {text for text in missing if text[:1] in ("", "#")}
    label_by_key, label_by_text, sizes = dict[str, str](), dict[str, str](), Counter[str]()
    for text, count in cells.counts.most_common():
        if text not in missing and not column.cell_format.is_declared_missing(text):
            label_by_text[text] = label_by_key.setdefault(normalize_category(text, is_case_sensitive), text)
            sizes[label_by_text[text]] += count
    if len(sizes) > limits.MAX_CLASSES or len(sizes) > max(2, _MAX_CLASSES_PER_ROW * sizes.total()):
        raise InputError(
            f"The target {column.name!r} has {len(sizes):,} classes in {sizes.total():,} rows. A fit needs "
            f"several rows of each class, and at most {limits.MAX_CLASSES} classes. Is it the right column? ",
            Message("If it holds numeric values, use ", REGRESSION, "."),
        )

    for label in sizes:
        if label.casefold() in MISSING_TOKENS:
            option = Option("missing", [label])
            emit_warning(f"{label!r} is taken as a class. If it marks a missing value, use ", option, ".")
    if merged := [f"{text!r} as {label!r}" for text, label in label_by_text.items() if text != label]:
        emit_warning(f"Labels that differ only in spelling are one class: {format_list(merged)}.")
    for label in [label for label in sizes if sizes[label] == 1][:3]:
        emit_warning(f"{column.locate_first(cells.values == label)}: no other row has class {label!r}.")
    _check_not_constant(column, labels := list(sizes))

    # Labels such as 0 and 1 become integers, as in pandas, if that preserves their text.
    are_integers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", label) for label in labels)
    typed_labels = np.array(list(map(int, labels))) if are_integers else np.array(labels, dtype=object)
    if infer_dtype(column.cells[column.cells.astype(object) != ""].dropna()) == "boolean":
        typed_labels = typed_labels == "True"
    classes = ClassificationTarget.from_labels(typed_labels)
    index_by_label = dict(zip(labels, classes.values.tolist(), strict=True))
    index_by_text = {text: index_by_label[label] for text, label in label_by_text.items()}
    indices = np.array([index_by_text.get(text, -1) for text in cells.names])[cells.codes]
    return ClassificationTarget(indices[indices >= 0], classes.labels), indices >= 0
