"""Mixed precision: when a solver may use float32, which is twice as fast, and how its result is verified."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from vrmfuzzy.kernels.gram import Gram, LazyGram
from vrmfuzzy.solvers.dual_problem import Iterate, StoppingCriteria

_CHECK_SAMPLE_SIZE = 128  # The row count of each of the two samples in `verify_gradient`.
_MAX_TOL_RATIO = 1.25  # The bound on the true KKT violation of a float32 solution, relative to `tol`.
_MIN_FLOAT32_ROWS = 600  # With fewer rows, Python overhead outweighs the cost of float64.


@dataclass(frozen=True)
class Float32Gram:
    """A float32 `gram`. `row_extents` holds each row's distance from the origin plus its largest radius.

    The extents are in units of the kernel's length scale, and rounding errors grow with them.
    """

    gram: Gram
    row_extents: ndarray

    @classmethod
    def from_gram(cls, gram: Gram) -> Float32Gram | None:
        """Convert `gram`. Return None if it is precomputed, or if its kernel needs float64."""
        if not isinstance(gram, LazyGram) or gram.rows.needs_float64:
            return None
        rows = gram.rows.to_float32()
        return cls(LazyGram(rows), np.sqrt(rows.squared_norms) + rows.radii.max(axis=1))

    def is_accurate_enough(self, iterate: Iterate, tol: float) -> bool:
        """Return whether the rounding error of float32 should stay far below `tol`."""
        extent = self.row_extents.max()
        amplification = max((iterate.upper - iterate.lower).max() * (1 + extent), 10 * iterate.epsilon.max())
        magnitude = max(extent, np.abs(iterate.gradient).max())
        return bool(amplification * np.finfo(np.float32).eps < tol / 2 and magnitude < 1e9 and tol > 1e-9)

    def verify_gradient(self, gram64: Gram, iterate: Iterate, y: ndarray, stopping: StoppingCriteria) -> bool:
        """Return whether `iterate` is accurate enough by its float64 gradient, for the dual's targets `y`.

        The gradient is recomputed at the rows of largest extent and at a sample of the support vectors.
        """
        support = np.flatnonzero(iterate.beta)
        farthest = np.argpartition(-self.row_extents, _CHECK_SAMPLE_SIZE)[:_CHECK_SAMPLE_SIZE]
        rows = np.concatenate([farthest, support[:: len(support) // _CHECK_SAMPLE_SIZE + 1]])
        gradient = y[rows] - gram64[rows].compute_matvec(gram64, iterate.beta)
        error, violation = np.abs(gradient - iterate.gradient[rows]).max(), iterate.compute_kkt_violation()
        if stopping.is_approximate:  # A fit that stopped at `max_iter` needs no more accuracy than it has.
            return bool(error < max(stopping.tol, violation))
        # The violation is a difference of two gradient entries, so it has twice their error.
        return bool(violation <= stopping.tol and violation + 2 * error < _MAX_TOL_RATIO * stopping.tol)


def compute_dense_matrix(gram: Gram, path: Iterate, stopping: StoppingCriteria) -> ndarray:
    """Return `gram` as a dense matrix, in float32 if that is accurate enough for an approximate `path`."""
    is_eligible = stopping.is_approximate and len(gram) >= _MIN_FLOAT32_ROWS
    gram32 = Float32Gram.from_gram(gram) if is_eligible else None
    if gram32 and gram32.is_accurate_enough(path.select_step(-1), stopping.tol):
        return gram32.gram.to_dense()
    return gram.to_dense()
