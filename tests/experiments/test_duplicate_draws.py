"""Duplicate draws count once in intervals and verdicts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

SPIRALS = """
repeats: 5
dataset: {name: spiral, per_class: 20}
models: {plain: {radius: none, gamma: 300}, forest: {estimator: random_forest, n_estimators: 2}}
claims:
  - {says: a, model: plain, versus: forest}
  - {says: b, model: plain, below: 0.9}
"""


def test_single_distinct_draw_gives_no_interval_or_verdict(run_vrm, write_file, read_metrics):
    completed = run_vrm("run", write_file(SPIRALS), "--jobs", 1)
    assert completed.status == 0
    (setting,) = read_metrics()["settings"]
    trials_frame = pd.read_csv("results/trial/trials.csv")
    forest = trials_frame.error[trials_frame.model == "forest"]
    assert forest.nunique() > 1  # The seeds differ, but the rows do not.
    assert setting["models"]["forest"]["error"] == {
        "mean": pytest.approx(forest.mean()),
        "low": None,
        "high": None,
    }
    assert setting["pairs"][0]["difference"]["low"] is None
    assert [claim["verdict"] for claim in read_metrics()["claims"]] == [None, None]
    assert run_vrm("summarize", "trial.yaml").status == 0
    pages = [Path("results", name).read_text("utf-8") for name in ("README.md", "trial/report.html")]
    assert all("All 5 draws are the same" in text for text in (completed.out, *pages))
    assert "clearly" not in completed.out


def test_only_random_settings_get_verdicts(run_vrm, write_file, read_metrics):
    points = "at: {dataset.jitter: 0}, versus_at: {dataset.jitter: 0.05}"
    across = f"  - {{says: c, model: plain, versus: plain, {points}}}\n"
    completed = run_vrm(
        "run", write_file(SPIRALS + across + "sweep: {dataset.jitter: [0, 0.05]}"), "--jobs", 1
    )
    assert "the same at jitter = 0," in completed.out
    assert [setting.get("distinct_draws") for setting in read_metrics()["settings"]] == [1, None]
    *_, fixed, jittered, across = read_metrics()["claims"]
    assert (fixed["verdict"], jittered["verdict"]) == (None, "supported")
    errors = pd.read_csv("results/trial/trials.csv").query("model == 'plain'").error.to_numpy()
    expected = stats.ttest_rel(errors[:5], errors[5:]).confidence_interval()
    assert (across["effect"]["low"], across["effect"]["high"]) == pytest.approx(expected, abs=1e-5)


def test_duplicate_splits_count_once(run_vrm, write_file, read_metrics):
    write_file("a,y\n0.1,1.5\n0.7,2.25\n1.9,0.5\n3.2,4.75\n4.4,3.5\n", "t.csv")
    study = "repeats: 40\ndataset: {name: table, path: t.csv, target: y, task: regression}\nmodel: {C: 1}"
    assert "Only 5 of the 40 draws differ" in run_vrm("run", write_file(study), "--jobs", 1).out
    trials_frame = pd.read_csv("results/trial/trials.csv")
    scores = trials_frame.rmse.unique()  # There is one score for each possible test row.
    half_width = stats.t.ppf(0.975, 4) * scores.std(ddof=1) * np.sqrt(1 / 5 + 1 / 4)
    bounds = read_metrics()["settings"][0]["models"]["model"]["rmse"]
    assert (bounds["mean"], bounds["high"]) == pytest.approx(
        (scores.mean(), scores.mean() + half_width), rel=1e-5
    )
    duplicates = trials_frame.dropna(subset="copy_of")
    assert (len(duplicates), list(duplicates.rmse)) == (35, list(trials_frame.rmse[duplicates.copy_of]))


def test_distinct_draws_with_equal_scores_are_not_duplicates(run_vrm, write_file, read_metrics):
    write_file("a,y\n" + "".join(f"{n % 2 * 10 + n * 0.37 % 1},{'pq'[n % 2]}\n" for n in range(60)), "t.csv")
    study = "repeats: 4\ndataset: {name: table, path: t.csv, target: y}\nmodel: {C: 1}\n"
    assert (
        run_vrm(
            "run", write_file(study + "claims: [{says: a, model: model, below: 0.1}]"), "--jobs", 1
        ).status
        == 0
    )
    (claim,) = read_metrics()["claims"]
    assert (claim["effect"], claim["verdict"]) == ({"mean": 0, "low": 0, "high": 0}, "supported")
