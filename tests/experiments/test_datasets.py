import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.config.loading import load_configs
from vrmfuzzy.experiments.datasets.draws import make_draw_rng

TABLE = "dataset: {name: table, path: t.csv, target: y, %s}"


def sample_draw(config, index=0):
    return config.settings[0].dataset.sample_draw(make_draw_rng(config.options.seed, index))


def test_figure_1_points_equal_draw_of_seed_0(load_config, repository_root):
    candidates = np.random.default_rng(0).random((200, 2))
    is_above = candidates[:, 1] > 0.5 + 0.2 * np.sin(2 * np.pi * candidates[:, 0])
    for config in (
        load_config("dataset: {name: sparse14}"),
        *load_configs([repository_root / "configs/fig1.yaml"]),
    ):
        train = sample_draw(config).train
        np.testing.assert_allclose(train.X[train.target.values == 1], candidates[is_above][:7], rtol=1e-12)
        np.testing.assert_allclose(train.X[train.target.values == 0], candidates[~is_above][:7], rtol=1e-12)


def test_different_seeds_share_no_draw():
    assert len({make_draw_rng(seed, index).random() for seed in range(5) for index in range(5)}) == 25


def test_spiral_points_match_formula(load_config):
    spirals = sample_draw(load_config("dataset: {name: spiral}"))
    t = np.linspace(0.1, 1, 50)
    arm = 0.48 * t * np.exp(4j * np.pi * t)
    np.testing.assert_allclose(spirals.train.X @ [1, 1j], 0.5 + 0.5j + np.r_[arm, -arm])
    assert list(np.bincount(spirals.test.target.values)) == [1000, 1000]


def test_figures_4_to_6_use_same_points(repository_root):
    clean, fuzzy, plain = map(
        sample_draw, load_configs([repository_root / f"configs/fig{n}.yaml" for n in (4, 5, 6)])
    )
    np.testing.assert_array_equal(
        np.c_[fuzzy.train.X, fuzzy.train.target.values], np.c_[plain.train.X, plain.train.target.values]
    )
    np.testing.assert_array_equal(clean.train.X, fuzzy.train.X)
    assert 0.01 < np.std(fuzzy.train.target.values - clean.train.target.values) < 0.03
    x, y = fuzzy.test.X.T
    np.testing.assert_allclose(fuzzy.test.target.values, np.sin(y) / (2 + np.sin(x)))


def test_bundled_tables_match_their_sources(repository_root):
    cancer, table = load_breast_cancer(), pd.read_csv(repository_root / "data/wdbc.csv")
    assert list(table.pop("diagnosis")) == list(cancer.target_names[cancer.target])
    np.testing.assert_allclose(table, cancer.data)

    rng = np.random.default_rng(0)
    x, other = rng.standard_normal((2, 400))
    y = 0.8 * x + 0.6 * other
    errors = np.where(rng.random((2, 400)) < 0.25, 1.5, 0.15)
    table = pd.read_csv(repository_root / "data/error_bars.csv")
    measured = [x, y] + errors * rng.standard_normal((2, 400))
    np.testing.assert_allclose(table[["x", "y", "x_error", "y_error"]].T, [*measured, *errors], atol=6e-4)
    assert list(table.phase == "solid") == list(x + y > np.sin(2 * (x - y)))


@pytest.fixture
def table(write_file):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.random(60).round(6), "y": ["rare"] * 2 + ["x"] * 38 + ["z"] * 20})
    frame["batch"] = [f"b{row // 2}" for row in range(60)]
    frame.loc[50:, "a"] = frame.a[10:20].to_numpy()
    write_file(frame.to_csv(index=False), "t.csv")
    return frame


def test_split_keeps_duplicates_and_groups_together(load_config, table):
    config = load_config(TABLE % "group: batch, train_rows: 20")
    for index in range(10):
        split = sample_draw(config, index)
        is_train = table.index.isin(split.line_numbers - 2)
        assert not set(table.batch[is_train]) & set(table.batch[~is_train])
        assert not set(split.train.X[:, 0]) & set(split.test.X[:, 0])
        assert set(table.y[is_train]) == {"rare", "x", "z"}
        assert abs(is_train.sum() - 20) <= 2
        assert len(split.test.target.values) == 60 - is_train.sum()


def test_splits_are_stratified(repository_root):
    (config,) = load_configs([repository_root / "configs/breast_cancer.yaml"], ["dataset.test_rows=100"])
    for index in range(3):
        split = sample_draw(config, index)
        assert list(np.bincount(split.train.target.values)) == [25, 15]
        assert list(np.bincount(split.test.target.values)) == [63, 37]
    assert config.settings[0].dataset.get_test_train_ratio() == 100 / 469


def test_categories_are_fitted_on_training_rows(load_config, write_file):
    rows = [f"{row / 7},{'abc'[row % 3] if row else 'once'},{row % 2}" for row in range(30)]
    write_file("\n".join(["a,kind,y", *rows]), "t.csv")
    splits = [sample_draw(load_config(TABLE % "train_rows: 15, keep: a"), index) for index in range(8)]
    has_category = ["kind=once" in split.feature_names for split in splits]
    assert has_category == [2 in split.line_numbers for split in splits]
    assert len(set(has_category)) == 2


@pytest.mark.parametrize(
    ("options", "fragment"),
    [("train_rows: 60", "60 rows"), ("train_rows: 2", "number of classes"), ("group: q", "dataset.group")],
)
def test_invalid_table_options_are_rejected(load_config, table, options, fragment):
    with pytest.raises(InputError, match=fragment):
        load_config(TABLE % options)


