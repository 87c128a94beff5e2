"""The records of transforms and predictors. Register a new one in `_TRANSFORMS` or `PREDICTORS`."""

import numpy as np

from vrmfuzzy.ensemble.learners.gaussian_process import GPPredictor
from vrmfuzzy.ensemble.learners.linear import LinearPredictor
from vrmfuzzy.gaussian_process.covariance import Covariance, TanhBasis
from vrmfuzzy.gaussian_process.posterior import GPPosteriorMean
from vrmfuzzy.kernels.kernel import Kernel
from vrmfuzzy.preprocessing import transforms
from vrmfuzzy.preprocessing.asinh import AsinhTransform
from vrmfuzzy.serialization import codecs
from vrmfuzzy.serialization.codecs import Array, OneOf, PooledArray, Record, TupleOf
from vrmfuzzy.solvers.decision_function import DecisionFunction
from vrmfuzzy.vicinities import Vicinities


def _is_valid_decision_function(svm: DecisionFunction) -> bool:
    class_count = max(len(svm.support_counts), 2)  # regression has the shapes of binary classification
    return (
        svm.support_counts.sum() == len(svm.support_vectors)
        and svm.coefficients.shape == (class_count - 1, len(svm.support_vectors))
        and len(svm.intercepts) == class_count * (class_count - 1) // 2
    )


def _is_valid_permutation(permutation: transforms.ColumnPermutation) -> bool:
    return np.array_equal(np.sort(permutation.order), np.arange(len(permutation.order)))


_FEATURE_VALUES, _FEATURE_SCALES = Array("features"), codecs.make_scale_codec("features")

SCALER = Record("scaling", transforms.Scaler).define_fields(
    shift=_FEATURE_VALUES, scale=("unit", _FEATURE_SCALES)
)
_TRANSFORMS = [
    SCALER,
    Record("warp", AsinhTransform).define_fields(
        origin=_FEATURE_VALUES, scale=("softness", Array("features", low=0))
    ),
    Record("reach", transforms.SoftClip).define_fields(
        low=_FEATURE_VALUES, high=_FEATURE_VALUES, scale=("softness", _FEATURE_SCALES)
    ),
    Record("weighting", transforms.FeatureWeighting).define_fields(factors=_FEATURE_VALUES),
    Record("projection", transforms.Projection).define_fields(matrix=Array("features components")),
    Record("rounding", transforms.MantissaRounding),
    Record("reordering", transforms.ColumnPermutation, _is_valid_permutation).define_fields(
        order=codecs.make_int_array_codec("features")
    ),
]
TRANSFORM_CHAIN = Record("chain", transforms.TransformChain).define_fields(steps=TupleOf(OneOf(_TRANSFORMS)))

_KERNEL = Record("kernel", Kernel).define_fields(
    base=codecs.make_enum_codec("rbf", "laplacian"),
    vicinity=codecs.make_enum_codec("soft", "hard"),
    gamma=codecs.NON_NEGATIVE,
)
VICINITIES = Record(
    "vicinities", Vicinities, lambda rows: rows.radii.shape[1] in (1, rows.centres.shape[1])
).define_fields(centres=PooledArray("rows features"), radii=PooledArray("rows radii", low=0))
DECISION_FUNCTION = Record("machine", DecisionFunction, _is_valid_decision_function).define_fields(
    kernel=_KERNEL,
    support_vectors=("support", VICINITIES),
    support_counts=("counts", codecs.make_int_array_codec("classes")),
    coefficients=Array("other_classes support_vectors"),
    intercepts=Array("outputs"),
)
_TANH_BASIS = Record("stairs", TanhBasis).define_fields(
    knots=Array("knots features"), scale=("unit", _FEATURE_SCALES)
)
COVARIANCE = Record("covariance", Covariance).define_fields(
    inverse_length_scales=("relevance", Array("features", low=0)),
    linear_variance=("linear", codecs.NON_NEGATIVE),
    additive_variance=("additive", codecs.NON_NEGATIVE),
    noise_variance=("noise", codecs.NON_NEGATIVE),
    tanh_basis=("stairs", _TANH_BASIS),
)
_GP_MEAN = Record(
    "process mean",
    GPPosteriorMean,
    lambda gp: gp.inducing_points.radii.shape == (len(gp.dual_coefficients), 1),
).define_fields(
    covariance=COVARIANCE,
    inducing_points=("anchors", VICINITIES),
    dual_coefficients=("weights", Array("inducing_points outputs")),
    feature_coefficients=("slopes", Array("features outputs")),
)
_LINEAR_PREDICTOR = Record("plane", LinearPredictor).define_fields(
    coefficients=("slopes", Array("features outputs")),
    intercepts=Array("outputs"),
    score_scales=("units", codecs.make_scale_codec("scores")),
)
_GP_PREDICTOR = Record("process", GPPredictor).define_fields(mean=_GP_MEAN)
PREDICTORS = [DECISION_FUNCTION, _LINEAR_PREDICTOR, _GP_PREDICTOR]
