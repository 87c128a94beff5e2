"""Tile functions, which evaluate a kernel between a block of source rows and a panel of target rows.

Each `fill_*` function sets `tile[i - start]` to the kernel between source i and the panel, where `block` is
(start, stop, panel). Lengths are in units of the kernel's length scale. Unless a function states otherwise:

- `sources` is (centers in panels, squared norms, radii by row).
- `targets` is (centers in panels, squared norms, radii in panels, excess mask), or only the first two if the
  targets are points.

Isotropic vicinities have one radius per row. Diagonal vicinities have one per feature, followed by a column
with the row's base radius. Most features usually have the base radius, and take a fast path. The excess mask,
of shape (n_panels, n_features), is true where any row of the panel has a radius above its base radius.
"""

from collections.abc import Callable
from typing import Any

from numpy import ndarray

from vrmfuzzy._numba import simd
from vrmfuzzy._numba.jit import compile_inline
from vrmfuzzy._numba.simd import Vector
from vrmfuzzy._numba.special import exp
from vrmfuzzy.kernels import distances, formulas
from vrmfuzzy.kernels.distances import add_abs_difference, add_squared_difference
from vrmfuzzy.kernels.panels import Block, load_coordinate

Operands = tuple[ndarray, ...]
KernelFactor = Callable[[Vector, Vector, Vector], tuple[Vector, Vector]]
TileFunction = Callable[[Operands, Operands, Block, ndarray], None]

# Both are a `distances.Tolerance`. A kernel depends on the absolute error of a squared distance, and typical
# rows lie within 2 length scales of the origin, so they need no recomputation.
_KERNEL_TOLERANCE = 8.0, 1.0
_DISTANCE_TOLERANCE = 100.0, 0.0  # Keeps 13 significant digits in float64.


