"""The parts of a cell compose, and text that only resembles a measurement is not parsed."""

import math
import time
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vrmfuzzy.tables.parsing import numbers
from vrmfuzzy.tables.parsing.cells import CellFormat
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.parsing.measurements import guess_measurement, parse_measurement

NAN = math.nan
TO_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# The errors `up` and `down` have the mean `error`. Their `_digits` are in units of the value's last digit.
UNCERTAINTIES = [
    "{value}",
    "({value} ± {error})",
    "({value}+/-{error})",
    r"({value} \pm {error})",
    "{value}({error_digits})",
    "{value} ({error})",
    "{value}(+{up_digits}-{down_digits})",
    "{value}(-{down_digits}/+{up_digits})",
    "{value} (+{up}, −{down})",
    "{value}^{{+{up}}}_{{-{down}}}",
]
EXPONENTS = ["", "e{0}", "E{0:+03}", "×10^{0}", " x 10^{0}", " × 10{1}", r" \times 10^{{{0}}}", "*10**{0}"]
UNITS = ["", "mm", "mol/L", "km s-1", "m²", "kg m^-3", "eV", "°C", "kJ", "U/L", "wt%", "€"]
QUALIFIERS = [("{}", 0), ("<{}", 1), ("≤ {}", 1), (">={}", -1), ("ND<{}", 1), ("{} UJ", 1), ("{} (J)", 0)]


def make_column(*cells):
    return Column(pd.Series(cells, name="a"), CellFormat())


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.tuples(st.integers(-(10**6), 10**6), st.integers(2, 500), st.integers(1, 4), st.integers(-30, 30)),
    st.tuples(*map(st.sampled_from, (UNCERTAINTIES, EXPONENTS, UNITS, QUALIFIERS, ".,"))),
)
def test_formatted_parts_are_parsed_back(integers, templates):
    value, error, decimal_count, power = integers
    uncertainty, exponent, unit, (qualifier, censoring), decimal = templates
    digits = {"value": value, "error": error, "up": error + 1, "down": error - 1}
    fields = {
        name: f"{Decimal(x).scaleb(-decimal_count)}".replace(".", decimal) for name, x in digits.items()
    }
    text = uncertainty.format(**fields, **{f"{name}_digits": x for name, x in digits.items()})
    text += exponent.format(power, str(power).translate(TO_SUPERSCRIPT))
    result = parse_measurement(qualifier.format(f"{text} {unit}".strip()), decimal)
    shift = (power if exponent else 0) - decimal_count
    expected_error = NAN if uncertainty == "{value}" else float(f"{error}e{shift}")
    np.testing.assert_equal(result[:3], (float(f"{value}e{shift}"), expected_error, censoring))
    assert result.unit == unit


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"019.,+-±()<e^{}%$ ²U", "10", "×", "mg", "e999", " to "]), max_size=9))
def test_arbitrary_text_is_parsed_or_invalid(tokens):
    parsed = make_column("".join(tokens), "1.5").numbers
    assert not np.isinf(parsed.values).any()


