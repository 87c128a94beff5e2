"""Posterior imputation: from a row of X to the mean and standard deviation of each true feature value."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.imputation.censored import CensoredPrior
from vrmfuzzy.imputation.prior import MAX_PRIOR_ROWS, InputPrior
from vrmfuzzy.imputation.sampling import sample_posterior, sample_vicinities
from vrmfuzzy.preprocessing.column_layout import ColumnLayout
from vrmfuzzy.vicinities import Vicinities


@dataclass(frozen=True)
class PosteriorImputer:
    """Map rows with missing, noisy or censored values to vicinities, in the original feature units.

    Attributes
    ----------
    layout : ColumnLayout
        The role of each column of X.
    prior_source : InputPrior or callable
        The prior over true feature values, or a function that fits it. See `prior`.
    censored_prior : CensoredPrior or None
        The prior for censored values, if there are limit columns.
    indicator_columns : ndarray of shape (n_indicators,)
        Column indices in X. A missing-value indicator for each of them is appended to the features.
    """

    layout: ColumnLayout
    prior_source: InputPrior | Callable[[], InputPrior]
    censored_prior: CensoredPrior | None = None
    indicator_columns: ndarray = field(default_factory=lambda: np.zeros(0, np.intp))

    @classmethod
    def fit(cls, layout: ColumnLayout, X: ndarray, weights: ndarray) -> PosteriorImputer:
        """Fit to at most `MAX_PRIOR_ROWS` rows. The fit of `prior` is deferred until its first use."""
        if len(X) > MAX_PRIOR_ROWS:
            indices = sample_systematically(len(X), MAX_PRIOR_ROWS)
            X, weights = X[indices], weights[indices]
        (values, errors), censored_prior = layout.get_values_and_errors(X), None
        if (layout.censoring_indices >= 0).any():
            censored_prior = CensoredPrior.fit(values, errors, layout.get_censoring(X), weights)
            values = censored_prior.compute_posterior(values, errors, layout.get_censoring(X), 1).centres
        return cls(layout, partial(InputPrior.fit, values, errors, weights), censored_prior)

    @cached_property
    def prior(self) -> InputPrior:
        """The prior, fitted on first use, since most models never see an error or a missing value."""
        return self.prior_source if isinstance(self.prior_source, InputPrior) else self.prior_source()

    @property
    def source_columns(self) -> ndarray:
        """The index in X of each column that `impute_rows` returns."""
        return np.append(self.layout.feature_indices[self.layout.is_used], self.indicator_columns)

    def impute_rows(
        self, X: ndarray, error_model: str, n_jobs: int | None, is_training: bool = False
    ) -> Vicinities:
        """Return the means and standard deviations of the used features, followed by the indicators.

        Missing values always take their posterior. Censored values take their truncated posterior, whose
        means then condition the rest of the row.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_columns)
            Input rows, with their error and flag columns.
        error_model : {"posterior", "direct", "ignored"}
            A value with a standard error takes its posterior, keeps its value and error, or is treated as
            exact. Only the Auto estimators use "ignored".
        n_jobs : int or None
            The number of threads.
        is_training : bool, default=False
            Whether `X` holds the rows that were passed to `fit`, in the same order.
        """
        X_filled, censored = self._impute_censored(X, n_jobs)
        rows = self._impute_uncensored(X_filled, error_model, n_jobs, is_training)
        if censored is not None:
            centers = np.where(is_censored := censored.radii > 0, censored.centres, rows.centres)
            rows = Vicinities(centers, np.where(is_censored, censored.radii, rows.radii))
        return self.add_missing_indicators(rows, X)

    def add_missing_indicators(self, rows: Vicinities, X: ndarray) -> Vicinities:
        """Append to `rows` a feature for each of `indicator_columns`, which is 1 where `X` is NaN."""
        if not len(self.indicator_columns):
            return rows
        centers = np.hstack([rows.centres, np.isnan(X[:, self.indicator_columns])])
        radii = np.zeros(centers.shape)
        radii[:, : -len(self.indicator_columns)] = rows.radii
        return Vicinities(centers, radii) if radii.any() else Vicinities.from_points(centers)

    def sample_posterior(self, X: ndarray, count: int) -> ndarray:
        """Draw `count` points from each row's posterior. The shape is (n_samples, count, n_features)."""
        X, censored = self._impute_censored(X, 1)
        draws = sample_posterior(self.prior, *self.layout.get_values_and_errors(X), count)
        if censored is not None:
            censored_draws = sample_vicinities(censored, count, self.prior.column_order)
            draws = np.where(censored.radii[:, None] > 0, censored_draws, draws)
        indicators = np.isnan(X[:, None, self.indicator_columns]).repeat(count, axis=1)
        return np.concatenate([draws, indicators], axis=2)

    def find_censored_rows(self, X: ndarray) -> ndarray:
        """Return a mask of the rows that have a censored value."""
        if self.censored_prior is None:
            return np.zeros(len(X), bool)
        return self.layout.get_censoring(X).any(axis=1)

    def _impute_censored(self, X: ndarray, n_jobs: int | None) -> tuple[ndarray, Vicinities | None]:
        """Return `X` with posterior means for its censored values, and their posteriors.

        Other values have radius 0 in the posteriors, which are None if no value is censored.
        """
        if self.censored_prior is None or not (flags := self.layout.get_censoring(X)).any():
            return X, None
        censored = self.censored_prior.compute_posterior(*self.layout.get_values_and_errors(X), flags, n_jobs)
        X = X.copy()
        X[:, self.layout.feature_indices[self.layout.is_used]] = censored.centres
        return X, censored

    def _impute_uncensored(self, X: ndarray, model: str, n_jobs: int | None, is_training: bool) -> Vicinities:
        """Impute missing values, and apply the error `model`. See `impute_rows`."""
        values, errors = self.layout.get_values_and_errors(X)
        is_nan = np.isnan(values)
        errors = np.zeros(values.shape) if model == "ignored" else errors
        has_errors = values is not X and errors.any()
        if not is_nan.any() and (model == "direct" or not has_errors):
            return Vicinities(values, errors) if has_errors else Vicinities.from_points(values)
        prior_indices = sample_systematically(len(X), MAX_PRIOR_ROWS) if is_training else None
        rows = self.prior.compute_posterior(values, errors, n_jobs, prior_indices)
        if model == "direct":
            return Vicinities(np.where(is_nan, rows.centres, values), np.where(is_nan, rows.radii, errors))
        return rows
