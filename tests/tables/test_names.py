"""Column names."""

import io
from itertools import product

import pandas as pd

from vrmfuzzy.tables.names import make_unique_names


def test_repeated_names_are_numbered_as_pandas_does():
    for names in product(["a", "a.1", "a.2", "a.1.1"], repeat=4):
        expected = pd.read_csv(io.StringIO(",".join(names))).columns.tolist()
        assert make_unique_names(names) == expected
        assert len(set(expected)) == len(names)
