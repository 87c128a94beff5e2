"""A column has one unit: its cells are converted to it, or rejected."""

import numpy as np
import pandas as pd
import pytest

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.parsing import units
from vrmfuzzy.tables.parsing.cells import CellFormat, ColumnMetadata
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.parsing.numbers import Percentage

pytestmark = pytest.mark.filterwarnings("error")


def parse_cells(cells, declared=""):
    series = pd.Series(cells, pd.RangeIndex(2, 2 + len(cells), name="line"), name="a")
    (column := Column(series, CellFormat(), ColumnMetadata(declared))).check_numeric()
    return column.numbers


@pytest.mark.parametrize(
    ("source", "destination", "factor"),
    [
        ("µg/L", "ug/l", 1),
        ("mas", "deg", 1 / 3.6e6),
        ("arcsec", "mas", 1000),
        ("km s-1", "m/s", 1000),
        ("mol L⁻¹", "nM", 1e9),
        ("J/(mol K)", "kJ/mol/K", 1e-3),
        ("mg/kg", "ppb", 1000),
        ("wt%", "ppm", 1e4),
        ("g/100 g", "%", 1),
        ("mmag", "mag", 1e-3),
        ("°C", "K", 1),
        ("°F", "°C", 5 / 9),
        ("CFU/mL", "CFU/L", 1000),
        ("USD", "$", 1),
    ],
)
def test_conversion_factors(source, destination, factor):
    assert units.find_conversion_factor(source, destination) == pytest.approx(factor, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("source", "destination"),
    [
        *[("g", "mL"), ("mg/L", "ppm"), ("deg", "%"), ("dB", "%"), ("wt%", "vol%"), ("mg/kg", "mmol/mol")],
        *[("$", "€"), ("ppt", "L"), ("am", "pm"), ("", "%"), ("g/(L/s)", "g/L/s"), ("9**9**9", "m")],
        *[("m**9**9**9", "m"), ("Qpc4 " * 8, "m"), ("m " * 1000, "m"), ("/", "%"), ("nan", "%")],
    ],
)
def test_incompatible_or_malformed_units_have_no_factor(source, destination):
    assert units.find_conversion_factor(source, destination) is None


@pytest.mark.parametrize(
    ("cells", "declared", "values", "unit"),
    [
        (["5 mg", "0.2 g", "7 mg", "0"], "", [5, 200, 7, 0], "mg"),
        (["5 mg", "3"], "g", [0.005, 3], "g"),
        ([5.0, 3.0], "g", [5, 3], "g"),
        (["20 °C", "212 °F", "300 K", "5 °C"], "", [20, 100, 26.85, 5], "°C"),
        (["5 µg/L", "6 ug/l", "7"], "", [5, 6, 7], "μg/L"),
        (["0 mM", "2.5", "5"], "", [0, 2.5, 5], "mM"),
        (["0.02 AU", "0.1", "1.5"], "", [0.02, 0.1, 1.5], "AU"),
        (["100 uM", "10", "1"], "", [100, 10, 1], "uM"),
        (["11", "12 kg", "13"], "", [11, 12, 13], "kg"),
        (["5 mg", "6 mg", "-999"], "", [5, 6, -999], "mg"),
        (["$5", "6 USD", "7"], "", [5, 6, 7], "$"),
        (["45%", "50", "0"], "", [45, 50, 0], "%"),
        (["1.2%", "0.8"], "", [1.2, 0.8], "%"),
        (["45%", "0.5", "1", "-999"], "", [45, 50, 100, -999], "%"),
        ([Percentage(45), 0.5, "NA"], "", [45, 50, np.nan], "%"),
        (["45%", "0.5"], "%", [45, 0.5], "%"),
        (["1%", "2%", "500 ppm"], "", [1, 2, 0.05], "%"),
    ],
)
def test_cells_are_converted_to_column_unit(cells, declared, values, unit):
    parsed = parse_cells(cells, declared)
    np.testing.assert_allclose(parsed.values, values)
    assert parsed.full_unit == unit


