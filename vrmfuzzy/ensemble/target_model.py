"""The model of a regression target: its support, its links, and a loss that is proper for the mean."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.special import softmax

from vrmfuzzy.ensemble import constants
from vrmfuzzy.preprocessing.asinh import invert_asinh
from vrmfuzzy.preprocessing.target_transform import TargetTransform, fit_target_transforms

MIN_LOSS = 1e-12  # Losses are compared by their logarithms.


@dataclass(frozen=True)
class MeanFunction:
    """The map from a member's scores to the conditional mean: `factor` times the inverse of `transform`."""

    transform: TargetTransform
    factor: float

    def __call__(self, scores: ndarray) -> ndarray:
        """Return the conditional mean, in the original units."""
        return self.factor * self.transform.inverse_transform(scores)


@dataclass(frozen=True)
class TargetModel:
    """What the search, the average and the calibration assume about the target.

    Attributes
    ----------
    bounds : ndarray of shape (2,)
        The support. An open end is infinite.
    links : mapping of bool to TargetTransform
        The scales on which members are fitted, by `View.has_log_target`.
    loss_scale : TargetTransform
        The scale on which the loss is locally a squared error: asinh(y / mean) if the target has a
        logarithmic link, else linear.
    """

    bounds: ndarray
    links: Mapping[bool, TargetTransform]
    loss_scale: TargetTransform

    @classmethod
    def fit(cls, y: ndarray, weights: ndarray, bounds: ndarray) -> TargetModel:
        """Fit the links that apply to `y`."""
        links = fit_target_transforms(y, weights)
        asinh_scale = links[False].mean if True in links else 0.0
        return cls(bounds, links, TargetTransform.fit(y, weights, asinh_scale))

    def compute_loss(self, y: ndarray, y_pred: ndarray, weights: ndarray) -> ndarray:
        """Return the mean deviance over the last axis, relative to the target's variance.

        It is the quasi-likelihood deviance (Wedderburn, 1974) of a constant variance or, for a target with a
        logarithmic link, of the variance function prediction² + mean². That is nearly the gamma
        deviance for large values, so they do not dominate. The conditional mean minimizes either one.
        """
        y_pred, scale, std = y_pred.clip(*self.bounds), self.loss_scale.asinh_scale, self.loss_scale.std
        if scale:
            u, v = y / scale, y_pred / scale
            difference = (u - v) * (u + v)
            log_ratio = np.log1p(np.abs(difference) / (1 + np.minimum(u**2, v**2))) * np.sign(difference)
            deviances = np.abs(2 * u * np.arctan2(u - v, 1 + u * v) - log_ratio) / std**2
        else:
            deviances = ((y - y_pred) / (std or np.inf)) ** 2
        return deviances @ weights / weights.sum() + MIN_LOSS

    def fit_mean_function(self, is_log: bool, scores: ndarray, y: ndarray, weights: ndarray) -> MeanFunction:
        """Fit the map from out-of-fold `scores` on the link `is_log` to the conditional mean of `y`.

        The inverse of a logarithmic link estimates a geometric mean. The mean is modeled as
        factor * sinh(slope * t), for a prediction t on the asinh scale. A slope of 1 suits multiplicative
        noise, as in Duan's (1983) smearing estimate. Near 0 the mean is linear in t, as it is when the
        features only change the probability of a zero. The slope is a posterior mean, so it is continuous.
        """
        link = self.links[is_log]
        if not is_log:
            return MeanFunction(link, 1.0)
        t = link.mean + link.std * scores

        def compute_means(slopes: ndarray) -> tuple[ndarray, ndarray]:
            """Return each slope's uncorrected means, and the factor that makes its residuals sum to 0."""
            means = invert_asinh(slopes * t.clip(0), link.asinh_scale, slopes * link.linear_threshold)
            means_of_means = (means @ weights / weights.sum())[:, None]
            # Relative residuals, so that one extrapolated prediction cannot determine the factor.
            precisions = weights / (np.hypot(means, means_of_means) + 1e-300)
            totals = (precisions * means).sum(axis=1)
            return means, np.divide(precisions @ y, totals, out=np.ones(len(slopes)), where=totals > 0)

        means, factors = compute_means(constants.MEAN_SLOPES[:, None])
        log_likelihoods = -len(y) / 2 * np.log(self.compute_loss(y, factors[:, None] * means, weights))
        slope = float(softmax(log_likelihoods + np.log(constants.MEAN_SLOPE_PRIOR)) @ constants.MEAN_SLOPES)
        return MeanFunction(link.scale_argument(slope), float(compute_means(np.array([[slope]]))[1][0]))
