"""Distances from a block of rows to a panel of rows.

In many dimensions, a squared Euclidean distance ("sqdist") is computed as |x|^2 + |y|^2 - 2 x.y, which takes
half the operations of summing squared differences. That expansion suffers catastrophic cancellation where x
and y are much closer to each other than to the origin, so those distances are recomputed from differences.
"""

from collections.abc import Callable

from numpy import ndarray

from vrmfuzzy._numba import simd
from vrmfuzzy._numba.jit import compile_inline
from vrmfuzzy._numba.simd import Vector
from vrmfuzzy.kernels.panels import Block, PackedRows, load_coordinate

_FEATURE_BLOCK_SIZE = 2048 // simd.get_lane_count("float32")  # 8 kB of a panel, which stay in the L1 cache.
# With fewer features, adding the norms and checking for cancellation costs more than dot products save.
_MIN_DOT_FEATURES = 12

Accumulator = Callable[[Vector, Vector, Vector], Vector]  # (total, x, y) -> the new total
# (ratio, floor): a squared distance s is recomputed unless |x|^2 + |y|^2 < ratio * (s + floor). Its rounding
# error is therefore at most `ratio` times that of s + floor.
Tolerance = tuple[float, float]


@compile_inline
def add_squared_difference(total: Vector, x: Vector, y: Vector) -> Vector:
    """Accumulate one feature of a squared Euclidean distance."""
    return total + (x - y) * (x - y)


@compile_inline
def add_abs_difference(total: Vector, x: Vector, y: Vector) -> Vector:
    """Accumulate one feature of a Manhattan distance."""
    return total + abs(x - y)


@compile_inline
def update_max_difference(total: Vector, x: Vector, y: Vector) -> Vector:
    """Accumulate one feature of a Chebyshev distance."""
    return simd.maximum(total, abs(x - y))


@compile_inline
def add_product(total: Vector, x: Vector, y: Vector) -> Vector:
    """Accumulate one feature of a dot product."""
    return total + x * y


@compile_inline
def accumulate_tile(step: Accumulator, rows: ndarray, panels: ndarray, block: Block, tile: ndarray) -> None:
    """Set `tile[i - start]` to the reduction by `step` over the features of row i of `rows` and the panel."""
    (start, stop, panel), n_features, zeros = block, rows.shape[1], simd.broadcast_like(tile, 0.0)
    for low in range(0, n_features, _FEATURE_BLOCK_SIZE):
        high = low + _FEATURE_BLOCK_SIZE if low + _FEATURE_BLOCK_SIZE < n_features else n_features
        for i in range(start, stop, 2):  # Unrolled, so that rows i and j use the same load of the panel.
            j = i + (i + 1 < stop)
            total_i = simd.load_vector(tile, (i - start, 0)) if low else zeros
            total_j = simd.load_vector(tile, (j - start, 0)) if low else zeros
            for feature in range(low, high):
                y = simd.load_vector(panels, (panel, feature, 0))
                total_i = step(total_i, y, load_coordinate(rows, i, feature))
                total_j = step(total_j, y, load_coordinate(rows, j, feature))
            simd.store_vector(tile, (i - start, 0), total_i)
            simd.store_vector(tile, (j - start, 0), total_j)


def get_sqdist_error_bound(n_features: int) -> float:
    """Return the maximum rounding error of a squared distance, in units of epsilon * (|x|^2 + |y|^2)."""
    return n_features + 4


@compile_inline
def is_high_dimensional(panels: ndarray) -> bool:
    """Return whether dot products give squared distances faster than differences do."""
    return panels.shape[1] >= _MIN_DOT_FEATURES


@compile_inline
def compute_sqdist_from_dots(
    sources: PackedRows, row: int, targets: PackedRows, panel: int, dots: ndarray
) -> tuple[Vector, Vector]:
    """Return the squared distances and |x|^2 + |y|^2 for a row and a panel with dot products `dots[0]`."""
    norms = simd.load_vector(targets[1], panel * simd.count_lanes(dots)) + simd.load_scalar(sources[1], row)
    return norms - 2.0 * simd.load_vector(dots, (0, 0)), norms


@compile_inline
def compute_stable_sqdist(
    sources: PackedRows, row: int, targets: PackedRows, panel: int, dots: ndarray, tolerance: Tolerance
) -> Vector:
    """Return the distances of `compute_sqdist_from_dots`, recomputed if the error exceeds `tolerance`."""
    ratio, floor = tolerance
    sqdist, norms = compute_sqdist_from_dots(sources, row, targets, panel, dots)
    is_accurate = sqdist * ratio + ratio * floor > norms  # Also false where the norms overflow.
    if simd.reduce_all(is_accurate):
        return sqdist
    recomputed = simd.broadcast_like(dots, 0.0)
    for feature in range(sources[0].shape[1]):
        y = simd.load_vector(targets[0], (panel, feature, 0))
        recomputed = add_squared_difference(recomputed, y, load_coordinate(sources[0], row, feature))
    return simd.where(is_accurate, sqdist, recomputed)


@compile_inline
def compute_sqdist_tile(
    sources: PackedRows, targets: PackedRows, block: Block, tile: ndarray, tolerance: Tolerance
) -> None:
    """Set `tile[i - start]` to the squared distances from source i to the target panel."""
    if not is_high_dimensional(sources[0]):
        accumulate_tile(add_squared_difference, sources[0], targets[0], block, tile)
        return
    accumulate_tile(add_product, sources[0], targets[0], block, tile)
    start, stop, panel = block
    for i in range(start, stop):
        sqdist = compute_stable_sqdist(sources, i, targets, panel, tile[i - start :], tolerance)
        simd.store_vector(tile, (i - start, 0), sqdist)
