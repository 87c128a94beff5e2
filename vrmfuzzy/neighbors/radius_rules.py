"""Radius rules, which set the size of each sample's vicinity.

"nearest" is the rule of Vapnik (2000), and "fuzzy_knn" is that of Qi, Yin and Dai (2007), "Application of
Fuzzy K Adjacent Classification to Vicinal Risk Minimization". Both pair each row with one neighbor, its
partner, and neither uses the target. docs/method.md has the steps.
"""

import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from vrmfuzzy import limits
from vrmfuzzy._numba.jit import as_c_float64, compile_nogil
from vrmfuzzy._utils.parallel import run_in_chunks
from vrmfuzzy._utils.unique import find_unique_rows
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.kernels.gram import PrecomputedGram
from vrmfuzzy.kernels.loops import Span
from vrmfuzzy.neighbors import search

# Maps (X, y) to radii of shape (n_samples,) or (n_samples, n_features).
RadiusRule = Callable[[ndarray, ndarray], ArrayLike]
BUILTIN_RADIUS_RULES = ("fuzzy_knn", "nearest", "none")


@dataclass(frozen=True)
class BuiltinRadiusRule:
    """The rule `name` in `BUILTIN_RADIUS_RULES`: a radius is `rho` times `compute_partner_distances`."""

    name: str
    rho: float
    n_neighbors: int
    fuzzifier: float
    is_euclidean: bool
    n_jobs: int | None

    def __call__(self, X: ndarray, sqdist: ndarray | None = None) -> ndarray:
        """Return one radius per row of `X`, in the units of `sqdist` if that is not None."""
        if self.name == "none":
            return np.zeros(len(X))
        k = 1 if self.name == "nearest" else self.n_neighbors  # With one neighbor, that is the partner.
        distances = compute_partner_distances(X, k, self.fuzzifier, self.is_euclidean, self.n_jobs, sqdist)
        return self.rho * distances


def apply_radius_rule(rule: RadiusRule, X: ndarray, y: ndarray) -> ndarray:
    """Return `rule(X, y)` as validated float64 radii. An exception inside `rule` propagates unchanged."""
    output, (n, d) = rule(X, y), X.shape
    name = getattr(getattr(rule, "func", rule), "__name__", type(rule).__name__)  # A partial has `func`.
    subject = f"The radius rule {name!r}"
    try:
        radii = np.asarray(output).astype(np.float64, casting="same_kind")
    except TypeError, ValueError:
        raise InputError(f"{subject} must return an array of numbers; got {reprlib.repr(output)}.") from None
    if radii.shape not in ((n,), (n, d)):
        raise InputError(
            f"{subject} must return the shape ({n},) or ({n}, {d}); got {radii.shape}. "
            "Use the shape of the rule's argument X, which holds each distinct training row once."
        )
    if len(invalid := np.argwhere(~((radii >= 0) & (radii <= limits.MAX_MAGNITUDE)))):
        raise InputError(
            f"{subject} returned {radii[tuple(invalid[0])]:g} for row {invalid[0, 0]} (counting from 0), "
            f"but a radius must be a number from 0 to {limits.MAX_MAGNITUDE:g}."
        )
    return radii


def compute_partner_distances(
    X: ndarray, k: int, fuzzifier: float, euclidean: bool, n_jobs: int | None, sqdist: ndarray | None = None
) -> ndarray:
    """Return, for each row, the length of the shortest (row, partner) pair that contains it.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        The rows. Duplicates count as one point.
    k : int
        The number of nearest neighbors among which a partner is selected.
    fuzzifier : float
        The fuzzy k-NN exponent p > 1. Weights are proportional to distance ** (-2 / (p - 1)).
    euclidean : bool
        Whether to use the Euclidean distance instead of the Chebyshev distance.
    n_jobs : int or None
        The number of threads.
    sqdist : ndarray of shape (n_samples, n_padded), default=None
        Precomputed squared Euclidean distances, which replace the search in `X`.

    Returns
    -------
    distances : ndarray of shape (n_samples,)
        All 0 if `X` has only one unique row.
    """
    unique, inverse = find_unique_rows(X)
    n = len(unique)
    if not (k := min(k, n - 1)):
        return np.zeros(len(X))
    is_sorted = n == len(X) and (unique[1:] > unique[:-1]).all()
    metric: search.DistanceFunction
    if sqdist is None:
        points = as_c_float64(X if is_sorted else X.take(unique, axis=0))
        neighbors = search.find_neighbors(points, k, euclidean, n_jobs)
        metric = search.compute_euclidean if euclidean else search.compute_chebyshev
    else:
        points = sqdist if is_sorted else PrecomputedGram(sqdist, unique, n_jobs).to_dense()
        neighbors = search.find_neighbors_precomputed(points, k, n_jobs)
        metric = search.get_precomputed_distance
    ranks = np.zeros(n, np.intp)  # The rank of each point's partner among its neighbors.
    if k > 1:
        select_partners, power = _compile_partner_loop(metric), 2 / (fuzzifier - 1)

        def select_chunk(*span: int) -> None:
            select_partners(points, neighbors, power, span, np.empty((k + 1, k)), ranks)

        flops_per_pair = 300 + (4 * X.shape[1] if sqdist is None else 0)
        run_in_chunks(select_chunk, n, n * k * k * flops_per_pair, n_jobs)
    partners, distances = (array[np.arange(n), ranks] for array in neighbors)
    np.minimum.at(distances, partners, distances.copy())
    return distances[inverse]


@cache
def _compile_partner_loop(metric: search.DistanceFunction) -> Callable[..., None]:
    def select_partners(
        points: ndarray,
        neighbors: search.Neighbors,
        power: float,
        span: Span,
        buffer: ndarray,
        ranks: ndarray,
    ) -> None:
        """For each i in `span`, set `ranks[i]` to the neighbor j with the largest membership H_i(x_j).

        H is the paper's equation 4. Membership decreases linearly with the distance from x_i, so j has the
        smallest weighted mean of the other neighbors' distances from x_i. Ties go to the nearer neighbor.
        `buffer` has shape (k + 1, k), and `ranks` must be initialized to 0.
        """
        indices, distances = neighbors
        k = indices.shape[1]
        pairwise, means = buffer[:k], buffer[k]
        for i in range(span[0], span[1]):
            for j in range(k):
                pairwise[j, j] = np.inf
                for s in range(j):
                    pairwise[j, s] = pairwise[s, j] = metric(points, indices[i, j], indices[i, s])
            min_mean = np.inf
            for j in range(k):
                min_distance = np.inf
                for s in range(k):
                    min_distance = pairwise[j, s] if pairwise[j, s] < min_distance else min_distance
                weight_sum = weighted_sum = 0.0
                for s in range(k):
                    # Weights are relative to the largest one, so they cannot overflow.
                    ratio = min_distance / pairwise[j, s] if pairwise[j, s] > min_distance else 1.0
                    weight = ratio * ratio if power == 2 else ratio**power
                    weight_sum += weight
                    weighted_sum += weight * distances[i, s]
                means[j] = weighted_sum / weight_sum
                min_mean = means[j] if means[j] < min_mean else min_mean
            while means[ranks[i]] > min_mean * (1 + search.TIE_RTOL):
                ranks[i] += 1

    return compile_nogil(select_partners, metric)
