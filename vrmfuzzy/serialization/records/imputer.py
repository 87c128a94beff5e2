"""The records of the imputer, with its column layout and its priors."""

from typing import Any

import numpy as np

from vrmfuzzy import limits
from vrmfuzzy.imputation.censored import CensoredPrior
from vrmfuzzy.imputation.mixture import TiedGaussianMixture
from vrmfuzzy.imputation.prior import InputPrior
from vrmfuzzy.preprocessing.column_layout import ColumnLayout
from vrmfuzzy.preprocessing.imputer import PosteriorImputer
from vrmfuzzy.serialization import codecs
from vrmfuzzy.serialization.codecs import Array, Nullable, Record, TupleOf


def _is_valid_layout(layout: ColumnLayout) -> bool:
    """Return whether every column of X has exactly one role."""
    errors, flags = set(layout.error_indices) - {-1}, set(layout.censoring_indices) - {-1}
    return (
        0 < layout.column_count <= limits.MAX_COLUMNS
        and (layout.names is None or len(layout.names) == layout.column_count)
        and sorted([*layout.feature_indices, *errors, *flags]) == list(range(layout.column_count))
    )


def _is_valid_prior(prior: InputPrior) -> bool:
    d = sum(len(block.covariance) for block in prior.blocks)
    return d == len(prior.mean) and np.array_equal(np.sort(prior.column_order), np.arange(d))


def _is_valid_imputer(imputer: PosteriorImputer) -> bool:
    layout, censored, d = imputer.layout, imputer.censored_prior, len(imputer.prior.mean)
    return bool(
        np.isin(imputer.indicator_columns, layout.feature_indices).all()
        and layout.is_used.sum() == d
        and ((layout.censoring_indices < 0).all() if censored is None else len(censored.is_log_scale) == d)
    )


def _build_imputer(prior: InputPrior, **fields: Any) -> PosteriorImputer:
    return PosteriorImputer(prior_source=prior, **fields)


_COLUMN_LAYOUT = Record("columns", ColumnLayout, _is_valid_layout).define_fields(
    column_count=("width", codecs.COUNT),
    names=Nullable(TupleOf(codecs.TEXT)),
    feature_indices=("features", codecs.make_int_array_codec("features")),
    error_indices=("errors", codecs.make_int_array_codec("features", low=-1)),
    default_errors=("typical_errors", Array("features", low=0)),
    is_used=("used", Array("features", bool)),
    relative_errors=Array("features", low=0),
    censoring_indices=("flags", codecs.make_int_array_codec("features", low=-1)),
)
# The Cholesky factorization raises unless the covariance is positive definite.
_MIXTURE = Record(
    "mixture", TiedGaussianMixture, lambda mixture: np.linalg.cholesky(mixture.covariance).size
).define_fields(
    means=("anchors", Array("components features")),
    log_weights=Array("components"),
    covariance=Array("features features"),
)
_PRIOR = Record("prior", InputPrior, _is_valid_prior).define_fields(
    mean=Array("features"),
    std=("deviation", Array("features", low=0)),
    blocks=TupleOf(_MIXTURE),
    column_order=("order", codecs.make_int_array_codec("features")),
)
_CENSORED_PRIOR = Record(
    "limit prior", CensoredPrior, lambda prior: len(prior.is_log_scale) == len(prior.gaussian.mean)
).define_fields(is_log_scale=("is_logged", Array("features", bool)), gaussian=_PRIOR)
IMPUTER = Record("locator", PosteriorImputer, _is_valid_imputer, _build_imputer).define_fields(
    layout=("columns", _COLUMN_LAYOUT),
    prior=_PRIOR,
    censored_prior=("limits", Nullable(_CENSORED_PRIOR)),
    indicator_columns=("telling", codecs.make_int_array_codec("indicators")),
)
