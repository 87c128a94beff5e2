"""Letter case, blanks in a composition and rare categories lose no information in silence."""

import numpy as np
import pandas as pd
import pytest

from vrmfuzzy.exceptions import InputError

pytestmark = pytest.mark.filterwarnings("error")

N_SAMPLES = 60
RNG = np.random.default_rng(5)
X, NOISE = RNG.normal(size=(2, N_SAMPLES)).round(3)
LEVELS = np.arange(N_SAMPLES) % 3


def select_levels(*names):
    return np.array(names)[LEVELS]


@pytest.mark.parametrize(
    ("names", "effect", "count"),
    [(("ttgg", "TtGg", "TTGG"), 0, 3), (("wild", "WILD", "Wild"), 9, 3), (("oak", "Oak", "elm"), 0, 2)],
)
def test_spellings_of_a_feature_are_merged_only_if_nothing_separates_them(load, names, effect, count):
    table = load({"kind": select_levels(*names), "x": X, "y": effect * LEVELS + NOISE})
    rows = pd.DataFrame({"kind": names, "x": 0})
    assert len(np.unique(table.encoder().fit(table.features).transform(rows), axis=0)) == count


def test_spellings_of_a_label_that_the_features_separate_are_asked_about(load):
    columns = {"x": X + 3 * LEVELS, "y": select_levels("abc1", "ABC1", "none1")}
    with pytest.raises(InputError, match=r"letter case \(ABC1, abc1\).*keep=\['y'\].*ignore_case=\['y'\]"):
        load(columns)
    assert len(load(columns, keep=("y",)).target.labels) == 3
    with pytest.warns(UserWarning, match="one class"):
        assert len(load(columns, ignore_case=("y",)).target.labels) == 2


@pytest.mark.parametrize("total", [100, 1])
def test_blank_component_is_zero_if_the_others_have_the_total(load, total):
    shares = RNG.dirichlet(np.ones(4), N_SAMPLES) * (RNG.random((N_SAMPLES, 4)) > [0, 0.3, 0.3, 0.3])
    complete = (total * shares / shares.sum(axis=1, keepdims=True)).round(4)

    def load_components(values, **options):
        columns = dict(zip("abcd", np.where(values, values, np.nan).T, strict=True))
        return load(columns | {"temperature": 300 + 20 * X, "y": NOISE}, **options).features[list("abcd")]

    np.testing.assert_array_equal(load_components(complete), complete)
    assert load_components(complete, keep=("b",)).isna().any().tolist() == [False, True, False, False]
    assert load_components(total * shares).isna().sum().sum() == (shares == 0).sum()


def test_categories_past_the_limit_are_reported(load):
    lots = [f"lot{index % 104}" for index in range(312)]
    with pytest.warns(UserWarning, match="'lot' has 104 categories"):
        load({"lot": lots, "y": RNG.normal(size=312)})
