import io
import subprocess
import sys
from dataclasses import fields
from itertools import pairwise

import pandas as pd
import pytest
from rich.console import Console
from sklearn.datasets import make_friedman1

from vrmfuzzy import __version__
from vrmfuzzy._utils import progress
from vrmfuzzy.cli import terminal
from vrmfuzzy.ensemble import constants
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions


def test_version_flag_prints_version(run_vrm):
    assert run_vrm("--version").out == f"vrmfuzzy {__version__}\n"


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "vrmfuzzy", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "scipy", "sklearn", "numba", "matplotlib", "cvxpy"}


def test_help_lists_every_table_option(run_vrm, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    help_text = run_vrm("fit --help").out
    for field in (*fields(ColumnOptions), *fields(ReadOptions)):
        assert f"--{field.name.replace('_', '-')} " in help_text


def test_shell_completion(run_vrm, monkeypatch):
    monkeypatch.setenv("_VRM_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "vrm fit --tar")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert sorted(run_vrm("").out.split()) == ["--target", "--target-error", "--target-range"]


def test_non_interactive_progress_is_logged_once_per_interval(capsys, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(terminal.time, "monotonic", lambda: now[0])
    with terminal.show_progress():
        for second in range(26):
            now[0] = second
            progress.report_progress("Tuning", second, 25)
    assert capsys.readouterr() == ("", "Tuning: 40%, about 0:00:15 left\nTuning: 80%, about 0:00:05 left\n")


@pytest.mark.parametrize("max_tuning_rows", [2000, 30])
def test_fit_reports_one_monotonic_progress_stage(max_tuning_rows, run_vrm, monkeypatch):
    X, y = make_friedman1(80, 5, random_state=0)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("table.csv", index=False)
    reports = []
    monkeypatch.setattr(constants, "MAX_TUNING_ROWS", max_tuning_rows)
    monkeypatch.setattr(terminal, "_ProgressLog", lambda: lambda *report: reports.append(report))
    assert run_vrm("fit table.csv --target y --out model.vrm").status == 0
    assert {stage for stage, _, _ in reports} == {"Fitting"}
    fractions = [completed / total for _, completed, total in reports]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1], fractions.count(1)) == (0, 1, 1)
    assert max(later - earlier for earlier, later in pairwise(fractions)) < 0.15


def test_interactive_progress_is_drawn_as_bars(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(terminal, "stderr", Console(file=(screen := io.StringIO()), force_terminal=True))
    with terminal.show_progress():
        progress.report_progress("[/] Tuning", 1, 4)
    assert "[/] Tuning" in screen.getvalue()
    assert "25%" in screen.getvalue()
