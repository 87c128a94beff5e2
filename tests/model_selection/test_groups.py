import numpy as np
import pandas as pd
import pytest

from vrmfuzzy.model_selection.groups import group_observations
from vrmfuzzy.model_selection.observations import Observations
from vrmfuzzy.targets import RegressionTarget


def get_group_ids(X, groups=None):
    return list(group_observations(Observations(X, RegressionTarget(np.arange(len(X), dtype=float)), groups)))


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_duplicate_rows_and_groups_are_merged(container):
    X = container([[1, np.nan], [2, 0], [1, np.nan], [3, 0], [4, 0]])
    assert get_group_ids(X) == [0, 1, 0, 2, 3]
    assert get_group_ids(X, np.array([0, 1, 2, 2, 1])) == [0, 1, 0, 0, 1]


def test_random_duplicates_of_coarse_features_are_not_merged():
    assert get_group_ids(pd.DataFrame({"wet": ["no", "yes"] * 10})) == list(range(20))
