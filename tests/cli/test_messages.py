"""Options in messages are formatted for field front end: the CLI, a config and Python."""

import ast
import pickle
import re
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest

import vrmfuzzy
from vrmfuzzy import load_model
from vrmfuzzy.cli.terminal import format_flag
from vrmfuzzy.exceptions import InputError, SourceLocation, format_message
from vrmfuzzy.tables.dataset import load_table
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions

PACKAGE_DIRECTORY = Path(vrmfuzzy.__file__).parent
# Every module except the front ends, which format options in their own syntax, and the package
# root, whose comments mention `vrm --help`.
SOURCE_PATHS = [
    path
    for path in PACKAGE_DIRECTORY.rglob("*.py")
    if path.relative_to(PACKAGE_DIRECTORY).parts[0] not in ("cli", "experiments", "__init__.py")
]
CSV_ROWS = "".join(f"{row}.5,{'ab'[row % 2]}\n" for row in range(12))


def write_inputs(cell, keys=""):
    Path("t.csv").write_text(f"x,y\n1.25,a\n{cell},a\n{CSV_ROWS}")
    Path("c.yaml").write_text(f"dataset: {{name: table, path: t.csv, target: y, {keys}}}\n")


def test_only_the_cli_names_a_flag():
    assert len(SOURCE_PATHS) > 40
    assert not [path.name for path in SOURCE_PATHS if re.search(r"--[a-z]", path.read_text("utf-8"))]


def test_every_option_in_a_message_exists():
    calls = [node for path in SOURCE_PATHS for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    calls = [node for node in calls if isinstance(node, ast.Call) and ast.unparse(node.func) == "Option"]
    used_names = {call.args[0].value for call in calls if isinstance(call.args[0], ast.Constant)}
    options = {field.name for field in (*fields(ReadOptions), *fields(ColumnOptions))}
    assert used_names - options == {
        "out",
        "training_first_index",
        "balanced",
        "dependence",
        "path",
        "target_range",
    }


def test_error_is_formatted_per_front_end(run_vrm):
    write_inputs("--sep")  # a cell that looks like a flag is still the user's text
    problem = "t.csv, line 3, column 'x': '--sep' is not a number. Correct it, or use "
    assert f"{problem}--missing '--sep' if" in run_vrm("fit t.csv --target y --out m.vrm").err
    assert f"{problem}`dataset.missing: ['--sep']` if" in run_vrm("run c.yaml").err
    with pytest.raises(InputError, match=re.escape(f"{problem}`missing=['--sep']` if")) as exc_info:
        load_table(Path("t.csv"), ReadOptions(), ColumnOptions("y"))
    error = pickle.loads(pickle.dumps(exc_info.value))  # as from a worker
    assert (error.file, error.location) == (Path("t.csv"), SourceLocation("line", 3, "x"))
    assert str(error) == str(exc_info.value)
    assert "--missing '--sep'" in format_message(error, format_flag)


def test_warning_and_note_are_formatted_per_front_end(run_vrm):
    write_inputs("-999")
    assert "fit with --keep 'x'." in run_vrm("fit t.csv --target y --out m.vrm").err
    assert "fit with `dataset.keep: ['x']`." in run_vrm("run c.yaml").err
    write_inputs("1", "ignore: x")
    assert (
        "Ignored (by option): x. --keep COLUMN" in run_vrm("fit t.csv --target y --ignore x --out m.vrm").err
    )
    assert "Ignored (by option): x. `dataset.keep: [COLUMN]`" in run_vrm("run c.yaml").err


@pytest.mark.parametrize(("cell", "params"), [("lost", {"missing": ["lost"]}), ("1,234", {"decimal": ","})])
def test_model_accepts_the_parameter_that_its_error_suggests(run_vrm, cell, params):
    write_inputs("1")
    run_vrm("fit t.csv --target y --out m.vrm")
    model, rows = load_model("m.vrm"), pd.DataFrame({"x": [cell]})
    ((name, value),) = params.items()
    with pytest.raises(InputError, match=re.escape(f"`{name}={value!r}`")):
        model.predict(rows)
    assert len(model.set_params(**params).predict(rows)) == 1
