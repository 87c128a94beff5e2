"""The vicinal kernel: the expectation of a base kernel over two vicinities (Vapnik, 2000).

A kernel matrix has one row per source and one column per target. "Target" here means the second argument of
the kernel, not a supervised target.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from vrmfuzzy._numba.jit import as_c_float64
from vrmfuzzy._numba.simd import get_lane_count
from vrmfuzzy._utils.parallel import run_in_chunks
from vrmfuzzy.kernels import formulas, loops, tiles
from vrmfuzzy.kernels.panels import TILE_ROWS, allocate_aligned, allocate_tile, get_padded_length, pack_panels
from vrmfuzzy.vicinities import Vicinities

# For each (vicinity, base): the per-feature factor, and its cost in float32 multiply-adds (flops).
_FACTORS = {
    ("soft", "rbf"): (formulas.evaluate_soft_rbf, 10),
    ("soft", "laplacian"): (formulas.evaluate_soft_laplacian, 70),
    ("hard", "rbf"): (formulas.evaluate_hard_rbf, 50),
    ("hard", "laplacian"): (formulas.evaluate_hard_laplacian, 45),
}
# For each (vicinity, base): the tile functions for isotropic and for diagonal vicinities.
_TILE_FUNCTIONS = {
    ("soft", "rbf"): (tiles.fill_isotropic_soft_rbf, tiles.fill_diagonal_soft_rbf),
    ("soft", "laplacian"): (tiles.fill_isotropic_soft_laplacian, tiles.fill_diagonal_soft_laplacian),
    ("hard", "rbf"): (tiles.fill_isotropic_hard_rbf, tiles.fill_diagonal_hard_rbf),
    ("hard", "laplacian"): (tiles.fill_isotropic_hard_laplacian, tiles.fill_diagonal_hard_laplacian),
}
_MEDIAN_SAMPLE_SIZE = 15  # The origin only has to be near most rows, so a rough median is enough.

_Groups = tuple[ndarray, ndarray]


@dataclass(frozen=True)
class Kernel:
    """A vicinal kernel.

    Attributes
    ----------
    base : {"rbf", "laplacian", "matern"}
        The base kernel: exp(-gamma |u|^2), exp(-gamma |u|_1), or Matérn-3/2 for the Gaussian process.
    vicinity : {"soft", "hard"}
        The distribution of a vicinity: normal, or uniform on a box.
    gamma : float
        The coefficient of the base kernel.
    """

    base: str
    vicinity: str
    gamma: float

    @property
    def inverse_length_scale(self) -> float:
        """The factor that converts a length to units of the kernel's length scale."""
        return float(self.gamma**0.5 if self.base == "rbf" else self.gamma)

    def __call__(self, sources: Vicinities, targets: Vicinities, n_jobs: int | None = 1) -> ndarray:
        """Return the kernel matrix, of shape (n_sources, n_targets)."""
        rows = self.prepare_rows(sources, n_jobs)
        columns = rows if targets is sources else self.prepare_rows(targets, n_jobs, rows.origin)
        return columns.compute_matrix(rows)[:, : len(targets)]

    def compute_weighted_sums(
        self, weights: ndarray, sources: Vicinities, targets: Vicinities, n_jobs: int | None
    ) -> ndarray:
        """Return `weights @ self(sources, targets)` without storing the kernel matrix."""
        rows = self.prepare_rows(sources, n_jobs)
        columns = self.prepare_rows(targets, n_jobs, rows.origin)
        return columns.compute_weighted_sums(rows, weights, stage="Scoring")

    def prepare_rows(
        self, rows: Vicinities, n_jobs: int | None = 1, origin: ndarray | None = None
    ) -> KernelRows:
        """Prepare `rows` for the compiled loops, centered on `origin`, which defaults to their median."""
        centers = as_c_float64(rows.centres)
        origin = estimate_median(centers) if origin is None else origin
        # The compiled loops do not check bounds.
        if centers.shape != (len(rows.radii), len(origin)) or rows.radii.shape[1] not in (1, len(origin)):
            raise ValueError(f"Shape mismatch: {centers.shape=}, {rows.radii.shape=}, {origin.shape=}.")
        radii = np.multiply(rows.radii, self.inverse_length_scale, order="C", dtype=np.float64)
        return KernelRows(self, centers, origin, np.arange(len(centers)), radii, not radii.any(), n_jobs)


