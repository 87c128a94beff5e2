import errno
import json
import ntpath
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from vrmfuzzy import VicinalSVC
from vrmfuzzy.experiments import runner
from vrmfuzzy.experiments.config.loading import load_configs
from vrmfuzzy.experiments.report.pages import write_summary
from vrmfuzzy.experiments.running.checkpoint import open_checkpoint_store

SINGLE = "dataset: {name: sparse14}\nmodel: {radius: nearest, rho: 0.5, sigma2: 0.01, C: 10, tol: 1e-7}\n"
SPECIAL_TEXT = "$\\x$ <i>[red]/中文"


@pytest.fixture
def stored_outputs(run_vrm, write_file, read_outputs):
    assert run_vrm("run", write_file(SINGLE)).status == 0
    return read_outputs()


def test_points_csv_reconstructs_decision_function(stored_outputs):
    points = pd.read_csv("results/trial/points.csv")
    X = points[["x", "y"]].to_numpy()
    squared_distances = ((X[:, None] - X) ** 2).sum(axis=2)
    np.testing.assert_allclose(points.radius, 0.5 * np.sqrt(np.sort(squared_distances)[:, 1]), rtol=1e-6)
    variances = 0.01 + points.radius.to_numpy() ** 2
    rebuilt = (0.01 / variances * np.exp(-squared_distances / (2 * variances))) @ points.coefficient
    assert np.ptp(points.decision - rebuilt) < 1e-5  # Constant, to 14 terms of 7 stored digits.
    assert list(points.fitted) == list(np.sign(points.decision))


def test_outputs_are_invariant_to_solver_rounding_noise(run_vrm, stored_outputs, read_outputs, monkeypatch):
    original_setter, patched_models = VicinalSVC.set_fitted_state, []

    def set_noisy_state(self, fitted):
        patched_models.append(self)
        training = replace(
            fitted.training,
            coefficients=fitted.training.coefficients * (1 + 1e-13),
            radii=fitted.training.radii * (1 + 1e-15),
            kkt_violation=fitted.training.kkt_violation + 1e-14,
        )
        return original_setter(self, replace(fitted, training=training))

    monkeypatch.setattr(VicinalSVC, "set_fitted_state", set_noisy_state)
    assert run_vrm("run", "trial.yaml").status == 0
    assert patched_models
    for name in "points.csv", "metrics.json":
        assert read_outputs()[name] == stored_outputs[name]


def test_rerun_is_byte_identical_and_keeps_other_files(run_vrm, stored_outputs, read_outputs):
    assert stored_outputs.keys() == {"config.yaml", "figure.png", "figure.pdf", "points.csv", "metrics.json"}
    Path("results/trial/notes.txt").write_bytes(b"mine")
    assert "changed" not in run_vrm("run", "trial.yaml").out
    assert read_outputs() == stored_outputs | {"notes.txt": b"mine"}


def test_resolved_config_reruns_from_another_directory(run_vrm, repository_root, read_metrics, monkeypatch):
    assert run_vrm("run", repository_root / "configs/error_bars.yaml", "--set", "model.C=1").status == 0
    monkeypatch.chdir("results")
    assert run_vrm("run", "error_bars+model.C=1/config.yaml").status == 0
    assert read_metrics("results/config") == read_metrics("error_bars+model.C=1")
    rejected = run_vrm("run", "results/config/config.yaml")
    assert (rejected.status, "is an input" in rejected.err) == (2, True)


def test_data_on_another_drive_gets_absolute_path(write_file, repository_root, monkeypatch):
    def compute_windows_relpath(path, start):
        return ntpath.relpath(f"D:{path}", f"C:{start}")

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", compute_windows_relpath)
        (config,) = load_configs([repository_root / "configs/error_bars.yaml"], ["model.C=1"])
        resolved = config.to_resolved_yaml(Path("results/trial"))
    (reloaded,) = load_configs([write_file(resolved, "elsewhere/config.yaml")])
    assert reloaded.data_files == [(repository_root / "data/error_bars.csv").resolve()]


def test_check_reports_changed_metric(run_vrm, stored_outputs, read_metrics, read_outputs):
    assert run_vrm("check", "trial.yaml").status == 0
    assert read_outputs() == stored_outputs
    edited = read_metrics()
    edited["models"]["model"]["radius_mean"] *= 1.01
    edited["models"]["model"]["residual"] = 1.0
    Path("results/trial/metrics.json").write_text(json.dumps(edited))
    checked = run_vrm("check", "trial.yaml")
    assert checked.status == 1
    assert "models.model.radius_mean" in checked.out
    assert "residual" not in checked.out
    assert "models.model.radius_mean" in run_vrm("run", "trial.yaml").out


