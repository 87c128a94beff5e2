"""The records of a fitted `VicinalSVC` or `VicinalSVR`."""

from typing import NoReturn

from numpy import ndarray

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.serialization import codecs
from vrmfuzzy.serialization.codecs import Array, AxisSizes, LabelArray, Nullable, Record, Scalar
from vrmfuzzy.serialization.records.imputer import IMPUTER
from vrmfuzzy.serialization.records.learners import DECISION_FUNCTION, SCALER
from vrmfuzzy.svm.fitted import FittedSVM, TrainingSummary


def raise_unsaved_rule_error(X: ndarray, y: ndarray) -> NoReturn:
    """Raise InputError. This replaces a callable `radius` in a loaded model, so that a refit fails."""
    raise InputError(
        "A model file holds the radii of your rule, and not the rule. "
        "To fit again, restore it with set_params(radius=rule)."
    )


class _RadiusArray:
    """The codec of radii of shape (n_samples,) or (n_samples, n_features)."""

    def encode(self, value: ndarray) -> ndarray:
        return value

    def decode(self, node: ndarray, sizes: AxisSizes) -> ndarray:
        return Array("rows" if node.ndim == 1 else "rows features", low=0).decode(node, sizes)


def _is_valid_svm(svm: FittedSVM) -> bool:
    training, vectors = svm.training, svm.decision_function.support_vectors
    is_used, class_count = svm.imputer.layout.is_used, 1 if svm.labels is None else len(svm.labels)
    return (
        len(svm.decision_function.support_counts) == len(training.support_counts) == class_count
        and len(svm.scaler.scale) == vectors.centres.shape[1] == is_used.sum()
        and training.radii.shape[1:] in ((), is_used.shape)
        and training.support_counts.sum() == len(training.support_indices)
        and training.vector_indices.max(initial=-1) < len(vectors)
        and training.support_indices.max(initial=0) < len(training.radii)
    )


_TRAINING = Record("training", TrainingSummary, lambda summary: len(summary.iteration_counts)).define_fields(
    C=codecs.NON_NEGATIVE,
    epsilon=codecs.NON_NEGATIVE,
    rho=codecs.NON_NEGATIVE,
    radii=_RadiusArray(),
    support_indices=("support", codecs.make_int_array_codec("support_vectors")),
    support_counts=("counts", codecs.make_int_array_codec("classes")),
    vector_indices=("vectors", codecs.make_int_array_codec("support_vectors")),
    coefficients=Array("other_classes support_vectors"),
    iteration_counts=("steps", codecs.make_int_array_codec("outputs")),
    kkt_violation=("residual", Scalar((float,))),
)
SVM_MODEL = Record("svm", FittedSVM, _is_valid_svm).define_fields(
    imputer=("locator", IMPUTER),
    error_model=codecs.make_enum_codec("posterior", "direct"),
    scaler=("scaling", SCALER),
    decision_function=("machine", DECISION_FUNCTION),
    labels=Nullable(LabelArray()),
    training=_TRAINING,
)
