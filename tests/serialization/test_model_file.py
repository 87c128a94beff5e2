import io
import json
import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError

from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR, VicinalSVC, VicinalSVR, limits, load_model, save_model
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.serialization import records
from vrmfuzzy.serialization.model_file import FORMAT_VERSION
from vrmfuzzy.solvers.decision_function import DecisionFunction
from vrmfuzzy.tables.schema.error_bar import ErrorBar
from vrmfuzzy.tables.schema.limit_columns import Indicator, LimitColumns
from vrmfuzzy.tables.schema.table_schema import ColumnSchema, TableSchema

STORED_DIRECTORY = Path(__file__).parents[1] / "stored_models"
STORED_FILES = sorted(STORED_DIRECTORY.glob("*/*.vrm"))
ERROR_COLUMNS = {"mass": "e_mass"}
MODELS = [
    VicinalSVC(
        kernel="laplacian", class_weight={"a": np.float64(2)}, error_columns=ERROR_COLUMNS, standardize=True
    ),
    VicinalSVR(vicinity="hard", C=3),
    AutoVicinalSVC(error_columns=ERROR_COLUMNS),
    AutoVicinalSVR(error_columns=ERROR_COLUMNS, random_state=np.int64(3)),
]
METHODS = ("predict", "decision_function", "predict_proba", "predict_interval")
# These expose internal records, which do not support ==. The round trip compares their saved bytes instead.
STATE_NAMES = ("fitted_", "imputer_", "ensemble_")