@compile_inline
def fill_sqdist(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Compute squared distances instead of a kernel, with a small relative error even between close rows."""
    distances.compute_sqdist_tile(sources, targets, block, tile, _DISTANCE_TOLERANCE)


@compile_inline
def fill_isotropic_to_points(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Evaluate the soft RBF kernel at points. `sources[2]` holds each row's `compute_rbf_terms`."""
    distances.compute_sqdist_tile(sources, targets, block, tile, _KERNEL_TOLERANCE)
    start, stop, _ = block
    for i in range(start, stop):
        rate, shift = simd.load_scalar(sources[2], (i, 0)), simd.load_scalar(sources[2], (i, 1))
        simd.store_vector(tile, (i - start, 0), exp(simd.load_vector(tile, (i - start, 0)) * -rate - shift))


@compile_inline
def fill_diagonal_to_points(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Evaluate the soft RBF kernel at points. `sources[2]` holds a rate per feature, then the total shift."""
    (centers, _, terms), (start, stop, panel) = sources, block
    for i in range(start, stop):
        exponent = simd.broadcast_like(tile, terms[i, centers.shape[1]])
        for feature in range(centers.shape[1]):
            u = simd.load_vector(targets[0], (panel, feature, 0)) - load_coordinate(centers, i, feature)
            exponent = exponent + simd.load_scalar(terms, (i, feature)) * u * u
        simd.store_vector(tile, (i - start, 0), exponent)
    for i in range(stop - start):
        simd.store_vector(tile, (i, 0), exp(-simd.load_vector(tile, (i, 0))))


@compile_inline
def _convert_sqdist_to_soft_rbf(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Replace the squared distances in `tile` with the isotropic soft RBF kernel."""
    start, stop, panel = block
    target_radii, n_features = simd.load_vector(targets[2], (panel, 0, 0)), targets[0].shape[1]
    max_radius = simd.reduce_max(target_radii)
    for i in range(stop - start):
        radius, sqdist = simd.load_scalar(sources[2], (start + i, 0)), simd.load_vector(tile, (i, 0))
        max_inflation = formulas.compute_inflation(max_radius, radius)
        if simd.is_float32(sqdist) and max_inflation < formulas.MAX_TAYLOR_INFLATION:
            inflation = formulas.compute_inflation(target_radii, radius)
            simd.store_vector(tile, (i, 0), formulas.approximate_rbf_exponent(sqdist, inflation, n_features))
        else:
            rate, shift = formulas.compute_rbf_terms(target_radii, radius, n_features)
            simd.store_vector(tile, (i, 0), -shift - rate * sqdist)
    for i in range(stop - start):  # A separate loop keeps the dependency chains short.
        simd.store_vector(tile, (i, 0), exp(simd.load_vector(tile, (i, 0))))


@compile_inline
def fill_isotropic_soft_rbf(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Evaluate the soft RBF kernel between isotropic vicinities."""
    distances.compute_sqdist_tile(sources, targets, block, tile, _KERNEL_TOLERANCE)
    _convert_sqdist_to_soft_rbf(sources, targets, block, tile)


@compile_inline
def fill_soft_rbf_from_sqdist(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Evaluate the isotropic soft RBF kernel. `sources[0]` holds the squared distances to the targets."""
    start, stop, panel = block
    for i in range(start, stop):
        sqdist = simd.load_vector(sources[0], (i, panel * simd.count_lanes(tile)))
        simd.store_vector(tile, (i - start, 0), sqdist)
    _convert_sqdist_to_soft_rbf(sources, targets, block, tile)


@compile_inline
def _exceeds_base_radius(radii: ndarray, row: int, excess_mask: ndarray, panel: int, feature: int) -> bool:
    """Return whether the source `row` or any target in `panel` exceeds its base radius in `feature`."""
    base_radius = simd.load_scalar(radii, (row, radii.shape[1] - 1))
    return excess_mask[panel, feature] | (simd.load_scalar(radii, (row, feature)) > base_radius)


@compile_inline
def fill_diagonal_soft_rbf(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Evaluate the soft RBF kernel between diagonal vicinities.

    The variances are multiplied into a determinant, which avoids one logarithm per feature.
    """
    (centers, _, radii), (start, stop, panel) = sources, block
    n_features, zeros = centers.shape[1], simd.broadcast_like(tile, 0.0)
    max_determinant = 1e30 if simd.is_float32(zeros) else 1e300  # Prevents overflow.
    for i in range(start, stop):
        determinant, exponent, base_sqdist, base_count = simd.broadcast_like(tile, 1.0), zeros, zeros, 0
        for feature in range(n_features):
            y, x = simd.load_vector(targets[0], (panel, feature, 0)), load_coordinate(centers, i, feature)
            if _exceeds_base_radius(radii, i, targets[3], panel, feature):
                y_radii = simd.load_vector(targets[2], (panel, feature, 0))
                variance = 1.0 + formulas.compute_inflation(y_radii, simd.load_scalar(radii, (i, feature)))
                determinant = simd.minimum(determinant * variance, max_determinant)
                exponent = exponent + (y - x) * (y - x) / variance
            else:
                base_sqdist, base_count = add_squared_difference(base_sqdist, y, x), base_count + 1
        if base_count:
            base_radii = simd.load_vector(targets[2], (panel, n_features, 0))
            rate, shift = formulas.compute_rbf_terms(base_radii, radii[i, n_features], base_count)
            exponent = exponent + rate * base_sqdist + shift
        simd.store_vector(tile, (i - start, 0), exp(-exponent) / simd.sqrt(determinant))


@compile_inline
def fill_point_laplacian(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Evaluate the Laplacian kernel between points."""
    distances.accumulate_tile(add_abs_difference, sources[0], targets[0], block, tile)
    start, stop, _ = block
    for i in range(stop - start):
        simd.store_vector(tile, (i, 0), exp(-simd.load_vector(tile, (i, 0))))


@compile_inline
def fill_matern(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Evaluate the Matérn-3/2 kernel at the root mean square distance between two vicinities.

    Here a row's squared radius is the sum of its variances over all features.
    """
    distances.compute_sqdist_tile(sources, targets, block, tile, _KERNEL_TOLERANCE)
    start, stop, panel = block
    target_radii = simd.load_vector(targets[2], (panel, 0, 0))
    for i in range(stop - start):
        radius = simd.load_scalar(sources[2], (start + i, 0))
        mean_sqdist = simd.load_vector(tile, (i, 0)) + target_radii * target_radii + radius * radius
        simd.store_vector(tile, (i, 0), formulas.evaluate_matern(mean_sqdist)[0])


@compile_inline
def _multiply_factors(
    factor: KernelFactor, sources: Operands, targets: Operands, block: Block, tile: ndarray, point_step: Any
) -> None:
    """Evaluate a kernel as the product of `factor` over the features.

    For diagonal vicinities, the base radius is 0, and the `distances.Accumulator` `point_step` updates the
    exponent for a feature in which all radii are 0. For isotropic vicinities `point_step` is None, and the
    compiler hoists the terms that depend only on the radii out of the inner loop.
    """
    (centers, _, radii), (start, stop, panel) = sources, block
    for i in range(start, stop):
        scale, exponent = simd.broadcast_like(tile, 1.0), simd.broadcast_like(tile, 0.0)
        for feature in range(centers.shape[1]):
            y, x = simd.load_vector(targets[0], (panel, feature, 0)), load_coordinate(centers, i, feature)
            if point_step is not None and not _exceeds_base_radius(radii, i, targets[3], panel, feature):
                exponent = point_step(exponent, y, x)
                continue
            column = 0 if point_step is None else feature
            a, b = simd.load_vector(targets[2], (panel, column, 0)), simd.load_scalar(radii, (i, column))
            factor_scale, factor_exponent = factor(y - x, a, simd.broadcast_like(tile, b))
            scale = simd.minimum(scale * factor_scale, 1e30)  # Reached only where exp(-exponent) is 0.
            exponent = exponent + factor_exponent
        simd.store_vector(tile, (i - start, 0), scale * exp(-exponent))


@compile_inline
def fill_isotropic_hard_rbf(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Evaluate the hard RBF kernel between isotropic vicinities."""
    _multiply_factors(formulas.evaluate_hard_rbf, sources, targets, block, tile, None)


@compile_inline
def fill_isotropic_soft_laplacian(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Evaluate the soft Laplacian kernel between isotropic vicinities."""
    _multiply_factors(formulas.evaluate_soft_laplacian, sources, targets, block, tile, None)


@compile_inline
def fill_isotropic_hard_laplacian(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Evaluate the hard Laplacian kernel between isotropic vicinities."""
    _multiply_factors(formulas.evaluate_hard_laplacian, sources, targets, block, tile, None)


@compile_inline
def fill_diagonal_hard_rbf(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Evaluate the hard RBF kernel between diagonal vicinities."""
    _multiply_factors(formulas.evaluate_hard_rbf, sources, targets, block, tile, add_squared_difference)


@compile_inline
def fill_diagonal_soft_laplacian(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Evaluate the soft Laplacian kernel between diagonal vicinities."""
    _multiply_factors(formulas.evaluate_soft_laplacian, sources, targets, block, tile, add_abs_difference)


@compile_inline
def fill_diagonal_hard_laplacian(sources: Operands, targets: Operands, block: Block, tile: ndarray) -> None:
    """Evaluate the hard Laplacian kernel between diagonal vicinities."""
    _multiply_factors(formulas.evaluate_hard_laplacian, sources, targets, block, tile, add_abs_difference)
