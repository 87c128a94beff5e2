"""The public API has valid numpydoc docstrings. ruff checks that all other public names have a summary."""

import inspect
import pkgutil

import pytest
from numpydoc.validate import validate

import vrmfuzzy

PUBLIC_NAMES = [
    *(f"vrmfuzzy.{name}" for name in vrmfuzzy.__all__),
    "vrmfuzzy.pipeline.table_model.TableModel",
    "vrmfuzzy.reporting.report.Report",
    "vrmfuzzy.tables.dataset.TrainingTable",
    "vrmfuzzy.tables.dataset.load_table",
    "vrmfuzzy.tables.encoding.TableEncoder",
    "vrmfuzzy.tables.options.ColumnOptions",
    "vrmfuzzy.tables.options.ReadOptions",
    "vrmfuzzy.tables.schema.table_schema.ColumnSchema",
]
# As in scikit-learn: the summary starts on the first line, return values may be named, and the extended
# summary, See Also and Examples are optional.
IGNORED_CHECKS = {"GL01", "RT02", "ES01", "SA01", "EX01"}


def iter_documented_names():
    """Yield the public names, and their public methods that this package defines."""
    for name in PUBLIC_NAMES:
        yield name
        if inspect.isclass(owner := pkgutil.resolve_name(name)):
            for method_name, method in inspect.getmembers(owner, inspect.isroutine):
                if not method_name.startswith("_") and method.__module__.startswith("vrmfuzzy"):
                    yield f"{name}.{method_name}"


@pytest.mark.parametrize("name", list(iter_documented_names()))
def test_docstring_is_valid_numpydoc(name):
    assert [error for error in validate(name)["errors"] if error[0] not in IGNORED_CHECKS] == []
