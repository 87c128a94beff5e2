"""Special functions: NumPy's and SciPy's on arrays, and equally accurate branch-free forms on vectors."""

from collections.abc import Callable
from math import factorial, log

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from vrmfuzzy._numba import simd
from vrmfuzzy._numba.jit import compile_inline, overload_for_simd
from vrmfuzzy._numba.simd import Vector, evaluate_polynomial

_LOG_2 = log(2)


def _make_series(coefficient: Callable[[int], float], *term_counts: int) -> tuple[tuple[float, ...], ...]:
    """Truncate a power series at each of `term_counts`, with the highest power first."""
    return tuple(tuple(map(coefficient, reversed(range(count)))) for count in term_counts)


def _fit_erfcx(degree: int) -> tuple[float, ...]:
    """Interpolate (x + 3) erfcx(x) by a polynomial in t = (x - 3) / (x + 3), which maps x >= 0 to [-1, 1)."""
    series = chebyshev.chebinterpolate(lambda t: 6 / (1 - t) * special.erfcx(3 * (1 + t) / (1 - t)), degree)
    return tuple(chebyshev.cheb2poly(series)[::-1].tolist())


# Polynomial coefficients for float32 and for float64, with enough terms for each precision.
_EXPREL = _make_series(lambda n: 1 / factorial(n + 1), 6, 12)
_ATANH = _make_series(lambda n: 2 / (2 * n + 1), 4, 10)
_EXPREL_COMPLEMENT = _make_series(lambda n: 1 / factorial(n + 2), 7, 13)
_ERFCX = _fit_erfcx(9), _fit_erfcx(22)


@compile_inline
def _split_exp(x: Vector) -> tuple[Vector, Vector]:
    """Return (p, q) with exp(x) = p + p q, for x <= 0, by range reduction.

    p is a power of two. It is flushed to 0 well above the subnormal range, where arithmetic is slow.
    """
    cutoff = -60.0 if simd.is_float32(x) else -600.0
    clipped = simd.maximum(x, cutoff)
    exponent = simd.rint(clipped * (1 / _LOG_2))
    remainder = clipped - exponent * _LOG_2
    power = simd.where(x > cutoff, simd.compute_exp2(exponent), 0.0)
    return power, remainder * evaluate_polynomial(remainder, _EXPREL)


@overload_for_simd(np.exp)
def exp(x: Vector) -> Vector:
    """Return exp(x), for x <= 0."""
    power, fraction = _split_exp(x)
    return power * fraction + power


@overload_for_simd(np.expm1)
def expm1(x: Vector) -> Vector:
    """Return exp(x) - 1, for x <= 0."""
    power, fraction = _split_exp(x)
    return power * fraction + (power - 1.0)


@overload_for_simd(np.log1p)
def log1p(x: Vector) -> Vector:
    """Return log(1 + x), by range reduction and the series of atanh."""
    exponent = simd.extract_exponent(x * 2**0.5 + 2**0.5)
    power = simd.compute_exp2(exponent)
    ratio = (x + (1.0 - power)) / (x + (1.0 + power))
    return exponent * _LOG_2 + ratio * evaluate_polynomial(ratio * ratio, _ATANH)


@overload_for_simd(special.erfcx)
def erfcx(x: Vector) -> Vector:
    """Return exp(x^2) erfc(x), for x >= 0."""
    inverse = 1.0 / (x + 3.0)
    return inverse * evaluate_polynomial(1.0 - 6.0 * inverse, _ERFCX)


@overload_for_simd(lambda x: x / 2 * special.hyp1f1(1, 3, -x))
def compute_exprel_complement(x: Vector) -> Vector:
    """Return 1 - exprel(-x), which is 1 minus the mean of exp(-t) over [0, x], without cancellation."""
    series = x * evaluate_polynomial(-simd.minimum(x, 0.5), _EXPREL_COMPLEMENT)
    return simd.where(x > 0.5, 1.0 + expm1(-x) / x, series) if simd.reduce_any(x > 0.5) else series
