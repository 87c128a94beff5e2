import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vrmfuzzy.model_selection.time_series import (
    find_nearest_in_series,
    make_forecast_splits,
    sample_block_split,
    sample_forecast_split,
)

TIMES = (
    st.lists(st.integers(0, 25), min_size=12, max_size=60)
    .filter(lambda times: len(set(times)) > 3)
    .map(np.array)
)
SIZES = st.integers(2, 8), st.integers(1, 4), st.integers(0, 99)


@given(TIMES, *SIZES)
def test_forecast_splits_train_on_earlier_rows_of_other_groups(times, train_rows, test_rows, seed):
    rows, rng = np.arange(len(times)), np.random.default_rng(seed)
    splits = [
        *make_forecast_splits(times, rows),
        sample_forecast_split(times, rows, train_rows, test_rows, rng),
    ]
    assert len(splits) > 2
    for train, test in splits:
        assert times[train].max() < times[test].min()
    for train, test in make_forecast_splits(times, rows // 2):
        assert not set(train // 2) & set(test // 2)


@given(TIMES, *SIZES)
def test_block_split_has_no_training_row_inside_the_test_block(positions, train_rows, test_rows, seed):
    train, test = sample_block_split(positions, train_rows, test_rows, np.random.default_rng(seed))
    assert len(train) and len(test) and not set(positions[train]) & set(positions[test])
    is_test = np.isin(np.unique(positions[np.r_[train, test]]), positions[test])
    assert (is_test != np.roll(is_test, 1)).sum() == 2


@given(TIMES, TIMES)
def test_find_nearest_in_series_matches_brute_force(references, queries):
    distances = abs(references[find_nearest_in_series(references, queries)] - queries)
    assert list(distances) == list(abs(references - queries[:, None]).min(axis=1))
