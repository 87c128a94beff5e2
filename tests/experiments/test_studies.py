from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from vrmfuzzy.experiments.checking import compare_metrics
from vrmfuzzy.experiments.report.statistics import compute_mean_interval
from vrmfuzzy.experiments.running import provenance, trials

STUDY = """
repeats: 12
dataset: {name: sparse14}
model: {sigma2: 0.0018, C: 1000}
models: {plain: {radius: none}, duplicate: {radius: none}, fuzzy: {rho: 0.5}}
sweep: {dataset.side: [1, 2], model.vicinity: [soft, hard]}
claims:
  - {says: a, model: fuzzy, versus: plain, at: {dataset.side: 1}}
  - {says: b, model: plain, below: 0.01, at: &one {dataset.side: 1, model.vicinity: soft}}
  - {says: c, model: plain, versus: duplicate, at: *one}
  - {says: d, model: fuzzy, versus: fuzzy, at: *one, versus_at: {dataset.side: 2}, factor: 2}
"""
SMALL = "repeats: 6\ndataset: {name: table, path: t.csv, target: y}\nmodel: {C: 1}\n"


def approximate_bounds(bounds):
    return pytest.approx((bounds["low"], bounds["high"]), abs=2e-6)


def test_metrics_match_trials(run_vrm, write_file, read_metrics):
    assert run_vrm("run", write_file(STUDY), "--jobs", 1).status == 0
    trials_frame = pd.read_csv("results/trial/trials.csv")
    assert len(trials_frame) == 12 * 4 * 3
    errors = trials_frame.pivot(
        index="draw", columns=["dataset.side", "model.vicinity", "model"], values="error"
    )
    for setting in read_metrics()["settings"]:
        setting_errors = errors.T.sort_index().loc[tuple(setting["at"].values())].T
        assert list(setting_errors.plain) == list(setting_errors.duplicate)  # All models get the same draws.
        assert stats.ttest_1samp(setting_errors.fuzzy, 0).confidence_interval() == approximate_bounds(
            setting["models"]["fuzzy"]["error"]
        )
        duplicate_pair, pair, _ = setting["pairs"]
        assert stats.ttest_rel(
            setting_errors.fuzzy, setting_errors.plain
        ).confidence_interval() == approximate_bounds(pair["difference"])
        assert (duplicate_pair["ties"], pair["wins"]) == pytest.approx(
            (1, np.mean(setting_errors.fuzzy < setting_errors.plain)), abs=1e-6
        )

    claims = read_metrics()["claims"]
    assert [claim["verdict"] for claim in claims[:4]] == [
        "supported",
        "supported",
        "contradicted",
        "not shown",
    ]
    scaled = stats.ttest_rel(errors[1, "soft", "fuzzy"], 2 * errors[2, "soft", "fuzzy"])
    assert scaled.confidence_interval() == approximate_bounds(claims[4]["effect"])
    assert "contradicted" in Path("results/trial/report.html").read_text("utf-8")


def test_corrected_interval_has_nominal_coverage():
    rng = np.random.default_rng(0)
    covered = {0.0: 0, 20 / 80: 0}
    for table in rng.standard_normal((300, 100)):
        scores = rng.permuted(np.tile(table, (50, 1)), axis=1)[:, :20].mean(axis=1)
        for ratio in covered:
            bounds = compute_mean_interval(scores, ratio)
            covered[ratio] += bounds["low"] < 0 < bounds["high"]
    assert covered[0.0] / 300 < 0.6
    assert 0.92 < covered[20 / 80] / 300 < 0.98


def test_check_tolerates_only_small_fraction_of_interval_width():
    stored = {"difference": {"mean": 0.0, "low": -0.01, "high": 0.01}}
    shifted = [
        {"difference": {key: bound + shift for key, bound in stored["difference"].items()}}
        for shift in (1e-4, 2e-3)
    ]
    assert [len(compare_metrics(stored, changed)) for changed in shifted] == [0, 3]