def test_check_fails_without_stored_metrics_or_convergence(run_vrm, write_file):
    write_file(SINGLE.replace("C: 10", "C: 10, max_iter: 1"))
    missing = run_vrm("check", "trial.yaml")
    assert (missing.status, "no stored metrics" in missing.out) == (1, True)
    assert "above tol" in run_vrm("run", "trial.yaml").err
    checked = run_vrm("check", "trial.yaml")
    assert (checked.status, "above tol" in checked.out) == (1, True)


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 2, "trial: No space left"),
        (KeyboardInterrupt(), 130, "Interrupted"),
    ],
)
def test_write_failure_preserves_previous_results(
    run_vrm, write_file, stored_outputs, read_outputs, monkeypatch, error, status, message
):
    def raise_error(*arguments):
        raise error

    monkeypatch.setattr(runner, "save_figure", raise_error)
    failed = run_vrm("run", write_file(SINGLE + "seed: 1"))
    assert (failed.status, message in failed.err) == (status, True)
    assert read_outputs() == stored_outputs


def test_unusable_output_directory_is_reported(run_vrm, write_file):
    failed = run_vrm("run", write_file(SINGLE), "--out", write_file("", "taken"))
    assert (failed.status, "taken" in failed.err) == (2, True)


def test_concurrent_run_in_same_directory_is_rejected(run_vrm, stored_outputs, read_outputs):
    with open_checkpoint_store(Path("results/trial"), "first"):
        second = run_vrm("run", "trial.yaml")
    assert (second.status, "Another run" in second.err) == (2, True)
    assert read_outputs() == stored_outputs


def test_all_configs_are_validated_before_any_run(run_vrm, write_file):
    assert run_vrm("run", write_file(SINGLE), write_file("dataset: {}", "bad.yaml")).status == 2
    assert not Path("results").exists()


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("extra", ["", "repeats: 2"])
def test_special_characters_in_names_are_escaped(run_vrm, write_file, extra):
    table = pd.DataFrame(np.random.default_rng(0).random((20, 2)), columns=[SPECIAL_TEXT, "model"])
    write_file(table.assign(y=["=1+1", SPECIAL_TEXT] * 10).to_csv(index=False), "t.csv")
    config = f"title: '{SPECIAL_TEXT}'\ndataset: {{name: table, path: t.csv, target: y}}\n"
    config += f"models: {{'={SPECIAL_TEXT}': }}\n{extra}"
    completed = run_vrm("run", write_file(config), "--jobs", 1)
    assert (completed.status, completed.out.count(SPECIAL_TEXT)) == (0, 2)
    assert set(pd.read_csv(f"results/trial/{'trials' if extra else 'points'}.csv").model) == {
        f"'={SPECIAL_TEXT}"
    }
    if extra:
        page = Path("results/trial/report.html").read_text("utf-8")
        assert "<i>" not in page
        assert "&lt;i&gt;[red]/中文" in page
    assert run_vrm("summarize", "trial.yaml").status == 0
    assert "\\<i\\>\\[red\\]/中文" in Path("results/README.md").read_text("utf-8")


def test_init_writes_runnable_configs_and_keeps_edits(run_vrm, repository_root, read_metrics):
    assert run_vrm("init", "mine").status == 0
    assert run_vrm("run", "mine/configs/fig3.yaml").status == 0
    assert read_metrics("results/fig3") == read_metrics(repository_root / "results/fig3")
    configs = load_configs(sorted(Path("mine").rglob("*.yaml")), (), [Path("mine/configs/tutorial/mine.py")])
    assert len(configs) == len(list(repository_root.glob("configs/**/*.yaml")))
    Path("mine/configs/fig1.yaml").write_text("changed")
    assert "fig1.yaml" in run_vrm("init", "mine").out
    assert Path("mine/configs/fig1.yaml").read_text() == "changed"


def test_committed_summary_is_current(repository_root, tmp_path):
    patterns = "fig*.yaml", "claims/claim*.yaml", "claims/sensitivity*.yaml"
    configs = load_configs(
        [path for pattern in patterns for path in sorted(repository_root.glob(f"configs/{pattern}"))]
    )
    for config in configs:
        (tmp_path / config.name).mkdir()
        stored_outputs = repository_root / "results" / config.name / "metrics.json"
        (tmp_path / config.name / "metrics.json").write_bytes(stored_outputs.read_bytes())
    pages = write_summary(configs, tmp_path), repository_root / "results/README.md"
    generated, committed = (page.read_bytes().split(b"# Results\n", 1)[1] for page in pages)
    assert generated == committed
