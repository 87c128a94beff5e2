import sys
from types import SimpleNamespace

import pytest

from vrmfuzzy.cli import terminal
from vrmfuzzy.cli.app import main


@pytest.fixture
def run_vrm(tmp_path, monkeypatch, capsys):
    """Return a function that runs `vrm` in this process, in an empty directory.

    Its `command` is split at whitespace, and its further `args` are passed unsplit.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(terminal, "LOG_INTERVAL", float("inf"))  # or a slow machine would log progress

    def run_command(command, *args):
        monkeypatch.setattr(sys, "argv", ["vrm", *command.split(), *map(str, args)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=exit_info.value.code, out=out, err=err)

    return run_command
