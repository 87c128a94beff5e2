"""The Gram matrix of the training rows, either computed on demand or precomputed."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol, Self

import numpy as np
from numpy import ndarray

from vrmfuzzy._numba import simd
from vrmfuzzy._numba.jit import compile_nogil
from vrmfuzzy._utils.parallel import run_in_chunks
from vrmfuzzy.kernels.kernel import KernelRows
from vrmfuzzy.kernels.panels import allocate_aligned, get_padded_length

MAX_DENSE_ROWS = 1600  # Up to this size, solving on the full matrix is faster than using working sets.
_MAX_STORED_BYTES = 400_000_000  # docs/limits.md states this bound on memory.
# The cost of memory traffic, in float32 multiply-adds, for a matrix that does not fit in the CPU cache.
_WRITE_FLOPS_PER_BYTE = 15
_READ_FLOPS_PER_BYTE = 7
_GATHER_FLOPS_PER_ENTRY = 50


class Gram(Protocol):
    """A Gram matrix as the solvers use it. Indexing selects the same rows and columns."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: ndarray) -> Self: ...

    @property
    def dtype(self) -> np.dtype:
        """The precision of the entries."""

    def to_single_threaded(self) -> Self:
        """Return the same matrix with `n_jobs=1`."""

    def get_diagonal(self) -> ndarray:
        """Return the diagonal, of shape (n_rows,)."""

    def to_dense(self, buffer: ndarray | None = None) -> ndarray:
        """Return the entries, with columns padded to the lane count. `buffer` is memory to reuse."""

    def compute_matvec(self, sources: Self, weights: ndarray) -> ndarray:
        """Return `K[self, sources] @ weights`, where both are subsets of the same Gram matrix K."""


@dataclass(frozen=True)
class LazyGram:
    """A `Gram` that evaluates the kernel among `rows` on every access."""

    rows: KernelRows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: ndarray) -> LazyGram:
        return LazyGram(self.rows[rows])

    @property
    def dtype(self) -> np.dtype:
        """The precision of the entries."""
        return np.dtype(self.rows.dtype)

    def to_single_threaded(self) -> LazyGram:
        """Return the same matrix with `n_jobs=1`."""
        return LazyGram(replace(self.rows, n_jobs=1))

    def get_diagonal(self) -> ndarray:
        """Compute the diagonal."""
        return self.rows.compute_diagonal()

    def to_dense(self, buffer: ndarray | None = None) -> ndarray:
        """Compute all entries, as `Gram.to_dense` specifies."""
        return self.rows.compute_matrix(self.rows, buffer)

    def compute_matvec(self, sources: Self, weights: ndarray) -> ndarray:
        """Return `K[self, sources] @ weights`, evaluating the kernel only for nonzero weights."""
        nonzero = np.flatnonzero(weights)
        return self.rows.compute_weighted_sums(sources.rows[nonzero], weights[None, nonzero])[0]

    def should_precompute(self, uses: float) -> bool:
        """Return whether the matrix fits in memory, and storing it is faster than `uses` evaluations."""
        itemsize = self.dtype.itemsize
        memory_flops = itemsize * (_WRITE_FLOPS_PER_BYTE + uses * _READ_FLOPS_PER_BYTE)
        # By symmetry, precomputing costs half an evaluation per entry.
        return can_store_gram(len(self), itemsize) and (uses - 0.5) * self.rows.flops_per_entry > memory_flops

    def to_precomputed(self) -> PrecomputedGram:
        """Compute and store all entries."""
        return PrecomputedGram(self.to_dense(), None, self.rows.n_jobs)


@dataclass(frozen=True)
class PrecomputedGram:
    """A `Gram` that reads the rows and columns `subset` of `full_matrix`, or all of them if it is None."""

    full_matrix: ndarray
    subset: ndarray | None
    n_jobs: int | None

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, rows: ndarray) -> PrecomputedGram:
        return PrecomputedGram(self.full_matrix, self.indices[rows], self.n_jobs)

    @property
    def indices(self) -> ndarray:
        """The selected rows of `full_matrix`."""
        return np.arange(len(self.full_matrix)) if self.subset is None else self.subset

    @property
    def dtype(self) -> np.dtype:
        """The precision of the entries."""
        return self.full_matrix.dtype

    def to_single_threaded(self) -> PrecomputedGram:
        """Return the same matrix with `n_jobs=1`."""
        return replace(self, n_jobs=1)

    def get_diagonal(self) -> ndarray:
        """Return a copy of the diagonal."""
        return self.full_matrix[self.indices, self.indices]

    def to_dense(self, buffer: ndarray | None = None) -> ndarray:
        """Return `full_matrix` itself if `subset` is None, and otherwise a padded copy of the submatrix."""
        if self.subset is None:
            return self.full_matrix
        n = len(self)
        submatrix = allocate_aligned((n, get_padded_length(n, self.dtype)), self.dtype, buffer)
        gather_chunk = partial(_gather_submatrix, self.full_matrix, self.subset, submatrix)
        run_in_chunks(gather_chunk, n, _GATHER_FLOPS_PER_ENTRY * n * n, self.n_jobs)
        return submatrix

    def compute_matvec(self, sources: Self, weights: ndarray) -> ndarray:
        """Return `K[self, sources] @ weights`, reading only the rows with nonzero weights."""
        nonzero, sums = np.flatnonzero(weights), np.zeros(self.full_matrix.shape[1])
        sum_chunk = partial(_add_rows, self.full_matrix, sources.indices[nonzero], weights[nonzero], sums)
        flops = len(nonzero) * len(sums) * self.dtype.itemsize * _READ_FLOPS_PER_BYTE
        run_in_chunks(sum_chunk, len(sums) // simd.get_lane_count(self.dtype), flops, self.n_jobs)
        return sums[self.indices]


def can_store_gram(n_rows: int, itemsize: int) -> bool:
    """Return whether a Gram matrix of `n_rows` rows and `itemsize` bytes per entry is within the limit."""
    return n_rows * n_rows * itemsize <= _MAX_STORED_BYTES


@compile_nogil
def _gather_submatrix(matrix: ndarray, indices: ndarray, out: ndarray, first: int, last: int) -> None:
    """Set `out[first:last]` to those rows of `matrix[indices][:, indices]`, padded with zeros."""
    for i in range(first, last):
        for j in range(len(indices)):
            out[i, j] = simd.load_scalar(matrix, (indices[i], indices[j]))
        for j in range(len(indices), out.shape[1]):
            out[i, j] = 0.0


@compile_nogil
def _add_rows(matrix: ndarray, rows: ndarray, weights: ndarray, sums: ndarray, first: int, last: int) -> None:
    """Add `weights @ matrix[rows]` to `sums`, for the columns of the panels in `range(first, last)`."""
    n_lanes = simd.count_lanes(matrix)
    for i in range(len(rows)):
        for column in range(first * n_lanes, last * n_lanes, n_lanes):
            simd.accumulate_vector(sums, column, weights[i] * simd.load_vector(matrix, (rows[i], column)))
