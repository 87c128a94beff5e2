"""A schema survives its file, options override it, and an invalid file gets a message with its line."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from vrmfuzzy import infer_schema, limits
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.schema.schema_file import format_schema

N_SAMPLES = 40
RNG = np.random.default_rng(6)
A, B, C, D = RNG.uniform(1, 9, (4, N_SAMPLES)).round(3)
FRAME = pd.DataFrame(
    {
        "id": np.arange(N_SAMPLES),
        "mass": A,
        "2SE": B / 20,
        "lead": np.maximum(B, 3),
        "lead_detected": B > 3,
        "zinc": ["<LOD", *C[1:]],
        "zinc_LOD": 0.5,
        "length": [f"{value} ± 0.1 mm" for value in D],
        "depth": [-999, *A[:0:-1]],
        "strain": ["AaBb", "aabb"] * 20,
        "batch": np.arange(N_SAMPLES) // 4,
        "y": C + D,
        "y_lo": C + D - A / 9,
        "y_hi": C + D + B / 9,
    }
)
OPTIONS = {"group": "batch", "error": {"depth": "5%"}, "missing": ["lost"]}


@pytest.fixture
def infer_from_text(tmp_path):
    def infer(text, frame=FRAME, **options):
        (path := tmp_path / "schema.yaml").write_text(text, encoding="utf-8")
        return infer_schema(frame, schema=path, **options)

    return infer


def get_roles(schema):
    return {column.name: column.role for column in schema}


def test_schema_survives_its_file_and_reuse(infer_from_text):
    schema = infer_schema(FRAME, "y", **OPTIONS)
    assert set(get_roles(schema).values()) == {"ignored", "feature", "error", "censoring", "group", "target"}
    assert all(column.evidence for column in schema)
    assert infer_from_text(format_schema(schema)) == infer_schema(FRAME, schema=schema) == schema


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.text(min_size=1, max_size=200) | st.sampled_from(["1", "no", "<<", "a: b", "#", "1e3", "~", "null"])
)
def test_any_column_name_survives_the_file(infer_from_text, name):
    frame = pd.DataFrame({f"{name}": A, "spread of it": B / 9, "the target": C})
    if (subject := infer_schema(frame).columns[0].name) == "":
        return
    schema = infer_schema(frame, "the target", error={subject: "spread of it"})
    assert infer_from_text(format_schema(schema), frame) == schema


def test_frame_with_unusual_dtypes_has_a_schema():
    columns = {"list": [[i] for i in range(N_SAMPLES)], "sparse": pd.arrays.SparseArray(A), 2: C}
    schema = infer_schema(pd.DataFrame(columns | {"duration": pd.to_timedelta(B, "min")}), 2)
    assert [(column.role, column.unit) for column in schema] == [
        ("ignored", ""),
        ("feature", ""),
        ("target", ""),
        ("feature", "s"),
    ]


def test_edits_apply_and_omitted_columns_are_inferred(infer_from_text):
    text = "columns:\n  ID: Feature\n  y: {role: target}\n  depth: {sentinels: []}\n  2SE: ignored\n"
    schema = infer_from_text(text + "  batch: {role: error, describes: mass, sigmas: 4, form: percent}\n")
    assert [schema[name].role for name in ("id", "2SE", "y_lo")] == ["feature", "ignored", "error"]
    assert schema["depth"].sentinels == ()
    assert str(schema["mass"].error_bar) == "batch % of the value / 4"


def test_options_override_the_schema():
    schema = infer_schema(FRAME, "y", **OPTIONS)
    roles = get_roles(infer_schema(FRAME, "mass", schema=schema, keep="id", ignore="lead", group="strain"))
    expected = {"mass": "target", "y": "feature", "id": "feature", "strain": "group", "batch": "feature"}
    assert roles.items() >= (expected | {"lead": "ignored", "lead_detected": "ignored"}).items()
    assert str(infer_schema(FRAME, schema=schema, error={"mass": "+-2"})["mass"].error_bar) == "2"


@pytest.mark.parametrize("has_schema", [False, True])
def test_feature_option_keeps_only_those_features_and_their_errors(has_schema):
    schema = infer_schema(FRAME, "y") if has_schema else None
    roles = get_roles(infer_schema(FRAME, "y", feature=["mass", "id"], schema=schema))
    used = [name for name, role in roles.items() if role != "ignored"]
    assert used == ["id", "mass", "mass 2SE", "y", "y_lo", "y_hi"]


@pytest.mark.parametrize(
    "columns",
    [{"score": 2 * C}, {"price": [99.99, np.nan, *(15 + A[2:])]}, {"a_sd": B / 9, "a_se": B / 20}],
    ids=lambda columns: next(iter(columns)),
)
def test_open_question_stays_open_in_the_file(infer_from_text, columns):
    schema = infer_schema(frame := pd.DataFrame({"a": A, "y": C} | columns), "y")
    assert len(schema.questions) == 1
    assert "# Open question: " in (text := format_schema(schema))
    assert infer_from_text(text, frame).questions == schema.questions


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("colums:\n  a: feature", "line 1: unknown key 'colums'. Did you mean 'columns'"),
        ("columns: [mass]", "line 1: columns must map"),
        ("columns:\n  mass:\n    rol: feature", "line 3: unknown key 'rol'. Did you mean 'role'"),
        ("columns:\n  mass:\n    role: input", "line 3: the role of 'mass' must be one of feature"),
        ("columns:\n  mas: ignored", "line 2: the table has no column 'mas'"),
        ("columns:\n  mas: feature", "line 2: the table has no column 'mas'. Did you mean 'mass'"),
        (
            "columns:\n  mass: {sentinels: [none]}",
            "line 2: the sentinels of 'mass' must be a list of numbers",
        ),
        ("columns:\n  batch: error", "line 2: 'batch' needs `describes:`"),
        ("columns:\n  batch: {role: error, describes: mass, form: flags}", "line 2: the form of 'batch'"),
        ("columns:\n  batch: {role: error, describes: mass, sigmas: 0}", "a positive number"),
        ("columns:\n  batch: {role: error, describes: strain}", "not a numeric feature"),
        ("columns:\n  y: target\n  mass: target", "line 3: both 'y' and 'mass' have the role target"),
        ("columns:\n  y: target\n y", "line 3: this is not valid YAML"),
        ("", "expected keys such as `columns:`"),
        pytest.param("#" * (limits.MAX_SCHEMA_BYTES + 1), "a schema may hold at most", id="size"),
    ],
)
def test_invalid_file_raises(infer_from_text, text, message):
    with pytest.raises(InputError, match=message):
        infer_from_text(text)
