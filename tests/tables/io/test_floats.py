"""A narrow float becomes the float64 that its shortest decimal text has."""

import numpy as np
import pytest

from vrmfuzzy.tables.io.floats import widen_floats

RNG = np.random.default_rng(0)
SAMPLES = {
    "any float32": RNG.integers(0, 2**32, 50_000, np.uint32).view(np.float32),
    "any float16": np.arange(2**16, dtype=np.uint16).view(np.float16),
    "short decimals": RNG.normal(size=(1000, 2)).round(3).astype(np.float32),
    "powers of two": (2.0 ** np.arange(-149, 128)).astype(np.float32),
    "powers of ten": (10.0 ** np.arange(-45, 39)).astype(np.float32),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", SAMPLES.values(), ids=SAMPLES)
def test_widened_floats_equal_their_text(values):
    expected = np.reshape([float(str(value)) for value in values.flat], values.shape)
    np.testing.assert_array_equal(widen_floats(values), expected, strict=True)


@pytest.mark.parametrize("dtype", [np.float64, np.int32, object])
def test_other_dtypes_are_unchanged(dtype):
    assert widen_floats(values := np.ones(2, dtype)) is values
