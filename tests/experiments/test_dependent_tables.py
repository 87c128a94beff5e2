from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.config.comparison import build_comparison_config
from vrmfuzzy.experiments.datasets.draws import make_draw_rng
from vrmfuzzy.model_selection.dependence.mode import DependenceMode
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions

TABLE = "dataset: {name: table, path: t.csv, target: y, %s}\n"


@pytest.fixture(autouse=True)
def series(write_file):
    walks = np.random.default_rng(0).normal(size=(200, 4)).cumsum(axis=0)
    write_file(pd.DataFrame(walks, columns=list("abcy")).assign(id=range(200)).to_csv(index=False), "t.csv")


def sample_draws(config):
    return [config.settings[0].dataset.sample_draw(make_draw_rng(0, index)) for index in range(6)]


def test_series_study_tunes_and_tests_on_contiguous_blocks(write_file, run_vrm, read_metrics):
    errors = []
    for option, note in ("", "a series found"), ("dependence: none", "not looked for"):
        completed = run_vrm(
            "run",
            write_file(TABLE % option + "repeats: 8\nmodel: {standardize: true, C: [1, 30]}"),
            "--jobs",
            1,
        )
        assert note in completed.err
        errors.append(read_metrics()["settings"][0]["models"].popitem()[1]["rmse"]["mean"])
    assert errors[0] > 1.5 * errors[1]


def test_series_draws_are_distinct_with_requested_sizes(load_config):
    draws = sample_draws(load_config(TABLE % "train_rows: 40, test_rows: 20"))
    assert len({draw.compute_digest() for draw in draws}) == 6
    for draw in draws:
        assert (len(draw.train), len(draw.test)) == (40, 20)
        assert list(draw.train.get_fit_params()["groups"]) == list(np.arange(40) // 8)


def test_ordered_table_tests_on_last_rows(load_config):
    assert list(sample_draws(load_config(TABLE % "order: id"))[0].test.times) == list(range(160, 200))


def test_compare_forecasts_from_several_origins():
    columns = ColumnOptions(target="y", order="id")
    config = build_comparison_config(
        Path("t.csv"),
        ReadOptions(),
        columns,
        seed=0,
        repeats=6,
        train_rows=None,
        balanced=False,
        dependence=DependenceMode.none,
    )
    resolved = config.to_resolved_yaml(Path())
    assert "dependence: none" in resolved and "order: id" in resolved
    draws = sample_draws(config)
    assert len({draw.compute_digest() for draw in draws}) > 3
    assert all(draw.train.times.max() + 1 == draw.test.times.min() for draw in draws)


@pytest.mark.parametrize(
    ("option", "fragment"), [("dependence: no", "dependence"), ("order: when", "dataset.order")]
)
def test_invalid_dependence_keys_are_rejected(load_config, option, fragment):
    with pytest.raises(InputError, match=fragment):
        load_config(TABLE % option)
