"""The cross-validation results that are saved in a model file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ErrorEstimate:
    """The cross-validated error rate (classification) or RMSE (regression) of a model and its baselines.

    Attributes
    ----------
    error : float
        The model's error.
    standard_error : float
        The standard error of `error`, from the variation of the loss over the test rows.
    baseline_error : float
        The error of always predicting the table's majority class or the training mean.
    test_row_count : int
        The number of test rows.
    is_balanced : bool
        Whether all classes had the same total weight.
    persistence_error : float or None
        In a series, the error of predicting the target of the nearest training row.
    block_estimate : ErrorEstimate or None
        If the rows may form a series, a second estimate for which contiguous blocks were held out.
    """

    error: float
    standard_error: float
    baseline_error: float
    test_row_count: int
    is_balanced: bool
    persistence_error: float | None = None
    block_estimate: ErrorEstimate | None = None

    @property
    def is_persistence_better(self) -> bool:
        """Whether persistence beats the constant baseline, as it does for any target that drifts."""
        return self.best_baseline_error < self.baseline_error

    @property
    def best_baseline_error(self) -> float:
        """The error of the better baseline."""
        return min(error for error in (self.baseline_error, self.persistence_error) if error is not None)

    @property
    def is_within_baseline_error(self) -> bool:
        """Whether `error` fails to beat the better baseline by more than one standard error."""
        return self.error + self.standard_error >= self.best_baseline_error

    @property
    def is_baseline_competitive(self) -> bool:
        """Whether this estimate or `block_estimate` fails to beat its better baseline."""
        return any(estimate and estimate.is_within_baseline_error for estimate in (self, self.block_estimate))


@dataclass(frozen=True)
class EvaluationSummary:
    """A model's error estimate and its most important features.

    Attributes
    ----------
    estimate : ErrorEstimate
        The cross-validated errors.
    top_features : tuple of str
        The labels of the feature groups with significant permutation importance, in descending order.
    """

    estimate: ErrorEstimate
    top_features: tuple[str, ...]
