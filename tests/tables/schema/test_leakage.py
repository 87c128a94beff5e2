"""A column that the target determines is never used unasked, and a strong predictor is no such column."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas import DataFrame
from scipy import stats

from vrmfuzzy import infer_schema
from vrmfuzzy.tables.schema.association import are_associated

N_SAMPLES = 50
RNG = np.random.default_rng(4)
X, NOISE = RNG.normal(size=(2, N_SAMPLES))
PRICE = np.exp(5 + RNG.normal(size=N_SAMPLES)).round(1)


def get_role(name, values, target=PRICE, **options):
    return infer_schema(DataFrame({"x": X, name: values, "price": target}), "price", **options)[name].role


@pytest.mark.parametrize(
    "values",
    [
        1.8 * PRICE + 32,
        (10 * np.log10(PRICE)).round(1),
        (9 - np.log10(PRICE)).round(2),
        np.sqrt(PRICE),
        1 / PRICE,
        PRICE * 1000.0 ** (X > 0),
    ],
)
def test_restatement_is_excluded_by_name_or_asked_about(values):
    assert (get_role("price2", values), get_role("score", values)) == ("ignored", "undecided")
    assert get_role("lnpri", values) == "ignored"
    assert get_role("score", values, keep="score") == get_role("score", values, feature="score") == "feature"


def test_monotonic_function_is_excluded_by_name_or_asked_about():
    assert (
        get_role("price_band", np.where(PRICE > 200, "high", np.where(PRICE > 90, "mid", "low"))) == "ignored"
    )
    assert get_role("position", stats.rankdata(PRICE) / 7) == "undecided"
    assert get_role("population", np.arange(N_SAMPLES) ** 3 / 7, np.sort(PRICE)) == "feature"


def test_restatement_with_exceptions_is_asked_about_whatever_its_name():
    assert get_role("list_price", np.where(np.arange(N_SAMPLES) < 4, 2 * PRICE, PRICE)) == "undecided"


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 2**16), st.floats(0.01, 1), st.integers(2, 6))
def test_noisy_predictor_is_a_feature(seed, noise, decimals):
    values = PRICE * np.exp(noise * np.random.default_rng(seed).normal(size=N_SAMPLES))
    assert get_role("price_last_year", values.round(decimals)) == "feature"


def test_only_feature_is_used_even_if_it_is_exact():
    assert infer_schema(DataFrame({"x": X, "y": 2 * X}), "y")["x"].role == "feature"


def test_other_signs_of_leakage_are_asked_about():
    labels = np.where(NOISE > 0, "high", "low")
    assert get_role("code", 1 * (NOISE > 0), labels) == "undecided"
    assert get_role("is_high", NOISE > 0, np.where(NOISE < -1, "none", labels)) == "undecided"
    assert get_role("bought", NOISE > 0, np.where(NOISE > 0, PRICE, 0)) == "undecided"
    assert get_role("price.1", PRICE[::-1]) == "undecided"
    censored = np.where(NOISE > 0.5, ">900", PRICE.astype(str))
    assert get_role("efficiency", np.where(NOISE > 0.5, np.nan, X**2), censored) == "undecided"


def test_schema_for_another_target_does_not_confirm_a_leak():
    frame = DataFrame({"x": X, "score": 2 * PRICE, "price": PRICE})
    assert infer_schema(frame, "price", schema=infer_schema(frame))["score"].role == "undecided"


@pytest.mark.parametrize("effect", np.linspace(0, 1.5, 16))
def test_association_agrees_with_chi_squared_test(effect):
    groups, outcomes = np.arange(N_SAMPLES) % 3, (NOISE + effect * (np.arange(N_SAMPLES) % 3) > effect)
    p_value = stats.chi2_contingency(stats.contingency.crosstab(groups, outcomes).count, False).pvalue
    assert are_associated(groups, outcomes) == (p_value < 0.01)
