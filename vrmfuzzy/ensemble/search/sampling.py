"""The tuning sample on which the search runs, and its stratified group folds."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from numpy.random import RandomState

from vrmfuzzy._utils.statistics import round_to_float32
from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.learners.training_set import TrainingSet
from vrmfuzzy.exceptions import InputError, emit_warning
from vrmfuzzy.model_selection.groups import compute_group_ids
from vrmfuzzy.model_selection.splits import Split, assign_stratified_folds
from vrmfuzzy.outliers.target import find_outlier_candidates
from vrmfuzzy.preprocessing.samples import Samples
from vrmfuzzy.targets import ClassificationTarget, Target


@dataclass(frozen=True)
class TuningSample:
    """A subsample of the distinct rows. Duplicates of a row appear once per fold in which they occur.

    Attributes
    ----------
    row_indices, fold_ids : ndarray of shape (n_tuning,)
        The index among the distinct rows, and the fold, of each entry.
    weight_fractions : ndarray of shape (n_tuning,)
        The fraction of its row's weight that each entry has, corrected for its inclusion probability.
    is_partial : bool
        Whether the sample lacks a class or more than a third of the rows.
    all_fold_ids, all_group_ids : ndarray of shape (n_distinct,)
        The fold and the group of every distinct row. Groups are numbered in random order.
    """

    row_indices: ndarray
    fold_ids: ndarray
    weight_fractions: ndarray
    is_partial: bool
    all_fold_ids: ndarray
    all_group_ids: ndarray

    @classmethod
    def from_samples(cls, samples: Samples, groups: ndarray | None, rng: RandomState) -> TuningSample:
        """Assign the folds and draw the sample. `groups` has a group id for each input row."""
        order = samples.inverse_indices.argsort(kind="stable")
        rows = samples.inverse_indices[order]
        groups = None if groups is None else groups[samples.input_indices[order]]
        group_ids = compute_group_ids(samples.X[rows], groups)
        if groups is not None and not group_ids.any():
            raise InputError(
                "All rows are in one group, so none can be held out. Give 2 groups or more, or none."
            )
        row_group_ids = group_ids[np.unique(rows, return_index=True)[1]]
        folds = assign_stratified_folds(group_ids, samples.target[rows], constants.FOLD_COUNT, rng)
        # Merge the input rows that are duplicates and lie in the same fold.
        keys, inverse = np.unique(rows * constants.FOLD_COUNT + folds, return_inverse=True)
        rows, folds = np.divmod(keys, constants.FOLD_COUNT)
        fractions = np.bincount(inverse, samples.input_loss_weights[order]) / samples.loss_weights[rows]

        probabilities = _compute_inclusion_probabilities(samples.target[rows].classes, rng)
        kept = _draw_systematic_sample(probabilities, samples.target[rows].strata, rng)
        is_partial = probabilities.min() == 0 or len(kept) < constants.MIN_REPRESENTATIVE_FRACTION * len(rows)
        fractions = fractions[kept] * probabilities[kept].min() / probabilities[kept]
        all_fold_ids = folds[np.unique(rows, return_index=True)[1]]
        all_group_ids = rng.permutation(group_ids.max() + 1)[row_group_ids]
        return cls(rows[kept], folds[kept], fractions, is_partial, all_fold_ids, all_group_ids)

    def make_search_splits(self, target: Target) -> list[Split]:
        """Split the sample, whose target is `target`, into as many folds as hold out enough groups."""
        splits, group_ids = _make_fold_splits(target, self.fold_ids), self.all_group_ids[self.row_indices]
        for n_folds in range(1, len(splits)):
            held_out = np.concatenate([test for _, test in splits[:n_folds]])
            independent = held_out[np.unique(group_ids[held_out], return_index=True)[1]]
            counts = target.classes[independent].count_classes()
            covers_classes = counts.min() >= constants.SUFFICIENT_HELD_OUT_ROWS_PER_CLASS
            if covers_classes and len(independent) >= constants.SUFFICIENT_HELD_OUT_ROWS:
                return splits[:n_folds]
        return splits

    def make_calibration_splits(self, target: Target) -> list[Split]:
        """Split all distinct rows, holding out only as many as calibration needs."""
        n_classes, splits = len(target.classes.labels), []
        n_rows = min(constants.MAX_CALIBRATION_ROWS, constants.MAX_CALIBRATION_SCORES // n_classes**2)
        for train, test in _make_fold_splits(target, self.all_fold_ids):
            # The groups beyond the first `n_rows` held-out rows return to the training set.
            group_ids = self.all_group_ids[test]
            is_surplus = group_ids > np.sort(group_ids)[min(n_rows, len(test)) - 1]
            train, test = np.union1d(train, test[is_surplus]), test[~is_surplus]
            splits.append((_subsample_rows(train, target), test[sample_systematically(len(test), n_rows)]))
            if sum(len(held_out) for _, held_out in splits) >= constants.MIN_CALIBRATION_FRACTION * n_rows:
                break
        return splits

    def select_weights(self, weights: ndarray) -> ndarray:
        """Map the `weights` of all distinct rows to the sample."""
        return round_to_float32(weights[self.row_indices] * self.weight_fractions)

    def select_rows(self, training: TrainingSet) -> TrainingSet:
        """Restrict a training set of all distinct rows to the sample, and to the classes in it."""
        rows, target = training.vicinities[self.row_indices], training.target[self.row_indices]
        return TrainingSet(rows, target.drop_unused_labels(), self.select_weights(training.loss_weights))


def _subsample_rows(train: ndarray, target: Target) -> ndarray:
    """Halve a very large training set, but keep all rows of rare classes and all outlying targets.

    The fit then takes a quarter of the time, and its residuals are only slightly larger.
    """
    if len(train) < constants.CALIBRATION_SUBSAMPLING_MIN_ROWS:
        return train
    target = target[train]
    if isinstance(target, ClassificationTarget):
        is_kept = target.count_classes()[target.values] < constants.MAX_TUNING_ROWS
    else:
        is_kept = find_outlier_candidates(target.values)
    is_kept[target.strata.argsort(kind="stable")[::2]] = True
    return train[is_kept]


def _compute_inclusion_probabilities(classes: ClassificationTarget, rng: RandomState) -> ndarray:
    """Return each row's probability of being sampled. Only the largest classes are sampled at all."""
    counts = classes.count_classes()
    is_sampled = np.ones(len(counts), bool)
    if len(counts) > constants.MAX_TUNING_CLASSES:
        by_size = np.lexsort((rng.random_sample(len(counts)), counts))
        is_sampled[by_size[: -constants.MAX_TUNING_CLASSES]] = False
    rate = constants.MAX_TUNING_ROWS / counts[is_sampled].sum()
    class_rates = np.maximum(rate, constants.MIN_TUNING_ROWS_PER_CLASS / counts)
    return (is_sampled * np.minimum(1.0, class_rates))[classes.values]


