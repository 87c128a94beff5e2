"""`vrm fit` and `vrm predict`, from file to file."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

from vrmfuzzy import AutoVicinalSVC, VicinalSVC, VicinalSVR, load_model, save_model
from vrmfuzzy.exceptions import FitError

PENGUINS = Path(__file__).parents[2] / "data" / "penguins.csv"
TINY_CSV = "x,y\n0.1,a\n0.3,a\n2.1,b\n2.4,b\n"


def parse_csv(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def write_file(name, text):
    Path(name).write_text(text, encoding="utf-8")


@pytest.fixture
def tiny_files(run_vrm):
    write_file("t.csv", TINY_CSV)
    save_model(VicinalSVC().fit(pd.DataFrame({"x": [0.1, 0.3, 2.1, 2.4]}), list("aabb")), "m.vrm")


def test_penguins_fit_and_predict(run_vrm):
    result = run_vrm("fit --target Species --out m.vrm", PENGUINS)
    assert (result.status, result.err) == (0, "")
    error, baseline = map(float, re.findall(r": ([\d.]+)%", result.out))
    assert error < 3
    assert baseline == pytest.approx(100 * (1 - 152 / 344), abs=0.05)

    predictions, inputs = parse_csv(run_vrm("predict m.vrm", PENGUINS).out), parse_csv(PENGUINS.read_text())
    assert predictions[inputs.columns].equals(inputs)
    assert (predictions["prediction"] == inputs["species"]).mean() > 0.97
    np.testing.assert_allclose(predictions.filter(like="probability_").astype(float).sum(axis=1), 1)
    assert list(load_model("m.vrm").predict(pd.read_csv(PENGUINS))) == list(predictions["prediction"])


def test_regression_with_measurement_errors(run_vrm):
    rng = np.random.default_rng(0)
    x, errors = rng.uniform(0, 3, 40), rng.uniform(0.02, 0.1, 40)
    table = pd.DataFrame({"x": rng.normal(x, errors), "e_x": errors, "y": 0.001 * np.sin(x), "y SE": 1e-5})
    table.loc[0, "e_x"] = -999
    table.to_csv("t.csv", sep=";", decimal=",", index=False)
    result = run_vrm("fit t.csv --target y --missing -999 --out m.vrm")
    assert "Error bars: x +/- e_x, y +/- y SE" in result.out
    error, baseline = map(float, re.findall(r"(?:rows|mean): (\S+)", result.out))
    assert error < baseline / 2

    write_file("new.csv", "X,E_X\n1.5,0.05\n-999,-999\n")
    assert run_vrm("predict m.vrm new.csv --out wide.csv --coverage 0.95").out == ""
    wide = pd.read_csv("wide.csv")
    narrow = pd.read_csv(io.StringIO(run_vrm("predict m.vrm new.csv --coverage 0.5").out))
    assert wide["prediction"][0] == pytest.approx(0.001, rel=0.1)
    assert ((wide["lower"] < narrow["lower"]) & (narrow["upper"] < wide["upper"])).all()


def test_noise_is_not_reported_as_skill(run_vrm):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(40, 5))).add_prefix("x").assign(y=np.repeat(["a", "b"], 20))
    table.to_csv("t.csv")  # with row numbers, which would leak the class
    assert "not clearly better" in run_vrm("fit t.csv --target y --out m.vrm").err


def test_fit_with_two_rows_per_class_is_byte_reproducible(run_vrm):
    write_file("t.csv", TINY_CSV)
    assert "Estimated error on new rows" in run_vrm("fit t.csv --target y --out m.vrm --balanced").out
    run_vrm("fit t.csv --target y --out again.vrm --balanced")
    assert Path("m.vrm").read_bytes() == Path("again.vrm").read_bytes()
    assert list(parse_csv(run_vrm("predict m.vrm t.csv").out)["prediction"]) == list("aabb")


def test_two_groups_give_a_model_but_no_estimate(run_vrm):
    write_file("t.csv", "x,batch,y\n1.5,p,a\n2.5,p,b\n1,q,a\n4,q,b\n")
    assert "Estimated error: unknown" in run_vrm("fit t.csv --target y --group batch --out m.vrm").out
    assert list(load_model("m.vrm").classes_) == ["a", "b"]


def test_libsvm_features_are_aligned_by_index(run_vrm):
    write_file("train", "+1 1:1 3:2\n+1 1:1.2 3:2.1\n+1 1:0.9 3:1.8\n-1 2:1\n-1 2:1.3\n-1 2:0.8\n")
    write_file("test", "-1 2:1 9:5\n")
    run_vrm("fit train --out m.vrm")
    result = run_vrm("predict m.vrm test")
    assert list(parse_csv(result.out)["prediction"]) == ["-1"]
    assert "1 of 1 predictions" in result.err


def test_ambiguous_libsvm_first_index_requires_options(run_vrm):
    write_file("train", "+1 1:1 3:2\n+1 1:1.2 3:2.1\n+1 1:0.9 3:1.8\n-1 2:1\n-1 2:1.3\n-1 2:0.8\n")
    write_file("test", "+1 2:1 4:2\n-1 3:1\n")
    run_vrm("fit train --out m.vrm")
    assert "--first-index for this file and --training-first-index" in run_vrm("predict m.vrm test").err
    assert "2 of 2 predictions" in run_vrm("predict m.vrm test --first-index 1 --training-first-index 0").err


def test_libsvm_queries_are_groups_by_default(run_vrm):
    """A query's rows are near-duplicates with a random label, so only leakage could predict it."""
    rng = np.random.default_rng(0)
    centers, labels = rng.normal(size=(20, 4)), rng.permutation([0, 1] * 10)
    queries = np.arange(80) // 4
    dump_svmlight_file(rng.normal(centers[queries], 0.01), labels[queries], "train", query_id=queries)
    grouped, ungrouped = (
        run_vrm(f"fit train --out m.vrm {flags}").out for flags in ("", "--ignore qid --dependence none")
    )
    assert "Groups: qid, 20 groups" in grouped
    error, leaked_error = (float(re.search(r"new rows: ([\d.]+)%", out)[1]) for out in (grouped, ungrouped))
    assert leaked_error < 10 < 25 < error


