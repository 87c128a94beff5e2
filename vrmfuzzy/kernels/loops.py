"""Compiled loops over tiles, which fill a kernel matrix or multiply it by weights without storing it."""

from collections.abc import Callable
from functools import cache

from numpy import ndarray

from vrmfuzzy._numba import simd
from vrmfuzzy._numba.jit import compile_fastmath, compile_nogil
from vrmfuzzy.kernels.panels import TILE_ROWS
from vrmfuzzy.kernels.tiles import Operands, TileFunction

Span = tuple[int, int]  # The start and stop of a range.


@compile_fastmath
def _store_transposed(tile: ndarray, out: ndarray) -> None:
    """Set `out[lane, i]` to `tile[i, lane]`. Inside `fill_matrix`, this loop compiles to slower code."""
    for lane in range(out.shape[0]):
        for i in range(out.shape[1]):
            out[lane, i] = simd.load_scalar(tile, (i, lane))


@cache
def compile_matrix_loop(fill_tile: TileFunction) -> Callable[..., None]:
    """Return `fill_matrix`, specialized for `fill_tile`."""

    def fill_matrix(
        sources: Operands, targets: Operands, is_symmetric: bool, span: Span, tile: ndarray, matrix: ndarray
    ) -> None:
        """Set `matrix[i, j]` to the kernel between source i and target j.

        `span` selects the sources, in units of `TILE_ROWS`. If `is_symmetric`, only the tiles on and above
        the diagonal are computed, and each is also copied to its transposed position.
        """
        n_rows, n_lanes = len(matrix), simd.count_lanes(tile)
        for start in range(span[0] * TILE_ROWS, span[1] * TILE_ROWS, TILE_ROWS):
            for panel in range(is_symmetric * start // n_lanes, targets[0].shape[0]):
                left = panel * n_lanes  # The tile covers the columns in range(left, right).
                right = left + n_lanes if left + n_lanes < n_rows else n_rows
                stop = right if is_symmetric else n_rows
                stop = start + TILE_ROWS if start + TILE_ROWS < stop else stop
                fill_tile(sources, targets, (start, stop, panel), tile)
                for i in range(start, stop):
                    simd.store_vector(matrix, (i, left), simd.load_vector(tile, (i - start, 0)))
                if is_symmetric:
                    _store_transposed(tile, matrix[left:right, start : stop if stop < left else left])

    return compile_nogil(fill_matrix, fill_tile)


@cache
def compile_sum_loop(fill_tile: TileFunction) -> Callable[..., None]:
    """Return `add_weighted_sums`, specialized for `fill_tile`."""

    def add_weighted_sums(
        sources: Operands, targets: Operands, weighting: Operands, span: Span, tile: ndarray, sums: ndarray
    ) -> None:
        """Add `weights @ kernel` to the float64 `sums`, for the target panels in `span`.

        `weighting` is (weights, group_stops, sum_indices). The sources form contiguous groups that end at
        `group_stops`. Group g adds its product with `weights[j]` to `sums[sum_indices[g, j]]`.
        """
        weights, group_stops, sum_indices = weighting
        for group in range(len(group_stops)):
            for start in range(group_stops[group - 1] if group else 0, group_stops[group], TILE_ROWS):
                stop = start + TILE_ROWS if start + TILE_ROWS < group_stops[group] else group_stops[group]
                for panel in range(span[0], span[1]):
                    fill_tile(sources, targets, (start, stop, panel), tile)
                    column = panel * simd.count_lanes(tile)
                    for j in range(0, len(weights), 2):  # Unrolled, so that j and k use the same load.
                        k = j + (j + 1 < len(weights))
                        sum_j = sum_k = simd.broadcast_like(tile, 0.0)
                        for i in range(start, stop):
                            values = simd.load_vector(tile, (i - start, 0))
                            sum_j = sum_j + simd.load_scalar(weights, (j, i)) * values
                            sum_k = sum_k + simd.load_scalar(weights, (k, i)) * values
                        simd.accumulate_vector(sums, (sum_indices[group, j], column), sum_j)
                        if k > j:
                            simd.accumulate_vector(sums, (sum_indices[group, k], column), sum_k)

    return compile_nogil(add_weighted_sums, fill_tile)
