from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from sklearn.datasets import load_iris
from sklearn.metrics.cluster import pair_confusion_matrix

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.model_selection.dependence import clusters, serial
from vrmfuzzy.model_selection.dependence.detection import detect_dependence
from vrmfuzzy.model_selection.dependence.mode import DependenceMode
from vrmfuzzy.model_selection.dependence.ranks import compute_dense_ranks
from vrmfuzzy.model_selection.groups import compute_group_ids
from vrmfuzzy.model_selection.observations import Observations
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget


def make_replicates(rng, sizes, noise=0.03):
    """Return the sample ids, features and target of shuffled rows, with `sizes[i]` rows of sample i."""
    sample_ids = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    latent = rng.normal(size=(len(sizes), 7))[sample_ids]
    return sample_ids, latent[:, 1:] + noise * rng.normal(size=(len(sample_ids), 6)), latent[:, 0]


def make_random_walks(n_samples=200):
    values = default_rng(0).normal(size=(n_samples, 5)).cumsum(axis=0)
    return Observations(values[:, 1:], RegressionTarget(values[:, 0]))


def is_independent(rows):
    result = detect_dependence(rows)
    return result.observations.cv_groups is None and not result.has_replicates and not result.is_serial


@pytest.mark.parametrize("kind", ["classes", "uneven", "dose", "varying column", "missing values", "large"])
def test_shuffled_replicates_are_detected(kind):
    rng = default_rng(0)
    sizes = {"uneven": [1, 2, 3, 7] * 15, "large": [3] * 1500}.get(kind, [3] * 50)
    sample_ids, X, y = make_replicates(rng, sizes)
    if kind == "dose":
        doses = pd.Series(sample_ids).groupby(sample_ids).cumcount().to_numpy()
        X, y = np.c_[X, 10.0**doses], y + 2 * doses
    elif kind == "varying column":
        X = np.c_[X, rng.normal(size=len(X))]
    elif kind == "missing values":
        X[rng.random(X.shape) < 0.04] = np.nan
    target = ClassificationTarget.from_labels(y > 0) if kind == "classes" else RegressionTarget(y)
    result = detect_dependence(Observations(X, target))
    confusion = pair_confusion_matrix(sample_ids, result.observations.cv_groups)
    (_, false_positives), (false_negatives, true_positives) = confusion
    assert result.has_replicates and not result.is_serial
    assert false_negatives <= 0.03 * true_positives and false_positives < true_positives


def test_sample_id_column_identifies_replicates():
    sample_ids, X, y = make_replicates(default_rng(0), [3] * 30, noise=2)
    frame = pd.DataFrame(X).assign(tag=[f"t{sample_id}" for sample_id in sample_ids])
    result = detect_dependence(Observations(frame, ClassificationTarget.from_labels(y > 0)))
    assert list(result.group_ids) == list(pd.factorize(sample_ids)[0])
    shuffled_labels = default_rng(1).permutation(y > 0)
    assert is_independent(Observations(frame, ClassificationTarget.from_labels(shuffled_labels)))
    assert is_independent(Observations(frame, ClassificationTarget.from_labels(sample_ids)))


def test_repeated_settings_without_target_leakage_are_independent():
    rng = default_rng(0)
    _, X, _ = make_replicates(rng, [3] * 50)
    assert is_independent(Observations(X, RegressionTarget(rng.normal(size=150))))


@pytest.mark.parametrize(("class_count", "class_size"), [(6, 20), (30, 5)])
def test_tight_classes_are_not_replicates(class_count, class_size):
    sample_ids, X, _ = make_replicates(default_rng(0), [class_size] * class_count)
    assert is_independent(Observations(X, ClassificationTarget.from_labels(sample_ids))[sample_ids.argsort()])


def test_iris_is_independent():
    X, y = load_iris(return_X_y=True)
    assert is_independent(Observations(X, ClassificationTarget.from_labels(y)))
    assert is_independent(Observations(X[:, :3], RegressionTarget(X[:, 3])))


@pytest.mark.parametrize("sort_column", [0, 3])
def test_sorting_by_target_or_feature_is_not_serial_dependence(sort_column):
    for seed in range(10):
        rng = default_rng(seed)
        values = rng.normal(size=(100, 1)) + 0.05 * rng.normal(size=(100, 4))
        values = values[values[:, sort_column].argsort()]
        assert is_independent(Observations(values[:, 1:], RegressionTarget(values[:, 0])))


