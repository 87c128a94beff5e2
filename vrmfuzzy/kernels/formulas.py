"""Numerically stable expectations of the base kernels over two vicinities, for one feature.

These are the two-vicinal kernels of Vapnik (2000). Lengths are in units of the kernel's length scale, so the
base kernels are exp(-u^2) and exp(-|u|). A vicinal kernel is a product of one factor per feature. Each factor
takes the difference u between the centers and the radii a and b, and returns (scale, exponent). Its value is
scale * exp(-exponent), so the product needs only one exponential. docs/method.md has the textbook forms.
"""

from math import factorial, pi

from vrmfuzzy._numba.jit import compile_inline
from vrmfuzzy._numba.simd import Vector, maximum, minimum, reduce_any, sqrt, where
from vrmfuzzy._numba.special import compute_exprel_complement, erfcx, exp, expm1, log1p

MAX_TAYLOR_INFLATION = 0.015  # Its fourth power is less than half of float32's epsilon.
_SQRT_PI = pi**0.5
_MAX_SERIES_RADIUS_SUM = 0.4  # Up to this a + b, the Hermite series has a truncation error below 1e-10.
_SERIES_WEIGHTS = tuple(2 / factorial(2 * k + 2) for k in range(7))


@compile_inline
def compute_inflation(a: Vector, b: Vector) -> Vector:
    """Return the relative increase in the RBF kernel's variance due to soft vicinities of radii a and b."""
    return 2.0 * a * a + 2.0 * b * b


@compile_inline
def compute_rbf_terms(a: Vector, b: Vector, n_features: int) -> tuple[Vector, Vector]:
    """Return (rate, shift) such that the soft RBF kernel is exp(-(rate |u|^2 + shift))."""
    return 1.0 / (1.0 + compute_inflation(a, b)), 0.5 * n_features * log1p(compute_inflation(a, b))


@compile_inline
def approximate_rbf_exponent(sqdist: Vector, inflation: Vector, n_features: int) -> Vector:
    """Return the cubic Taylor polynomial of -(rate * sqdist + shift) in `inflation`.

    It is accurate to float32 precision up to `MAX_TAYLOR_INFLATION`.
    """
    half_d = 0.5 * n_features
    higher_order = (0.5 * half_d - sqdist) + inflation * (sqdist - half_d / 3)
    return inflation * ((sqdist - half_d) + inflation * higher_order) - sqdist


@compile_inline
def evaluate_soft_rbf(u: Vector, a: Vector, b: Vector) -> tuple[Vector, Vector]:
    """Return the RBF factor for normal vicinities with standard deviations a and b."""
    rate, shift = compute_rbf_terms(a, b, 1)
    return 1.0, rate * u * u + shift


@compile_inline
def evaluate_matern(sqdist: Vector) -> tuple[Vector, Vector]:
    """Return the Matérn-3/2 kernel (1 + r) exp(-r), and exp(-r), where r^2 is `sqdist`.

    This is not a per-feature factor. Only the Gaussian process uses it.
    """
    distance = sqrt(maximum(sqdist, 0.0))
    decay = exp(-distance)
    return (1.0 + distance) * decay, decay


@compile_inline
def evaluate_soft_laplacian(u: Vector, a: Vector, b: Vector) -> tuple[Vector, Vector]:
    """Return the Laplacian factor for normal vicinities with standard deviations a and b."""
    u = abs(u)
    variance = maximum(a * a + b * b, 1e-30)
    z_scale = sqrt(0.5 / variance)
    z = abs(u - variance) * z_scale
    near, far = 0.5 * erfcx(z), 0.5 * erfcx((u + variance) * z_scale)
    is_reflected = u > variance  # There erfc has a negative argument, and erfc(-z) = 2 - erfc(z).
    scale = where(is_reflected, 1.0 + exp(-z * z) * (far - near), far + near)
    return scale, where(is_reflected, u - 0.5 * variance, (u * z_scale) * (u * z_scale))


@compile_inline
def _sum_hermite_series(u: Vector, a: Vector, b: Vector) -> Vector:
    """Return the hard RBF factor divided by exp(-u^2), for small a + b.

    Each term is an even Hermite polynomial in u times an even moment of the sum of two uniform variables.
    """
    squared_sum, squared_difference = (a + b) * (a + b), (a - b) * (a - b)
    argument = 4.0 * minimum(u * u, 1e3)
    previous, hermite = 0.0 * argument + 1.0, argument - 2.0
    power, moment = squared_difference, squared_sum + squared_difference
    total = 1.0 + _SERIES_WEIGHTS[1] * moment * hermite
    for k in range(1, 6):
        previous, hermite = hermite, (argument - (8 * k + 2)) * hermite - 8 * k * (2 * k - 1) * previous
        power = power * squared_difference
        moment = moment * squared_sum + power
        total = total + _SERIES_WEIGHTS[k + 1] * moment * hermite
    return total


@compile_inline
def _integrate_tail(t: Vector) -> Vector:
    """Return a second antiderivative of exp(-t^2), minus its linear asymptote."""
    return exp(-t * t) * (0.5 - 0.5 * _SQRT_PI * abs(t) * erfcx(abs(t)))


@compile_inline
def evaluate_hard_rbf(u: Vector, a: Vector, b: Vector) -> tuple[Vector, Vector]:
    """Return the RBF factor for uniform vicinities with half-widths a and b."""
    u = abs(u)
    series = _sum_hermite_series(u, a, b)
    is_wide = a + b > _MAX_SERIES_RADIUS_SUM
    if not reduce_any(is_wide):
        return series, u * u
    # A radius of 1e-5 gives the value for a point to within 1e-10. With less, the differences would cancel.
    a, b = maximum(maximum(a, b), 1e-5), maximum(minimum(a, b), 1e-5)
    near, far = u - a, u + a
    overlap = minimum(maximum(b - near, 0.0), 2.0 * b)
    far_tail = _integrate_tail(far + b) - _integrate_tail(far - b)
    near_tail = _integrate_tail(near + b) - _integrate_tail(near - b)
    closed_form = maximum(_SQRT_PI * overlap + (far_tail - near_tail), 0.0) * (0.25 / (a * b))
    return where(is_wide, closed_form, series), where(is_wide, 0.0, u * u)


@compile_inline
def _average_integral(distance: Vector, radius: Vector) -> Vector:
    """Return the mean of 1 - exp(-t) over t in [distance, distance + 2 radius], without cancellation."""
    complement, decay = compute_exprel_complement(2.0 * radius), expm1(-distance)
    return (1.0 + decay) * complement - decay


@compile_inline
def evaluate_hard_laplacian(u: Vector, a: Vector, b: Vector) -> tuple[Vector, Vector]:
    """Return the Laplacian factor for uniform vicinities with half-widths a and b."""
    u = abs(u)
    a, b = maximum(maximum(a, b), 1e-15), maximum(minimum(a, b), 1e-15)
    # The integral of exp(-|t|) from 0 to each end of the larger interval, averaged over the smaller one.
    to_far_end = _average_integral(u + a - b, b)
    larger, smaller = maximum(abs(u - a), b), minimum(abs(u - a), b)
    to_near_end = (u - a) / larger * _average_integral(larger - smaller, smaller)
    overlapping = maximum(to_far_end - to_near_end, 0.0) * (0.5 / a)
    disjoint = (1.0 - compute_exprel_complement(2.0 * a)) * (1.0 - compute_exprel_complement(2.0 * b))
    return where(u > a + b, disjoint, overlapping), maximum(u - (a + b), 0.0)