def fit_clone(model):
    """Return a fitted clone of `model`, and its training rows with some values masked."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((30, 3)), columns=["mass", "e_mass", "长度"])
    labels = np.array(["a", "NA", "001"], dtype=object)[(3 * X["长度"]).astype(int)]
    y = labels if is_classifier(model) else X["mass"]
    return clone(model).fit(X, y), X.mask(rng.random(X.shape) < 0.2)


def collect_predictions(model, X):
    return {name: getattr(model, name)(X).tolist() for name in METHODS if hasattr(model, name)}


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.vrm"
    save_model(fit_clone(MODELS[3])[0], path)
    return path


def rewrite_document(source, destination, edit_document):
    with ZipFile(source) as old, ZipFile(destination, "w") as new:
        document = json.loads(old.read("model.json"))
        edit_document(document)
        for name in old.namelist():
            new.writestr(name, json.dumps(document) if name == "model.json" else old.read(name))
    return destination


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_round_trip_preserves_the_model(model, tmp_path):
    model, X = fit_clone(model)
    save_model(model, tmp_path / "model.vrm")
    loaded = load_model(str(tmp_path / "model.vrm"))
    assert collect_predictions(loaded, X) == collect_predictions(model, X)
    assert loaded.get_params() == model.get_params()
    documented = [
        name for name in dir(model) if re.fullmatch("[a-zA-Z].*_", name) and name not in STATE_NAMES
    ]
    assert len(documented) >= 3
    for name in documented:
        np.testing.assert_equal(getattr(loaded, name), getattr(model, name))
    save_model(loaded, tmp_path / "again.vrm")
    assert (tmp_path / "again.vrm").read_bytes() == (tmp_path / "model.vrm").read_bytes()


def test_rows_common_to_members_are_stored_once(tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 200))
    model = AutoVicinalSVC().fit(X, X[:, :40].sum(axis=1) > 0)
    members = model.ensemble_.ensemble.member_groups[0].members
    unpooled_size = sum(
        predictor.support_vectors.centres.size
        for member in members
        for predictor in member.predictors
        if isinstance(predictor, DecisionFunction)
    )
    save_model(model, tmp_path / "model.vrm")
    with ZipFile(tmp_path / "model.vrm") as archive:
        assert np.load(archive.open("pools/200.npy")).size < unpooled_size / 2
    assert collect_predictions(load_model(tmp_path / "model.vrm"), X) == collect_predictions(model, X)


def test_pooled_rows_count_toward_the_size_limit(tmp_path):
    with ZipFile(tmp_path / "oversized.vrm", "w") as archive:
        archive.writestr("model.json", json.dumps({"fitted": {"pool": "pool.npy", "rows": "rows.npy"}}))
        for name, array in {"pool.npy": np.ones((1, 20_000)), "rows.npy": np.zeros(100_000, int)}.items():
            with archive.open(name, "w") as member:
                np.save(member, array)
    with pytest.raises(InputError, match="more than the limit"):
        load_model(tmp_path / "oversized.vrm")


def test_predictions_match_in_another_process(model_path):
    code = "import sys, pandas, vrmfuzzy; model = vrmfuzzy.load_model(sys.argv[1]); "
    code += "print(model.predict(pandas.DataFrame([[0.3, 0.1, 0.5]], columns=model.feature_names_in_))[0])"
    stdout = subprocess.run([sys.executable, "-c", code, model_path], check=True, capture_output=True).stdout
    model, X = fit_clone(MODELS[3])
    assert float(stdout) == pytest.approx(
        model.predict(pd.DataFrame([[0.3, 0.1, 0.5]], columns=X.columns))[0]
    )


@pytest.mark.parametrize("path", STORED_FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
@pytest.mark.parametrize("is_resaved", [False, True])
def test_released_formats_keep_their_predictions(path, is_resaved, tmp_path):
    """Never regenerate these files. A new format gets a new directory."""
    model, expected = load_model(path), json.loads(path.with_suffix(".json").read_text())
    if is_resaved:
        save_model(model, tmp_path / "again.vrm")
        model = load_model(tmp_path / "again.vrm")
    rows = pd.read_csv(path.with_name("rows.csv"))
    actual = collect_predictions(
        model, rows if isinstance(model, TableModel) else rows[model.feature_names_in_]
    )
    assert actual.keys() >= expected.keys()
    for name, values in expected.items():
        if isinstance(values[0], str):
            assert actual[name] == values
        elif name == "predict_interval" and "1" in path.parent.name + path.stem:
            # Format 1 ignored the uncertainty of the inputs, so its intervals may only have grown.
            assert (np.subtract(actual[name], values) * [-1, 1] > -1e-5).all()
        else:
            np.testing.assert_allclose(actual[name], values, rtol=1e-5, atol=1e-6)


def test_stored_files_cover_every_record():
    """A change to any record then fails the compatibility test above."""
    stored_tags = set()
    for path in STORED_FILES:
        with ZipFile(path) as archive:
            stored_tags |= set(re.findall(r'"kind": "([a-z ]+)"', archive.read("model.json").decode()))
    sources = "".join(path.read_text() for path in Path(records.__file__).parent.glob("*.py"))
    assert set(re.findall(r'Record\(\s*"([a-z ]+)"', sources)) == stored_tags


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", b"PK\x05\x06" + bytes(18), None])
def test_foreign_and_truncated_files_raise(content, model_path, tmp_path):
    (tmp_path / "bad.vrm").write_bytes(model_path.read_bytes()[:-200] if content is None else content)
    with pytest.raises(InputError, match=r"bad\.vrm is not a vrmfuzzy model file"):
        load_model(tmp_path / "bad.vrm")


def test_newer_and_oversized_files_raise(model_path, tmp_path, monkeypatch):
    version = FORMAT_VERSION + 1
    with pytest.raises(InputError, match=rf"format {version}.*Upgrade"):
        load_model(rewrite_document(model_path, tmp_path / "new.vrm", lambda d: d.update(version=version)))
    monkeypatch.setattr(limits, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        load_model(model_path)


def test_failed_save_keeps_the_existing_file(tmp_path, monkeypatch):
    def raise_disk_full(*_, **__):
        raise OSError(28, "No space left on device")

    (tmp_path / "model.vrm").write_text("old")
    with pytest.raises(NotFittedError):
        save_model(VicinalSVC(), tmp_path / "model.vrm")
    monkeypatch.setattr(np.lib.format, "write_array", raise_disk_full)
    with pytest.raises(OSError, match=r"model\.vrm"):
        save_model(fit_clone(MODELS[1])[0], tmp_path / "model.vrm")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_unknown_attribute_is_not_saved(model_path, tmp_path):
    model = load_model(model_path)
    model.private_note = "secret"
    save_model(model, tmp_path / "model.vrm")
    assert (tmp_path / "model.vrm").read_bytes() == model_path.read_bytes()


@pytest.mark.parametrize(
    ("version", "edit_document"),
    [
        (1, lambda document: document["state"].pop("radii_")),
        (1, lambda document: document.update(version=-5)),
        (1, lambda document: document.update(estimator="VicinalSVR")),
        (FORMAT_VERSION, lambda document: document.update(version=0)),
        (FORMAT_VERSION, lambda document: document.update(version=True)),
        (FORMAT_VERSION, lambda document: document["fitted"]["training"].pop("radii")),
        (FORMAT_VERSION, lambda document: document["fitted"].update(unknown=1)),
        (FORMAT_VERSION, lambda document: document["fitted"].update(labels=["a", "b"])),
        (FORMAT_VERSION, lambda document: document["fitted"]["machine"]["kernel"].update(gamma=-1.0)),
        (FORMAT_VERSION, lambda document: document["parameters"].update(rho="wide")),
    ],
)
def test_incomplete_or_invalid_document_raises(version, edit_document, tmp_path):
    source = STORED_DIRECTORY / "1" / "svc.vrm"
    if version == FORMAT_VERSION:
        save_model(load_model(source), source := tmp_path / "current.vrm")
    load_model(rewrite_document(source, tmp_path / "same.vrm", lambda document: None))
    with pytest.raises(InputError, match="damaged"):
        load_model(rewrite_document(source, tmp_path / "edited.vrm", edit_document))


def fit_table_model():
    """Return a model that uses every field of the table records, and its training rows."""
    X = pd.DataFrame(np.random.default_rng(0).random((12, 4)), columns=["mass", "up", "down", "e_y"])
    X = X.assign(site=["a", "b", "c"] * 4, purity=[f"{i}%" for i in range(12)], batch=np.arange(12) // 2)
    bar, indicator = ErrorBar(("up", "down"), 2.0, unit_factor=0.1), Indicator("found", "no", 1)
    columns = (
        ColumnSchema(
            "mass", "feature", "number", "kg", (), (), bar, LimitColumns("l", "LOD", "LOQ", indicator)
        ),
        ColumnSchema(
            "purity", unit="%", sentinels=(-200.0,), is_blank_zero=True, is_order=True, is_group=True
        ),
        ColumnSchema("site", type="category", is_case_sensitive=True, evidence="by option"),
        *(ColumnSchema(name, "error", describes=("mass",)) for name in bar.columns),
        ColumnSchema("batch", "group"),
        ColumnSchema("y", "target", unit="%", error_bar=ErrorBar(("e_y",))),
    )
    model = TableModel(AutoVicinalSVR(), TableSchema(columns, ("lost",)), ("lost", -1.0), ".")
    return model.fit(X, X["mass"]), X


@pytest.fixture(scope="module")
def table_model_path(tmp_path_factory):
    save_model(fit_table_model()[0], path := tmp_path_factory.mktemp("saved") / "table.vrm")
    return path


def test_round_trip_preserves_the_table_model(table_model_path, tmp_path):
    (model, X), loaded = fit_table_model(), load_model(table_model_path)
    assert collect_predictions(loaded, X) == collect_predictions(model, X)
    assert loaded.encoding_ == model.encoding_
    assert loaded.fitted_.target_column == model.fitted_.target_column
    assert vars(clone(loaded)) | {"estimator": None} == vars(clone(model)) | {"estimator": None}
    save_model(loaded, tmp_path / "again.vrm")
    assert (tmp_path / "again.vrm").read_bytes() == table_model_path.read_bytes()


@pytest.mark.parametrize(
    "edit_table",
    [
        lambda table: table.pop("encoding"),
        lambda table: table.update(missing="-999"),
        lambda table: table["encoding"]["schema"]["columns"][0].update(sentinels="-999"),
        lambda table: table.update(amounts=None),
        lambda table: table["encoding"]["schema"]["columns"][0].update(role="ignored"),
        lambda table: table["encoding"]["schema"]["columns"][0].update(describes=["absent"]),
        lambda table: table["encoding"]["columns"].pop(1),
        lambda table: table["encoding"]["columns"].reverse(),
        lambda table: table["encoding"]["columns"][1].update(name="mass"),
        lambda table: table["encoding"]["columns"][1]["span"].update(low=100),
        lambda table: table["encoding"]["columns"][2].update(categories=[1, 2, 3]),
        lambda table: table["encoding"]["columns"][2].update(categories=["a", "a", "b"]),
        lambda table: table["encoding"]["schema"]["columns"][0]["error_bar"].update(columns=["up", "site"]),
        lambda table: table["encoding"]["schema"]["columns"][0]["error_bar"].update(columns=["up", "other"]),
        lambda table: table["encoding"]["schema"]["columns"][0]["error_bar"].update(sigmas=0),
    ],
)
def test_invalid_table_record_raises(edit_table, table_model_path, tmp_path):
    def edit_document(document):
        edit_table(document["table"])

    with pytest.raises(InputError, match="damaged"):
        load_model(rewrite_document(table_model_path, tmp_path / "edited.vrm", edit_document))


@pytest.fixture(scope="module", params=STORED_FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def stored_model_copy(request, tmp_path_factory):
    copy = tmp_path_factory.mktemp("fuzzed") / "model.vrm"
    copy.write_bytes(request.param.read_bytes())
    return copy


def assert_predicts_or_raises(path):
    try:
        model = load_model(path)
    except InputError as error:
        assert path.name in str(error)
        return
    if isinstance(model, TableModel):
        rows = pd.DataFrame(dict.fromkeys(model.feature_names_in_, ("1", "45", "", "999", "2")))
    else:
        rows = np.ones((5, model.n_features_in_))
    assert {len(values) for values in collect_predictions(model, rows).values()} == {5}


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=15)
@given(st.data())
def test_fuzzed_bytes(stored_model_copy, data):
    content = bytearray(stored_model_copy.read_bytes())
    for _ in range(data.draw(st.integers(1, 3))):
        content[-1 - data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    stored_model_copy.with_name("fuzzed.vrm").write_bytes(content)
    assert_predicts_or_raises(stored_model_copy.with_name("fuzzed.vrm"))


def iter_entries(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from iter_entries(node[key])


INVALID_VALUES = [..., None, -1, 0, 0.5, 10**30, np.nan, "x", [], {}, [[1]]]


def set_or_delete(node, key, value):
    node[key] = value
    if value is ...:
        del node[key]


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=60)
@given(st.randoms(use_true_random=False), st.sampled_from(INVALID_VALUES))
def test_fuzzed_documents(stored_model_copy, rng, value):
    def edit_document(document):
        set_or_delete(*rng.choice(list(iter_entries(document))), value)

    assert_predicts_or_raises(
        rewrite_document(stored_model_copy, stored_model_copy.with_name("edited.vrm"), edit_document)
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("version", [1, 2, FORMAT_VERSION])
@settings(max_examples=200)
@given(st.randoms(use_true_random=False), st.sampled_from(INVALID_VALUES))
def test_fuzzed_tables(table_model_path, version, rng, value):
    """The table's records are a small part of a document, so the test above rarely selects them."""

    def edit_document(document):
        set_or_delete(*rng.choice(list(iter_entries(document["table"]))), value)

    source = (
        table_model_path
        if version == FORMAT_VERSION
        else STORED_DIRECTORY / str(version) / "table_quantity.vrm"
    )
    assert_predicts_or_raises(
        rewrite_document(source, table_model_path.with_name("edited.vrm"), edit_document)
    )


CORRUPTIONS = [
    lambda array: array[:-1],
    lambda array: array[..., :1],
    lambda array: np.concatenate([array, array]),
    lambda array: array.T,
    lambda array: array[None],
    lambda array: array.astype(str),
    lambda array: np.full_like(array, -1),
    lambda array: np.full_like(array, 10**6),
    lambda array: np.full(array.shape, np.nan),
]


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=60)
@given(st.randoms(use_true_random=False), st.sampled_from(CORRUPTIONS))
def test_fuzzed_arrays(stored_model_copy, rng, corrupt):
    with ZipFile(stored_model_copy) as old, ZipFile(stored_model_copy.with_name("corrupted.vrm"), "w") as new:
        corrupted_name = rng.choice(old.namelist()[1:])
        np.save(buffer := io.BytesIO(), np.ascontiguousarray(corrupt(np.load(old.open(corrupted_name)))))
        for name in old.namelist():
            new.writestr(name, buffer.getvalue() if name == corrupted_name else old.read(name))
    assert_predicts_or_raises(stored_model_copy.with_name("corrupted.vrm"))
