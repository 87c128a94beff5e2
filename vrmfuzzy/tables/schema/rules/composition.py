"""Blanks in a composition, such as a table of oxides, which mean that a component is absent."""

import numpy as np

from vrmfuzzy.tables.schema.draft import SchemaDraft

_TOTALS = 100, 1
_TOLERANCE = 0.02  # Relative to the total. Chemical analyses are accepted with sums from 98 to 102.
_MIN_ROW_FRACTION = 0.95  # Of the rows with a blank, and of all rows, that must have the total.
_MIN_COMPONENTS, _MAX_COMPONENTS = 3, 100
_SAMPLE_SIZE = 1_000  # This many rows determine the components of a table of any length.


def infer_composition(draft: SchemaDraft) -> None:
    """Read blanks as 0 in the columns whose other values already have a constant total in each row."""
    step = len(draft.table.cells) // _SAMPLE_SIZE + 1
    names = [column.name for column in draft.iter_columns("feature") if draft.is_numeric(column.name)]
    columns = {name: x for name in names if not ((x := draft.get_values(name)[::step]) < 0).any()}
    if not _MIN_COMPONENTS <= len(columns) <= _MAX_COMPONENTS:
        return
    if (
        not (is_blank := np.isnan(X := np.column_stack(list(columns.values())))).any()
        or len(X) < 2 * X.shape[1]
    ):
        return
    X = np.nan_to_num(X)
    weights = np.linalg.lstsq(X, np.ones(len(X)))[0]
    for total in _TOTALS:
        is_component = np.abs(weights * total - 1) < 0.5
        has_total = np.abs(X[:, is_component].sum(axis=1) / total - 1) <= _TOLERANCE
        for index in np.flatnonzero(is_component & is_blank.any(axis=0)):
            # The total shows nothing about a trace component, which would fit within the tolerance.
            is_major = np.nanmean(list(columns.values())[index]) > _TOLERANCE * total
            if is_major and min(has_total.mean(), has_total[is_blank[:, index]].mean()) >= _MIN_ROW_FRACTION:
                evidence = f"a blank is 0, since the other components sum to {total}"
                draft.assign(list(columns)[index], evidence, is_blank_zero=True)
