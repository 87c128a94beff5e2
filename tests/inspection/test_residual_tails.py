"""The false positive rate and the power of the outlier test for residuals."""

import numpy as np
import pytest

from vrmfuzzy.inspection.residual_tails import find_upper_outliers, fit_residual_scales

TRIAL_COUNT, LEVEL = 400, 0.05


@pytest.mark.parametrize("row_count", [15, 60, 1000])
@pytest.mark.parametrize("distribution", ["normal", "exponential", "laplace"])
def test_false_positive_rate_is_within_the_level(distribution, row_count):
    samples = getattr(np.random.default_rng(0), distribution)(size=(TRIAL_COUNT, row_count))
    rate = np.mean([len(find_upper_outliers(values, LEVEL)) > 0 for values in samples])
    assert rate < LEVEL + 3 * np.sqrt(LEVEL / TRIAL_COUNT)


@pytest.mark.parametrize("outliers", [[30.0], [30.0] * 5, [1e6, 1e3, 30.0]], ids=str)
def test_outliers_do_not_mask_each_other(outliers):
    values = np.append(outliers, np.random.default_rng(0).exponential(size=100))
    assert sorted(find_upper_outliers(values, LEVEL)) == list(range(len(outliers)))


def test_scale_follows_the_relevant_feature_despite_an_outlier():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 50))
    expected = np.exp(X[:, 17])
    magnitudes = np.abs(rng.normal(0, expected))
    magnitudes[0], X[:, 0], X[::2, 1] = 1e9, np.nan, np.nan
    scales = fit_residual_scales(magnitudes, np.ones(400), X, np.ones(400, bool))
    assert np.log(scales / expected).std() < 0.25
