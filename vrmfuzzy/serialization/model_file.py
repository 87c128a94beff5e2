"""`save_model` and `load_model`."""

import warnings
import zlib
from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError

from vrmfuzzy import __version__, limits
from vrmfuzzy.ensemble.estimators import AutoVicinalSVC, AutoVicinalSVR
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.pipeline.prediction import Estimator
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.serialization.archive import ModelTooLargeError, read_archive, write_archive
from vrmfuzzy.serialization.codecs import COUNT, SCALAR, Codec, MappingOf, Record, TupleOf, check_format
from vrmfuzzy.serialization.migrations import MIGRATIONS
from vrmfuzzy.serialization.records.ensemble import AUTO_MODEL
from vrmfuzzy.serialization.records.svm import SVM_MODEL, raise_unsaved_rule_error
from vrmfuzzy.serialization.records.tables import SCHEMA, decode_table, encode_table
from vrmfuzzy.svm.estimators import VicinalSVC, VicinalSVR
from vrmfuzzy.tables.schema.table_schema import TableSchema

FORMAT_NAME, FORMAT_VERSION = "vrmfuzzy model", 3

_ESTIMATORS: dict[str, tuple[type[Estimator], Record]] = {
    "VicinalSVC": (VicinalSVC, SVM_MODEL),
    "VicinalSVR": (VicinalSVR, SVM_MODEL),
    "AutoVicinalSVC": (AutoVicinalSVC, AUTO_MODEL),
    "AutoVicinalSVR": (AutoVicinalSVR, AUTO_MODEL),
}
_MAPPING, _RANGE = MappingOf(SCALAR, SCALAR), TupleOf(SCALAR)
_PARAMETER_CODECS: dict[type, Codec] = {list: _MAPPING, dict: SCHEMA}  # By the type of the node.
# What a corrupt file can raise, in the zip archive and in its contents.
_ARCHIVE_ERRORS = BadZipFile, EOFError, OSError, zlib.error
_DECODING_ERRORS = ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError


class _NewerFormatError(Exception):
    """The file has a later format than `FORMAT_VERSION`. The argument is its version."""


def save_model(model: Estimator | TableModel, path: str | PathLike[str]) -> None:
    """Write a fitted model to a file, atomically.

    The file contains no code, but it does contain training rows, such as the support vectors.

    Parameters
    ----------
    model : VicinalSVC, VicinalSVR, AutoVicinalSVC, AutoVicinalSVR or TableModel
        The fitted model. A callable `radius` is not saved, but the radii that it returned are.
    path : str or path-like
        The destination, by convention with the suffix ".vrm". An existing file is replaced.

    Raises
    ------
    ValueError
        If `model` is not fitted, has an unsupported type such as a pipeline, or exceeds the size limit.
    """
    estimator = getattr(model, "estimator_", model.estimator) if isinstance(model, TableModel) else model
    tag = next((tag for tag, (cls, _) in _ESTIMATORS.items() if type(estimator) is cls), None)
    if hasattr(model, "steps"):
        raise InputError(
            "A model file holds no code, so it cannot hold a pipeline. Save that with joblib.dump. Or fit "
            "AutoVicinalSVC or AutoVicinalSVR alone: they scale, impute and encode categories themselves."
        )
    if tag is None:
        raise InputError(f"save_model takes a fitted {', '.join(_ESTIMATORS)}; got {type(model).__name__}.")
    if not hasattr(estimator, "fitted_"):
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet. Call fit first.")
    estimator.check_parameters()
    document = {
        "format": FORMAT_NAME,
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "estimator": tag,
        "parameters": {name: _encode_parameter(value) for name, value in estimator.get_params().items()},
        "fitted": _ESTIMATORS[tag][1].encode(estimator.fitted_),
        "table": encode_table(model) if isinstance(model, TableModel) else None,
    }
    try:
        write_archive(document, Path(path))
    except ModelTooLargeError:
        message = f"{path}: the model exceeds the limit of {limits.MAX_MODEL_BYTES:,} bytes. Fit fewer rows."
        raise InputError(message) from None


