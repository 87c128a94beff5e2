"""Vicinal risk minimization: SVMs that fit a small region around each sample."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vrmfuzzy.ensemble.estimators import AutoVicinalSVC, AutoVicinalSVR
    from vrmfuzzy.reporting.report import make_report
    from vrmfuzzy.serialization.model_file import load_model, save_model
    from vrmfuzzy.svm.estimators import VicinalSVC, VicinalSVR
    from vrmfuzzy.tables.dataset import infer_schema
    from vrmfuzzy.tables.schema.table_schema import TableSchema

__version__ = "0.2.0"
__all__ = [
    "AutoVicinalSVC",
    "AutoVicinalSVR",
    "TableSchema",
    "VicinalSVC",
    "VicinalSVR",
    "infer_schema",
    "load_model",
    "make_report",
    "save_model",
]

# The public names are imported lazily, so that `vrm --help` loads no numerical library.
_MODULE_BY_NAME = {
    "AutoVicinalSVC": "ensemble.estimators",
    "AutoVicinalSVR": "ensemble.estimators",
    "TableSchema": "tables.schema.table_schema",
    "VicinalSVC": "svm.estimators",
    "VicinalSVR": "svm.estimators",
    "infer_schema": "tables.dataset",
    "load_model": "serialization.model_file",
    "make_report": "reporting.report",
    "save_model": "serialization.model_file",
}


def __getattr__(name: str) -> object:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_BY_NAME[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
