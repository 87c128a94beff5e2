"""Every file names one Python version, and `.ci/create-venv` provides it."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
VERSION = (ROOT / ".python-version").read_text().strip()


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def create_venv(tmp_path):
    """Run the script on `tmp_path/venv`, with only `tmp_path/bin` on PATH."""
    (tmp_path / "bin").mkdir()
    for tool in "bash", "dirname", "mktemp", "rm", "tr":
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    command = ["bash", ROOT / ".ci" / "create-venv", tmp_path / "venv"]
    environment = os.environ | {"PATH": str(tmp_path / "bin")}
    return lambda: subprocess.run(command, env=environment, capture_output=True, text=True)


def test_all_files_name_the_same_version():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    assert settings["project"]["requires-python"] == f"=={VERSION}.*"
    assert f"Programming Language :: Python :: {VERSION}" in settings["project"]["classifiers"]
    assert settings["tool"]["ruff"]["target-version"] == "py" + VERSION.replace(".", "")
    assert settings["tool"]["mypy"]["python_version"] == VERSION
    assert set(re.findall(r"[Pp]ython ?(3\.\d+)", (ROOT / "README.md").read_text("utf-8"))) == {VERSION}


def test_venv_of_another_version_is_rebuilt_once_with_an_interpreter_from_uv(tmp_path, create_venv):
    write_script(tmp_path / "venv" / "bin" / "python", "echo 3.11")
    write_script(tmp_path / "bin" / "uv", f'[ "$2" = install ] || echo "{sys.executable}"')
    assert create_venv().returncode == 0
    assert f"version = {VERSION}." in (tmp_path / "venv" / "pyvenv.cfg").read_text()
    (marker := tmp_path / "venv" / "marker").touch()
    assert create_venv().returncode == 0
    assert marker.exists()


def test_missing_interpreter_names_the_remedy_and_keeps_the_venv(tmp_path, create_venv):
    write_script(old_interpreter := tmp_path / "venv" / "bin" / "python", "echo 3.11")
    write_script(tmp_path / "bin" / "python3", "exit 1")
    result = create_venv()
    assert result.returncode == 1
    assert f"python{VERSION} is on PATH" in result.stderr
    assert old_interpreter.exists()