def estimate_median(centers: ndarray) -> ndarray:
    """Return the per-feature median of a systematic sample of `centers`: an origin that ignores outliers."""
    sample = np.sort(centers[:: len(centers) // _MEDIAN_SAMPLE_SIZE + 1], axis=0)
    return sample[len(sample) // 2].copy() if len(sample) else np.zeros(centers.shape[1])


class _Plan(NamedTuple):
    """A tile function, its operands, and its cost in flops per entry of the kernel matrix."""

    fill_tile: tiles.TileFunction
    sources: tiles.Operands
    targets: tiles.Operands
    flops: float


@dataclass(frozen=True)
class KernelRows:
    """Vicinities prepared for the compiled loops of one kernel. Indexing selects rows.

    Attributes
    ----------
    kernel : Kernel
        The kernel, whose length scale is the unit of all scaled lengths.
    unscaled_centers : ndarray of shape (n_all_rows, n_features)
        The centers in their original units. Indexing does not copy them.
    origin : ndarray of shape (n_features,)
        The point that is subtracted from the centers. Sources and targets must have the same origin.
    indices : ndarray of shape (n_rows,)
        The selected rows of `unscaled_centers`.
    radii : ndarray of shape (n_rows, 1) or (n_rows, n_features)
        The scaled radii of the selected rows.
    has_zero_radii : bool
        Whether all radii were 0 before any indexing.
    n_jobs : int or None
        The number of threads.
    dtype : type
        The precision of the compiled loops.
    """

    kernel: Kernel
    unscaled_centers: ndarray
    origin: ndarray
    indices: ndarray
    radii: ndarray
    has_zero_radii: bool
    n_jobs: int | None
    dtype: type[np.floating] = np.float64

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, rows: ndarray) -> KernelRows:
        subset = self.indices[rows], self.radii.take(rows, 0), self.has_zero_radii
        return KernelRows(self.kernel, self.unscaled_centers, self.origin, *subset, self.n_jobs, self.dtype)

    def to_float32(self) -> KernelRows:
        """Return these rows with single-precision loops."""
        return replace(self, dtype=np.float32)

    @property
    def needs_float64(self) -> bool:
        """Whether float32 is too inaccurate, because the hard RBF factor subtracts nearly equal terms."""
        return (self.kernel.vicinity, self.kernel.base) == ("hard", "rbf") and not self.has_zero_radii

    @property
    def squared_norms(self) -> ndarray:
        """The squared scaled distance of each center from `origin`."""
        return self._packed_centers[1][: len(self)].astype(np.float64)

    @property
    def flops_per_entry(self) -> float:
        """The estimated cost of one entry of these rows' Gram matrix."""
        sample = self[np.arange(0, len(self), len(self) // TILE_ROWS + 1)]
        return sample._select_plan(sample).flops

    def compute_diagonal(self) -> ndarray:
        """Return the diagonal of these rows' Gram matrix."""
        if self.has_zero_radii:
            return np.ones(len(self))
        factor, _ = _FACTORS[self.kernel.vicinity, self.kernel.base]
        scale, exponent = factor(np.zeros_like(self.radii), self.radii, self.radii)
        return (scale * np.exp(-exponent)).prod(axis=1) ** (len(self.origin) // self.radii.shape[1])

    def compute_matrix(self, sources: KernelRows, buffer: ndarray | None = None) -> ndarray:
        """Return the kernel matrix from `sources` to these rows, with columns padded to the lane count.

        `buffer` is memory to reuse, as in `allocate_aligned`.
        """
        shape = len(sources), get_padded_length(len(self), self.dtype)
        matrix = allocate_aligned(shape, self.dtype, buffer)
        return self._fill_matrix(self._select_plan(sources), matrix, sources is self)

    def compute_sqdist_matrix(self) -> ndarray:
        """Return the squared scaled distances among the centers, padded as in `compute_matrix`."""
        packed = self._packed_centers
        matrix = allocate_aligned((len(self), len(packed[1])), self.dtype)
        return self._fill_matrix(_Plan(tiles.fill_sqdist, packed, packed, 2 * len(self.origin)), matrix, True)

    def convert_sqdist_to_kernel(self, sqdist: ndarray, radii: ndarray) -> ndarray:
        """Overwrite the result of `compute_sqdist_matrix` with the soft RBF kernel, and return it.

        `radii` are scaled, and have shape (n_rows, 1).
        """
        sources, targets = (sqdist, sqdist, radii), (*self._packed_centers, self._pack_radii(radii))
        return self._fill_matrix(_Plan(tiles.fill_soft_rbf_from_sqdist, sources, targets, 150), sqdist, True)

    def compute_weighted_sums(
        self, sources: KernelRows, weights: ndarray, groups: _Groups | None = None, stage: str | None = None
    ) -> ndarray:
        """Multiply `weights` by the kernel matrix from `sources` to these rows, without storing it.

        Parameters
        ----------
        sources : KernelRows
            The rows to sum over.
        weights : ndarray of shape (n_outputs, n_sources)
            One weight vector per output.
        groups : tuple of (ndarray of shape (n_groups,), ndarray of shape (n_groups, n_outputs)), default=None
            The stop index of each contiguous group of sources, and the row of `sums` that each group adds
            each output to. By default all sources form one group, and output j is row j.
        stage : str, default=None
            The name under which to report progress.

        Returns
        -------
        sums : ndarray of shape (n_sums, n_rows)
            The weighted sums, accumulated in float64.
        """
        plan = self._select_plan(sources)
        add_weighted_sums = loops.compile_sum_loop(plan.fill_tile)
        weights = np.array(weights, self.dtype, order="C").reshape(len(weights), len(sources))
        group_stops, sum_indices = groups or (np.array([len(sources)]), np.arange(len(weights))[None])
        sums = np.zeros((sum_indices.max() + 1, len(plan.targets[1])))
        operands = plan.sources, plan.targets, (weights, group_stops, sum_indices)

        def sum_chunk(*span: int) -> None:
            add_weighted_sums(*operands, span, allocate_tile(self.dtype), sums)

        flops = len(self) * len(sources) * (plan.flops + len(weights))
        run_in_chunks(sum_chunk, len(plan.targets[0]), flops, self.n_jobs, stage)
        return sums[:, : len(self)]

    def _fill_matrix(self, plan: _Plan, matrix: ndarray, is_symmetric: bool) -> ndarray:
        fill_matrix = loops.compile_matrix_loop(plan.fill_tile)

        def fill_chunk(*span: int) -> None:
            fill_matrix(plan.sources, plan.targets, is_symmetric, span, allocate_tile(self.dtype), matrix)

        flops = matrix.size * plan.flops / (1 + is_symmetric)
        run_in_chunks(fill_chunk, ceil(len(matrix) / TILE_ROWS), flops, self.n_jobs)
        return matrix

    @cached_property
    def _packed_centers(self) -> tiles.Operands:
        scale = self.kernel.inverse_length_scale
        return pack_panels(self.unscaled_centers, self.indices, self.origin, scale, self.dtype, self.n_jobs)

    @cached_property
    def _diagonal_radii(self) -> ndarray:
        """One radius per feature, then the base radius. Only the soft RBF kernel gains from a nonzero one."""
        radii = np.zeros((len(self), len(self.origin) + 1), self.dtype)
        radii[:, :-1] = self.radii
        if (self.kernel.vicinity, self.kernel.base) == ("soft", "rbf"):
            radii[:, -1] = self.radii.min(axis=1)
        return radii

    @cached_property
    def _packed_diagonal_radii(self) -> tuple[ndarray, ndarray]:
        """`_diagonal_radii` in panels, and the excess mask that `tiles` describes."""
        panels = self._pack_radii(self._diagonal_radii)
        return panels, np.logical_or.reduce(panels[:, :-1] > panels[:, -1:], axis=2)

    def _pack_radii(self, radii: ndarray) -> ndarray:
        """Return `radii`, of shape (n_rows, n_columns), as panels padded with zeros."""
        padded = np.zeros((get_padded_length(len(self), self.dtype), radii.shape[1]), self.dtype)
        padded[: len(self)] = radii
        return padded.reshape(-1, get_lane_count(self.dtype), radii.shape[1]).swapaxes(1, 2).copy()

    def _select_plan(self, sources: KernelRows) -> _Plan:
        """Select the fastest tile function from `sources` to these rows.

        The cost estimates are a multiple of `n_features`, plus a constant for the special functions.
        """
        n_features, radii, base = len(self.origin), sources.radii, self.kernel.base
        if len(sources.origin) != n_features:
            raise ValueError(f"Expected sources with {n_features} features; got {len(sources.origin)}.")

        def make_plan(fill_tile: tiles.TileFunction, flops: float, terms: ndarray, *extras: ndarray) -> _Plan:
            """Append `terms` to the sources' packed centers, and `extras` to the targets'."""
            operands = *sources._packed_centers, terms.astype(self.dtype, copy=False)
            return _Plan(fill_tile, operands, self._packed_centers + extras, flops * operands[0].itemsize / 4)

        if base == "matern":
            return make_plan(tiles.fill_matern, n_features + 60, radii, self._pack_radii(self.radii))
        all_points = self.has_zero_radii and sources.has_zero_radii
        key = "soft" if all_points else self.kernel.vicinity, base
        (_, factor_flops), (fill_isotropic, fill_diagonal) = _FACTORS[key], _TILE_FUNCTIONS[key]
        is_soft_rbf = key == ("soft", "rbf")
        if is_soft_rbf and self.has_zero_radii and radii.shape[1] > 1:
            rates, shifts = formulas.compute_rbf_terms(radii, 0.0, 1)
            terms = np.column_stack([rates, shifts.sum(axis=1)])
            return make_plan(tiles.fill_diagonal_to_points, 3 * n_features + 25, terms)
        if max(radii.shape[1], self.radii.shape[1]) > 1:
            panels, excess_mask = self._packed_diagonal_radii
            flops = n_features * (3 + factor_flops * excess_mask.mean()) + 25
            return make_plan(fill_diagonal, flops, sources._diagonal_radii, panels, excess_mask)
        if is_soft_rbf and self.has_zero_radii:
            terms = np.concatenate(formulas.compute_rbf_terms(radii, 0.0, n_features), axis=1)
            return make_plan(tiles.fill_isotropic_to_points, n_features + 25, terms)
        if all_points:
            return make_plan(tiles.fill_point_laplacian, 2 * n_features + 25, radii)
        flops = n_features + 50 if is_soft_rbf else factor_flops * n_features
        return make_plan(fill_isotropic, flops, radii, self._pack_radii(self.radii))
