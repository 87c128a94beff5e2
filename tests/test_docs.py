"""The documentation's examples run, its links resolve, and its limits match the code."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from vrmfuzzy import limits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def extract_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture
def checkout(tmp_path):
    """Return a temporary checkout whose `.venv` is the environment that runs this test."""
    for name in "configs", "data":
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    return tmp_path


def test_readme_commands_run(checkout):
    # .ci/check-install tests the installation, and `make test` would run this test recursively.
    lines = [line for block in extract_code_blocks(ROOT / "README.md", "sh") for line in block.splitlines()]
    lines = [line for line in lines if not line.startswith("make test")]
    assert len(lines) > 5
    environment = os.environ | {"MAKEFLAGS": "VENV=", "PATH": f"{sys.prefix}/bin:{os.environ['PATH']}"}
    result = subprocess.run(
        ["bash", "-ec", "\n".join(lines)], cwd=checkout, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert (checkout / "results" / "fig6" / "figure.pdf").stat().st_size > 0
    assert (checkout / "predictions.csv").read_text().count("\n") == 345


@pytest.mark.parametrize("name", ["README.md", "docs/python.md", "docs/error-bars.md"])
def test_python_examples_run(name, checkout, monkeypatch):
    monkeypatch.chdir(checkout)
    examples = extract_code_blocks(ROOT / name, "python")
    assert examples
    exec("\n".join(examples), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked_path = page.parent / target if target else page
        assert linked_path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked_path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_documented_limits_match_constants():
    documented = re.findall(
        r"\| ([\d,e+]+)[ a-z]* \|$", (ROOT / "docs" / "limits.md").read_text(), re.MULTILINE
    )
    assert sorted(documented) == sorted(
        f"{value:,}" for name, value in vars(limits).items() if name.isupper()
    )