def _encode_parameter(value: object) -> object:
    # Fitting has advanced the state of a RandomState, and a callable is code.
    if isinstance(value, np.random.RandomState) or callable(value):
        return None
    if isinstance(value, TableSchema | PathLike):
        return SCHEMA.encode(value) if isinstance(value, TableSchema) else fspath(value)
    if isinstance(value, tuple | list):
        return _RANGE.encode(tuple(value))
    return _MAPPING.encode(value) if isinstance(value, Mapping) else SCALAR.encode(value)


def load_model(path: str | PathLike[str]) -> Estimator | TableModel:
    """Read a model that `save_model` or `vrm fit` wrote. No code from the file is executed.

    Parameters
    ----------
    path : str or path-like
        The model file, in the current or any earlier format.

    Returns
    -------
    model : VicinalSVC, VicinalSVR, AutoVicinalSVC, AutoVicinalSVR or TableModel
        The fitted model. A file from `vrm fit` gives a `TableModel`.

    Raises
    ------
    ValueError
        If the file is corrupt, is not a model file, has a newer format, or exceeds the size limit.
    """
    with Path(path).open("rb") as file:
        try:
            return _decode_model(_migrate_document(read_archive(file)))
        except ModelTooLargeError:
            message = f"{path} unpacks to more than the limit of {limits.MAX_MODEL_BYTES:,} bytes."
            raise InputError(message) from None
        except _NewerFormatError as version:
            raise InputError(
                f"{path} has model format {version}, and vrmfuzzy {__version__} reads formats up to "
                f"{FORMAT_VERSION}. Upgrade vrmfuzzy."
            ) from None
        except _ARCHIVE_ERRORS + _DECODING_ERRORS as error:
            raise InputError(
                f"{path} is not a vrmfuzzy model file, or is damaged or truncated. "
                "Copy it again, or recreate it with `vrm fit` or save_model."
            ) from error


def _migrate_document(document: dict[str, Any]) -> dict[str, Any]:
    """Validate the format's name and version, and return `document` in the current format."""
    check_format(document["format"] == FORMAT_NAME and COUNT.decode(document["version"], {}), "a model file")
    if document["version"] > FORMAT_VERSION:
        raise _NewerFormatError(document["version"])
    for migrate in MIGRATIONS[document["version"] - 1 :]:
        document = migrate(document)
    return document


def _decode_model(document: dict[str, Any]) -> Estimator | TableModel:
    estimator_type, record = _ESTIMATORS[document["estimator"]]
    estimator, parameters = estimator_type(), document["parameters"]
    check_format(parameters.keys() == estimator.get_params().keys(), "the estimator's parameters")
    for name, node in parameters.items():
        is_range = name == "target_range" and isinstance(node, list)
        codec = _RANGE if is_range else _PARAMETER_CODECS.get(type(node), SCALAR)
        setattr(estimator, name, codec.decode(node, {}))
    if parameters.get("radius", "") is None:
        estimator.set_params(radius=raise_unsaved_rule_error)
    estimator.check_parameters()
    _check_consistency(estimator.set_fitted_state(record.decode(document["fitted"], {})))
    return estimator if document["table"] is None else decode_table(document["table"], estimator)


def _check_consistency(estimator: Estimator) -> None:
    """Check that individually valid records are compatible. Predicting rows of NaN exercises all of them."""
    has_classes = getattr(estimator, "classes_", None) is not None
    check_format(is_classifier(estimator) == has_classes, "class labels for a classifier only")
    X = np.full((2, estimator.n_features_in_), np.nan)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):  # they concern synthetic rows
        predictions = getattr(estimator, "predict_interval", estimator.predict)(X)
    check_format(len(predictions) == len(X), "a prediction for each row")