@pytest.mark.parametrize(
    ("text", "value", "error", "censoring", "unit"),
    [
        ("4.31e-5(24)", 4.31e-5, 2.4e-6, 0, ""),
        ("6.10(05)", 6.1, 0.05, 0, ""),
        ("4,310 (240)", 4310, 240, 0, ""),
        ("43100 (2400)", 43100, 2400, 0, ""),
        ("12,310 (1,240)", 12310, 1240, 0, ""),
        ("5.1 (+0.3) (-0.1)", 5.1, 0.2, 0, ""),
        ("4.3 ± 2e-5", 4.3, 2e-5, 0, ""),
        ("4.3 ± 0.2 × 10^-5", 4.3e-5, 2e-6, 0, ""),
        ("4.3×10^-5 ± 2×10^-6", 4.3e-5, 2e-6, 0, ""),
        ("10^3", 1000, NAN, 0, ""),
        ("-10⁻³", -0.001, NAN, 0, ""),
        ("5 mg ×10^3", 5000, NAN, 0, "mg"),
        ("5×10^9/L", 5e9, NAN, 0, "/L"),
        (r"$5.1 \pm 0.2$", 5.1, 0.2, 0, ""),
        (r"$-$5.1\,\mathrm{km}", -5.1, NAN, 0, "km"),
        ("5 m2 ± 1 m2", 5, 1, 0, "m2"),
        ("1 mg-7 mg", 4, 3**0.5, 0, "mg"),
        ("$1-$7", 4, 3**0.5, 0, "$"),
        ("<USD 5", 5, NAN, 1, "$"),
        ("ND (0.5)", 0.5, NAN, 1, ""),
        ("n.d. (<0.5 mg/L)", 0.5, NAN, 1, "mg/L"),
        ("0.6 mg/L U", 0.6, NAN, 1, "mg/L"),
    ],
)
def test_notations_are_parsed(text, value, error, censoring, unit):
    result = parse_measurement(text, ".")
    assert result[:3] == pytest.approx((value, error, censoring), rel=1e-12, abs=0, nan_ok=True)
    assert result.unit == unit


@pytest.mark.parametrize(
    "text",
    [
        *("12x", "3rd", "5x100", "2^3", "10^2.5", "1.2e3e2", "1:10", "12 (2010)", "45 (12%)", "5$6", "$5M"),
        *("12 Main Street", "A<5", "(400 nm)", "<10-20", "5 mg ± 1 g", "5.1 (-0.3)(-0.2)", "CAD123", "1-05"),
    ],
)
def test_similar_text_is_not_parsed(text):
    assert guess_measurement(text) is None


def test_long_cells_are_rejected_in_linear_time(monkeypatch):
    monkeypatch.setattr(numbers, "MAX_NUMBER_LENGTH", 10**6)
    start = time.process_time()
    for fragment in "1", "1,", " 111", "m/", " m2", "±", "+1", "^{", "(", "$1", "a ", r"\text{", "×10":
        assert guess_measurement(f"1{fragment * 20_000}!") is None
    assert time.process_time() - start < 5  # Quadratic matching takes minutes.


def test_markers_name_their_limit():
    quantitation = ["<LOQ", "BLQ", "BQL", "< LLOQ", "b.l.o.q.", "below the limit of quantification"]
    others = ["<LOD", "ND", "bdl", "Not Detected", "<MDL", ">ULOQ", "<0.5", "1"]
    parsed = make_column(*quantitation, *others).numbers
    assert parsed.is_below_quantitation.tolist() == [True] * 6 + [False] * 8
    assert parsed.censoring.tolist() == [1] * 11 + [-1, 1, 0]
    assert make_column(*others).numbers.is_below_quantitation is None


@pytest.mark.parametrize(
    ("cells", "is_numeric", "is_datetime"),
    [
        (["1:10", "1:20", "1:40"], False, False),
        (["1:10:05", "1:20:00"], False, True),
        (["1:10 pm", "9:20am"], False, True),
        (["2024-01-31 10:15", "2024-02-01 9:20"], False, True),
        (["5 mg", "10 mg"], False, False),
        (["10^2", "10^3", "10^4"], True, False),
        (["1", "2", "3", "4", "5", "1", "2-3"], True, False),
        (["1.5", "2", "3", "0.6 U", "4(1)"], True, False),
    ],
)
def test_column_type_is_inferred(cells, is_numeric, is_datetime):
    profile = make_column(*cells * 4).type_profile
    assert (profile.is_numeric, profile.is_datetime) == (is_numeric, is_datetime)


@pytest.mark.parametrize("decimal", ".,")
def test_vectorized_parsing_equals_scalar_parsing(decimal):
    texts = [repr(x).replace(".", decimal) for x in np.random.default_rng(0).lognormal(0, 30, 200).tolist()]
    texts = ["", "x", *texts, "1_0", "1.5", "1,5", "1,234.5", " 7 ", "inf", "NA"]
    expected = np.array([numbers.parse_float_literal(text, decimal) for text in texts], float)
    np.testing.assert_array_equal(numbers.parse_float_literals(texts, decimal), expected)
