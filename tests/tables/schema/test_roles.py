"""Tests of column role inference."""

import numpy as np
import pytest

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.parsing import numbers
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget

pytestmark = pytest.mark.filterwarnings("error")

N_SAMPLES = 24
RNG = np.random.default_rng(0)
BASE = {"x": RNG.normal(size=N_SAMPLES).round(2), "y": ["a"] * 12 + ["b"] * 12}
COUNTER = np.arange(1, N_SAMPLES + 1)
RANDOM_INTEGERS = RNG.choice(np.arange(100, 9000), N_SAMPLES, replace=False)
VALUES = RNG.normal(size=N_SAMPLES).round(3)
ERRORS = RNG.uniform(0.1, 0.5, N_SAMPLES).round(2)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("No.", COUNTER, "id"),
        ("Run", COUNTER, "id"),
        ("", COUNTER - 1, "id"),
        ("sample", RNG.permutation(COUNTER) + 100, "id"),
        ("PatientID", RANDOM_INTEGERS, "id"),
        ("OBJID", RANDOM_INTEGERS + 10**18, "id"),
        ("Sample No.", RANDOM_INTEGERS, "id"),
        ("id", [*RANDOM_INTEGERS[1:], "17b"], "id"),
        ("tag", [f"S{value}" for value in COUNTER], "names"),
        ("when", [f"2024-01-{value % 3 + 10}" for value in COUNTER], "date"),
        ("when", [f"{value % 3 + 1}.1.2024 10:30" for value in COUNTER], "date"),
        ("when", [f"{value % 3 + 1} January 2024" for value in COUNTER], "date"),
        ("Date", 45_000 + COUNTER // 4, "date"),
        ("seen", ["lid was not closed", "left in the sun"] + [""] * 22, "names or free text"),
        ("lab", ["Oslo"] * N_SAMPLES, "constant"),
        ("spare", [""] * N_SAMPLES, "empty"),
    ],
)
def test_excluded_columns_are_reported(load, name, values, reason):
    table = load({name: values} | BASE)
    assert list(table.features) == ["x"]
    assert table.notes[-1].startswith(f"Ignored ({reason}")
    assert name in table.notes[-1]


@pytest.mark.parametrize(
    "name",
    [
        "mass",
        "lipid",
        "ID (mm)",
        "cell number",
        "quality index",
        "price",
        "amount_paid",
        "grid",
        "winning bid",
    ],
)
def test_integer_measurements_are_not_ids(load, name):
    assert list(load({name: RANDOM_INTEGERS} | BASE).features[name]) == list(RANDOM_INTEGERS)


@pytest.mark.parametrize(("name", "start"), [("dose", 1), ("NaCl (mM)", 0), ("Jahr", 2001), ("heat", 20)])
def test_parameter_sweep_is_a_feature(load, name, start):
    assert name in load({name: COUNTER - 1 + start} | BASE).features


@pytest.mark.parametrize(
    ("name", "values"), [("n", COUNTER), ("X", COUNTER), ("Trial", 1 + COUNTER * 3 // 4), ("key", COUNTER**2)]
)
def test_possible_row_number_is_asked_about_only_if_it_predicts_the_target(load, name, values):
    with pytest.raises(InputError, match=rf"'{name}' may only number the rows.*ignore=.*keep="):
        load({name: values} | BASE)
    assert not load({name: values} | BASE | {"y": ["a", "b"] * 12}).schema.questions


def test_numbers_in_an_unknown_notation_are_asked_about(load):
    durations = [f"{minutes}:{minutes % 50 + 10}" for minutes in COUNTER + 10]
    with pytest.raises(InputError, match=r"line 2, column 'lap': .* notation .*ignore=\['lap'\]"):
        load({"lap": durations} | BASE)


def test_every_marker_of_a_column_is_asked_about_at_once(load):
    with pytest.raises(InputError, match=r"missing=\['T', 'M'\]"):
        load({"rain": ["T", "M", *VALUES[2:]]} | BASE)


def test_name_alone_excludes_nothing(load):
    columns = {"sales_to_date": 30_000.5 + RANDOM_INTEGERS, "remark": ["ok", "fail"] * 12}
    columns |= {"tube": RNG.permutation(COUNTER), "period": ["1960-64", "1965-69", "1970-74"] * 8}
    columns |= {"grade": ["10-10-10", "20-20-20"] * 12, "children": ["0", "1", "2", "3+"] * 6}
    assert list(load(columns | BASE).features) == [*columns, "x"]


def test_options_override_inferred_roles(load):
    table = load(
        {"n": COUNTER, "zip": ["01", "1", "2"] * 8} | BASE, keep=("N",), categorical=("zip",), ignore=("x",)
    )
    assert list(table.features) == ["n", "zip"]
    assert set(table.features["zip"]) == {"01", "1", "2"}
    with pytest.raises(InputError, match="both"):
        load(BASE, ignore=("y",))
    with pytest.raises(InputError, match="Did you mean 'mass'"):
        load({"mass": VALUES} | BASE, ignore=("mas",))


@pytest.mark.parametrize(
    "levels", [["AA", "Aa", "aa"], ["-", "+", "++"], ["5 mg", "10 mg", "none"], ["0-9", "10-19", "20+"]]
)
def test_distinct_categories_are_not_merged(load, levels):
    assert load({"level": levels * 8} | BASE).features["level"].nunique() == 3


@pytest.mark.parametrize(
    "values",
    [["lost"] * 16 + list(ERRORS[:8]), [f"~{value}" for value in VALUES], ["12 kg", *VALUES[1:]]],
)
def test_malformed_numbers_raise_instead_of_becoming_categories(load, values):
    with pytest.raises(InputError, match=r"line 2, column 'lead'.*`categorical="):
        load({"lead": values} | BASE)


def test_group_column_is_not_a_feature_and_missing_groups_are_distinct(load):
    table = load({"batch": ["p", "p ", "q", "", "", "q"] * 4} | BASE, group="batch")
    assert list(table.features) == ["x"]
    assert table.groups[2] == table.groups[5]
    assert table.groups[3] != table.groups[4]


@pytest.mark.parametrize(
    ("values", "target_type"),
    [
        ([0, 1] * 12, ClassificationTarget),
        (RANDOM_INTEGERS, RegressionTarget),
        ([0.5, 1, 2] * 8, RegressionTarget),
    ],
)
def test_task_is_inferred_from_target(load, values, target_type):
    table = load(BASE | {"y": values})
    assert (type(table.target), list(table.target.written)) == (target_type, list(values))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, 2, 3] * 8, "task='classification'.*task='regression'"),
        ([*VALUES[1:], "failed"], "line 25, column 'y'"),
        (["a"] * N_SAMPLES, "nothing to learn"),
        ([f"S{value}" for value in COUNTER], "24 classes in 24 rows"),
        ([*RANDOM_INTEGERS[1:], RANDOM_INTEGERS[1:].sum()], "line 25.*totals"),
    ],
)
def test_ambiguous_or_invalid_target_raises(load, values, message):
    with pytest.raises(InputError, match=message):
        load(BASE | {"y": values})


