"""The errors and bounds of the target are never features, and ordinary features are not paired as errors."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.encoding import TableEncoder

pytestmark = pytest.mark.filterwarnings("error")

N_SAMPLES = 40
RNG = np.random.default_rng(0)
X, OTHER = RNG.normal(size=(2, N_SAMPLES)).round(2)
MASS = RNG.uniform(10, 40, N_SAMPLES).round(2)
ERROR = (MASS / 20).round(3)
SMALL = RNG.uniform(0.1, 0.3, N_SAMPLES).round(3)


def encode_std(table, feature):
    """Return the standard deviations of `feature` that an estimator receives."""
    encoder = TableEncoder(table.error_columns).fit(table.features)
    index = list(encoder.get_feature_names_out()).index(feature)
    return encoder.transform(table.features)[:, encoder.error_columns_[index]]


def get_exclusion_notes(table):
    return "; ".join(note for note in table.notes if note.startswith("Ignored"))


ABSOLUTE_FORMS = [
    *(
        {name: 1}
        for name in ("sMass", "err[Mass]", "sig_Mass", "seMass", "σ(Mass)", "Mass s.d.", "MassStDev")
    ),
    *({name: 1} for name in ("massunc", "Mass_1sigma", "Mass standard error", "±", "+/-", "1σ", "err")),
    *({name: 2} for name in ("Mass_2SE", "Mass Int2SE", "Mass_2SE(int)", "Mass ±2σ", "Mass err (2s)")),
    *({name: 2} for name in ("2SE", "2SE.1", "±2s", "2 sigma", "2s", "2SE (abs)")),
    {"Masserr1": 1.5, "Masserr2": -0.5},
    {"Mass_error_min": 0.5, "Mass_error_max": 1.5},
    {"Mass_err_plus": 1.5, "Mass_err_minus": -0.5},
    {"Mass err+": 1.5, "Mass err-": 0.5},
    {"+err": 1.5, "-err": 0.5},
    {"Mass_2sd_hi": 3, "Mass_2sd_lo": 1},
]


@pytest.mark.parametrize("factors", ABSOLUTE_FORMS, ids=str)
def test_absolute_error_is_converted_to_std(load, factors):
    columns = {"x": X, "Mass": MASS} | {name: factor * ERROR for name, factor in factors.items()}
    table = load(columns, target="Mass")
    assert list(table.features) == ["x"]
    np.testing.assert_allclose(table.target.errors, ERROR)
    np.testing.assert_allclose(encode_std(load(columns, target="x"), "Mass"), ERROR)


FRACTION = SMALL / 2
RELATIVE_AND_INTERVAL_FORMS = [
    *(
        {name: 1.96 * FRACTION * MASS}
        for name in ("Mass CI95", "Mass_err95", "95% CI", "Mass_ci", "Mass 95%CI")
    ),
    {"Mass_CI90": 1.645 * FRACTION * MASS},
    *({name: FRACTION} for name in ("Mass_rel_err", "Mass_frac_unc")),
    *({name: 100 * FRACTION} for name in ("Mass error (%)", "Mass RSD", "Mass_err_pct", "Mass_rel_err")),
    *({name: 200 * FRACTION} for name in ("2SE (%)", "Mass 2RSD")),
    {"Mass_err": [f"{100 * value}%" for value in FRACTION]},
    {"Mass_err_lo": MASS * (1 - FRACTION), "Mass_err_hi": MASS * (1 + FRACTION)},
    *(
        {f"Mass_{lower}": MASS * (1 - 1.46 * FRACTION), f"Mass_{upper}": MASS * (1 + 2.46 * FRACTION)}
        for lower, upper in (("ci_lower", "ci_upper"), ("lo", "hi"), ("lower95", "upper95"), ("LCL", "UCL"))
    ),
    {"Mass RSD": 100 * SMALL, "Mass_2SE": 2 * FRACTION * MASS},
]


@pytest.mark.parametrize("errors", RELATIVE_AND_INTERVAL_FORMS, ids=lambda errors: str(list(errors)))
def test_relative_errors_and_intervals_are_converted_to_std(load, errors):
    columns = {"x": X, "Mass": MASS} | errors
    table = load(columns, target="Mass")
    assert list(table.features) == ["x"]
    np.testing.assert_allclose(table.target.errors, FRACTION * MASS)
    table = load(columns, target="x")
    np.testing.assert_allclose(encode_std(table, "Mass"), FRACTION * MASS)
    assert table.encoder().fit_transform(table.features).shape[1] == 2


def test_note_describes_error_conversion(load):
    columns = {"a": X, "a_lo": X - SMALL, "a_hi": X + SMALL, "b": MASS, "b 2RSD": ERROR, "y": OTHER}
    assert (
        "Error bars: a +/- the mean distance to a_lo and a_hi / 1.96, b +/- b 2RSD % of the value / 2"
        in load(columns).notes
    )


@pytest.mark.parametrize("text", ["+-0.5", "±0.5", "+/- 0,5", "+-5e-1", "5%", "± 5 %"])
def test_literal_error_is_accepted(load, text):
    expected = np.abs(X) / 20 if "%" in text else np.full(N_SAMPLES, 0.5)
    np.testing.assert_allclose(encode_std(load({"x": X, "y": MASS}, error={"x": text}), "x"), expected)
    np.testing.assert_allclose(load({"x": MASS, "y": X}, target_error=text).target.errors, expected)


def test_column_name_takes_precedence_over_literal_error(load):
    np.testing.assert_allclose(
        encode_std(load({"x": X, "5%": SMALL, "y": MASS}, error={"x": "5%"}), "x"), SMALL
    )


def test_infinite_error_makes_value_missing(load):
    errors = np.where(np.arange(N_SAMPLES) == 3, np.inf, SMALL)
    table = load({"x": X, "x_err": errors, "y": MASS})
    np.testing.assert_array_equal(
        table.encoder().fit_transform(table.features)[2:4], [[X[2], SMALL[2]], [np.nan, np.nan]]
    )
    table = load({"x": X, "y": MASS, "y_err": errors})
    np.testing.assert_array_equal(table.target.values, np.delete(MASS, 3))


def test_rows_with_infinite_target_error_are_counted(load):
    table = load({"x": X, "y": MASS, "y_err": np.where(np.arange(N_SAMPLES) < 4, np.inf, SMALL)})
    assert "Rows without a target, not used: 4 (line 2, 3, 4, 5)" in table.notes


def test_censored_target_with_infinite_error_is_dropped(load):
    is_infinite = np.arange(N_SAMPLES) == 3
    errors = np.where(is_infinite, np.inf, SMALL)
    table = load({"x": X, "y": MASS, "y_err": errors, "y_lim": is_infinite.astype(int)})
    np.testing.assert_array_equal(table.target.values, np.delete(MASS, 3))


def test_uppercase_s_prefix_requires_second_pair_or_asks(load):
    assert load({"U": MASS, "S U": ERROR, "y": X}).error_columns == {"U": "S U"}
    columns = {"U": MASS, "SU": ERROR, "y": X}
    assert load(columns | {"TH": OTHER, "STH": SMALL}).error_columns == {"U": "SU", "TH": "STH"}
    with pytest.raises(InputError, match="'SU' may be the error of 'U'"):
        load(columns)


def test_bare_sd_is_an_error_unless_it_predicts_the_target(load):
    assert load({"Mass": MASS, "SD": ERROR, "y": X}).error_columns == {"Mass": "Mass SD"}
    for name in "SD", "sMass":
        with pytest.raises(InputError, match=f"'{name}' may be the error of 'Mass'"):
            load({"Mass": MASS, name: SMALL, "y": SMALL + X / 50})


@pytest.mark.parametrize(
    ("columns", "unit_row", "expected"),
    [
        ({"m (g)": MASS, "m err (mg)": 1000 * SMALL}, None, SMALL),
        ({"m": MASS, "e_m": 3600 * SMALL}, ["deg", "arcsec"], SMALL),
        ({"m": MASS, "m_err": 10 * SMALL}, ["kg", "%"], SMALL * MASS / 10),
        ({"m": MASS, "m_err": SMALL}, ["%", "%"], SMALL),
        ({"m": MASS, "E_m": 1.5 * SMALL, "e_m": 0.5 * SMALL}, None, SMALL),
        ({"m": MASS, "u(m)": SMALL}, None, SMALL),
        ({"m": MASS, "U(m)": 2 * SMALL}, None, SMALL),
        ({"m（g）": MASS, "m err（mg）": 1000 * SMALL}, None, SMALL),
        ({"Cu_ppm": MASS, "Cu_err": SMALL}, None, SMALL),
        ({"w1mpro": MASS, "w1sigmpro": SMALL}, None, SMALL),
        ({"U": MASS, "2s%": 20 * SMALL}, None, SMALL * MASS / 10),
    ],
)
def test_units_and_catalog_conventions(load, columns, unit_row, expected):
    columns = columns | {"y": X}
    if unit_row:
        columns = {name: [unit, *columns[name]] for name, unit in zip(columns, [*unit_row, "s"], strict=True)}
    np.testing.assert_allclose(encode_std(load(columns), next(iter(columns))), expected)


def test_doubtful_errors_are_asked_about_together(load):
    columns = {"a": MASS, "a_moe": SMALL, "b": X, "b_err": 100 * SMALL, "y": OTHER}
    with pytest.raises(InputError, match=r"(?s)2 questions.*a_moe/1\.645.*a_moe/1\.96.*exceeds its spread"):
        load(columns)
    table = load(columns, error={"a": "a_moe/1.645"}, keep=("b_err",))
    np.testing.assert_allclose(encode_std(table, "a"), SMALL / 1.645)


def test_negative_column_is_accepted_as_an_explicit_error(load):
    table = load({"m": MASS, "m_err2": -SMALL, "y": X}, error={"m": "m_err2"})
    np.testing.assert_allclose(encode_std(table, "m"), SMALL)


UNCONVERTIBLE_FORMS = [
    *({name: ERROR} for name in ("Mass_err_plus", "Mass_err1", "Mass_err_sys")),
    {"Mass_err": [f"+{value}/-{value}" for value in ERROR.round()]},
    {"Masserr1": ERROR, "Masserr2": 2 * ERROR},
    {"Mass_CI": [f"{value - 1:.2f}-{value + 1:.2f}" for value in MASS]},
]


@pytest.mark.parametrize("errors", UNCONVERTIBLE_FORMS, ids=lambda errors: str(list(errors)))
@pytest.mark.parametrize("target", ["x", "Mass"])
def test_unconvertible_error_is_excluded_and_reported(load, errors, target):
    table = load({"x": X, "Mass": MASS} | errors, target=target)
    assert (table.features.shape[1], table.error_columns, table.target.errors) == (1, {}, None)
    assert all(name in get_exclusion_notes(table) for name in errors)


@pytest.mark.parametrize(
    ("target", "columns"),
    [
        ("mass", {"mass_lo": MASS - 30, "mass_hi": MASS + 50}),
        ("mass", {"min_mass": MASS - 9 * SMALL, "massmax": MASS + SMALL}),
        ("mass", {"mass_fit_err": SMALL}),
        ("mass", {"mass_err_stat": ERROR, "mass_err_sys": SMALL}),
        ("mass", {"mass_over_error": MASS / SMALL}),
        ("mass_total", {"mass_err": SMALL}),
        ("log_mass", {"mass_err": 100 * SMALL}),
        ("logmass", {"e_mass": 100 * SMALL}),
    ],
    ids=lambda param: param if isinstance(param, str) else str(list(param)),
)
def test_target_error_or_interval_is_excluded_unless_kept(load, target, columns):
    table = load(columns | {"x": X, target: MASS}, target=target)
    assert (list(table.features), table.target.errors) == (["x"], None)
    assert get_exclusion_notes(table).endswith(f"): {', '.join(columns)}")
    kept = load(columns | {"x": X, target: MASS}, target=target, keep=tuple(columns))
    assert list(kept.features) == [*columns, "x"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("massmax", MASS + 9 * SMALL),
        ("mass_q05", MASS - 9 * SMALL),
        ("lower", MASS - 9 * SMALL),
        ("mass_var", SMALL**2),
        ("dmass", SMALL),
        ("SE", SMALL),
        ("CI", 10 * SMALL),
    ],
)
def test_possible_target_error_or_bound_is_asked_about(load, name, values):
    columns = {"x": X, "mass": MASS, name: values}
    with pytest.raises(InputError, match=rf"'{name}' .*keep=\['{name}'\]"):
        load(columns, target="mass")
    assert list(load(columns, target="mass", keep=(name,)).features) == ["x", name]


@pytest.mark.parametrize(
    ("target", "columns"),
    [
        ("y", {"radius_mean": OTHER, "radius_se": SMALL, "radius_worst": 2 * MASS[::-1]}),
        ("y", {"price": OTHER, "price_low": OTHER - SMALL, "price_high": OTHER + SMALL}),
        ("y", {"jaw": OTHER, "jaw_lower": OTHER - SMALL}),
        ("y", {"hits": MASS[::-1], "errors": RNG.poisson(2, N_SAMPLES)}),
        ("y", {"meanfreq": MASS[::-1], "sd": SMALL}),
        ("sales", {"temp": OTHER, "temp_min": OTHER - SMALL, "temp_max": OTHER + SMALL}),
        ("temp_max", {"temp_min": MASS - 5 - X}),
        ("x", {"sex": [0, 1] * 20}),
        ("ex", {"sex": [0, 1] * 20}),
        ("pal", {"sepal": SMALL}),
        ("do", {"dose": SMALL}),
        ("bug_count", {"error_count": RNG.poisson(2, N_SAMPLES)}),
        ("As", {"Se": SMALL}),
        ("Hmag", {"Jmag": MASS + 9 * SMALL, "Kmag": MASS - 9 * SMALL[::-1]}),
        ("Teff", {"B-V": OTHER, "E(B-V)": SMALL}),
        ("wage", {"min_wage": SMALL}),
        ("y", {"a": OTHER, "sign": SMALL}),
        ("O2", {"SeO2": SMALL}),
        ("Hg", {"Hg/Se": SMALL}),
        ("r", {"Sr": SMALL}),
        ("i", {"Si": SMALL}),
        ("P", {"phi": X}),
        ("BP", {"sBP": 100 + X}),
        ("logM", {"sigma": 200 + X}),
        ("y", {"s": SMALL, "u": SMALL[::-1], "p53": 30 * SMALL}),
        ("y", {"floor": X, "ceiling": 50 + OTHER}),
        ("y", {"speed": OTHER, "error": X, "speed_var": SMALL}),
    ],
    ids=lambda param: param if isinstance(param, str) else str(list(param)),
)
def test_ordinary_features_are_not_paired_or_excluded(load, target, columns):
    table = load({target: MASS} | columns, target=target)
    assert (list(table.features), table.error_columns, table.target.errors) == (list(columns), {}, None)


def test_error_is_paired_with_longest_matching_name(load):
    columns = {"z": MASS, "z_mag": X, "sig_z_mag": SMALL, "CO": OTHER, "CO2": -X, "CO2SD": ERROR}
    table = load(columns, target="z")
    assert (table.error_columns, table.target.errors) == ({"z_mag": "sig_z_mag", "CO2": "CO2SD"}, None)


def test_bare_error_names_match_in_reordered_table_without_target(load):
    table = load({"y": MASS, "2SE": ERROR, "a": X, "2SE.1": SMALL, "b": OTHER, "2SE.2": 2 * SMALL})
    np.testing.assert_allclose(table.target.errors, ERROR / 2)
    encoder = TableEncoder(table.error_columns).fit(table.features)
    new = pd.read_csv(io.StringIO("b,2SE,a,2SE\n1,0.2,2,0.6\n"))
    assert encoder.error_columns_ == {0: 2, 1: 3}
    assert encoder.transform(new).tolist() == [[2, 1, 0.3, 0.1]]


def test_qualified_error_names_do_not_collide(load):
    table = load({"a": MASS, "2SE": ERROR, "SD": 50 + OTHER, "2SE.1": SMALL, "y": X}, keep=("SD",))
    np.testing.assert_allclose([encode_std(table, "a"), encode_std(table, "SD")], [ERROR / 2, SMALL / 2])


def test_explicit_error_column_is_converted_to_std(load):
    table = load({"x": X, "x_2SE": SMALL, "x_sd": ERROR, "y": MASS}, error={"x": "x_2SE"})
    np.testing.assert_allclose(encode_std(table, "x"), SMALL / 2)


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(["mass", "Pb206U238", "log g", "max_T", "x2", "δ13C", "质量"]),
    st.lists(st.sampled_from(["lo", "upper", "rel", "95", "int", "plus", "%"]), max_size=2, unique=True),
    st.sampled_from(["err", "Error", "SD", "2SE", "sigma", "unc", "CI", "±"]),
    st.sampled_from("_ ."),
    st.data(),
)
def test_target_error_is_excluded_for_any_token_order(load, target, qualifiers, word, separator, data):
    name = separator.join(data.draw(st.permutations([target, word, *qualifiers])))
    assert list(load({name: ERROR, "other": X, target: MASS}, target=target).features) == ["other"]


@pytest.mark.parametrize("options", [{"error": {"x": "3"}}, {"target_error": "3"}, {"error": {"x": "0.5"}}])
def test_number_is_rejected_as_error_column_index(load, options):
    with pytest.raises(InputError, match="neither as a column's position nor as the size"):
        load({"x": X, "y": MASS, "water": SMALL}, **options)


def test_error_column_may_have_numeric_name(load):
    assert load({"x": X, "1": SMALL, "y": MASS}, error={"x": "1"}).error_columns == {"x": "1"}
