import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from vrmfuzzy import AutoVicinalSVR, load_model


def parse_errors(result):
    """Return the estimated errors of the model and of the constant baseline."""
    assert result.status == 0, result.err
    error, baseline, *_ = re.findall(r"^(?:Estimated|Baseline).*: ([\d.]+)", result.out, re.MULTILINE)
    return float(error), float(baseline)


def parse_block_error(result):
    return float(re.search(r"new block of it: ([\d.]+)", result.out)[1])


def write_series():
    walks = np.random.default_rng(2).normal(size=(100, 4)).cumsum(axis=0)
    table = pd.DataFrame(walks, columns=list("abcy")).assign(when=pd.date_range("2020-01-01", periods=100))
    table.to_csv("t.csv", index=False)
    return table


def test_triplicates_with_random_labels_show_no_skill(run_vrm):
    rng = np.random.default_rng(0)
    group_ids = rng.permutation(90) // 3
    X = rng.normal(size=(30, 5))[group_ids] + 0.02 * rng.normal(size=(90, 5))
    table = pd.DataFrame(X).add_prefix("v")
    table.assign(y=np.array(["a", "b"])[group_ids % 2]).to_csv("t.csv", index=False)
    result = run_vrm("fit t.csv --target y --out m.vrm")
    assert "replicates found" in result.out and "--dependence none" in result.out
    assert parse_errors(result)[0] > 23  # three standard errors below 50%, for 30 samples
    assert parse_errors(run_vrm("fit t.csv --target y --out m.vrm --dependence none"))[0] < 10


def test_unrelated_random_walks_show_no_skill(run_vrm):
    write_series()
    result = run_vrm("fit t.csv --target y --out m.vrm")
    assert "neighboring rows are similar" in result.out and "not clearly better" in result.err
    assert "Permutation importance: not shown" in result.out
    assert parse_block_error(result) > 1.5 * parse_errors(result)[0]
    shown = run_vrm("show m.vrm")
    assert parse_block_error(shown) == parse_block_error(result) and "not clearly better" in shown.out
    serial = run_vrm("fit t.csv --target y --out m.vrm --dependence serial")
    assert parse_errors(serial)[0] > 1.5 * parse_errors(result)[0] and "new block" not in serial.out


def test_table_sorted_by_site_is_estimated_as_independent_rows(run_vrm):
    rng = np.random.default_rng(0)
    X = np.repeat(rng.normal(size=(15, 3)), 8, axis=0) + 0.5 * rng.normal(size=(120, 3))
    y = 2 * X[:, 0] + X[:, 1] + 0.3 * rng.normal(size=120)
    pd.DataFrame(X).add_prefix("v").assign(y=y).to_csv("t.csv", index=False)
    result = run_vrm("fit t.csv --target y --out m.vrm --report r.html")
    assert "neighboring rows are similar" in result.out and "not clearly better" not in result.err
    assert parse_errors(result) == parse_errors(run_vrm("fit t.csv --target y --out m.vrm --dependence none"))
    assert f"new block of it: {parse_block_error(result):g}" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["hive", "donor_id"])
def test_subjects_with_random_labels_show_no_skill(run_vrm, name):
    rng, subjects = np.random.default_rng(0), np.arange(150) // 5
    table = pd.DataFrame({name: subjects + 1, "v": rng.normal(size=150)})
    table.assign(y=rng.choice(["a", "b"], 30)[subjects]).to_csv("t.csv", index=False)
    result = run_vrm("fit t.csv --target y --out m.vrm")
    assert f"'{name}' labels subjects, so the 150 rows are held out as 30 groups" in result.out
    assert parse_errors(result)[0] > 23  # three standard errors below 50%, for 30 subjects
    assert load_model("m.vrm").schema_.group_column.name == name


def test_forecasts_train_on_earlier_rows_and_tune_on_contiguous_blocks(run_vrm, monkeypatch):
    table = write_series().assign(a=np.arange(100) + 0.5).sample(frac=1, random_state=0)
    table.to_csv("t.csv", index=False)
    calls, fit = [], AutoVicinalSVR.fit

    def record_fit(self, X, y, groups=None):
        calls.append((X[:, 0], groups))
        return fit(self, X, y, groups=groups)

    monkeypatch.setattr(AutoVicinalSVR, "fit", record_fit)
    assert "Cross-validated on 60 rows" in run_vrm("fit t.csv --target y --out m.vrm --order when").out
    assert [len(days) for days, _ in calls] == [100, 40, 60, 80]
    for days, groups in calls:
        assert list(groups) == list(days.astype(int) * 5 // len(days))
    refitted = clone(load_model("m.vrm")).fit(table[:30], table["y"][:30])
    assert refitted.predict(table.drop(columns="when")).shape == (100,)


def test_order_column_is_a_feature_only_with_keep(run_vrm):
    write_series()[:12].assign(when=np.arange(12) / 2).to_csv("t.csv", index=False)
    assert "Ignored (orders the rows): when" in run_vrm("fit t.csv --target y --out m.vrm --order when").out
    assert (
        "Numbers: a, b, c, when" in run_vrm("fit t.csv --target y --out m.vrm --order when --keep when").out
    )
    assert "cannot be given to both" in run_vrm("fit t.csv --target y --out m.vrm --order y").err
