"""Exact k-nearest-neighbor search, in which ties are broken by row index and not by rounding error.

Rows are packed into panels in the order of a k-d tree (Bentley, 1975), and a pair of panels is skipped when
a bounding box is farther away than the current k-th neighbors. In many dimensions no pair is skipped, and
this is a tiled brute-force search. Float32 distances only prune candidates, with a margin for their rounding
error. Every returned distance is computed in float64.
"""

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.spatial import KDTree

from vrmfuzzy._numba import simd
from vrmfuzzy._numba.jit import compile_fastmath, compile_inline, compile_nogil
from vrmfuzzy._utils import progress
from vrmfuzzy._utils.parallel import map_in_threads, run_in_chunks
from vrmfuzzy.kernels import distances
from vrmfuzzy.kernels.kernel import estimate_median
from vrmfuzzy.kernels.loops import Span
from vrmfuzzy.kernels.panels import PackedRows, allocate_tile, pack_panels

TIE_RTOL = 1e-6  # Two distances within this relative difference are a tie.
_FLOAT32_EPS = 2.0**-23
_MAX_SERIAL_ROWS = 1000  # Up to this size, neither a tree nor threads amortize their overhead.
_MAX_TREE_FEATURES = 50  # With more features, bounding boxes prune nothing.
_MAX_SQDIST_RTOL = 0.02  # A squared distance with a larger error bound is recomputed from differences.

DistanceFunction = Callable[[ndarray, int, int], float]
Neighbors = tuple[ndarray, ndarray]  # Indices and distances, each of shape (n_samples, k), nearest first.


class _SearchIndex(NamedTuple):
    """The data of one search. `packed`, `slack` and `cutoffs` have their rows in the order `order`."""

    points: ndarray  # The original float64 rows.
    order: ndarray
    packed: PackedRows  # Scaled float32 rows, and their squared norms reduced by the error bound.
    boxes: tuple[ndarray, ndarray]  # The minimum and maximum of each panel and feature.
    scale: float  # A true distance t is at most `t * scale + slack` in `packed`.
    slack: ndarray
    tolerance: distances.Tolerance
    cutoffs: ndarray  # The float32 distance, squared if Euclidean, above which a row rejects a candidate.


