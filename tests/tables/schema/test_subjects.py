"""Tests of the rule that finds a column of subjects."""

import numpy as np
import pandas as pd
import pytest

from vrmfuzzy import AutoVicinalSVR, infer_schema
from vrmfuzzy.model_selection.dependence.detection import detect_dependence
from vrmfuzzy.model_selection.dependence.mode import DependenceMode
from vrmfuzzy.model_selection.observations import Observations

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
SUBJECTS, VISITS = np.divmod(np.arange(180), 6)
OFFSETS, NOISE = RNG.normal(size=30)[SUBJECTS], 0.5 * RNG.normal(size=180)
BASE = {"x": VISITS + RNG.random(180), "y": 3 * VISITS + OFFSETS + NOISE}
WORDS = np.array([first + second for first in "bcdfgh" for second in "aeiou"])[SUBJECTS]


def find_group(columns, **options):
    """Return the name and the role of the inferred group column, or None."""
    schema = infer_schema(pd.DataFrame(columns), "y", **options)
    assert not schema.questions
    return (column := schema.group_column) and (column.name, column.role)


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("kiln", SUBJECTS + 1, "feature"),
        ("Tier", SUBJECTS + 101.0, "feature"),
        ("ear tag", RNG.choice(np.arange(3000, 9000), 30, replace=False)[SUBJECTS], "feature"),
        ("rater", [f"R-{subject}" for subject in SUBJECTS], "feature"),
        ("horse", WORDS, "group"),
        ("patient_id", SUBJECTS + 10**18, "group"),
        ("Participant", WORDS, "group"),
    ],
)
def test_subject_column_groups_rows(load, name, values, role, is_shuffled):
    frame = pd.DataFrame({name: values} | BASE).sample(frac=1, random_state=0)
    frame = frame if is_shuffled else frame.sort_index()
    assert find_group(frame) == (name, role)
    table = load(frame.to_csv(index=False))
    assert list(table.groups) == list(pd.factorize(frame[name])[0])
    assert (name in table.features) == (role == "feature")


def test_row_number_does_not_mask_subjects():
    assert find_group({"id": np.arange(180), "kiln": SUBJECTS + 1} | BASE) == ("kiln", "feature")


@pytest.mark.parametrize(
    ("name", "values", "effect"),
    [
        ("level", SUBJECTS + 1, np.sin(SUBJECTS / 3)),
        ("level", SUBJECTS + 1, 4.0 * (SUBJECTS > 9)),
        ("level", SUBJECTS + 1, 4.0 * (SUBJECTS == 9)),
        ("kiln", SUBJECTS + 1, 0),
        ("fish", counts := RNG.poisson(6, 180), counts),
        ("age", SUBJECTS + 1, OFFSETS),
        ("dose_mg", SUBJECTS + 1, OFFSETS),
        ("vintage", SUBJECTS + 1980, OFFSETS),
        ("treatment", VISITS + 1, 3 * (VISITS % 2)),
        ("town", WORDS, OFFSETS),
    ],
)
def test_ordinary_feature_does_not_group_rows(name, values, effect):
    assert find_group({name: values, "x": RNG.random(180), "y": effect + NOISE}) is None


def test_subjects_numbered_by_class_are_not_a_feature():
    columns = {"x": BASE["x"], "y": np.where(SUBJECTS < 15, "control", "treated")}
    assert find_group({"rat": SUBJECTS + 1} | columns) == ("rat", "group")
    (question,) = infer_schema(pd.DataFrame({"kiln": SUBJECTS + 1} | columns), "y").questions
    assert "group='kiln'" in question.message and "keep=['kiln']" in question.message


def test_id_of_the_class_is_not_a_group():
    assert find_group({"species_id": SUBJECTS, "x": BASE["x"], "y": WORDS}) is None


@pytest.mark.parametrize("name", ["kiln", "patient_id"])
def test_options_override_subjects(load, name):
    columns = {name: SUBJECTS + 1, "batch": VISITS} | BASE
    for options in {"keep": name}, {"categorical": name}, {"ignore": name}, {"order": "batch"}:
        assert find_group(columns, **options) is None
    assert find_group(columns, group="batch") == ("batch", "group")
    assert find_group(columns, feature="x") == (name, "group")
    rows = Observations.from_table(load(columns))
    assert detect_dependence(rows).group_ids.max() == 29
    for mode in DependenceMode.none, DependenceMode.serial:
        assert detect_dependence(rows, mode).observations.groups is None
    specified = Observations.from_table(load(columns, group=name))
    assert detect_dependence(specified, DependenceMode.none).group_ids.max() == 29


def test_schema_keeps_subjects_unless_an_option_overrides_it():
    columns = {"kiln": SUBJECTS + 1} | BASE
    schema = infer_schema(pd.DataFrame(columns), "y")
    assert find_group(columns, schema=schema) == ("kiln", "feature")
    assert find_group(columns, schema=schema, keep="kiln") is None


def test_auto_estimator_uses_subjects_as_groups():
    X, y = pd.DataFrame({"kiln": SUBJECTS + 1, "x": BASE["x"]}), BASE["y"]
    expected = AutoVicinalSVR(random_state=0).fit(X, y, groups=SUBJECTS).predict_interval(X)
    np.testing.assert_array_equal(AutoVicinalSVR(random_state=0).fit(X, y).predict_interval(X), expected)
