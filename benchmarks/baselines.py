"""Baseline models. Each `predict_*` function fits a `Split`'s training rows and predicts its test rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.stats import norm
from sklearn import ensemble, gaussian_process, linear_model, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.impute import IterativeImputer, SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


@dataclass(frozen=True)
class Split:
    """A train/test split. `X` and `errors` hold the `len(y)` training rows, followed by the test rows."""

    X: ndarray
    errors: ndarray | None
    y: ndarray
    is_classification: bool

    def partition_rows(self, values: ndarray) -> tuple[ndarray, ndarray]:
        return values[: len(self.y)], values[len(self.y) :]

    def get_standard_errors(self) -> ndarray:
        """Return `errors`. If it is None, a missing value has error 1 (in standardized units), others 0."""
        return np.isnan(self.X) * 1.0 if self.errors is None else self.errors


def make_grid_search(n_features: int, is_classification: bool, n_jobs: int = 1) -> GridSearchCV:
    grid = {"C": [1 / 4, 1, 4, 16, 64, 256], "gamma": [gamma / n_features for gamma in (1 / 16, 1 / 4, 1, 4)]}
    if is_classification:
        return GridSearchCV(svm.SVC(), grid, cv=5, n_jobs=n_jobs)
    grid["epsilon"] = [0.02, 0.1, 0.3]
    return GridSearchCV(svm.SVR(), grid, cv=5, scoring="neg_mean_squared_error", n_jobs=n_jobs)


def _standardize_split(split: Split, imputer: Any = None) -> tuple[ndarray, ndarray]:
    X_train, X_test = split.partition_rows(split.X)
    preprocessor = make_pipeline(imputer or SimpleImputer(), StandardScaler()).fit(X_train)
    return preprocessor.transform(X_train), preprocessor.transform(X_test)


def _fit_predict(model: Any, split: Split, imputer: Any = None, **fit_params: Any) -> ndarray:
    X_train, X_test = _standardize_split(split, imputer)
    if split.is_classification:
        return model.fit(X_train, split.y, **fit_params).predict(X_test)
    mean, std = split.y.mean(), split.y.std()
    return mean + std * model.fit(X_train, (split.y - mean) / std, **fit_params).predict(X_test)


def predict_tuned_svm(split: Split, **options: Any) -> ndarray:
    return _fit_predict(make_grid_search(split.X.shape[1], split.is_classification), split, **options)


def predict_linear(split: Split) -> ndarray:
    return _fit_predict(_make_linear_model(split.is_classification), split)


def _make_linear_model(is_classification: bool) -> Any:
    """Return ridge regression tuned by leave-one-out error, or logistic regression by 5-fold log loss."""
    if not is_classification:
        return linear_model.RidgeCV(np.logspace(-6, 4, 21))
    grid = {"alpha": np.logspace(3, -3, 7)}
    return GridSearchCV(linear_model.LogisticRegression(max_iter=300), grid, cv=5, scoring="neg_log_loss")


def make_catboost(is_classification: bool, thread_count: int = 1) -> Any:
    """Return a CatBoost estimator with its default hyperparameters."""
    from catboost import CatBoostClassifier, CatBoostRegressor

    model = CatBoostClassifier if is_classification else CatBoostRegressor
    return model(thread_count=thread_count, verbose=False, allow_writing_files=False)


def predict_catboost(split: Split) -> ndarray:
    X_train, X_test = split.partition_rows(split.X)
    return make_catboost(split.is_classification).fit(X_train, split.y).predict(X_test).ravel()


def predict_gp(split: Split) -> ndarray:
    """Use an RBF Gaussian process whose hyperparameters maximize the marginal likelihood."""
    kernel = ConstantKernel() * RBF(split.X.shape[1] ** 0.5)
    if split.is_classification:
        return _fit_predict(gaussian_process.GaussianProcessClassifier(kernel), split)
    return _fit_predict(gaussian_process.GaussianProcessRegressor(kernel + WhiteKernel(0.1)), split)


def predict_imputed_svm(split: Split) -> ndarray:
    return predict_tuned_svm(split, imputer=IterativeImputer(random_state=0))


def predict_with_error_features(split: Split) -> ndarray:
    """Append the standard errors to the features. Identical error columns are appended only once."""
    unique_errors = np.unique(split.get_standard_errors(), axis=1)
    return predict_tuned_svm(replace(split, X=np.hstack([split.X, unique_errors])))


def predict_with_inverse_variance(split: Split) -> ndarray:
    """Weight each row by 1 / (its mean error variance + 0.1). The 0.1 stands for the residual variance."""
    weights = 1 / (0.1 + (split.partition_rows(split.get_standard_errors())[0] ** 2).mean(axis=1))
    return predict_tuned_svm(split, sample_weight=weights / weights.mean())


def predict_boosting(split: Split) -> ndarray:
    """Use boosting with native missing-value support, errors as features, and leaves sized for 100 rows."""
    model = (
        ensemble.HistGradientBoostingClassifier
        if split.is_classification
        else ensemble.HistGradientBoostingRegressor
    )
    X_train, X_test = split.partition_rows(
        split.X if split.errors is None else np.hstack([split.X, split.errors])
    )
    return model(min_samples_leaf=5, max_depth=3, random_state=0).fit(X_train, split.y).predict(X_test)


def predict_mapie_intervals(split: Split) -> ndarray:
    """Return 90% intervals from MAPIE's 5-fold CV+, around the SVR that the grid search selects."""
    from mapie.regression import CrossConformalRegressor

    (X_train, X_test), y = _standardize_split(split), (split.y - split.y.mean()) / split.y.std()
    best_svm = make_grid_search(X_train.shape[1], is_classification=False).fit(X_train, y).best_estimator_
    conformal = CrossConformalRegressor(best_svm, cv=5, random_state=0).fit_conformalize(X_train, y)
    return split.y.mean() + split.y.std() * conformal.predict_interval(X_test)[1][:, :, 0]


def predict_gp_intervals(split: Split) -> ndarray:
    """Return 90% intervals from a Gaussian process with the kernel of `predict_gp`."""
    X_train, X_test = _standardize_split(split)
    kernel = ConstantKernel() * RBF(X_train.shape[1] ** 0.5) + WhiteKernel(0.1)
    gp = gaussian_process.GaussianProcessRegressor(kernel, normalize_y=True).fit(X_train, split.y)
    mean, std = gp.predict(X_test, return_std=True)
    return mean[:, None] + np.outer(std, norm.interval(0.9))


def predict_linear_proba(split: Split) -> ndarray:
    X_train, X_test = _standardize_split(split)
    return _make_linear_model(is_classification=True).fit(X_train, split.y).predict_proba(X_test)


def predict_svm_proba(split: Split) -> ndarray:
    """Return Platt-scaled probabilities of the SVM that the grid search selects."""
    X_train, X_test = _standardize_split(split)
    best_svm = (
        make_grid_search(X_train.shape[1], is_classification=True).fit(X_train, split.y).best_estimator_
    )
    return CalibratedClassifierCV(best_svm, cv=3, ensemble=False).fit(X_train, split.y).predict_proba(X_test)