def find_neighbors(points: ndarray, k: int, euclidean: bool, n_jobs: int | None) -> Neighbors:
    """Find the `k` nearest other rows of each row of `points`, by Euclidean or else Chebyshev distance."""
    n, index = len(points), _build_index(points, n_jobs)
    neighbors = np.zeros((n, k), np.intp), np.full((n, k), np.inf)
    scan_panels = _compile_scan_loop(euclidean)
    # The panels are split into a power of two of segments: at least 8, with at most about 4096 rows each.
    n_segments = 1 if n <= _MAX_SERIAL_ROWS else 2 ** max(3, (n // 4096).bit_length())
    spans = list(pairwise(len(index.packed[0]) * i // n_segments for i in range(n_segments + 1)))

    def scan_pair(pair: tuple[Span, Span]) -> None:
        scan_panels(index, *pair, allocate_tile(np.float32), neighbors)

    # Each distance updates both of its rows, so concurrent tasks must not have a segment in common. Pairing
    # segments by XOR with the round number ensures that, and visits nearby segments first.
    for round_index in range(n_segments):
        pairs = [(spans[i], spans[i ^ round_index]) for i in range(n_segments) if i <= i ^ round_index]
        map_in_threads(scan_pair, pairs, n_jobs if n_segments > 1 else 1)
        if n_segments > 8:
            progress.report_progress("Finding neighbors", round_index + 1, n_segments)
    return neighbors


def _build_index(points: ndarray, n_jobs: int | None) -> _SearchIndex:
    n, d = points.shape
    use_tree = n > _MAX_SERIAL_ROWS and d <= _MAX_TREE_FEATURES
    order = KDTree(points, balanced_tree=False, compact_nodes=False).indices if use_tree else np.arange(n)
    inverse_range = 1 / max(np.ptp(points, axis=0).max(), 1e-300)
    panels, sq_norms = pack_panels(points, order, estimate_median(points), inverse_range, np.float32, n_jobs)
    scale = inverse_range * (1 + 2 * TIE_RTOL + (d + 4) * _FLOAT32_EPS)
    slack = 2 * _FLOAT32_EPS * np.sqrt(sq_norms, dtype=np.float64) + 1e-18
    error = (distances.get_sqdist_error_bound(d) + 1) * _FLOAT32_EPS
    packed, tolerance = (panels, sq_norms * np.float32(1 - error)), (_MAX_SQDIST_RTOL / error, 0.0)
    box_features = panels[:, : d if d <= _MAX_TREE_FEATURES else 0]
    boxes = box_features.min(axis=2), box_features.max(axis=2)
    cutoffs = np.full(len(sq_norms), -1, np.float32)  # Padding rows reject every candidate.
    cutoffs[:n] = np.inf
    return _SearchIndex(points, order, packed, boxes, scale, slack, tolerance, cutoffs)


def find_neighbors_precomputed(sqdist: ndarray, k: int, n_jobs: int | None) -> Neighbors:
    """Find the `k` nearest neighbors from squared distances, whose columns are padded to the lane count."""
    n = len(sqdist)
    neighbors = np.zeros((n, k), np.intp), np.full((n, k), np.inf)
    run_in_chunks(partial(_scan_precomputed, sqdist, neighbors), n, 20 * n * n, n_jobs)
    return neighbors


@compile_fastmath
def compute_euclidean(points: ndarray, i: int, j: int) -> float:
    """Return the Euclidean distance between rows `i` and `j`."""
    total = 0.0
    for feature in range(points.shape[1]):
        difference = points[i, feature] - points[j, feature]
        total += difference * difference
    return total**0.5


@compile_fastmath
def compute_chebyshev(points: ndarray, i: int, j: int) -> float:
    """Return the Chebyshev distance between rows `i` and `j`."""
    largest = 0.0
    for feature in range(points.shape[1]):
        difference = abs(points[i, feature] - points[j, feature])
        largest = difference if difference > largest else largest
    return largest


@compile_inline
def get_precomputed_distance(sqdist: ndarray, i: int, j: int) -> float:
    """Return the distance between rows `i` and `j` from a matrix of squared distances."""
    return sqdist[i, j] ** 0.5


@compile_inline
def _insert_neighbor(neighbors: Neighbors, query: int, candidate: int, distance: float) -> float:
    """Insert `candidate` into the sorted neighbors of `query` if it qualifies. Return the k-th distance."""
    indices, dists = neighbors
    last = rank = indices.shape[1] - 1
    while rank >= 0:
        current = dists[query, rank]
        wins_tie = distance <= current * (1 + TIE_RTOL) and candidate < indices[query, rank]
        if not (distance < current * (1 - TIE_RTOL) or wins_tie):
            break
        if rank < last:
            indices[query, rank + 1], dists[query, rank + 1] = indices[query, rank], current
        indices[query, rank], dists[query, rank] = candidate, distance
        rank -= 1
    return dists[query, last]


@compile_nogil
def _scan_precomputed(sqdist: ndarray, neighbors: Neighbors, first: int, last: int) -> None:
    for i in range(first, last):
        cutoff = np.inf
        for offset in range(0, len(sqdist), simd.count_lanes(sqdist)):
            candidates = simd.to_bitmask(simd.load_vector(sqdist, (i, offset)) <= cutoff)
            while candidates:
                j = offset + simd.find_first_set(candidates)
                candidates &= candidates - 1
                if j != i and j < len(sqdist):
                    cutoff = _insert_neighbor(neighbors, i, j, get_precomputed_distance(sqdist, i, j)) ** 2


@cache
def _compile_scan_loop(euclidean: bool) -> Callable[..., None]:
    step = distances.add_squared_difference if euclidean else distances.update_max_difference
    compute_distance = compute_euclidean if euclidean else compute_chebyshev

    def scan_panels(index: _SearchIndex, span: Span, other_span: Span, tile: ndarray, out: Neighbors) -> None:
        """Update the neighbors `out` from each pair of rows i > j with j in `span` and i in `other_span`."""
        points, order, packed, (box_min, box_max), scale, slack, tolerance, cutoffs = index
        n, n_lanes, panels = len(points), simd.count_lanes(tile), packed[0]
        use_dots = euclidean and distances.is_high_dimensional(panels)
        # In reverse order, the later panels already have tight cutoffs when they are compared.
        for panel in range(span[1] - 1, span[0] - 1, -1):
            offset = panel * n_lanes
            for other in range(other_span[0] if other_span[0] > panel else panel, other_span[1]):
                start = other * n_lanes
                box_distance = simd.broadcast_like(tile, 0.0)
                for feature in range(box_min.shape[1]):
                    x = simd.load_vector(panels, (panel, feature, 0))
                    excess = simd.maximum(box_min[other, feature] - x, x - box_max[other, feature])
                    box_distance = step(box_distance, simd.maximum(excess, 0.0), 0.0)
                other_limit = simd.reduce_max(simd.load_vector(cutoffs, start))
                limit = simd.maximum(simd.load_vector(cutoffs, offset), other_limit)
                if not simd.reduce_any(box_distance <= limit):
                    continue
                stop = start + n_lanes if start + n_lanes < n else n
                block = start, stop, panel
                if use_dots:
                    distances.accumulate_tile(distances.add_product, panels, panels, block, tile)
                else:
                    distances.accumulate_tile(step, panels, panels, block, tile)
                for i in range(start, stop):
                    sums = tile[i - start :]
                    limit = simd.maximum(simd.load_vector(cutoffs, offset), simd.load_scalar(cutoffs, i))
                    estimate = distances.compute_sqdist_from_dots(packed, i, packed, panel, sums)[0]
                    estimate = estimate if use_dots else simd.load_vector(sums, (0, 0))
                    if not simd.reduce_any(estimate <= limit):
                        continue
                    if use_dots:
                        estimate = distances.compute_stable_sqdist(packed, i, packed, panel, sums, tolerance)
                    candidates = simd.to_bitmask(estimate <= limit)
                    while candidates:
                        j = offset + simd.find_first_set(candidates)
                        candidates &= candidates - 1
                        if j >= i:
                            break
                        distance = compute_distance(points, order[i], order[j])
                        for query in (i, j):
                            kth_distance = _insert_neighbor(out, order[query], order[i + j - query], distance)
                            bound = kth_distance * scale + slack[query]
                            cutoffs[query] = bound * bound if euclidean else bound

    return compile_nogil(scan_panels, step)
