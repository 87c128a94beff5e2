"""A termination signal during a write leaves no temporary file, and gives the shell's exit status."""

import os
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from vrmfuzzy import VicinalSVR, save_model
from vrmfuzzy._utils.termination import exit_on_termination

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
CONFIG = "dataset: {name: table, path: table.csv, target: y}\nmodel: {standardize: true}\n"


@pytest.fixture
def input_files(run_vrm):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": (x := rng.normal(size=30)), "y": x + rng.normal(0, 0.1, 30)})
    frame.to_csv("table.csv", index=False)
    save_model(VicinalSVR().fit(frame[["x"]], frame["y"]), "model.vrm")
    Path("config.yaml").write_text(CONFIG)
    return list_files()


def list_files():
    return {path for path in Path().rglob("*") if path.is_file()}


def signal_before_rename(monkeypatch, signal_number, suffix=""):
    """Raise the signal when a complete temporary file is about to be renamed to a name with `suffix`."""
    replace = Path.replace

    def signal_and_replace(source, destination):
        if str(destination).endswith(suffix):
            assert callable(signal.getsignal(signal_number))  # The default action would end pytest.
            signal.raise_signal(signal_number)
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", signal_and_replace)


@pytest.mark.parametrize(
    ("command", "signal_name"),
    [
        ("fit table.csv --target y --out new.vrm", "SIGTERM"),
        ("predict model.vrm table.csv --out new.csv", "SIGTERM"),
        ("predict model.vrm table.csv --out new.csv", "SIGHUP"),
        ("inspect table.csv --target y --out schema.yaml", "SIGTERM"),
        ("init examples", "SIGTERM"),
        ("run config.yaml --out results", "SIGTERM"),
    ],
)
def test_signal_leaves_no_temporary_file(run_vrm, input_files, monkeypatch, command, signal_name):
    handler = signal.getsignal(signal_number := getattr(signal, signal_name))
    if handler == signal.SIG_IGN:
        pytest.skip("the signal is ignored, as under nohup")
    signal_before_rename(monkeypatch, signal_number)
    assert run_vrm(command).status == 128 + signal_number
    assert list_files() == input_files
    assert signal.getsignal(signal_number) == handler


def test_sigterm_does_not_split_the_files_of_a_run(run_vrm, input_files, monkeypatch):
    assert run_vrm("run config.yaml --out complete").status == 0
    signal_before_rename(monkeypatch, signal.SIGTERM, "metrics.json")
    assert run_vrm("run config.yaml --out interrupted").status == 143
    actual, expected = ({path.name for path in Path(name).rglob("*")} for name in ("interrupted", "complete"))
    assert actual == expected


def test_repeated_signal_does_not_abort_cleanup():
    completed = []

    def signal_twice():
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            signal.raise_signal(signal.SIGTERM)
            completed.append("cleanup")

    with pytest.raises(SystemExit, match="143"), exit_on_termination():
        signal_twice()
    assert completed == ["cleanup"]
