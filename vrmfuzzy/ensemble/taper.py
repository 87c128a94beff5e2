"""A continuous replacement for a cutoff, so that rounding error cannot flip a selection."""

import numpy as np
from numpy import ndarray

from vrmfuzzy.ensemble import constants


def taper_below(values: ndarray | float, cutoff: ndarray | float) -> ndarray:
    """Return 1 where `values` reach the positive `cutoff`, falling linearly to 0 a little below it."""
    return np.clip(1 + (values / cutoff - 1) / constants.TAPER_WIDTH, 0.0, 1.0)


def taper_near_best(losses: ndarray) -> ndarray:
    """Return 1 for the lowest of the positive `losses`, falling linearly to 0 a little above it."""
    return np.clip(1 - (losses / losses.min() - 1) / constants.LOSS_TIE_TOLERANCE, 0.0, 1.0)