def test_feature_noise_matches_error_columns_and_preserves_split(load_config):
    wine = "dataset: {name: wine, train_rows: 100, %s}"
    clean, noisy = (
        sample_draw(load_config(wine % options)) for options in ("", "noise: 0.5, noisy_share: 0.25")
    )
    assert noisy.error_columns == {feature: 13 + feature for feature in range(13)}
    for before, after in (clean.train, noisy.train), (clean.test, noisy.test):
        shifts, errors = after.X[:, :13] - before.X, after.X[:, 13:]
        np.testing.assert_allclose(errors, (shifts != 0) * 0.5 * clean.train.X.std(axis=0))
        assert np.mean(errors > 0) == pytest.approx(0.25, abs=0.04)
        assert np.std(shifts[errors > 0] / errors[errors > 0]) == pytest.approx(1, abs=0.12)


def test_feature_noise_adds_to_existing_errors_and_skips_categories(load_config, write_file):
    write_file(
        "a,a_err,kind,y\n" + "".join(f"{n * 0.37 % 1},0.3,{'pqr'[n % 3]},{n % 2}\n" for n in range(60)),
        "t.csv",
    )
    clean, corrupted = (sample_draw(load_config(TABLE % options)) for options in ("", "noise: 2, gaps: 0.5"))
    np.testing.assert_array_equal(corrupted.train.X[:, 1:-1], clean.train.X[:, 1:-1])
    np.testing.assert_allclose(corrupted.test.X[:, -1], np.hypot(0.3, 2 * clean.train.X[:, 0].std()))
    assert corrupted.error_columns == clean.error_columns
    assert np.isnan(corrupted.train.X[:, 0]).mean() == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("name", ["iris", "diabetes"])
def test_label_noise_changes_only_training_targets(load_config, name):
    clean, noisy = (
        sample_draw(load_config(f"dataset: {{name: {name}, label_noise: {size}}}")) for size in (0, 0.25)
    )
    assert (noisy.test.digest, noisy.train.X.tolist()) == (clean.test.digest, clean.train.X.tolist())
    change = noisy.train.target.values - clean.train.target.values
    size = np.mean(change != 0) if name == "iris" else change.std() / clean.train.target.values.std()
    assert size == pytest.approx(0.25, abs=0.025)


@pytest.mark.filterwarnings("ignore::vrmfuzzy.exceptions.TableWarning")
def test_test_file_is_matched_by_column_name_without_leakage(load_config, write_file):
    write_file("a,kind,y\n" + "".join(f"{n * 0.37 % 1},{'pqr'[n % 3]},{n % 2}\n" for n in range(30)), "t.csv")
    write_file("y;kind;more;a\n1.0;r;x;0,5\n;p;x;0,6\n1;new;x;-999\n", "u.csv")
    split = sample_draw(load_config(TABLE % "test_path: u.csv"))
    assert (len(split.train), split.feature_names) == (30, ("a", "kind=p", "kind=q", "kind=r"))
    np.testing.assert_array_equal(split.test.X[0], [0.5, 0, 0, 1])
    assert (np.isnan(split.test.X[1, 0]), list(split.test.target.written)) == (True, [1, 1])
    subsets = [
        sample_draw(load_config(TABLE % "test_path: u.csv, train_rows: 10"), index) for index in range(2)
    ]
    assert [len(subset.train) for subset in subsets] == [10, 10]
    assert subsets[0].train.digest != subsets[1].train.digest


def test_libsvm_test_file_columns_are_aligned(load_config, write_file):
    write_file("0.5 1:1 3:2\n1.5 2:4 3:1\n2.5 1:3 2:2\n", "train")
    write_file("1.25 2:1\n2.25 1:7\n", "test")
    test = sample_draw(load_config("dataset: {name: table, path: train, test_path: test}")).test
    assert (test.X.tolist(), test.target.values.tolist()) == ([[0, 1, 0], [7, 0, 0]], [1.25, 2.25])


@pytest.mark.parametrize(
    ("text", "fragment"),
    [
        ("a,batch,y\n0.5,b1,x\n0.6,b1,zz\n", "u.csv, line 3, column 'y': .* no class 'zz'"),
        ("a,batch\n0.5,b1\n", "u.csv: the target 'y' is missing"),
        ("b,batch,y\n0.5,b1,x\n", "u.csv: .* lacks: 'a'"),
    ],
)
def test_invalid_test_file_error_names_file(load_config, table, write_file, text, fragment):
    write_file(text, "u.csv")
    with pytest.raises(InputError, match=fragment):
        load_config(TABLE % "test_path: u.csv")


def test_table_options_are_coerced_to_text_and_lists(load_config, write_file):
    write_file("x,2020,y\n" + "".join(f"{i},{i % 3},{i / 7}\n" for i in range(20)), "t.csv")
    config = load_config(TABLE % "ignore: 2020, missing: [-9, n/a], error_columns: {x: 5%}")
    section = config.settings[0].dataset.to_mapping()
    expected = {"ignore": ["2020"], "missing": ["-9", "n/a"], "error_columns": {"x": "5%"}, "keep": []}
    assert {key: section[key] for key in expected} == expected
    assert sample_draw(config).error_columns == {0: 1}
    with pytest.raises(InputError, match=r"dataset\.error: unknown key"):
        load_config(TABLE % "error: {x: 5%}")
