"""The training data of a learner, and the statistics and target encodings that learners share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils.statistics import compute_mean_and_std, round_to_float32
from vrmfuzzy.ensemble import constants
from vrmfuzzy.preprocessing.transforms import Transform
from vrmfuzzy.targets import ClassificationTarget, Target, get_class_pairs
from vrmfuzzy.vicinities import Vicinities


@dataclass(frozen=True)
class TrainingSet:
    """Rows whose radii are standard deviations, with loss weights of mean about 1. Indexing selects rows."""

    vicinities: Vicinities
    target: Target
    loss_weights: ndarray
    _cache: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, indices: ndarray) -> TrainingSet:
        return TrainingSet(self.vicinities[indices], self.target[indices], self.loss_weights[indices])

    def apply_transform(self, transform: Transform) -> TrainingSet:
        """Return the training set with transformed features."""
        return TrainingSet(transform(self.vicinities), self.target, self.loss_weights)

    def compute_cached[Result](self, function: Callable[[TrainingSet], Result]) -> Result:
        """Return `function(self)`, memoized so that learners and metric learners share the result."""
        if function not in self._cache:
            self._cache[function] = function(self)
        return self._cache[function]

    def encode_target(self) -> ndarray:
        """Return the target as least-squares outputs, shape (n_samples, n_outputs).

        Regression has one column of values. Two classes have one column of +1 and -1, and more are one-hot.
        """
        if not isinstance(self.target, ClassificationTarget):
            return self.target.values[:, None]
        y, n_classes = self.target.values, len(self.target.labels)
        return np.eye(n_classes)[y] if n_classes > 2 else 1.0 - 2 * y[:, None]

    def encode_standardized_target(self) -> ndarray:
        """Return `encode_target()`, centered and scaled so that its columns have a mean variance of 1."""
        centered = self.encode_target() - np.average(self.encode_target(), 0, self.loss_weights)
        return centered / (np.sqrt(np.average(centered**2, 0, self.loss_weights).mean()) + 1e-12)


def normalize_weights(weights: ndarray) -> ndarray:
    """Scale `weights` to mean 1, and round them so that their original unit cannot affect the search."""
    return round_to_float32(np.maximum(weights / weights.mean(), 1e-15))


def compute_feature_stds(training: TrainingSet) -> ndarray:
    """Return the weighted standard deviation of each feature."""
    return compute_mean_and_std(training.vicinities.centres, training.loss_weights)[1]


def compute_total_variance(training: TrainingSet) -> float:
    """Return the sum of the feature variances, or 1 if all features are constant."""
    return float((training.compute_cached(compute_feature_stds) ** 2).sum()) or 1.0


def downweight_uncertain_rows(training: TrainingSet) -> ndarray:
    """Return the loss weights, reduced for rows with a large input variance, which are less informative."""
    if not training.vicinities.radii.any():
        return training.loss_weights
    input_variances = (training.vicinities.radii**2).sum(axis=1)
    factors = 1 / (1 + constants.INPUT_VARIANCE_PENALTY * input_variances / compute_total_variance(training))
    return training.loss_weights * factors / factors.mean()


def to_pairwise_scores(outputs: ndarray) -> ndarray:
    """Convert predictions of `TrainingSet.encode_target`, on the last axis, to the common score scale."""
    if outputs.shape[-1] == 1:
        return outputs
    first, second = get_class_pairs(outputs.shape[-1]).T
    return outputs[..., first] - outputs[..., second]
