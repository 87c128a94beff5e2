"""Grouped permutation importance (Breiman, 2001) on the test rows of each fold.

A test row (the recipient) takes the values of one feature group from a random row (the donor). The importance
is the resulting increase in loss.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from vrmfuzzy.inspection.feature_groups import FeatureGroup
from vrmfuzzy.inspection.loss_difference import LossDifference
from vrmfuzzy.inspection.response import ModelResponse
from vrmfuzzy.pipeline.evaluation import CrossValidationResult, Fold
from vrmfuzzy.targets import Target

# The next four limits keep the cost near a tenth of that of the fits.
MAX_PERMUTED_GROUPS = 20  # per fold, by `feature_importances_`; the other groups count as 0 in that fold
_PAIR_COUNT_BOUNDS = 200, 500  # recipient-donor pairs over all folds; two per test row within these bounds
_WIDE_COLUMN_COUNT = 1_000  # from this many columns, the numbers of groups and of pairs are halved
_MAX_DONORS_PER_ROW = 20
# Relative to the largest importance. Among many irrelevant features, a few have a tiny but statistically
# significant importance by chance.
_MIN_RELATIVE_IMPORTANCE = 0.02


@dataclass(frozen=True)
class PermutationImportance:
    """The permutation importance of one feature group.

    Attributes
    ----------
    group : FeatureGroup
        The permuted features.
    loss_increase : LossDifference
        The increase in RMSE, or in the probability assigned to incorrect classes.
    is_significant : bool
        Whether the confidence interval excludes 0 and the increase is not negligible.
    bands : sequence of PermutationImportance
        For a spectrum, the importance of each band, in axis order.
    """

    group: FeatureGroup
    loss_increase: LossDifference
    is_significant: bool
    bands: Sequence[PermutationImportance] = ()

    @property
    def label(self) -> str:
        """The group's label. That of a spectrum also names its top band, if clearly above the median."""
        if not self.bands:
            return self.group.label
        top = max(self.bands, key=lambda band: band.loss_increase.value)
        median = np.median([band.loss_increase.value for band in self.bands])
        has_peak = bool(top.is_significant and top.loss_increase.low > median)
        return f"the spectrum {self.group.label}" + f" (most at {top.group.label})" * has_peak


def compute_importances(
    cv: CrossValidationResult, groups: Sequence[FeatureGroup], seed: int
) -> list[PermutationImportance]:
    """Return the permutation importance of each of `groups`, in descending order."""
    if not (folds := [fold for fold in cv.folds if fold.model is not None]):
        return []
    pair_count = int(np.clip(2 * len(cv.test_indices), *_PAIR_COUNT_BOUNDS)) // len(folds)
    rng = np.random.default_rng(seed)
    results = [_permute_fold(fold, cv.rows.target, groups, pair_count, rng) for fold in folds]
    pairs, before = np.hstack([result[0] for result in results]), np.hstack([result[1] for result in results])
    y_true, block_ids = cv.rows.target[pairs[0]], cv.block_ids[pairs]

    def compute_increase(group: FeatureGroup) -> LossDifference:
        if not any(group in losses for *_, losses in results):
            return LossDifference(0.0, 0.0, 0.0)
        after = np.concatenate([losses.get(group, unpermuted) for _, unpermuted, losses in results])
        return LossDifference.from_losses(y_true, before, after, block_ids, cv.is_balanced)

    def evaluate_groups(groups: Sequence[FeatureGroup]) -> list[PermutationImportance]:
        increases = [compute_increase(group) for group in groups]
        floor = _MIN_RELATIVE_IMPORTANCE * max((increase.value for increase in increases), default=0)
        return [
            PermutationImportance(group, d, d.low > 0 and d.value > floor, evaluate_groups(group.bands))
            for group, d in zip(groups, increases, strict=True)
        ]

    return sorted(evaluate_groups(groups), key=lambda importance: -importance.loss_increase.value)


def _permute_fold(
    fold: Fold, target: Target, groups: Sequence[FeatureGroup], pair_count: int, rng: np.random.Generator
) -> tuple[ndarray, ndarray, dict[FeatureGroup, ndarray]]:
    """Draw up to `pair_count` recipient-donor pairs, and compute the recipients' losses.

    Returns
    -------
    pairs : ndarray of shape (2, n_pairs)
        The table indices of the recipients and of their donors.
    unpermuted_losses : ndarray of shape (n_pairs,)
        The losses with no feature replaced.
    losses : dict of FeatureGroup to ndarray of shape (n_pairs,)
        The losses with each tested group or band replaced.
    """
    assert fold.model is not None
    divisor = 2 if fold.X.shape[1] >= _WIDE_COLUMN_COUNT else 1
    pair_count, max_groups = pair_count // divisor, MAX_PERMUTED_GROUPS // divisor
    response, indices = ModelResponse(fold.model, target), np.append(fold.test_indices, fold.sample_indices)
    recipients = rng.permutation(len(fold.test_indices))[:pair_count]
    recipients = np.tile(recipients, min(pair_count // len(recipients), _MAX_DONORS_PER_ROW))
    pairs = np.array([recipients, rng.integers(len(indices), size=len(recipients))])
    used, inverse = np.unique(pairs, return_inverse=True)
    X, X_donor = response.impute_points(fold.X[used])[inverse.reshape(pairs.shape)]
    y_true, X_corrected = target[indices[recipients]], X_donor.copy()

    def compute_losses(names: Sequence[str], source: ndarray) -> ndarray:
        points, columns = X.copy(), response.get_value_columns(names) + response.get_indicator_columns(names)
        points[:, columns] = source[:, columns]
        outputs = response.predict_points(points)
        if y_true.task == "classification":
            return 1 - outputs[np.arange(len(y_true)), y_true.values]
        return y_true.compute_losses(outputs[:, 0])

    for spectrum in (group for group in groups if group.axis):
        columns = response.get_value_columns(spectrum.names)
        X_corrected[:, columns] = _match_spectral_baselines(X_donor[:, columns], X[:, columns])
    top_groups = sorted(groups, key=lambda group: -response.sum_importances(group.names))[:max_groups]
    losses = {group: compute_losses(group.names, X_donor) for group in top_groups}
    losses |= {band: compute_losses(band.names, X_corrected) for group in groups for band in group.bands}
    return indices[pairs], compute_losses((), X), losses


def _match_spectral_baselines(spectra: ndarray, references: ndarray) -> ndarray:
    """Give each of `spectra` the offset, slope and scale of the same row of `references`, by least squares.

    This resembles extended multiplicative signal correction. Without it, the discontinuities at the ends of a
    replaced band would increase the loss whether or not the band is relevant.
    """
    n_channels = references.shape[1]
    basis = np.column_stack([np.ones(n_channels), np.linspace(-1, 1, n_channels), references.mean(axis=0)])
    return spectra - (basis @ np.linalg.lstsq(basis, (spectra - references).T)[0]).T