def _draw_systematic_sample(probabilities: ndarray, strata: ndarray, rng: RandomState) -> ndarray:
    """Draw rows by systematic sampling (Madow, 1949) along `strata`, so that no sampled class is empty."""
    order = np.lexsort((rng.random_sample(len(strata)), strata))
    cumulative_counts = np.floor(probabilities[order].cumsum() + 0.5)
    return np.sort(order[np.diff(cumulative_counts, prepend=0) > 0])


def _make_fold_splits(target: Target, fold_ids: ndarray) -> list[Split]:
    """Make (train, test) splits whose training sets have every class, and an outlier of each magnitude."""
    splits, is_classification = [], target.task == "classification"
    for fold in np.unique(fold_ids):
        is_test = fold_ids == fold
        if is_classification:
            is_test &= np.isin(target.values, target.values[~is_test])
            is_train = ~is_test
        else:
            is_train = ~is_test | _find_isolated_outliers(target.values, is_test)
        if is_test.any() and not is_test.all():
            splits.append((np.flatnonzero(is_train), np.flatnonzero(is_test)))
    if not splits and is_classification and len(target) > len(target.classes.labels):
        message = "No row can be held out without losing its class, so the probabilities are overconfident."
        emit_warning(f"{message} Give each class 2 groups or distinct rows.", category=UserWarning)
    # With one row per class, or one row in total, the training rows are also the test rows.
    return splits or [(np.arange(len(target)), np.arange(len(target)))]


def _find_isolated_outliers(y: ndarray, is_test: ndarray) -> ndarray:
    """Mark the held-out outliers for which the training set has no outlier of a similar magnitude.

    They are both trained on and scored. Otherwise, they would give all candidates residuals so large that no
    difference between the losses would remain.
    """
    is_outlier, max_ratio = find_outlier_candidates(y), constants.SIMILAR_OUTLIER_RATIO
    is_isolated = is_outlier & is_test
    if is_isolated.any():
        offsets = y - np.median(y)
        ratios = offsets[is_outlier & ~is_test] / offsets[is_isolated, None]
        is_isolated[is_isolated] = ~((ratios > 1 / max_ratio) & (ratios < max_ratio)).any(axis=1)
    return is_isolated
