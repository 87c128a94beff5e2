"""The dependence between a table's rows, from the user's options and from statistical tests."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from vrmfuzzy._utils.blas import limit_blas_threads
from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.exceptions import InputError, Message, Option
from vrmfuzzy.model_selection.dependence import replicates, serial
from vrmfuzzy.model_selection.dependence.mode import DependenceMode
from vrmfuzzy.model_selection.dependence.ranks import compute_dense_ranks
from vrmfuzzy.model_selection.groups import compute_group_ids, renumber_labels
from vrmfuzzy.model_selection.observations import Observations
from vrmfuzzy.model_selection.time_series import make_forecast_splits
from vrmfuzzy.targets import Target

# To bound the cost, columns are subsampled to _MAX_CELLS cells, but to no fewer than _MIN_COLUMNS columns.
_MAX_CELLS, _MIN_COLUMNS = 1_000_000, 32


@dataclass(frozen=True)
class DependenceStructure:
    """The result of `detect_dependence`.

    Attributes
    ----------
    observations : Observations
        The rows, with the groups and series positions that every split must respect.
    group_ids : ndarray of shape (n_samples,)
        Integers from 0 that are equal for duplicate rows, replicates and the rows of a specified group.
    has_replicates, is_serial : bool
        Whether a test detected replicates or serial dependence. What the user specified does not count.
    mode : DependenceMode
        The mode that was requested.
    block_positions : ndarray of shape (n_samples,) or None
        The series positions for a second estimate, if `defer_series` has removed them from `observations`.
    """

    observations: Observations
    group_ids: ndarray
    has_replicates: bool
    is_serial: bool
    mode: DependenceMode
    block_positions: ndarray | None = None

    def defer_series(self) -> DependenceStructure:
        """Return the structure in which a detected series affects only a second estimate.

        No test can tell a series from a table that lists similar rows together, such as by town or by batch.
        """
        if not self.is_serial:
            return self
        rows = self.observations
        return replace(
            self, observations=replace(rows, series_positions=None), block_positions=rows.series_positions
        )

    @property
    def note(self) -> Message:
        """A one-line summary for the user."""
        findings, rows, group_count = [], self.observations, self.group_ids.max() + 1
        if group_count < len(rows):
            cause = "duplicate rows" if rows.groups is None else "groups specified"
            cause = "replicates found" if self.has_replicates else cause
            cause = f"{rows.subject_column!r} labels subjects" if rows.subject_column else cause
            findings.append(f"{cause}, so the {len(rows):,} rows are held out as {group_count:,} groups")
        if rows.times is not None:
            findings.append("later rows are forecast from earlier ones")
        elif rows.series_positions is not None:
            cause = "a series found" if self.is_serial else "treated as a series"
            findings.append(f"{cause}, so contiguous blocks of rows are held out")
        elif self.block_positions is not None:
            findings.append("neighboring rows are similar, as in a sorted table or a series")
        summary = "; ".join(findings) or ("none found" if self.mode == "auto" else "not looked for")
        hints = [". For forecasts, use ", Option("order")] if self.is_serial else []
        if self.block_positions is not None:
            hints += [". To tune for a new part of a series, use ", Option("dependence", "serial")]
        if rows.subject_column:
            hints += [". If new rows will be of the same subjects, use ", Option("dependence", "none")]
        elif self.has_replicates or (self.is_serial and self.block_positions is None):
            hints += [". If new rows will lie as close to these, use ", Option("dependence", "none")]
        return Message("Dependence: ", summary, *hints)


def detect_dependence(rows: Observations, mode: DependenceMode = DependenceMode.auto) -> DependenceStructure:
    """Test `rows` for replicates and serial dependence, as far as `mode` requests.

    Groups that the user specified replace the replicate test. Inferred subjects are a finding, so they apply
    only in the mode "auto" and without `rows.times`. If `rows.times` is set, it replaces the serial test, and
    InputError is raised unless it allows a forecast split.
    """
    if rows.subject_column and (mode != "auto" or rows.times is not None):
        rows = replace(rows, groups=None, subject_column=None)
    X = rows.to_numeric_array()
    group_ids = compute_group_ids(X, rows.groups)
    X = X[:, sample_systematically(X.shape[1], max(_MIN_COLUMNS, _MAX_CELLS // len(X)))]
    rng = np.random.default_rng(0)  # The result for a table must not depend on the user's seed.
    has_replicates = is_serial = False
    if mode != "none" and (rows.groups is None or rows.subject_column):
        merged_ids = _merge_replicates(rows, X, group_ids, rng)
        if has_replicates := bool(merged_ids.max() < group_ids.max()):
            group_ids, rows = merged_ids, replace(rows, groups=merged_ids)
    if rows.times is not None:
        if not make_forecast_splits(rows.times, group_ids):
            hint = "It needs at least 3 distinct times, and later rows from new samples or groups."
            raise InputError(Option("order"), " leaves no rows to test a forecast on. ", hint)
        mean_times = np.bincount(group_ids, rows.times) / np.bincount(group_ids)
        rows = replace(rows, series_positions=mean_times[group_ids])
    elif mode != "none":
        first_rows = np.unique(group_ids, return_index=True)[1]
        target = rows.target[first_rows]
        is_serial = mode == "auto" and serial.has_serial_dependence(_rank_columns(X[first_rows]), target, rng)
        if is_serial or mode == "serial":
            rows = replace(rows, series_positions=_compute_series_positions(target)[group_ids])
    return DependenceStructure(rows, group_ids, has_replicates, is_serial, mode)


def _merge_replicates(rows: Observations, X: ndarray, group_ids: ndarray, rng: Generator) -> ndarray:
    """Merge the groups that have one sample id or, failing that, that form a tight cluster.

    Each group is represented by its first row.
    """
    first_rows = np.unique(group_ids, return_index=True)[1]
    codes, target = [column[first_rows] for column in rows.get_category_codes()], rows.target[first_rows]
    if (labels := replicates.find_replicates_by_id(codes, target)) is None:
        with limit_blas_threads():
            labels = replicates.find_replicates_by_distance(_rank_columns(X[first_rows]), target, rng)
    return group_ids if labels is None else renumber_labels(labels[group_ids])


def _rank_columns(X: ndarray) -> ndarray:
    """Return the dense ranks of the non-constant columns of `X`."""
    ranks = compute_dense_ranks(X)
    return ranks[:, (ranks > 0).any(axis=0)]


def _compute_series_positions(target: Target) -> ndarray:
    """Return each row's relative position, between 0 and 1.

    In a table that is sorted by class, positions restart in each class, so that every fold trains on all.
    """
    runs = serial.label_class_runs(target)
    return (np.arange(len(runs)) - runs.searchsorted(runs) + 0.5) / np.bincount(runs)[runs]