@pytest.mark.parametrize("kind", ["plain", "measured", "completed later"])
def test_factorial_design_is_independent(kind):
    X = np.array(list(product([0.1, 1, 10, 100], [5, 3, 7], np.linspace(0, 3, 15))))
    y = np.log(X[:, 0]) + X[:, 1] * np.sin(X[:, 2])
    if kind == "measured":
        X = np.c_[X, X[:, 1:] + 0.02 * default_rng(0).normal(size=(180, 2))]
    is_late = np.arange(180) % 11 == 0 if kind == "completed later" else np.zeros(180)
    assert is_independent(Observations(X, RegressionTarget(y))[is_late.argsort(kind="stable")])


@pytest.mark.parametrize("n_features", [2, 6, 40])
def test_cluster_test_controls_false_positive_rate(n_features):
    p_values = [
        clusters.compute_cluster_p_value(clusters.find_strict_clusters(X))
        for X in default_rng(0).normal(size=(60, 200, n_features))
    ]
    assert np.mean(np.array(p_values) <= 0.01) <= 0.02


def test_serial_test_controls_false_positive_rate_on_short_tables():
    """With 12 rows the correlation often exceeds its threshold, so only the permutations limit the rate."""
    tables = default_rng(0).normal(size=(300, 12, 2))
    rng, target = default_rng(1), RegressionTarget(np.arange(12.0))
    assert sum(serial.has_serial_dependence(compute_dense_ranks(X), target, rng) for X in tables) <= 7


@pytest.mark.parametrize("n_samples", [60, 200, 20_000])
def test_series_is_split_into_contiguous_blocks(n_samples):
    result = detect_dependence(make_random_walks(n_samples))
    assert result.is_serial and not result.has_replicates
    assert list(result.observations.cv_groups) == list(np.arange(n_samples) * 5 // n_samples)
    assert is_independent(make_random_walks(n_samples)[default_rng(0).permutation(n_samples)])


def test_serial_dependence_requires_autocorrelated_features_and_target():
    rows, rng = make_random_walks(), default_rng(1)
    assert is_independent(replace(rows, X=rng.normal(size=(200, 4))))
    assert is_independent(replace(rows, target=RegressionTarget(rng.normal(size=200))))
    X = np.c_[np.arange(200), rows.X[:, 0], rng.normal(size=(200, 9))]
    assert detect_dependence(replace(rows, X=X)).is_serial


def test_blocks_of_class_sorted_series_contain_every_class():
    target = ClassificationTarget.from_labels(np.arange(200) // 50)
    result = detect_dependence(replace(make_random_walks(), target=target))
    assert result.is_serial
    assert (pd.crosstab(result.observations.cv_groups, result.observations.target.values) == 10).all(
        axis=None
    )


def test_duplicate_rows_do_not_merge_blocks():
    rows = make_random_walks()
    rows.X[[50, 100, 150, 199]] = rows.X[0]
    blocks = detect_dependence(rows).observations.cv_groups
    assert len(set(blocks[[0, 50, 100, 150, 199]])) == 1
    assert compute_group_ids(rows.X, blocks).max() == 4


def test_explicit_mode_and_groups_override_detection():
    assert detect_dependence(make_random_walks(), DependenceMode.none).observations.cv_groups is None
    shuffled = make_random_walks()[default_rng(0).permutation(200)]
    blocks = detect_dependence(shuffled, DependenceMode.serial).observations.cv_groups
    assert list(blocks) == list(np.arange(200) // 40)
    _, X, y = make_replicates(default_rng(0), [3] * 50)
    rows = Observations(X, RegressionTarget(y))
    assert detect_dependence(rows, DependenceMode.none).observations.cv_groups is None
    groups = np.arange(150) // 2
    assert list(detect_dependence(replace(rows, groups=groups)).observations.cv_groups) == list(groups)


def test_forecast_requires_later_rows_from_new_groups():
    for fields in {"times": np.arange(200) % 2}, {"times": np.arange(200), "groups": np.arange(200) % 4}:
        with pytest.raises(InputError, match="no rows to test a forecast on"):
            detect_dependence(replace(make_random_walks(), **fields))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_samples", [2, 3, 8, 15, 16, 40])
@pytest.mark.parametrize("missing_fraction", [0, 0.7, 1])
def test_tiny_and_all_missing_tables_are_independent(n_samples, missing_fraction):
    rng = default_rng(n_samples)
    X = np.where(rng.random((n_samples, 3)) < missing_fraction, np.nan, rng.normal(size=(n_samples, 3)))
    target = RegressionTarget(rng.normal(size=n_samples))
    assert is_independent(Observations(np.c_[X, np.ones(n_samples)], target))
