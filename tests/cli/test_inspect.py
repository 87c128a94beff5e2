"""`vrm inspect`, the schema file, and agreement between the CLI and Python."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone

from vrmfuzzy import (
    AutoVicinalSVC,
    AutoVicinalSVR,
    VicinalSVC,
    infer_schema,
    load_model,
    make_report,
    save_model,
)
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.dataset import load_table

N_SAMPLES = 40
RNG = np.random.default_rng(7)
A, B, C, D = RNG.uniform(1, 9, (4, N_SAMPLES)).round(3)
Y = (A + 2 * B + RNG.normal(size=N_SAMPLES) / 5).round(2)
FRAME = pd.DataFrame(
    {
        "sample_id": RNG.permutation(N_SAMPLES),
        "a": A.astype(np.float32),
        "a_2SE": C / 20,
        "b": [-999, *B[1:]],
        "site": RNG.choice(["north", "south", "east"], N_SAMPLES),
        "y_lim": 1 * (Y < 9),
        "y": [*np.maximum(Y, 9)[:-1], np.nan],
        "y_err": D / 20,
    }
)
AMBIGUOUS = FRAME.assign(score=3 * FRAME["y"], price=[99.99, np.nan, *(15 + D[2:])], dose=["lost", *D[1:]])


def test_inspect_prints_each_column_and_writes_nothing(run_vrm):
    FRAME.to_csv("t.csv", index=False)
    result = run_vrm("inspect t.csv --target y")
    assert (result.status, [path.name for path in Path().iterdir()]) == (0, ["t.csv"])
    for pattern in (
        r"sample_id +text +ignored +id",
        r"a_2SE +number +error of a +name",
        r"b .*-999 means missing",
    ):
        assert re.search(pattern, result.out)


@pytest.mark.parametrize("choice", [0, -1])
def test_one_message_asks_every_question_and_either_answer_fits(run_vrm, choice):
    AMBIGUOUS.to_csv("t.csv", index=False)
    result = run_vrm("fit t.csv --target y --out m.vrm")
    header, *questions = result.err.splitlines()
    assert (result.status, header, Path("m.vrm").exists()) == (
        2,
        "Error: t.csv: 3 questions need an answer.",
        False,
    )
    answers = [shlex.split(re.findall(r"--[a-z-]+ '[^']+'", line)[choice]) for line in questions]
    assert (
        run_vrm("fit t.csv --target y --out m.vrm", *(word for answer in answers for word in answer)).status
        == 0
    )


def test_edited_schema_serves_fit_compare_and_configs(run_vrm):
    AMBIGUOUS.to_csv("t.csv", index=False)
    assert "3 questions" in run_vrm("inspect t.csv --target y --out s.yaml").out
    assert "3 questions" in run_vrm("fit t.csv --schema s.yaml --out m.vrm").err
    text = Path("s.yaml").read_text().replace("undecided", "ignored")
    Path("s.yaml").write_text(text.replace("  price:\n", "  price:\n    sentinels: []\n"))
    assert run_vrm("fit t.csv --schema s.yaml --ignore site --out m.vrm").status == 0
    model = load_model("m.vrm")
    assert [column.name for column in model.schema_.select_columns("feature")] == ["a", "b", "price"]
    assert list(load_table("t.csv", schema="s.yaml").features) == ["a", "b", "site", "price", "a_2SE"]
    Path("study").mkdir()
    Path("study/c.yaml").write_text(
        "dataset: {name: table, path: ../t.csv, schema: ../s.yaml}\nmodel: {C: 1}\n"
    )
    assert run_vrm("run study/c.yaml --jobs 1").status == 0
    assert run_vrm("compare t.csv --schema s.yaml --repeats 2 --jobs 1").status == 0


@pytest.mark.parametrize("command", ["inspect t.csv --out t.csv", "inspect t.csv --out m.vrm"])
def test_inspect_overwrites_no_table_or_model(run_vrm, command):
    FRAME.to_csv("t.csv", index=False)
    assert run_vrm(command).status == 2
    assert [len(pd.read_csv(path)) for path in Path().iterdir()] == [N_SAMPLES]


@pytest.mark.filterwarnings("ignore::vrmfuzzy.exceptions.TableWarning")
def test_frame_gives_the_predictions_of_its_file(run_vrm):
    FRAME.to_csv("t.csv", index=False)
    run_vrm("fit t.csv --target y --dependence none --out m.vrm")
    run_vrm("predict m.vrm t.csv --out p.csv")
    expected, X = pd.read_csv("p.csv")["prediction"], FRAME.drop(columns="y")
    np.testing.assert_allclose(make_report(FRAME, "y", dependence="none").model.predict(X), expected, 1e-12)
    for frame in X, pl.from_pandas(X):
        model = AutoVicinalSVR().fit(frame, FRAME["y"])
        np.testing.assert_allclose(model.predict(frame), expected, 1e-12)
    assert model.schema_["a"] == load_model("m.vrm").schema_["a"]


@pytest.mark.filterwarnings("ignore::vrmfuzzy.exceptions.TableWarning")
def test_estimator_asks_and_takes_a_schema(tmp_path):
    X, y = AMBIGUOUS.drop(columns="y"), AMBIGUOUS["y"]
    with pytest.raises(InputError, match=r"(?s)3 questions.*schema=infer_schema"):
        AutoVicinalSVR().fit(X, y)
    schema = infer_schema(AMBIGUOUS, "y", ignore=["score", "dose"], keep="price")
    save_model(model := AutoVicinalSVR(schema=schema).fit(X, y, np.ones(N_SAMPLES)), tmp_path / "m.vrm")
    refitted = clone(load_model(tmp_path / "m.vrm")).fit(X, y.to_numpy())
    np.testing.assert_array_equal(refitted.predict(X), model.predict(X))


def test_explicit_error_columns_win():
    X = pd.DataFrame({"a": A, "a_err": C / 20, "b_2SE": D / 20, "b": B})
    with pytest.warns(UserWarning, match="a_err"):
        model = AutoVicinalSVR(error_columns={"a": "b_2SE"}).fit(X, Y)
    array = X[["a", "b", "b_2SE"]].to_numpy()
    np.testing.assert_allclose(
        model.predict(X), AutoVicinalSVR(error_columns={0: 2}).fit(array, Y).predict(array)
    )


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series(A > 5),
        pd.Series(A > 5, dtype="boolean"),
        pd.Series(2 * (A > 5), dtype="Int64"),
        pd.Series(2 * (A > 5)).astype("category"),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_keep_their_type(labels):
    X, expected = pd.DataFrame({"a": A, "b": B}), type(labels.tolist()[0])
    models = (
        VicinalSVC().fit(X, labels),
        AutoVicinalSVC().fit(X, labels),
        make_report(X.assign(y=labels), "y").model,
    )
    assert [type(model.predict(X).tolist()[0]) for model in models] == [expected] * 3


def test_polars_integers_keep_their_digits_and_lazy_frames_are_refused():
    frame = pl.DataFrame({"a": A, "source": [2**60 + i // 4 for i in range(39)] + [None], "y": 1 * (A > 5)})
    report = make_report(frame, "y", group="source")
    assert "11 groups" in report.html and set(report.model.predict(frame).tolist()) == {0, 1}
    with pytest.raises(InputError, match="collect"):
        AutoVicinalSVR().fit(frame.lazy(), Y)
