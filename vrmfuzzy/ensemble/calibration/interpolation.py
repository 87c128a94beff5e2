"""Interpolation of precisely measured targets, by a Gaussian process whose noise is the stated error.

On a few precise points, an out-of-fold residual is mostly the error of interpolating between points. That
error vanishes at the training rows, so the predictive variance must shrink there.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.learners.gaussian_process import fit_ard_covariance
from vrmfuzzy.ensemble.learners.training_set import TrainingSet
from vrmfuzzy.gaussian_process.marginal_likelihood import HyperparameterFit
from vrmfuzzy.gaussian_process.posterior import GPPosteriorVariance
from vrmfuzzy.preprocessing.transforms import TransformChain
from vrmfuzzy.vicinities import Vicinities

_AMPLITUDE_ITERATIONS = 3  # the noise is relative to the amplitude, which depends only weakly on the noise


@dataclass(frozen=True)
class InterpolationVariance:
    """The part of the out-of-fold variance that nearby training rows remove.

    Attributes
    ----------
    transform : TransformChain
        The map from standardized rows to the view of the Gaussian process.
    gp_variance : GPPosteriorVariance
        Its posterior variance, given the stated errors.
    held_out_variance : float
        The median of that variance at a held-out training row.
    strength : float
        From 0 to 1: how well the data agree with the stated errors, and how small those are.
    training_variance : float
        The variance of a new measurement around the prediction at a training row.
    """

    transform: TransformChain
    gp_variance: GPPosteriorVariance
    held_out_variance: float
    strength: float
    training_variance: float

    def compute_removed_fraction(self, rows: Vicinities) -> ndarray:
        """Return a fraction that is near `strength` at a training row, and 0 far from all of them."""
        variances = self.gp_variance(self.transform(Vicinities.from_points(rows.centres)).centres)
        return self.strength * np.maximum(1 - variances / self.held_out_variance, 0.0)


def fit_stated_noise_gp(
    training: TrainingSet, transform: TransformChain
) -> tuple[HyperparameterFit, InterpolationVariance] | None:
    """Return the Gaussian process with the stated errors as its noise, or None if its strength would be 0."""
    errors = getattr(training.target, "errors", None)
    if errors is None or not (errors > 0).all() or not np.ptp(training.target.values):
        return None
    free_fit = training.compute_cached(fit_ard_covariance)
    variances = (errors * np.ptp(free_fit.outputs) / np.ptp(training.target.values)) ** 2
    gp_fit, likelihood = replace(free_fit, weights=1 / variances), free_fit.compute_likelihood()
    free_nll = likelihood.compute_nll()
    for _ in range(_AMPLITUDE_ITERATIONS):
        noise = float(1 / (gp_fit.weights.mean() * likelihood.amplitude))
        gp_fit = replace(gp_fit, covariance=replace(gp_fit.covariance, noise_variance=noise))
        likelihood = gp_fit.compute_likelihood()
    gp_variance = GPPosteriorVariance.fit(gp_fit)
    held_out_variance = float(np.median(gp_variance.compute_loo_variances(gp_fit)))
    agreement = np.interp(likelihood.compute_nll() - free_nll, constants.STATED_NOISE_NLL_RANGE, [1, 0])
    ratio = held_out_variance / variances.mean()
    strength = float(agreement * np.interp(ratio, constants.INTERPOLATION_VARIANCE_RATIO_RANGE, [0, 1]))
    if not strength > 0:
        return None
    return gp_fit, InterpolationVariance(
        transform, gp_variance, held_out_variance, strength, float(np.mean(errors**2))
    )
