"""The records of a fitted `AutoVicinalSVC` or `AutoVicinalSVR`."""

from math import inf

from vrmfuzzy.ensemble.calibration.conformal import ConformalCalibrator
from vrmfuzzy.ensemble.calibration.interpolation import InterpolationVariance
from vrmfuzzy.ensemble.calibration.noise import NoiseModel
from vrmfuzzy.ensemble.calibration.probabilities import PlattCalibrator
from vrmfuzzy.ensemble.calibration.variance import EpistemicVariance, LegacyEpistemicVariance, TrainingRange
from vrmfuzzy.ensemble.fitted import Ensemble, FittedEnsemble, Member, MemberGroup
from vrmfuzzy.gaussian_process.posterior import GPPosteriorVariance
from vrmfuzzy.preprocessing.target_transform import TargetTransform
from vrmfuzzy.serialization import codecs
from vrmfuzzy.serialization.codecs import Array, LabelArray, MappingOf, Nullable, OneOf, Record, TupleOf
from vrmfuzzy.serialization.records.imputer import IMPUTER
from vrmfuzzy.serialization.records.learners import COVARIANCE, PREDICTORS, TRANSFORM_CHAIN, VICINITIES
from vrmfuzzy.serialization.records.tables import FRAME_ENCODING

_TARGET_TRANSFORM = Record("target scale", TargetTransform).define_fields(
    asinh_scale=("softness", codecs.NON_NEGATIVE),
    mean=codecs.NUMBER,
    std=("unit", codecs.NON_NEGATIVE),
    linear_threshold=("bend", codecs.NON_NEGATIVE),
)
_MEMBER = Record("member", Member, lambda member: member.predictors).define_fields(
    error_model=codecs.make_enum_codec("posterior", "direct", "ignored"),
    transform=("view", TRANSFORM_CHAIN),
    predictors=TupleOf(OneOf(PREDICTORS)),
)
_MEMBER_GROUP = Record("pool", MemberGroup, lambda group: group.members).define_fields(
    members=TupleOf(_MEMBER),
    target_transform=("scale", Nullable(_TARGET_TRANSFORM)),
    weight=("factor", codecs.NON_NEGATIVE),
)
_ENSEMBLE = Record(
    "ensemble", Ensemble, lambda ensemble: ensemble.member_groups and len(ensemble.bounds) == 2
).define_fields(
    standardizer=("to_common_units", TRANSFORM_CHAIN),
    member_groups=("pools", TupleOf(_MEMBER_GROUP)),
    bounds=Array("bounds", low=-inf, high=inf),
)

_TRAINING_RANGE = Record("range", TrainingRange, lambda record: len(record.bounds) == 2).define_fields(
    bounds=("span", Array("bounds features")),
    trimmed_bounds=("bulk", Array("bounds features")),
    importance=Array("features", low=0),
)
_GP_VARIANCE = Record("process variance", GPPosteriorVariance).define_fields(
    covariance=COVARIANCE,
    amplitude=codecs.NON_NEGATIVE,
    inducing_points=("anchors", VICINITIES),
    inverse_cholesky=("root", Array("inducing_points inducing_points")),
)
_EPISTEMIC_VARIANCE = Record("ignorance", EpistemicVariance).define_fields(
    transform=("view", TRANSFORM_CHAIN),
    gp_variance=("variance", _GP_VARIANCE),
    baseline_variance=("usual", codecs.NON_NEGATIVE),
    training_range=("training", _TRAINING_RANGE),
)
_INTERPOLATION = Record(
    "interpolation",
    InterpolationVariance,
    lambda record: record.strength <= 1 and record.held_out_variance > 0,
).define_fields(
    transform=TRANSFORM_CHAIN,
    gp_variance=_GP_VARIANCE,
    held_out_variance=codecs.NON_NEGATIVE,
    strength=codecs.NON_NEGATIVE,
    training_variance=codecs.NON_NEGATIVE,
)
_LEGACY_VARIANCE = Record("doubt", LegacyEpistemicVariance).define_fields(
    training_range=("training", _TRAINING_RANGE)
)

_PLATT_CALIBRATOR = Record("probabilities", PlattCalibrator).define_fields(
    labels=LabelArray(),
    slope=codecs.NON_NEGATIVE,
    biases=Array("classes"),
    coupling_exponent=("power", codecs.NON_NEGATIVE),
    propagated_weight=("carried", codecs.NON_NEGATIVE),
    score_variance=("variance", codecs.NON_NEGATIVE),
)
_NOISE_MODEL = Record("noise", NoiseModel).define_fields(
    knots=Array("knots"),
    log_variances=("heights", Array("knots")),
    feature_indices=("features", codecs.make_int_array_codec("features")),
    slopes=Array("features"),
    propagated_weight=("carried", codecs.NON_NEGATIVE),
)
_CONFORMAL_CALIBRATOR = Record("intervals", ConformalCalibrator).define_fields(
    target_transform=("scale", _TARGET_TRANSFORM),
    noise_model=("noise", _NOISE_MODEL),
    epistemic_weight=("growth", codecs.NON_NEGATIVE),
    coverage_levels=("levels", Array("levels", low=0, high=1)),
    lower_quantiles=("below", Array("levels", low=0)),
    upper_quantiles=("above", Array("levels", low=0)),
)
AUTO_MODEL = Record("auto", FittedEnsemble).define_fields(
    imputer=("locator", IMPUTER),
    ensemble=_ENSEMBLE,
    epistemic_variance=("ignorance", OneOf([_EPISTEMIC_VARIANCE, _LEGACY_VARIANCE])),
    calibrator=("calibration", OneOf([_PLATT_CALIBRATOR, _CONFORMAL_CALIBRATOR])),
    selected=TupleOf(MappingOf(codecs.TEXT, codecs.SCALAR)),
    frame_encoding=("frame", Nullable(FRAME_ENCODING)),
    interpolation=Nullable(_INTERPOLATION),
)
