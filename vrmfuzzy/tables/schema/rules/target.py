"""The task, classification or regression, and the rows that have a target."""

import numpy as np

from vrmfuzzy.exceptions import InputError, Message, Option
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.parsing.target import (
    CLASSIFICATION,
    REGRESSION,
    parse_class_labels,
    parse_regression_target,
)
from vrmfuzzy.tables.schema.draft import SchemaDraft
from vrmfuzzy.tables.schema.rules.features import describe_numbers

_MAX_INTEGER_CLASSES = 20  # A target with more distinct integers is a regression target.


def _has_classes(draft: SchemaDraft, column: Column) -> bool:
    """Return whether an undeclared target holds class labels. Ask if that is ambiguous."""
    if not column.is_numeric or (not column.has_numeric_dtype and column.has_leading_zeros):
        return True
    column.check_numeric(Message(CLASSIFICATION, " if these are class labels"))
    if column.numbers.censoring is not None:
        return False
    values = column.numbers.values[~np.isnan(column.numbers.values)]
    unique = np.unique(values)
    has_fractions = bool((unique % 1).any())
    if len(unique) <= 2 or (draft.table.is_libsvm and not has_fractions):
        return True
    if not has_fractions and len(unique) <= min(_MAX_INTEGER_CLASSES, len(values) / 2):
        observation = f"holds {len(unique)} distinct integers, from {unique[0]:g} to {unique[-1]:g}"
        answers = (CLASSIFICATION, "if they are class labels"), (REGRESSION, "if they are numeric values")
        draft.ask(column.name, observation, *answers, key="type")
    return False


def infer_target(draft: SchemaDraft) -> None:
    """Parse the target, and restrict the later rules to the rows that have one."""
    if (name := draft.target_name) is None:
        return
    column, fields = draft.get_censored_column(name), draft.fields[name]
    if sentinels := fields.get("sentinels"):
        column = column.mask_rows(np.isin(column.numbers.mask_censored(column.numbers.values), sentinels))
    if "type" not in fields:
        fields["type"] = "category" if _has_classes(draft, column) else "number"
    if fields["type"] == "number":
        draft.target, has_target = parse_regression_target(column)
        describe_numbers(draft, name)
    elif "error_bar" in fields:
        raise InputError(Option("target_error"), f" is for regression, but {name!r} holds class labels.")
    else:
        draft.target, has_target = parse_class_labels(column, fields.get("is_case_sensitive", False))
    draft.table = draft.source.filter_rows(has_target)
