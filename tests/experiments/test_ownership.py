"""Commands overwrite generated files only."""

import shutil
from pathlib import Path

import pytest

from vrmfuzzy.experiments import runner
from vrmfuzzy.experiments.config.loading import load_configs
from vrmfuzzy.experiments.running import trials

SINGLE = "dataset: {name: sparse14}\nmodel: {C: 1}\n"
STUDY = SINGLE + "repeats: 2\n"


@pytest.fixture
def forbid_fitting(monkeypatch):
    return lambda: monkeypatch.setattr(
        trials, "_create_fitter", lambda *_, **__: pytest.fail("work has started")
    )


def edit_file(path, old, new):
    text = Path(path).read_text("utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), "utf-8")


def remove_checksum_header(path):
    """Convert the file to the format of version 0.1.0."""
    lines = path.read_text("utf-8").splitlines(keepends=True)
    path.write_text("".join(line for line in lines if "Written by vrm," not in line), "utf-8")


@pytest.mark.parametrize("name", runner.OUTPUT_FILES)
def test_user_file_aborts_run_before_fitting(run_vrm, write_file, forbid_fitting, name):
    forbid_fitting()
    user_file = write_file('{"dataset": {"name": "mine"}, "models": []}', f"trial/{name}")
    configs = write_file(SINGLE, "first.yaml"), write_file(SINGLE if name == "points.csv" else STUDY)
    rejected = run_vrm("run", *configs, "--out", ".", "--jobs", 1)
    assert (rejected.status, str(user_file) in rejected.err) == (2, True)
    assert list(Path("trial").iterdir()) == [user_file]
    assert "mine" in user_file.read_text()


@pytest.mark.parametrize("is_legacy", [False, True])
def test_edited_comparison_config_is_not_overwritten(
    run_vrm, write_file, read_outputs, forbid_fitting, is_legacy
):
    write_file("a,y\n" + "".join(f"{n * 0.37 % 1},{'pq'[n % 2]}\n" for n in range(20)), "t.csv")
    study = "repeats: 2\ndataset: {name: table, path: t.csv, target: y}\nmodel: {C: 1}"
    assert run_vrm("run", write_file(study, "t_comparison.yaml"), "--jobs", 1).status == 0
    config = Path("results/t_comparison/config.yaml")
    if is_legacy:
        remove_checksum_header(config)
    edit_file(config, "repeats: 2", "repeats: 50")
    before = read_outputs(config.parent)
    forbid_fitting()
    rejected = run_vrm("compare", "t.csv", "--target", "y", "--jobs", 1)
    assert (rejected.status, str(config) in rejected.err) == (2, True)
    assert read_outputs(config.parent) == before


def test_config_edited_during_run_is_not_overwritten(run_vrm, write_file, monkeypatch):
    assert run_vrm("run", write_file(SINGLE)).status == 0
    config = Path("results/trial/config.yaml")
    with monkeypatch.context() as patch:
        patch.setattr(runner, "save_figure", lambda *_: edit_file(config, "seed: 0", "seed: 7"))
        assert run_vrm("run", "trial.yaml").status == 2
    assert "seed: 7" in config.read_text()
    config.rename(config.with_name("mine.yaml"))
    assert run_vrm("run", "trial.yaml").status == 0


def test_generated_directory_remains_overwritable(run_vrm, write_file):
    """Run type changes, CRLF and corrupt metrics do not block a rerun, but a user's file does."""
    assert run_vrm("run", write_file(SINGLE)).status == 0
    user_file = write_file("my trials", "results/trial/trials.csv")
    assert run_vrm("run", write_file(STUDY), "--jobs", 1).status == 2
    user_file.unlink()
    assert "earlier run: points.csv" in run_vrm("run", write_file(STUDY), "--jobs", 1).out
    config = Path("results/trial/config.yaml")
    config.write_bytes(config.read_bytes().replace(b"\n", b"\r\n"))
    assert run_vrm("run", write_file(SINGLE)).status == 0
    write_file("<<<<<<< HEAD", "results/trial/metrics.json")
    assert run_vrm("run", write_file(STUDY), "--jobs", 1).status == 0


def test_legacy_results_without_checksums_are_overwritable(run_vrm, repository_root, tmp_path):
    results = shutil.copytree(repository_root / "results", tmp_path / "results")
    for path in [results / "README.md", *results.glob("*/config.yaml")]:
        remove_checksum_header(path)
    for config in load_configs(
        sorted(repository_root.glob("configs/**/*.yaml")), (), [repository_root / "configs/tutorial/mine.py"]
    ):
        runner.check_destination(config, results)
    assert run_vrm("summarize", repository_root / "configs/fig3.yaml").status == 0
    assert "Figure 1" not in (results / "README.md").read_text("utf-8")


@pytest.mark.parametrize("has_generated_prefix", [False, True])
def test_summarize_does_not_overwrite_user_readme(run_vrm, write_file, repository_root, has_generated_prefix):
    shutil.copytree(repository_root / "results/fig3", "fig3")
    command = "summarize", repository_root / "configs/fig3.yaml", "--results", "."
    assert [run_vrm(*command).status for _ in range(2)] == [0, 0]
    page = Path("README.md").read_bytes() * has_generated_prefix + b"# Results\n\nMy caf\xe9 notes\n"
    write_file(page, "README.md")
    rejected = run_vrm(*command)
    assert (rejected.status, "README.md" in rejected.err) == (2, True)
    assert Path("README.md").read_bytes() == page
