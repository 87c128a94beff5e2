"""A separate file of test rows. It is read as at prediction time, so nothing is learned from it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vrmfuzzy.exceptions import InputError, attach_file_path, emit_warning, format_suggestion
from vrmfuzzy.tables.dataset import TrainingTable
from vrmfuzzy.tables.fitted_columns import FittedNumericColumn, match_class_labels, read_regression_target
from vrmfuzzy.tables.io import libsvm
from vrmfuzzy.tables.io.reader import read_table
from vrmfuzzy.tables.names import format_list
from vrmfuzzy.tables.options import ReadOptions
from vrmfuzzy.tables.parsing import libsvm_indices
from vrmfuzzy.tables.parsing.column_statistics import ColumnStatistics
from vrmfuzzy.tables.table import Table
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget, Target


@dataclass(frozen=True)
class SeparateTestSet:
    """The rows of a test file that have a target. Each draw encodes `raw_table` with its own encoding."""

    raw_table: Table
    target: Target

    @classmethod
    def from_file(cls, path: Path, options: ReadOptions, training: TrainingTable) -> SeparateTestSet:
        """Read a test file, and validate it against the columns and the class labels of `training`."""
        columns = training.features.columns
        table = read_table(path, options, expected_columns=[*columns, training.target_name])
        with attach_file_path(path):
            target, has_target = _parse_test_target(table, training)
            if not has_target.any():
                raise InputError(f"no row has a value of {training.target_name!r} to be tested against.")
            if n_skipped := np.count_nonzero(~has_target):
                emit_warning(f"{path}: rows without a target are not tested: {n_skipped:,}.")
            table = table.filter_rows(has_target)
            if table.libsvm_indices is not None and (indices := libsvm.parse_feature_indices(columns)):
                offset = libsvm_indices.infer_index_offset(table.libsvm_indices, indices, options.first_index)
                table = replace(table, cells=libsvm.align_feature_columns(table.cells, indices, offset))
            training.encoder().fit(training.features).encoding_.encode(table)  # For its errors and warnings.
        return cls(table, target)


def _parse_test_target(table: Table, training: TrainingTable) -> tuple[Target, np.ndarray]:
    """Return the target of the rows that have one, and the mask of those rows."""
    name = training.target_name
    if (column := table.find_columns([name]).get(name)) is None:
        names = format_list(table.names.names, 30)
        raise InputError(f"the target {name!r} is missing. The table has: {names}.")
    if isinstance(training.target, ClassificationTarget):
        labels = training.target.labels
        indices, is_missing = match_class_labels(column, labels)
        if (is_unknown := (indices < 0) & ~is_missing).any():
            label = str(column.cells.iloc[row := int(is_unknown.argmax())])[:80]
            problem = f"the training file has no class {label!r}. Correct it, or delete the row."
            raise InputError(problem, format_suggestion(label, labels), location=column.get_location(row))
        return ClassificationTarget(indices[indices >= 0], labels), indices >= 0
    column.check_numeric()
    fitted = FittedNumericColumn(training.schema[name], ColumnStatistics.from_values(training.target.values))
    target = read_regression_target(fitted, column, table, training.schema)
    return RegressionTarget(target.values, limits=target.limits)[
        has_target := ~np.isnan(target.values)
    ], has_target