def test_class_labels_preserve_their_text(load):
    assert list(load(BASE | {"y": ["001", "1", "02"] * 8}).target.written[:3]) == ["001", "1", "02"]
    with pytest.warns(UserWarning, match=r"missing=\['NA'\]"):
        assert list(load(BASE | {"y": ["NA", "None", "EU"] * 8}).target.written[:3]) == ["NA", "None", "EU"]
    with pytest.warns(UserWarning, match="'cat' as 'Cat'"):
        assert set(load(BASE | {"y": ["Cat", "Dog", "Cat", "cat"] * 6}).target.written) == {"Cat", "Dog"}


def test_rows_without_a_target_are_counted(load):
    table = load(BASE | {"y": [0, 1, "NA", ""] * 6})
    assert list(table.features.index[:3]) == [2, 3, 6]
    assert any(note.startswith("Rows without a target, not used: 12 (line 4, 5,") for note in table.notes)


@pytest.mark.parametrize(
    ("feature", "error"),
    [
        ("Mass", "e_Mass"),
        ("Mass", "mass_err"),
        ("Mass", "errMass"),
        ("Mass", "Mass SE"),
        ("Mass (g)", "Mass SD (g)"),
        ("Mass", "Mass (std dev)"),
        ("Mass", "Mass +/-"),
        ("obsm", "errm"),
    ],
)
def test_error_columns_are_paired_by_name(load, feature, error):
    table = load({feature: VALUES, error: ERRORS} | BASE)
    assert table.error_columns == {feature: error}
    assert f"Error bars: {feature} +/- {error}" in table.notes
    assert load({feature: VALUES, error: ERRORS} | BASE, keep=(error,)).error_columns == {}


def test_unrelated_names_are_not_paired(load):
    assert load({"do": VALUES, "dose": ERRORS} | BASE).error_columns == {}


def test_error_option_resolves_ambiguous_pairing(load):
    columns = {"z": VALUES, "noise": ERRORS, "z_sd": ERRORS, "z_se": ERRORS} | BASE
    with pytest.raises(InputError, match=r"'z' has several error columns.*'z_sd'.*'z_se'"):
        load(columns)
    assert load(columns, error={"Z": "noise", "x": "noise"}).error_columns == {"z": "noise", "x": "noise"}


def test_target_error_is_never_a_feature(load):
    table = load(BASE | {"y": VALUES, "y_err": ERRORS})
    assert (list(table.features), list(table.target.errors)) == (["x"], list(ERRORS))
    table = load(BASE | {"y": VALUES, "y_sd": ERRORS, "y_se": ERRORS / 2}, target_error="y_se")
    assert (list(table.features), list(table.target.errors)) == (["x"], list(ERRORS / 2))
    table = load(BASE | {"y_err": ERRORS})
    assert list(table.features) == ["x"]


def test_error_of_ignored_feature_is_excluded(load):
    assert list(load({"z": VALUES, "z_err": ERRORS} | BASE, ignore=("z",)).features) == ["x"]


def test_negative_error_message_suggests_missing_option(load):
    columns = BASE | {"e_x": [0.1, -1, *ERRORS[2:]]}
    with pytest.raises(InputError, match=r"line 3, column 'e_x'.*missing=\['e_x=-1'\]"):
        load(columns)
    assert np.isnan(load(columns, missing=["e_x=-1"]).features["e_x"].iloc[1])


def test_cells_are_parsed_once(load, monkeypatch):
    """This excludes the sampled cells, which also determine the layout, decimal separator and type."""
    parsed, parse = [], numbers.parse_float_literals

    def record_parse(texts, decimal):
        parsed.extend(texts)
        return parse(texts, decimal)

    monkeypatch.setattr(numbers, "parse_float_literals", record_parse)
    values = (np.random.default_rng(0).uniform(1, 2, (3, 3000)) * [[1], [0.1], [1]]).round(9)
    table = load({"x": [f"${value}" for value in values[0]], "e_x": ["?", *values[1, 1:]], "y": values[2]})
    assert table.error_columns == {"x": "e_x"}
    assert [parsed.count(text) for text in (f"${values[0, 2001]}", str(values[1, 2001]))] == [1, 1]