def test_option_may_be_repeated_with_same_value(run_vrm, tiny_files):
    assert run_vrm("predict m.vrm t.csv --sep , --sep ,").out == run_vrm("predict m.vrm t.csv").out != ""


def test_markup_and_control_characters_in_names_are_escaped(run_vrm):
    name = "[red]$a<b/ 汉字\x1b[2J"
    write_file("t.csv", TINY_CSV.replace("x", name).replace(",a", ",=1+1").replace(",b", ",[/]"))
    result = run_vrm("fit t.csv --target y --out m.vrm")
    assert "[red]$a<b/ 汉字\\x1b[2J" in result.out
    assert "\x1b" not in result.out + result.err
    predictions = parse_csv(run_vrm("predict m.vrm t.csv").out)
    assert list(predictions["prediction"]) == ["'=1+1", "'=1+1", "[/]", "[/]"]
    assert predictions.columns[0] == name


def test_no_input_column_is_overwritten(run_vrm, tiny_files):
    write_file("t.csv", "id,x,prediction\n007,0.20,old\n")
    assert run_vrm("predict m.vrm t.csv").out == "id,x,input_prediction,prediction\n007,0.20,old,a\n"


def test_estimator_without_feature_names_matches_columns_by_position(run_vrm, tiny_files):
    X = np.array([[0.0, 1], [1, 5], [2, 2], [3, 7]])
    save_model(model := VicinalSVR().fit(X, X[:, 0]), "m.vrm")
    write_file("new.csv", "0.5,1\n2.5,6\n")
    predictions = parse_csv(run_vrm("predict m.vrm new.csv --no-header").out)
    np.testing.assert_allclose(predictions["prediction"].astype(float), model.predict([[0.5, 1], [2.5, 6]]))
    write_file("new.csv", "a,b,c\n1,2,3\n")
    assert "exactly its 2 columns" in run_vrm("predict m.vrm new.csv").err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit none.csv --target y --out new.vrm", "none.csv: No such file"),
        ("fit t.csv --out new.vrm", "--target. There are: x, y"),
        ("fit t.csv --target y --out ./t.csv", "is an input"),
        ("fit t.csv --target y --out other.csv", "has a table extension"),
        ("fit t.csv --target y --out none/new.vrm", "no directory none"),
        ("fit t.csv --target y --out .", "is a directory"),
        ("fit t.csv --target y --out new.vrm --held-out t.csv", "is an input.*--held-out"),
        ("fit t.csv --target y --out new.vrm --held-out new.xlsx", "written as CSV"),
        ("fit t.csv --target y --out new.vrm --report none/r.html", "no directory none"),
        ("fit t.csv --target y --out new.vrm --report r.pdf", "Try --report r.html"),
        ("fit t.csv --target y --out r.html --report ./r.html", "--out and --report both name"),
        ("show t.csv", "t.csv is not a vrmfuzzy model file"),
        ("fit t.csv --target y --out new.vrm --error x", "FEATURE=COLUMN"),
        ("fit t.csv --target x --out new.vrm --balanced", "--balanced is for classification"),
        ("fit t.csv --target y --out new.vrm --encoding latin99", "not a text encoding"),
        ("fit t.csv --target y --out new.vrm --sep ab", "--sep must be"),
        ("fit t.csv --target x --target y --out new.vrm", "--target takes one value.*'x' and 'y'"),
        ("fit t.csv --target y --task regression --task classification --out new.vrm", "--task takes one"),
        ("compare t.csv --target y --group x --group y", "--group takes one"),
        ("predict m.vrm t.csv --skip-rows 1 --skip-rows 0", "--skip-rows takes one"),
        ("predict m.vrm t.csv --first-index 2", "must be 0 or 1"),
        ("predict m.vrm t.csv --first-index 0", "is for LIBSVM files"),
        ("predict m.vrm t.csv --training-first-index 0", "is for a LIBSVM file"),
        ("predict m.vrm t.csv --out m.vrm", "is an input"),
        ("predict m.vrm t.csv --out new.xlsx", "written as CSV"),
        ("predict m.vrm t.csv --coverage 90", "between 0 and 1"),
        ("predict m.vrm t.csv --coverage 0.9", "gives none"),
        ("predict m.vrm t.csv --no-header", "lacks: 'x'"),
        ("predict t.csv m.vrm", "t.csv"),
    ],
)
def test_invalid_input_prints_one_line_and_writes_nothing(run_vrm, tiny_files, command, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run_vrm(command)
    assert (result.status, result.out) == (2, "")
    assert re.match(f"Error: .*{message}", result.err.splitlines()[-1])
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_unwritable_directory_is_rejected_before_fit(run_vrm, tiny_files, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # root could write anywhere
    result = run_vrm("fit t.csv --target y --out new.vrm")
    assert (result.status, result.out) == (2, "")
    assert "permission denied" in result.err


@pytest.mark.parametrize(("exception", "status"), [(KeyboardInterrupt, 130), (FitError, 1), (MemoryError, 1)])
def test_failed_fit_preserves_existing_model_file(run_vrm, tiny_files, monkeypatch, exception, status):
    def raise_exception(*args, **kwargs):
        raise exception

    before = Path("m.vrm").read_bytes()
    monkeypatch.setattr(AutoVicinalSVC, "fit", raise_exception)
    assert run_vrm("fit t.csv --target y --out m.vrm").status == status
    assert Path("m.vrm").read_bytes() == before


def run_predict(stdout):
    command = [sys.executable, "-m", "vrmfuzzy", "predict", "m.vrm", "t.csv"]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, check=False)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_full_disk_exits_with_status_2(tiny_files):
    with Path("/dev/full").open("w") as full:
        result = run_predict(full)
    assert result.returncode == 2
    assert result.stderr.endswith("No space left on device.\n")


def test_closed_pipe_prints_no_error(tiny_files):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    result = run_predict(write_fd)
    os.close(write_fd)
    assert [line.split(":")[0] for line in result.stderr.splitlines()] == ["Table"]
