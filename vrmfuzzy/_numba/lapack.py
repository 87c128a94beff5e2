"""In-place LAPACK and BLAS calls that release the GIL, which SciPy's wrappers hold.

Matrices are float64 in C order, and only their lower triangles are read or written. Fortran sees the
transpose, so the calls pass "U" for the upper triangle.
"""

from collections.abc import Callable
from ctypes import CFUNCTYPE, byref, c_double, c_int, c_void_p
from functools import cache

import numpy as np
from numba.extending import get_cython_function_address
from numpy import ndarray


def add_outer_product(matrix: ndarray, factor: float, rows: ndarray) -> None:
    """Add `factor * rows @ rows.T` to the lower triangle of `matrix`."""
    (n, k), rows = rows.shape, np.ascontiguousarray(rows)
    _call_blas("dsyrk", b"U", b"T", n, k, float(factor), rows, k, 1.0, matrix, n)


def factorize_cholesky(matrix: ndarray) -> None:
    """Replace the lower triangle of `matrix` with its Cholesky factor, or raise LinAlgError."""
    _call_lapack("dpotrf", b"U", len(matrix), matrix, len(matrix))
    if not np.isfinite(matrix.diagonal()).all():  # OpenBLAS does not report NaN in `info`.
        raise np.linalg.LinAlgError("The Cholesky factor is not finite.")


def invert_lower_triangular(lower: ndarray) -> None:
    """Replace the lower triangle of `lower` with its inverse, or raise LinAlgError."""
    _call_lapack("dtrtri", b"U", b"N", len(lower), lower, len(lower))


def solve_lower_triangular(lower: ndarray, rhs: ndarray) -> ndarray:
    """Solve `lower @ x = rhs` for x. `rhs`, of shape (n, k), may be overwritten."""
    (n, k), lower, rhs = rhs.shape, np.ascontiguousarray(lower), np.ascontiguousarray(rhs)
    _call_blas("dtrsm", b"R", b"U", b"N", b"N", k, n, 1.0, lower, n, rhs, k)
    return rhs


def _call_blas(name: str, *args: bytes | int | float | ndarray) -> None:
    _load_routine("blas", name)(*map(_to_pointer, args))


def _call_lapack(name: str, *args: bytes | int | float | ndarray) -> None:
    """Call a routine with `args` and its last argument `info`. Raise LinAlgError if that is not 0."""
    _load_routine("lapack", name)(*map(_to_pointer, args), byref(info := c_int()))
    if info.value:
        raise np.linalg.LinAlgError(f"LAPACK's {name} failed with info={info.value}.")


def _to_pointer(value: bytes | int | float | ndarray) -> object:
    if isinstance(value, bytes):
        return value
    if not isinstance(value, ndarray):
        return byref(c_int(value) if isinstance(value, int) else c_double(value))
    if value.dtype != np.float64 or not value.flags.c_contiguous:
        raise ValueError(f"Expected a C-contiguous float64 array: {value.dtype=}, {value.strides=}.")
    return c_void_p(value.ctypes.data)


@cache
def _load_routine(library: str, name: str) -> Callable[..., None]:
    return CFUNCTYPE(None)(get_cython_function_address(f"scipy.linalg.cython_{library}", name))
