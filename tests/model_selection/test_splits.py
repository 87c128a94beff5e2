import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vrmfuzzy.model_selection.groups import compute_group_ids
from vrmfuzzy.model_selection.splits import assign_stratified_folds, make_kfold_splits, sample_holdout_split
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget


def test_groups_and_duplicate_rows_stay_in_one_fold():
    X = np.random.default_rng(0).normal(size=(30, 3))[np.arange(40) % 30]
    groups = np.arange(40) // 2
    target = RegressionTarget(X[:, 0])
    folds = assign_stratified_folds(compute_group_ids(X, groups), target, 5, np.random.RandomState(0))
    np.testing.assert_array_equal(folds[:10], folds[30:])
    np.testing.assert_array_equal(folds[::2], folds[1::2])
    assert len(set(folds)) == 5


@given(st.lists(st.integers(1, 30), min_size=2, max_size=5), st.integers(2, 7), st.integers(0, 99))
def test_folds_are_stratified_by_class(class_sizes, n_folds, seed):
    y = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(class_sizes)), class_sizes))
    target = ClassificationTarget.from_labels(y)
    folds = assign_stratified_folds(np.arange(len(y)), target, n_folds, np.random.RandomState(seed))
    for label in range(len(class_sizes)):
        assert np.ptp(np.bincount(folds[y == label], minlength=n_folds)) <= 1


GROUPS = st.lists(st.integers(0, 30), min_size=8, max_size=60).filter(lambda groups: len(set(groups)) > 3)


@given(GROUPS, st.integers(2, 40), st.booleans())
def test_kfold_holds_out_every_group_once_and_undivided(groups, n_folds, is_classification):
    groups = np.array(groups)
    target = (
        ClassificationTarget.from_labels(groups % 3)
        if is_classification
        else RegressionTarget(np.sin(groups))
    )
    splits = make_kfold_splits(groups, target, n_folds, np.random.RandomState(0))
    assert len(splits) == min(n_folds, len(set(groups)))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(groups)))
    for train, test in splits:
        assert len(train) + len(test) == len(groups)
        assert not set(groups[train]) & set(groups[test])


@given(GROUPS, st.integers(2, 60), st.none() | st.integers(1, 60))
def test_holdout_split_trains_on_every_class_and_tests_other_groups(groups, train_rows, test_rows):
    groups = np.unique(groups, return_inverse=True)[1]
    target = ClassificationTarget.from_labels(groups % 3)
    train, test = sample_holdout_split(groups, target, train_rows, test_rows, np.random.default_rng(0))
    assert set(groups[train] % 3) == {0, 1, 2}
    assert len(test) >= min(test_rows or len(groups), len(groups) - len(train)) > 0
    assert not set(groups[train]) & set(groups[test])
