"""A set of rows to train or evaluate a model on."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING

import numpy as np
from numpy import ndarray

from vrmfuzzy.model_selection.time_series import assign_contiguous_blocks
from vrmfuzzy.tables.schema.declarations import BY_OPTION, BY_SCHEMA
from vrmfuzzy.targets import Target

if TYPE_CHECKING:
    import pandas as pd

    from vrmfuzzy.tables.dataset import TrainingTable


@dataclass(frozen=True)
class Observations:
    """Features, target and the dependence between rows. Indexing with row indices selects rows.

    Attributes
    ----------
    X : ndarray or DataFrame of shape (n_samples, n_features)
        The features.
    target : Target
        The class labels or the regression target.
    groups : ndarray of shape (n_samples,) or None
        Non-negative integers that are equal for replicates.
    series_positions : ndarray of shape (n_samples,) or None
        The position of each row, if the rows form a series. Replicates have equal positions.
    times : ndarray of shape (n_samples,) or None
        The time of each row, if later rows are to be forecast from earlier ones.
    subject_column : str or None
        The column that `groups` come from, if the schema inferred it and the user did not specify it.
    """

    X: ndarray | pd.DataFrame
    target: Target
    groups: ndarray | None = None
    series_positions: ndarray | None = None
    times: ndarray | None = None
    subject_column: str | None = None

    @classmethod
    def from_table(cls, table: TrainingTable) -> Observations:
        """Return the rows of `table`, with its groups and time order."""
        column, name = table.schema.group_column, None
        if column and (column.is_group or not column.evidence.startswith((BY_OPTION, BY_SCHEMA))):
            name = column.name
        return cls(table.features, table.target, table.groups, times=table.time_ranks, subject_column=name)

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, indices: ndarray) -> Observations:
        arrays = self.groups, self.series_positions, self.times
        groups, positions, times = (None if array is None else array[indices] for array in arrays)
        X = self.X.take(indices, axis=0)
        return Observations(X, self.target[indices], groups, positions, times, self.subject_column)

    @property
    def cv_groups(self) -> ndarray | None:
        """The groups for cross-validation in tuning: the contiguous blocks of a series, or else `groups`."""
        if self.series_positions is None or not np.ptp(self.series_positions):
            return self.groups
        return assign_contiguous_blocks(self.series_positions)

    def to_numeric_array(self) -> ndarray:
        """Return `X` as floats. Text is encoded in sorted order, so that codes do not depend on row order."""
        if isinstance(self.X, ndarray):
            return self.X
        columns = [x if x.dtype.kind in "iuf" else x.factorize(sort=True)[0] for _, x in self.X.items()]
        return np.column_stack(columns).astype(float, copy=False)

    def get_category_codes(self) -> list[ndarray]:
        """Return each non-numeric column as integer codes from 0."""
        columns = () if isinstance(self.X, ndarray) else self.X.select_dtypes(exclude="number").items()
        return [column.factorize(use_na_sentinel=False)[0] for _, column in columns]

    @cached_property
    def digest(self) -> bytes:
        """The SHA-256 hash of the features and the target values. `X` must be a numeric array."""
        return sha256(self.X.tobytes() + self.target.values.tobytes()).digest()

    def get_fit_params(self) -> dict[str, ndarray]:
        """Return the per-row keyword arguments for an estimator's `fit`, without those that are None."""
        params = {"groups": self.cv_groups} | self.target.fit_params
        return {name: values for name, values in params.items() if values is not None}
