"""All notations of an uncertain value give the same model, and similar text is not parsed as one."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from vrmfuzzy import VicinalSVR, load_model, save_model
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.tables.parsing.cells import CellFormat
from vrmfuzzy.tables.parsing.column import Column

pytestmark = pytest.mark.filterwarnings("error")

N_SAMPLES = 24
RNG = np.random.default_rng(0)
VALUES = RNG.uniform(1, 9, N_SAMPLES).round(2)
BASE = {"x": RNG.normal(size=N_SAMPLES).round(2), "y": (VALUES + RNG.normal(size=N_SAMPLES)).round(2)}
CENT, LIMIT = Decimal("0.01"), Decimal("1.00")

# Each function maps a value and its error to cells, keyed by column name.
ERROR_NOTATIONS = [
    lambda v, e: {"a": v, "a_err": e},
    lambda v, e: {"a": f"{v} ± {e}"},
    lambda v, e: {"a": f"{v}±{e}"},
    lambda v, e: {"a": f"{v}+/-{e}"},
    lambda v, e: {"a": f"{v} +- {e} mm"},
    lambda v, e: {"a": f"{v}% ± {e}%"},
    lambda v, e: {"a": f"{v}({e / CENT:.0f})"},
    lambda v, e: {"a": f"{v} ({e})"},
    lambda v, e: {"a": f"({v * 1000:.0f} ± {e * 1000:.0f})e-3"},
    lambda v, e: {"a": f"({v / 10} ± {e / 10})×10^1"},
    lambda v, e: {"a": f"{v} +{e + CENT} −{e - CENT}"},
    lambda v, e: {"a": f"{v}^{{+{e + CENT}}}_{{-{e - CENT}}}"},
    lambda v, e: {"a": f"{v} mm", "a_2SE": f"{2 * e} mm"},
    lambda v, e: {"a": v, "aerr1": e + CENT, "aerr2": CENT - e},
    lambda v, e: {"a": v, "a CI95": e * Decimal("1.96")},
    lambda v, e: {"a": v, "a_lower": v - e * Decimal("1.96"), "a_upper": v + e * Decimal("1.96")},
    lambda v, e: {"a": v, "a error (%)": f"{100 * e / abs(v):.14f}"},
]
# Each function maps a value, and whether it is an upper bound, to cells.
CENSORING_NOTATIONS = [
    lambda v, below: {"b": v, "blim": int(below)},
    lambda v, below: {"b": f"<{v}" if below else v},
    lambda v, below: {"b": f"≤ {v} ppm" if below else f"{v} ppm"},
    *(
        lambda v, below, marker=marker: {"b": marker if below else v}
        for marker in ("bdl", "n.d.", "<LOD", "ND")
    ),
    lambda v, below: {"b": "<LOD" if below else v, "b_LOD": LIMIT},
    lambda v, below: {"l_b": "<" if below else "", "b": v},
    lambda v, below: {"operator": "<" if below else "=", "b": v},
    lambda v, below: {"b": v, "b qualifier": "U" if below else ""},
    lambda v, below: {"b": v, "b_limit": below},
]


def fit_model(table):
    model = TableModel.from_schema(VicinalSVR(tol=1e-9, standardize=True), table.schema)
    return model.fit(table.features, table.target.written)


def read_text_frame(text, **options):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False, **options)


@settings(max_examples=4, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.integers(0, 1000), st.permutations(CENSORING_NOTATIONS), st.sampled_from(".,"))
def test_all_notations_give_same_predictions(load, tmp_path, seed, censoring_notations, decimal):
    rng = np.random.default_rng(seed)
    a, errors, b = (
        CENT * rng.integers(*bounds, N_SAMPLES).astype(object) for bounds in ((-300, 900), (2, 60), (1, 300))
    )
    a[a == 0], b[0], b[1] = CENT, LIMIT, CENT  # The minimum measured value is LIMIT; b[1] is below it.
    y = (a + b).astype(float).round(2)

    def predict_with_notations(format_error, format_censored):
        rows = [
            format_error(*pair) | format_censored(max(value, LIMIT), value < LIMIT)
            for *pair, value in zip(a, errors, b, strict=True)
        ]
        frame = pd.DataFrame(rows).assign(y=y).astype(str).replace(r"(?<=\d)\.", decimal, regex=True)
        text = frame.to_csv(sep=";", index=False)
        save_model(model := fit_model(load(text)).set_params(decimal=decimal), tmp_path / "m.vrm")
        raw = read_text_frame(text, sep=";")
        refitted = clone(model).fit(raw, raw["y"])
        return [
            *load_model(tmp_path / "m.vrm").predict(raw),
            *model.predict(raw[1:2]),
            *refitted.predict(raw),
        ]

    expected = predict_with_notations(ERROR_NOTATIONS[0], CENSORING_NOTATIONS[0])
    np.testing.assert_allclose(expected[N_SAMPLES:], [expected[1], *expected[:N_SAMPLES]], atol=1e-6)
    for notations in zip(ERROR_NOTATIONS, 2 * censoring_notations, strict=False):
        np.testing.assert_allclose(predict_with_notations(*notations), expected, atol=1e-6)


def parse_cells(*cells, **options):
    return Column(pd.Series(cells, name="a"), CellFormat(**options)).numbers


@pytest.mark.parametrize(
    ("cell", "value", "error"),
    [
        ("12±4", 12, 4),
        ("1234(12)", 1234, 12),
        ("6.10 (5)", 6.1, 0.05),
        ("1.23(4)e-3", 0.00123, 0.00004),
        ("1.2e-3 ± 1e-4", 0.0012, 0.0001),
        ("5.1 -0.2/+0.4", 5.1, 0.3),
        ("(12.3 ± 0.4) µg/L", 12.3, 0.4),
        ("1,234.5 (±2.5)", 1234.5, 2.5),
        ("10–22", 16, 12**0.5),
        ("-7 to 5 °C", -1, 12**0.5),
    ],
)
def test_error_and_range_notations_are_parsed(cell, value, error):
    numbers = parse_cells(cell)
    assert (numbers.values[0], numbers.errors[0]) == pytest.approx((value, error))


def test_bracketed_integer_is_absolute_error_among_decimal_errors():
    assert list(parse_cells("53.1 (10)", "48.2 (9.5)").errors) == [10, 9.5]


def test_censored_cells_convert_to_regression_target():
    numbers = parse_cells("3", "<2", ">999", "bdl", "10-20", "ND", missing=["nd"]).to_regression_target()
    np.testing.assert_array_equal(numbers.values, [3, 2, 999, 2, 15, np.nan])
    np.testing.assert_array_equal(numbers.limits, [0, 1, -1, 1, 0, 0])


def test_nondetect_uses_row_lod_or_column_minimum(load):
    table = load({"a": ["bdl", "bdl", ">999", *VALUES[3:]], "LOD": [0.5, "", *[0.4] * 22]} | BASE)
    encoded = table.encoder().fit_transform(table.features)
    assert encoded[:3, [0, 2]].tolist() == [[0.5, 1], [0.5, 1], [999, -1]]
    assert fit_model(table).encoder_.transform(read_text_frame("a,x,LOD\nbdl,0,0.7\n")).tolist() == [
        [0.7, 0, 1]
    ]
    table = load({"a": ["bdl", *VALUES[1:]]} | BASE)
    assert f"Censored values: a (1; 1 without a number, read as <{VALUES[1:].min()})" in table.notes


@pytest.mark.parametrize("exact_count", [0, 20])
def test_overlapping_ranges_are_measurements(load, exact_count):
    ages = (5 * VALUES + 10).astype(int)
    table = load(
        {"age": [*ages[:exact_count], *(f"{age - 6}-{age + 6}" for age in ages[exact_count:])]} | BASE
    )
    encoded = fit_model(table).encoder_.transform(table.features)
    np.testing.assert_allclose(
        encoded[:, [0, 2]].T, [ages, [0] * exact_count + [12**0.5] * (N_SAMPLES - exact_count)]
    )


def test_censoring_and_errors_unseen_in_training_are_handled(load):
    encoder = fit_model(load({"a": VALUES} | BASE)).encoder_
    low, loose, high, undetected = encoder.transform(read_text_frame("a,x\n<1,0\n<100,0\n>20,0\nbdl,0\n"))[
        :, 0
    ]
    assert 0.5 < low < 1 and 4 < loose < 6 and 20 < high < 30 and 0.5 < undetected < VALUES.min()
    with pytest.warns(UserWarning, match="errors in the cells of a are not used"):
        assert encoder.transform(read_text_frame("a,x\n5 ± 1,0\n")).tolist() == [[5, 0]]


def test_model_converts_another_unit_or_rejects_it(load):
    encoder = fit_model(load({"a": [f"{value} mm" for value in VALUES]} | BASE)).encoder_
    assert list(encoder.transform(read_text_frame("a,x\n4.5mm,0\n5 mm,0\n6,0\n"))[:, 0]) == [4.5, 5, 6]
    assert encoder.transform(read_text_frame("a,x\n0.45 cm,0\n"))[0, 0] == pytest.approx(4.5)
    with pytest.raises(InputError, match="the unit is 'kg', but in training it was 'mm'"):
        encoder.transform(read_text_frame("a,x\n4.5 kg,0\n"))


def test_target_accepts_inline_errors(load):
    table = load({"x": BASE["x"], "y": [f"{value} ± {value / 10:.3f}" for value in VALUES]})
    np.testing.assert_allclose([table.target.values, 10 * table.target.errors], [VALUES, VALUES])


@pytest.mark.parametrize(
    "columns", [{"y": [*VALUES[1:], "<9"]}, {"y": [*VALUES[1:], 9], "ylim": [0] * 23 + [1]}]
)
def test_target_accepts_censored_values(load, columns):
    table = load(BASE | columns)
    assert (table.target.values[-1], list(table.target.limits)) == (9, [0] * 23 + [1])
    assert "ylim" not in table.features


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"ylim": [1] * 24}, "'y' holds only censored values"),
        ({"a": [f"{value} ± 3%" for value in VALUES]}, "line 2.*both numbers or to the error alone"),
        ({"a": ["1 kg", *(f"{value} mm" for value in VALUES[1:])]}, "line 2.*'kg'.*'mm'.*one unit"),
        ({"a": [f"{value} ± 1" for value in VALUES], "a_sd": VALUES / 9}, "in its cells, and also.*a_sd"),
    ],
)
def test_error_messages_name_the_cause(load, columns, message):
    with pytest.raises(InputError, match=message):
        load(BASE | columns)


DIGITS = RNG.integers(1000, 9999, N_SAMPLES)


@pytest.mark.parametrize(
    "cells",
    [
        ["<30", "30-39", "40-49", ">49"] * 6,
        ["18-25", "26-35", "36-50", "51+"] * 6,
        ["<30", ">=30"] * 12,
        ["0", "1", "2", "3-5", ">5", "0"] * 4,
        [f"{age}-{age + 5} years" for age in range(0, 60, 5)] * 2,
        [f"{tenths / 10}-{(tenths + 1) / 10}" for tenths in range(12)] * 2,
        ["ND", "SD", "MN"] * 8,
        ["2-1", "1-3", "0-2", "1-1"] * 6,
        [f"{year}-{year + 1}" for year in range(1990, 2014)],
        [f"2024-{month:02}" for month in range(1, 13)] * 2,
        [f"{day}-{day % 12 + 1}" for day in range(1, 25)],
        [f"{value % 800 + 200}-{value}" for value in DIGITS],
        [f"555-{value}" for value in DIGITS],
        [f"(555) 123-{value}" for value in DIGITS],
        [f"+44 20 7946 {value}" for value in DIGITS],
        [f"030({value})" for value in DIGITS],
        [f"{value}A" for value in DIGITS],
        [f"{plot}-{tree}" for plot in range(1, 5) for tree in range(101, 107)],
        [f"{value}-{other}" for value, other in zip(DIGITS, 10_000 + DIGITS[::-1], strict=True)],
    ],
    ids=lambda cells: cells[1],
)
def test_bins_ids_dates_and_phone_numbers_are_not_measurements(load, cells):
    table = load({"a": cells} | BASE)
    assert "a" not in table.features or table.features["a"].dtype.kind != "f"
    assert (table.error_columns, table.limit_columns) == ({}, {})


@pytest.mark.parametrize(
    "columns",
    [
        {"speed": VALUES, "speed_limit": [30, 50] * 12},
        {"a": VALUES, "a_flag": [0, 1] * 12},
        {"Mg": VALUES, "mg_dL": VALUES[::-1]},
        {"a": VALUES, "LOD": VALUES[::-1]},
    ],
)
def test_similar_names_are_not_censoring_columns(load, columns):
    table = load(columns | BASE)
    assert (list(table.features), table.limit_columns) == ([*columns, "x"], {})


def test_first_row_of_censored_values_is_not_a_unit_row(load):
    table = load({"a": ["<0.1", *VALUES[1:]], "y": ["<1", *VALUES[:0:-1]]})
    assert list(table.target.limits) == [1] + [0] * 23
