"""The training data of the calibrators."""

from dataclasses import dataclass

from numpy import ndarray

from vrmfuzzy.ensemble.calibration.variance import VarianceComponents


@dataclass(frozen=True)
class OutOfFoldPredictions:
    """Predictions for the rows at `row_indices`, each from a fit that held that row out."""

    row_indices: ndarray
    predictions: ndarray  # Shape (n_rows, n_outputs).
    variances: VarianceComponents
    weights: ndarray  # The user's sample and class weights, scaled to mean 1.
