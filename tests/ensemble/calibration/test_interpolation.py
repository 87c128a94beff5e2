"""The predictive variance shrinks at training rows whose small stated errors the data confirm."""

import numpy as np
import pytest

from vrmfuzzy import AutoVicinalSVR


def fit_curve(curve, row_count, noise, target_error):
    x = np.linspace(0, 6, row_count)[:, None]
    y = curve(x[:, 0]) + noise * np.random.default_rng(0).normal(size=row_count)
    return AutoVicinalSVR().fit(x, y, target_error=target_error), x


@pytest.mark.parametrize("curve", [np.sin, np.sqrt, lambda x: np.exp(x / 3)], ids=["sin", "sqrt", "exp"])
def test_std_shrinks_at_precise_training_rows(curve):
    model, x = fit_curve(curve, 8, 0.001, 0.001)
    y_pred, stds = model.predict(x, return_std=True)
    np.testing.assert_allclose(y_pred, curve(x[:, 0]), atol=0.005)
    assert 0.0005 < stds.min() <= stds.max() < 0.01
    assert np.median(model.predict((x[1:] + x[:-1]) / 2, return_std=True)[1]) > 3 * np.median(stds)


@pytest.mark.parametrize("target_error", [0.001, 0.2], ids=["understated", "dominant"])
def test_noisy_targets_are_not_interpolated(target_error):
    model, x = fit_curve(np.sin, 30, 0.2, target_error)
    assert model.predict(x, return_std=True)[1].min() > 0.1
