"""The Cholesky factorization of a covariance matrix that rounding may have made indefinite."""

from contextlib import suppress

import numpy as np
from numpy import ndarray

from vrmfuzzy._numba import lapack
from vrmfuzzy.exceptions import FitError

# Relative to the diagonal. Jitter acts as noise, so a matrix that needs more is wrong, not just rounded.
_EXTRA_JITTERS = (0.0, 1e-8, 1e-6, 1e-4)


def compute_cholesky_factor(matrix: ndarray) -> ndarray:
    """Return the lower triangular L for which `L @ L.T` is `matrix`, with the least jitter that permits it.

    Only the lower triangle is read. Raise FitError if no jitter is enough.
    """
    for jitter in _EXTRA_JITTERS:
        lower = np.ascontiguousarray(np.tril(matrix))
        lower.flat[:: len(lower) + 1] *= 1 + jitter
        with suppress(np.linalg.LinAlgError):
            lapack.factorize_cholesky(lower)
            return lower
    raise FitError(
        f"The Gaussian process's covariance matrix of {len(matrix)} rows is not positive definite, even with "
        f"a relative jitter of {_EXTRA_JITTERS[-1]:g}. Check the features for extreme values or errors."
    )


def compute_inverse_root(matrix: ndarray) -> ndarray:
    """Return the upper triangular R for which `R @ R.T` is the inverse of `matrix`, jittered as above."""
    lapack.invert_lower_triangular(lower := compute_cholesky_factor(matrix))
    return lower.T
