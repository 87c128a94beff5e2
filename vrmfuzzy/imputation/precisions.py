"""Batched inversion of each row's measurement covariance. For small matrices, LAPACK is mostly overhead."""

import numpy as np
from numpy import ndarray

from vrmfuzzy._numba import simd
from vrmfuzzy._numba.jit import as_c_float64, compile_nogil
from vrmfuzzy.kernels.panels import allocate_aligned

_MAX_SIMD_COLUMNS = 48  # Up to this size, one matrix for each SIMD lane fits in the CPU cache.


def compute_precisions(covariance: ndarray, variances: ndarray) -> ndarray:
    """Return inv(covariance + diag(row)) for each row of `variances`, shape (n_rows, d, d)."""
    n, d = len(variances), len(covariance)
    if d > _MAX_SIMD_COLUMNS:
        return np.linalg.inv(covariance + variances[:, None] * np.eye(d))
    out, scratch = np.empty((n, d, d)), allocate_aligned((d, d, simd.get_lane_count(np.float64)), np.float64)
    _invert_matrices(as_c_float64(covariance), as_c_float64(np.broadcast_to(variances, (n, d))), scratch, out)
    return out


@compile_nogil
def _invert_matrices(covariance: ndarray, variances: ndarray, scratch: ndarray, out: ndarray) -> None:
    """Run Gauss-Jordan elimination on one matrix per SIMD lane. Covariance matrices need no pivoting."""
    n, d, lane_count = len(variances), len(covariance), simd.count_lanes(scratch)
    for start in range(0, n, lane_count):
        used_lanes = lane_count if start + lane_count < n else n - start
        for i in range(d):
            for j in range(d):
                simd.store_vector(scratch, (i, j, 0), simd.broadcast_like(scratch, covariance[i, j]))
            for lane in range(used_lanes):
                scratch[i, i, lane] += variances[start + lane, i]
        for k in range(d):
            inverse_pivot = 1.0 / simd.load_vector(scratch, (k, k, 0))
            simd.store_vector(scratch, (k, k, 0), simd.broadcast_like(scratch, 1.0))
            for j in range(d):
                simd.store_vector(scratch, (k, j, 0), inverse_pivot * simd.load_vector(scratch, (k, j, 0)))
            for i in range(d):
                if i != k:
                    factor = simd.load_vector(scratch, (i, k, 0))
                    simd.store_vector(scratch, (i, k, 0), simd.broadcast_like(scratch, 0.0))
                    for j in range(d):
                        product = factor * simd.load_vector(scratch, (k, j, 0))
                        simd.store_vector(scratch, (i, j, 0), simd.load_vector(scratch, (i, j, 0)) - product)
        for lane in range(used_lanes):
            for i in range(d):
                row = out[start + lane, i]
                for j in range(d):
                    row[j] = simd.load_scalar(scratch, (i, j, lane))
