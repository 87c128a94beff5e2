"""Support vector machines for vicinal risk minimization (Vapnik, 2000).

The default radii follow the fuzzy k-NN rule of Qi, Yin and Dai (2007). docs/method.md has the derivations.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from operator import attrgetter
from typing import Self

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.preprocessing.samples import ClassWeight, build_classifier_samples, build_regressor_samples
from vrmfuzzy.solvers.voting import count_votes
from vrmfuzzy.svm.fitting import SVMFitter, SVMParameters
from vrmfuzzy.svm.parameters import PARAMETER_CONSTRAINTS
from vrmfuzzy.vicinities import Vicinities


def _make_fitted_property(attribute_path: str) -> property:
    return property(attrgetter(f"fitted_.{attribute_path}"))


class _BaseSVM(SVMParameters):
    C_ = _make_fitted_property("training.C")
    gamma_ = _make_fitted_property("decision_function.kernel.gamma")
    rho_ = _make_fitted_property("training.rho")
    radii_ = _make_fitted_property("training.radii")
    support_ = _make_fitted_property("training.support_indices")
    n_support_ = _make_fitted_property("training.support_counts")
    dual_coef_ = _make_fitted_property("training.coefficients")
    intercept_ = _make_fitted_property("decision_function.intercepts")
    residual_ = _make_fitted_property("training.kkt_violation")

    @property
    def shift_(self) -> ndarray:
        """The offset that is subtracted from each feature."""
        return self.imputer_.layout.expand_features(self.fitted_.scaler.shift)

    @property
    def scale_(self) -> ndarray:
        """The divisor of each feature, which is infinite for an unused feature."""
        return self.imputer_.layout.expand_features(self.fitted_.scaler.scale, np.inf)

    @property
    def support_vectors_(self) -> ndarray:
        """The scaled centers of the support vectors, in the order of `support_`."""
        centers = self.fitted_.decision_function.support_vectors.centres
        return self.imputer_.layout.expand_features(centers[self.fitted_.training.vector_indices])

    def vicinities(self, X: ArrayLike) -> Vicinities:
        """Compute the vicinities of the training rows, in the original feature units.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features_in_)
            The samples that were passed to `fit`, in the same order.

        Returns
        -------
        vicinities : Vicinities
            Its `centres` and `radii` have shape (n_samples, n_features). The radii combine the radius rule
            with the uncertainty of noisy, censored and missing values.
        """
        X = self._validate_predict_input(X)
        if len(X) != len(self.radii_):
            raise InputError(f"vicinities needs the {len(self.radii_)} training rows; got {len(X)}.")
        return self.fitted_.compute_vicinities(X, self.n_jobs)


@dataclass(kw_only=True, eq=False, repr=False)
class VicinalSVC(ClassifierMixin, _BaseSVM):
    """Support vector classifier that fits a vicinity around each sample.

    With `radius="none"`, it is equivalent to scikit-learn's `SVC`. See docs/python.md for examples.

    Parameters
    ----------
    error_columns : dict, default=None
        Maps a feature to the column of X that holds its standard error, by name or index. Instead of a
        column, "+-0.5" states a constant error and "5%" a relative error.
    limit_columns : dict, default=None
        Maps a feature to a column of censoring flags: 1 where the value is an upper limit, -1 where it is a
        lower limit, and 0 where it is measured.
    n_jobs : int, default=None
        The number of threads. None uses all available cores.
    C : float or {"scale", "radius_margin"}, default="scale"
        The penalty for margin violations. "scale" is the reciprocal of the kernel matrix's mean diagonal.
        "radius_margin" minimizes the radius-margin bound.
    kernel : {"rbf", "laplacian"}, default="rbf"
        The base kernel, which is averaged over the vicinities.
    gamma : float or {"scale", "auto"}, default="scale"
        The kernel coefficient. "auto" is 1 / n_features. "scale" also divides by the variance of X or, for
        the Laplacian kernel, by its standard deviation.
    vicinity : {"soft", "hard"}, default="soft"
        The distribution around each sample: Gaussian, or uniform on a box.
    radius : {"fuzzy_knn", "nearest", "none"} or callable, default="fuzzy_knn"
        The rule that sets each vicinity's radius. A callable `rule(X, y)` receives the distinct training
        rows after imputation and scaling. It returns radii of shape (n_rows,) or (n_rows, n_features), which
        `rho` does not scale.
    rho : float or "auto", default="auto"
        The ratio of a radius to the rule's neighbor distance. "auto" is 0.25 / n_features.
    n_neighbors : int, default=5
        The number of neighbors k of the fuzzy k-NN rule.
    fuzzifier : float, default=2.0
        The exponent p of the fuzzy k-NN rule, above 1.
    standardize : bool, default=False
        Whether to scale each feature to zero mean and unit variance.
    error_model : {"posterior", "direct"}, default="posterior"
        Whether a value with a standard error is centered on its posterior mean or on its measurement.
    solver : {"smo", "osqp"}, default="smo"
        Sequential minimal optimization, or OSQP as a slower reference.
    tol : float, default=1e-3
        The largest accepted violation of the KKT (optimality) conditions.
    max_iter : int, default=None
        The iteration limit. None selects a finite limit that grows with the number of rows.
    class_weight : dict or "balanced", default=None
        Multiplies `C` for each class. "balanced" gives all classes the same total weight.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    C_, gamma_, rho_ : float
        The numeric values of these parameters.
    shift_, scale_ : ndarray of shape (n_features,)
        The kernel is applied to (x - shift_) / scale_. An unused feature has an infinite scale.
    radii_ : ndarray of shape (n_samples,) or (n_samples, n_features)
        The rule's radius for each training row, after scaling. It is 0 for a row of weight 0.
    support_ : ndarray of shape (n_SV,)
        The indices of the support vectors.
    n_support_ : ndarray of shape (n_classes,)
        The number of support vectors in each class.
    support_vectors_ : ndarray of shape (n_SV, n_features)
        The centers of their vicinities, after scaling.
    dual_coef_ : ndarray of shape (n_classes - 1, n_SV)
        The dual coefficients, in the layout of scikit-learn's `SVC`.
    intercept_ : ndarray of shape (n_classes * (n_classes - 1) / 2,)
        The intercept for each class pair.
    n_iter_ : ndarray of shape (n_classes * (n_classes - 1) / 2,)
        The number of solver iterations for each class pair.
    residual_ : float
        The largest KKT violation of the solution.
    n_features_in_ : int
        The number of columns of X, error and flag columns included.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The column names, if X had string names.
    """

    class_weight: ClassWeight = None

    classes_ = _make_fitted_property("labels")
    n_iter_ = _make_fitted_property("training.iteration_counts")

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the classifier.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features_in_)
            Training samples, with their error and flag columns. NaN marks a missing value.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights. An integer weight is equivalent to repeating the row.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self.set_fitted_state(self._build_fitter(X, y, sample_weight).fit_model())

    def decision_function(self, X: ArrayLike) -> ndarray:
        """Compute the decision scores.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features_in_)
            Input samples, with their error and flag columns. NaN marks a missing value.

        Returns
        -------
        scores : ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, a positive score predicts `classes_[1]`. With more, each class's one-vs-one
            votes plus a tie-breaking confidence, as in scikit-learn's `SVC`.
        """
        return self._predict_in_batches(X, self._compute_decisions)

    def predict(self, X: ArrayLike) -> ndarray:
        """Predict class labels.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features_in_)
            Input samples, with their error and flag columns. NaN marks a missing value.

        Returns
        -------
        y_pred : ndarray of shape (n_samples,)
            The class with the most one-vs-one votes.
        """
        indices = self._predict_in_batches(X, lambda X: self.fitted_.predict_class_indices(X, self.n_jobs))
        return self.classes_[indices]

    def _build_fitter(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> SVMFitter:
        X, y = self._validate_fit_input(X, y)
        samples = build_classifier_samples(X, y, sample_weight, self.class_weight)
        return SVMFitter.from_samples(self, samples, self._build_column_layout(X))

    def _compute_decisions(self, X: ndarray) -> ndarray:
        scores = self.fitted_.compute_scores(X, self.n_jobs)
        if len(self.classes_) == 2:
            return scores[:, 0]
        votes, confidences = count_votes(scores, len(self.classes_))
        return votes + confidences / (3 * (np.abs(confidences) + 1))  # within ±1/3, so it only breaks ties


@dataclass(kw_only=True, eq=False, repr=False)
class VicinalSVR(RegressorMixin, _BaseSVM):
    """Support vector regressor that fits a vicinity around each sample.

    With `radius="none"` and numeric `C` and `epsilon`, it is equivalent to scikit-learn's `SVR`. The "scale"
    settings use the target's standard deviation without outliers. See docs/python.md for examples.

    Parameters
    ----------
    error_columns : dict, default=None
        Maps a feature to the column of X that holds its standard error, by name or index. Instead of a
        column, "+-0.5" states a constant error and "5%" a relative error.
    limit_columns : dict, default=None
        Maps a feature to a column of censoring flags: 1 where the value is an upper limit, -1 where it is a
        lower limit, and 0 where it is measured.
    n_jobs : int, default=None
        The number of threads. None uses all available cores.
    C : float or "scale", default="scale"
        The penalty for residuals beyond `epsilon`. "scale" is the target's standard deviation divided by the
        kernel matrix's mean diagonal.
    kernel : {"rbf", "laplacian"}, default="rbf"
        The base kernel, which is averaged over the vicinities.
    gamma : float or {"scale", "auto"}, default="scale"
        The kernel coefficient. "auto" is 1 / n_features. "scale" also divides by the variance of X or, for
        the Laplacian kernel, by its standard deviation.
    vicinity : {"soft", "hard"}, default="soft"
        The distribution around each sample: Gaussian, or uniform on a box.
    radius : {"fuzzy_knn", "nearest", "none"} or callable, default="fuzzy_knn"
        The rule that sets each vicinity's radius. A callable `rule(X, y)` receives the distinct training
        rows after imputation and scaling. It returns radii of shape (n_rows,) or (n_rows, n_features), which
        `rho` does not scale.
    rho : float or "auto", default="auto"
        The ratio of a radius to the rule's neighbor distance. "auto" is 0.25 / n_features.
    n_neighbors : int, default=5
        The number of neighbors k of the fuzzy k-NN rule.
    fuzzifier : float, default=2.0
        The exponent p of the fuzzy k-NN rule, above 1.
    standardize : bool, default=False
        Whether to scale each feature to zero mean and unit variance.
    error_model : {"posterior", "direct"}, default="posterior"
        Whether a value with a standard error is centered on its posterior mean or on its measurement.
    solver : {"smo", "osqp"}, default="smo"
        Sequential minimal optimization, or OSQP as a slower reference.
    tol : float, default=1e-3
        The largest accepted violation of the KKT (optimality) conditions.
    max_iter : int, default=None
        The iteration limit. None selects a finite limit that grows with the number of rows.
    epsilon : float or "scale", default="scale"
        The largest residual that has no loss. "scale" is a tenth of the target's standard deviation.

    Attributes
    ----------
    epsilon_ : float
        The numeric value of `epsilon`.
    C_, gamma_, rho_ : float
        The numeric values of these parameters.
    shift_, scale_ : ndarray of shape (n_features,)
        The kernel is applied to (x - shift_) / scale_. An unused feature has an infinite scale.
    radii_ : ndarray of shape (n_samples,) or (n_samples, n_features)
        The rule's radius for each training row, after scaling. It is 0 for a row of weight 0.
    support_ : ndarray of shape (n_SV,)
        The indices of the support vectors.
    n_support_ : ndarray of shape (1,)
        The number of support vectors.
    support_vectors_ : ndarray of shape (n_SV, n_features)
        The centers of their vicinities, after scaling.
    dual_coef_ : ndarray of shape (1, n_SV)
        The dual coefficients.
    intercept_ : ndarray of shape (1,)
        The intercept.
    n_iter_ : int
        The number of solver iterations.
    residual_ : float
        The largest KKT violation of the solution.
    n_features_in_ : int
        The number of columns of X, error and flag columns included.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The column names, if X had string names.
    """

    epsilon: float | str = "scale"

    epsilon_ = _make_fitted_property("training.epsilon")

    @property
    def n_iter_(self) -> int:
        """The number of solver iterations."""
        return int(self.fitted_.training.iteration_counts[0])

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        target_error: ArrayLike | None = None,
        target_limit: ArrayLike | None = None,
    ) -> Self:
        """Fit the regressor.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features_in_)
            Training samples, with their error and flag columns. NaN marks a missing value.
        y : array-like of shape (n_samples,)
            Target values.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights. An integer weight is equivalent to repeating the row.
        target_error : float or array-like of shape (n_samples,), default=None
            The standard error of each target. A larger error lowers the row's weight. NaN is replaced with
            the median error.
        target_limit : array-like of shape (n_samples,), default=None
            Censoring flags: 1 where `y` is an upper limit, -1 where it is a lower limit, and otherwise 0.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        fitter = self._build_fitter(X, y, sample_weight, target_error=target_error, target_limit=target_limit)
        return self.set_fitted_state(fitter.fit_model())

    def predict(self, X: ArrayLike) -> ndarray:
        """Predict target values.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features_in_)
            Input samples, with their error and flag columns. NaN marks a missing value.

        Returns
        -------
        y_pred : ndarray of shape (n_samples,)
            The predicted values.
        """
        return self._predict_in_batches(X, lambda X: self.fitted_.compute_scores(X, self.n_jobs))[:, 0]

    def _build_fitter(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, **params: ArrayLike | None
    ) -> SVMFitter:
        X, y = self._validate_fit_input(X, y)
        samples = build_regressor_samples(X, y, sample_weight, **params)
        fitter = SVMFitter.from_samples(self, samples, self._build_column_layout(X))
        return fitter.configure_regression(samples.target, self.epsilon)


def fit_path[EstimatorT: (VicinalSVC, VicinalSVR)](
    estimator: EstimatorT, X: ArrayLike, y: ArrayLike, C_values: Sequence[float], **fit_params: ArrayLike
) -> list[EstimatorT]:
    """Return a fitted copy of `estimator` for each of `C_values`.

    The fits share the radii and the kernel matrix, and each is warm-started from the next smaller C.
    """
    models = [copy(estimator) for _ in C_values]
    for model, C in zip(models, C_values, strict=True):
        PARAMETER_CONSTRAINTS["C"].validate_value("C", C)
        model.C = float(C)
    states = models[0]._build_fitter(X, y, **fit_params).fit_path(C_values)
    return [model.set_fitted_state(state) for model, state in zip(models, states, strict=True)]