@pytest.fixture
def fit_spy(write_file, monkeypatch):
    """Count the fits of a small study. The fourth raises `fit_spy.error`."""
    table = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["a", "y"])
    write_file(table.to_csv(index=False), "t.csv")
    write_file(SMALL)
    original = trials.tune_and_fit

    def count_fit(*arguments):
        count_fit.count += 1
        if count_fit.count == 4:
            raise count_fit.error
        return original(*arguments)

    count_fit.count = 0
    monkeypatch.setattr(trials, "tune_and_fit", count_fit)
    return count_fit


def test_failed_trial_is_recorded_and_only_it_is_retried(run_vrm, fit_spy, read_metrics):
    fit_spy.error = ZeroDivisionError("injected failure")
    failed = run_vrm("run", "trial.yaml", "--jobs", 1)
    assert (failed.status, "injected failure" in failed.err) == (1, True)
    trials_frame = pd.read_csv("results/trial/trials.csv")
    assert (
        list(trials_frame.failure.notna())
        == list(trials_frame.rmse.isna())
        == [False] * 3 + [True] + [False] * 2
    )
    assert read_metrics()["settings"][0]["models"]["model"]["rmse"]["mean"] == pytest.approx(
        trials_frame.rmse.mean(), rel=1e-5
    )
    assert "injected failure" in Path("results/trial/report.html").read_text("utf-8")
    assert (run_vrm("run", "trial.yaml", "--jobs", 1).status, fit_spy.count) == (0, 7)


@pytest.mark.parametrize(("change", "fit_count"), [("nothing", 3), ("config", 6), ("data", 6), ("code", 6)])
def test_trials_are_reused_only_if_fingerprint_matches(
    run_vrm, write_file, fit_spy, monkeypatch, change, fit_count
):
    fit_spy.error = KeyboardInterrupt()
    assert run_vrm("run", "trial.yaml", "--jobs", 1).status == 130
    if change == "config":
        write_file(SMALL.replace("C: 1", "C: 2"))
    if change == "data":
        write_file(Path("t.csv").read_text() + "0.5,0.5\n", "t.csv")
    if change == "code":
        monkeypatch.setattr(provenance, "get_versions", lambda: {"code": "edited"})
    assert run_vrm("run", "trial.yaml", "--jobs", 1).status == 0
    assert fit_spy.count == 4 + fit_count


def test_study_with_only_failed_trials_writes_nothing(run_vrm, write_file):
    failed = run_vrm(
        "run", write_file("repeats: 2\ndataset: {name: spiral}\nmodel: {class_weight: {cat: 2}}"), "--jobs", 1
    )
    assert (failed.status, "'cat'" in failed.err) == (1, True)
    assert not Path("results/trial").exists()


def test_compare_writes_reproducible_config(run_vrm, write_file, read_metrics):
    X = np.random.default_rng(0).random((30, 2))
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": np.where(X[:, 0] > 0.5, "high", "low")})
    write_file(table.to_csv(index=False, sep=";", decimal=","), "lab.csv")
    assert run_vrm("compare", "lab.csv", "--target", "kind", "--repeats", 2, "--jobs", 1).status == 0
    models = read_metrics("results/lab_comparison")["settings"][0]["models"]
    assert models.pop("majority class")["error"]["mean"] == pytest.approx(
        table.kind.value_counts(normalize=True).min(), abs=0.1
    )
    assert list(models) == ["tuned SVM", "VRM", "fuzzy VRM", "Auto", "random forest", "logistic regression"]
    assert all(model["error"]["mean"] < 0.35 for model in models.values())
    Path("results/lab_comparison/config.yaml").rename("results/lab_comparison/lab_comparison.yaml")
    assert run_vrm("check", "results/lab_comparison/lab_comparison.yaml", "--jobs", 1).status == 0
