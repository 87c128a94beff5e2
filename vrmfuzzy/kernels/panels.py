"""The memory layout of rows for the compiled loops, as in the blocked matrix product of BLAS libraries.

A panel holds one row per SIMD lane, transposed so that each feature is one contiguous vector. A tile holds
the results for up to `TILE_ROWS` rows against one panel.
"""

from functools import partial
from math import prod
from typing import Any

import numpy as np
from numpy import ndarray

from vrmfuzzy._numba import simd
from vrmfuzzy._numba.jit import compile_inline, compile_nogil
from vrmfuzzy._utils.parallel import run_in_chunks

TILE_ROWS = 64  # A tile of this height fits in the L1 cache.
_CACHE_LINE_BYTES = 64
_PACKING_FLOPS_PER_CELL = 30

# Panels of shape (n_panels, n_features, n_lanes), the rows' squared norms, and optionally further arrays.
PackedRows = tuple[ndarray, ...]
# (start, stop, panel): the tile of the source rows in range(start, stop) against one panel of target rows.
Block = tuple[int, int, int]


def allocate_aligned(shape: tuple[int, ...], dtype: Any, buffer: ndarray | None = None) -> ndarray:
    """Return an uninitialized array that starts on a cache line, so that no SIMD load spans two lines.

    `buffer` is an earlier one-dimensional result to reuse, which avoids page faults on new memory.
    """
    if buffer is not None:
        return buffer[: prod(shape)].reshape(shape)
    raw = np.empty(prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.ctypes.data % _CACHE_LINE_BYTES)


def allocate_tile(dtype: Any) -> ndarray:
    """Return an uninitialized tile of shape (TILE_ROWS, n_lanes)."""
    return allocate_aligned((TILE_ROWS, simd.get_lane_count(dtype)), dtype)


def get_padded_length(length: int, dtype: Any) -> int:
    """Round `length` up to a multiple of the lane count of `dtype`."""
    return length + -length % simd.get_lane_count(dtype)


def pack_panels(
    rows: ndarray, indices: ndarray, origin: ndarray, scale: float, dtype: Any, n_jobs: int | None
) -> PackedRows:
    """Return `(rows[indices] - origin) * scale` as panels, and the squared norm of each of those rows.

    Both are padded to a multiple of the lane count by repeating the last row.
    """
    n_lanes, length = simd.get_lane_count(dtype), get_padded_length(len(indices), dtype)
    panels = allocate_aligned((length // n_lanes, rows.shape[1], n_lanes), dtype)
    packed = panels, np.empty(length, dtype)
    pack_chunk = partial(_fill_panels, rows, indices, origin, scale, packed)
    run_in_chunks(pack_chunk, len(panels), _PACKING_FLOPS_PER_CELL * panels.size, n_jobs)
    return packed


@compile_inline
def load_coordinate(panels: ndarray, row: int, feature: int) -> float:
    """Return the value of one feature of one row."""
    n_lanes = simd.count_lanes(panels)
    return simd.load_scalar(panels, (row // n_lanes, feature, row % n_lanes))


@compile_nogil
def _fill_panels(
    rows: ndarray, indices: ndarray, origin: ndarray, scale: float, packed: PackedRows, first: int, last: int
) -> None:
    panels, squared_norms = packed
    n_lanes, max_index = simd.count_lanes(panels), len(indices) - 1
    for panel in range(first, last):
        for low in range(0, rows.shape[1], TILE_ROWS):  # Transpose in blocks of features that fit in cache.
            shift = origin[low : low + TILE_ROWS]
            for lane in range(n_lanes):
                i = panel * n_lanes + lane
                row, out = rows[indices[i if i < max_index else max_index], low:], panels[panel, low:, lane]
                for feature in range(len(shift)):
                    out[feature] = (row[feature] - shift[feature]) * scale
        total = simd.broadcast_like(panels, 0.0)
        for feature in range(rows.shape[1]):
            values = simd.load_vector(panels, (panel, feature, 0))
            total = total + values * values
        simd.store_vector(squared_norms, panel * n_lanes, total)