def test_errors_and_ranges_are_converted():
    parsed = parse_cells(["2 ± 0.5 g", "1-7 g", "<1 g"], "mg")
    np.testing.assert_allclose(parsed.errors, [500, 1000 * 3**0.5, np.nan])
    assert (parsed.values.tolist(), parsed.half_widths.tolist()) == ([2000, 4000, 1000], [0, 3000, 0])


@pytest.mark.parametrize(
    ("cells", "declared", "message"),
    [
        (["$5", "$6", "¥5"], "", r"line 4, column 'a'.*'¥'.*'\$'.*in one unit"),
        (["5 mg", "2 mL", "6 mg"], "", "line 3.*'mL'.*'mg'"),
        (["5 mL"], "mg", "line 2.*'mL'.*'mg'"),
        (["5 mg", "6 mg", "0.2 g", "3"], "", "line 5.*no unit.*'mg' and 'g'"),
        (["12 kg", "1200", "3400"], "", "line 2.*'kg'"),
        (["1.5", "1.7", "180 cm"], "", "line 4.*'cm'"),
        (["11", "12x", "13"], "", "line 3.*not a number"),
        (["1.2x", "1.1", "1.3"], "", "line 2.*'x'"),
        (["4", "5 million", "6"], "", "line 3.*'million'"),
        (["5%", "0.5"], "", "line 3.*fraction or a percentage"),
        (["45%", "1"], "", "line 3.*fraction or a percentage"),
        (["1e99 km", "1 mm", "2 mm"], "", "line 2.*too large"),
    ],
)
def test_conflicting_units_are_rejected(cells, declared, message):
    with pytest.raises(InputError, match=message):
        parse_cells(cells, declared)


@pytest.mark.parametrize(
    ("cells", "declared", "censoring", "unit"),
    [
        (["0.6 U", "5U", "0.6 UJ", "<0.5 U", "0.7 J", "2"], "", [1, 1, 1, 1, 0, 0], ""),
        (["0.6 U", "0.7 J"], "", [1, 0], ""),
        (["0.6 U", "2 mg/L", "3 mg/L"], "", [1, 0, 0], "mg/L"),
        (["0.6 U", "0.8 U"], "mg/L", [1, 1], "mg/L"),
        (["0.6 U", "<0.5 U", "ND"], "", [0, 1, 1], "U"),
        (["0.6 U", "2"], "U", [0, 0], "U"),
        (["5 J", "6 J", "2 kJ"], "", [0, 0, 0], "J"),
    ],
)
def test_column_decides_between_qualifier_and_unit(cells, declared, censoring, unit):
    parsed = parse_cells(cells, declared)
    assert (parsed.censoring_or_zeros.tolist(), parsed.unit) == (censoring, unit)


def test_values_are_converted_to_training_unit():
    temperature = parse_cells(["20 ± 1 °C"])
    kelvin = temperature.convert_to("K")
    assert (kelvin.values[0], kelvin.errors[0], kelvin.unit) == (293.15, 1, "K")
    assert temperature.convert_to("K", is_difference=True).values[0] == 20
    assert temperature.convert_to("kg") is temperature.convert_to("") is None
    assert parse_cells(["500 ppm"]).convert_to("%").is_percentage.all()
    assert parse_cells(["5"]).convert_to("kg").values[0] == 5
    assert parse_cells(["0.6 U"]).convert_to("").censoring.tolist() == [1]


def test_model_without_unit_accepts_currency_and_percentages():
    dollars, percents = parse_cells(["$5"]), parse_cells(["5%"])
    assert (dollars.unit, dollars.currency, percents.unit) == ("", "$", "")
    assert dollars.convert_to("") is dollars and percents.convert_to("") is percents
    assert dollars.convert_to("USD").values[0] == 5
    assert dollars.convert_to("€") is None


def test_pint_is_not_needed_for_one_unit(monkeypatch):
    monkeypatch.setattr(units, "_look_up_symbol", None)
    for cells in ["5 µg", "6 μg", "7"], ["0.6 U", "0.7 J", "2"], ["45%", "0.5"], ["$5", "6 USD"]:
        parsed = parse_cells(cells)
        assert parsed.convert_to(parsed.full_unit).values.tolist() == parsed.values.tolist()
