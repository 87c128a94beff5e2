import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from vrmfuzzy.cli.app import main
from vrmfuzzy.experiments.config.loading import load_configs


@pytest.fixture
def repository_root():
    return Path(__file__).parents[2]


@pytest.fixture
def write_file(tmp_path, monkeypatch):
    """Write a file into an empty working directory."""
    monkeypatch.chdir(tmp_path)

    def write_content(text, name="trial.yaml"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return Path(name)

    return write_content


@pytest.fixture
def load_config(write_file):
    return lambda text, *assignments: load_configs([write_file(text)], assignments)[0]


@pytest.fixture
def run_vrm(write_file, monkeypatch, capsys):
    """Run a `vrm` command in this process, and return its exit status and output."""

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["vrm", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=exit_info.value.code, out=out, err=err)

    return run_command


@pytest.fixture
def read_metrics():
    return lambda directory="results/trial": json.loads(Path(directory, "metrics.json").read_text("utf-8"))


@pytest.fixture
def read_outputs():
    """Read the bytes of every deterministic output file in a directory."""
    return lambda directory="results/trial": {
        path.name: path.read_bytes() for path in Path(directory).iterdir() if path.name != "run.json"
    }
