"""The prior over all input columns, and the posterior of rows with measurement errors or missing values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy import ndarray

from vrmfuzzy._utils.batching import make_batches
from vrmfuzzy._utils.blas import limit_blas_threads
from vrmfuzzy._utils.parallel import run_in_chunks
from vrmfuzzy._utils.statistics import compute_mean_and_std
from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.imputation.blocks import partition_columns
from vrmfuzzy.imputation.mixture import MAX_COMPONENTS, TiedGaussianMixture, fit_mixture
from vrmfuzzy.vicinities import Vicinities

MAX_PRIOR_ROWS = 1000  # The prior is fitted to at most this many rows, which bounds the time of EM.
_MISSING_ERROR = 1e6  # A standard error of this many standard deviations represents a missing value.
_MAX_INFORMATIVE_ERROR = 50  # In standard deviations. `compute_column_moments` ignores noisier values.


@dataclass(frozen=True)
class InputPrior:
    """A product of independent Gaussian mixtures, each over one block of standardized columns.

    Attributes
    ----------
    mean, std : ndarray of shape (n_features,)
        The moments that standardize each column. A column whose `std` is 0 always equals its `mean`.
    blocks : tuple of TiedGaussianMixture
        The mixture of each block.
    column_order : ndarray of shape (n_features,)
        The concatenated column indices of the blocks.
    """

    mean: ndarray
    std: ndarray
    blocks: tuple[TiedGaussianMixture, ...]
    column_order: ndarray

    @classmethod
    def fit(cls, values: ndarray, errors: ndarray, weights: ndarray) -> InputPrior:
        """Fit the prior to `values`, with NaN where missing, given each cell's standard error in `errors`."""
        mean, std = compute_column_moments(values, errors, weights)
        scaled, variances = standardize_measurements(values, errors, mean, std)
        with limit_blas_threads():
            partition = partition_columns(scaled, variances)
            mixtures = [fit_mixture(scaled[:, block], variances[:, block], weights) for block in partition]
        return cls(mean, std, tuple(mixtures), np.concatenate(partition))

    def iter_blocks(self) -> Iterator[tuple[ndarray, TiedGaussianMixture]]:
        """Iterate over the column indices and the mixture of each block."""
        stops = np.cumsum([len(block.covariance) for block in self.blocks])
        return zip(np.split(self.column_order, stops[:-1]), self.blocks, strict=True)

    def compute_posterior(
        self, values: ndarray, errors: ndarray, n_jobs: int | None, sample: ndarray | None = None
    ) -> Vicinities:
        """Return the posterior means as centers, and the posterior standard deviations as radii.

        Exact cells keep their values. `sample` holds the indices of the rows that the prior was fitted to, if
        they are in `values`. Each such row excludes its own mixture component (leave-one-out), so that it is
        treated like a new row.
        """
        is_uncertain, excluded = np.isnan(values) | (errors > 0), np.full(len(values), -1)
        if sample is not None:
            component_rows = sample[sample_systematically(len(sample), MAX_COMPONENTS)]
            excluded[component_rows] = np.arange(len(component_rows))
        centers, radii = values.copy(), np.zeros(values.shape)

        def impute_batch(block: TiedGaussianMixture, columns: ndarray, rows: ndarray) -> None:
            cells, mean, std = np.ix_(rows, columns), self.mean[columns], self.std[columns]
            scaled = standardize_measurements(centers[cells], errors[cells], mean, std)
            means, variances = block.compute_posterior(*scaled, excluded[rows])
            centers[cells] = np.where(is_uncertain[cells], mean + std * means, centers[cells])
            radii[cells] = np.where(is_uncertain[cells], std * np.sqrt(variances), 0.0)

        for columns, block in self.iter_blocks():
            size, task = block.means.size + block.covariance.size, partial(impute_batch, block, columns)
            run_in_batches(task, is_uncertain[:, columns], 20 * size, 300 * size, n_jobs, "Imputing inputs")
        return Vicinities(centers, radii)


def run_in_batches(
    task: Callable[[ndarray], None], mask: ndarray, cells: int, flops: int, n_jobs: int | None, stage: str
) -> None:
    """Call `task` on batches of the indices of the rows in which `mask` has a nonzero entry.

    `cells` and `flops` estimate one row's memory in floats, temporaries included, and its multiply-adds.
    They set the batch size and the thread count. `stage` labels the progress reports.
    """
    rows = np.flatnonzero(mask.any(axis=1))

    def run_chunk(start: int, stop: int) -> None:
        for batch in make_batches(stop - start, cells):
            task(rows[start:stop][batch])

    with limit_blas_threads():
        run_in_chunks(run_chunk, len(rows), flops * len(rows), n_jobs, stage)


def compute_column_moments(values: ndarray, errors: ndarray, weights: ndarray) -> tuple[ndarray, ndarray]:
    """Return each column's mean and standard deviation, ignoring values whose errors are very large."""
    if errors.any():
        precise_half = np.where(errors <= np.median(errors, axis=0), values, np.nan)
        std = compute_mean_and_std(precise_half, weights)[1]
        is_ignored = (errors > _MAX_INFORMATIVE_ERROR * std) & np.isnan(precise_half) & (std > 0)
        values = np.where(is_ignored, np.nan, values)
    return compute_mean_and_std(values, weights)


def standardize_measurements(
    X: ndarray, errors: ndarray, mean: ndarray, std: ndarray
) -> tuple[ndarray, ndarray]:
    """Return the standardized values of `X` and their error variances.

    Missing values and constant columns carry no information, so they become 0 with a very large variance.
    """
    scale = np.where(std > 0, std, 1.0)
    missing = np.isnan(X) | (std == 0) | (errors >= _MISSING_ERROR * scale)
    return np.where(missing, 0.0, X - mean) / scale, np.where(missing, _MISSING_ERROR, errors / scale) ** 2
