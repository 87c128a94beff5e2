"""The fitted state of a vicinal SVM, which imputes and scales rows and evaluates the decision function."""

from dataclasses import dataclass

from numpy import ndarray

from vrmfuzzy.preprocessing.imputer import PosteriorImputer
from vrmfuzzy.preprocessing.transforms import Scaler
from vrmfuzzy.solvers.decision_function import DecisionFunction
from vrmfuzzy.solvers.voting import predict_class_indices
from vrmfuzzy.vicinities import Vicinities


@dataclass(frozen=True)
class TrainingSummary:
    """The solution in terms of the input rows. `DecisionFunction` holds only distinct rows.

    Attributes
    ----------
    C, epsilon, rho : float
        The numeric values of these parameters.
    radii : ndarray of shape (n_samples,) or (n_samples, n_features)
        The output of the radius rule.
    support_indices : ndarray of shape (n_SV,)
        The input rows that are support vectors, grouped by class.
    support_counts : ndarray of shape (n_classes,)
        The size of each of those groups. Regression has one group.
    vector_indices : ndarray of shape (n_SV,)
        The index of each support vector in `DecisionFunction.support_vectors`.
    coefficients : ndarray of shape (max(n_classes - 1, 1), n_SV)
        The dual coefficients.
    iteration_counts : ndarray of shape (n_outputs,)
        The solver iterations for each quadratic program.
    kkt_violation : float
        The largest KKT violation over the quadratic programs.
    """

    C: float
    epsilon: float
    rho: float
    radii: ndarray
    support_indices: ndarray
    support_counts: ndarray
    vector_indices: ndarray
    coefficients: ndarray
    iteration_counts: ndarray
    kkt_violation: float


@dataclass(frozen=True)
class FittedSVM:
    """The `fitted_` attribute of `VicinalSVC` and `VicinalSVR`. Its methods take validated arrays."""

    imputer: PosteriorImputer
    error_model: str
    scaler: Scaler
    decision_function: DecisionFunction  # as in scikit-learn, a positive binary score is the second class
    labels: ndarray | None  # None for regression
    training: TrainingSummary

    def compute_scores(self, X: ndarray, n_jobs: int | None) -> ndarray:
        """Return the score of each class pair, or the regression output, as (n_samples, n_outputs)."""
        return self.decision_function.compute_scores(self._preprocess_rows(X, n_jobs), n_jobs)

    def predict_class_indices(self, X: ndarray, n_jobs: int | None) -> ndarray:
        """Return the predicted classes as indices into `labels`."""
        indices = predict_class_indices(self.decision_function, self._preprocess_rows(X, n_jobs), n_jobs)
        return 1 - indices if len(self.decision_function.support_counts) == 2 else indices

    def compute_vicinities(self, X: ndarray, n_jobs: int | None) -> Vicinities:
        """Return the vicinities of the training rows `X`, in the original feature units."""
        rows, layout = self.imputer.impute_rows(X, self.error_model, n_jobs), self.imputer.layout
        rule_radii = select_used_features(self.training.radii, layout.is_used)
        scaled = self.scaler(rows).convert_std_to_radii(self.decision_function.kernel.vicinity, rule_radii)
        radii = scaled.radii * self.scaler.scale
        return Vicinities(layout.expand_features(rows.centres), layout.expand_features(radii))

    def _preprocess_rows(self, X: ndarray, n_jobs: int | None) -> Vicinities:
        rows = self.scaler(self.imputer.impute_rows(X, self.error_model, n_jobs))
        return rows.convert_std_to_radii(self.decision_function.kernel.vicinity)


def select_used_features(radii: ndarray, is_used: ndarray) -> ndarray:
    """Drop the unused columns of per-feature `radii`. Per-row radii are returned unchanged."""
    return radii if radii.ndim == 1 else radii.compress(is_used, axis=1)
