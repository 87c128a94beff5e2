"""Unsupervised grouping of the features that are permuted together.

Spectra are detected from column names and the correlation of adjacent channels. The other features are
grouped by single-linkage clustering on their absolute correlation.
"""

import re
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy import ndarray
from scipy.special import ndtri

from vrmfuzzy._utils.statistics import standardize_columns
from vrmfuzzy._utils.unique import sample_systematically
from vrmfuzzy.model_selection.groups import find_connected_components, renumber_labels
from vrmfuzzy.tables.encoding import Encoding
from vrmfuzzy.tables.fitted_columns import FittedNumericColumn
from vrmfuzzy.tables.names import format_list

CORRELATION_THRESHOLD = 0.9  # either feature then explains 81% of the other's variance
_SIGNIFICANCE_LEVEL = 0.05  # the probability that any two independent features of a table are grouped
_MAX_SAMPLE_ROWS = 300  # estimates a correlation at the threshold to within 0.02
_COLUMNS_PER_BATCH = 256  # bounds the memory of the correlation matrix
_MIN_CHANNELS = 24  # a shorter run is reported as individual features, not as a spectrum
_MIN_CHANNEL_CORRELATION = 0.5  # of adjacent channels; separates a spectrum from unrelated x1, x2, x3...
_MAX_SPECTRA = 3  # each one adds `_BAND_COUNT` permutations and a figure
_BAND_COUNT = 20  # adjacent channels would compensate for a narrower band
_NUMBERED_NAME = re.compile(r"(.*?)(\d+(?:\.\d+)?)(\D*)", re.DOTALL)  # prefix, number, suffix


@dataclass(frozen=True)
class FeatureGroup:
    """Features that are permuted together.

    Attributes
    ----------
    names : tuple of str
        The feature names.
    axis : tuple of float
        For a spectrum or a band, the number in each name, such as a wavelength. Otherwise empty.
    is_band : bool
        Whether the group is a contiguous part of a spectrum.
    """

    names: tuple[str, ...]
    axis: tuple[float, ...] = ()
    is_band: bool = False

    @property
    def label(self) -> str:
        """A short name for display."""
        if self.axis and len(self.names) > 1:
            return f"{self.names[0]} to {self.names[-1]}"
        return self.names[0] + f" (with {format_list(self.names[1:], 1)})" * (len(self.names) > 1)

    @property
    def bands(self) -> list[FeatureGroup]:
        """The contiguous bands of a spectrum. Other groups have none."""
        parts = np.array_split(range(len(self.axis)), _BAND_COUNT) if self.axis and not self.is_band else []
        slices = [slice(part[0], part[-1] + 1) for part in parts]
        return [FeatureGroup(self.names[band], self.axis[band], True) for band in slices]


def find_feature_groups(encoding: Encoding, X: ndarray) -> list[FeatureGroup]:
    """Partition the features of the encoded matrix `X` into spectra, correlated clusters and singletons."""
    sources = encoding.source_features
    names = list(dict.fromkeys(sources.values()))
    values = X[sample_systematically(len(X), _MAX_SAMPLE_ROWS)][:, list(sources)]
    # The columns of Z are centered and have unit norm, so their dot products are correlations.
    Z = np.nan_to_num(standardize_columns(values, np.ones(len(values))))
    Z /= np.maximum(np.linalg.norm(Z, axis=0), 1e-300)
    feature_indices = renumber_labels(np.array(list(sources.values()), object))  # indices into `names`

    spectra = _find_spectra(encoding, names, Z[:, np.unique(feature_indices, return_index=True)[1]])
    channels = {name for spectrum in spectra for name in spectrum.names}
    mask = np.array([name not in channels for name in sources.values()])
    labels = _cluster_features(Z[:, mask], feature_indices[mask], len(names))
    clusters: dict[int, list[str]] = {}
    for name, label in zip(names, labels, strict=True):
        if name not in channels:
            clusters.setdefault(label, []).append(name)
    return [*spectra, *(FeatureGroup(tuple(cluster)) for cluster in clusters.values())]


def _cluster_features(Z: ndarray, feature_indices: ndarray, feature_count: int) -> ndarray:
    """Return each feature's cluster label. `feature_indices` holds the feature of each column of `Z`."""
    n_rows, n_columns = Z.shape
    # The critical correlation from Fisher's z-transformation, with a Bonferroni correction.
    critical = np.tanh(-ndtri(_SIGNIFICANCE_LEVEL / max(n_columns, 1) ** 2) / np.sqrt(max(n_rows - 3, 1)))
    labels = np.arange(feature_count)
    for start in range(0, n_columns, _COLUMNS_PER_BATCH):
        correlations = np.abs(Z[:, start : start + _COLUMNS_PER_BATCH].T @ Z[:, start:])
        edges = np.nonzero(correlations > max(CORRELATION_THRESHOLD, critical))
        first, second = (labels[feature_indices[start + columns]] for columns in edges)
        labels = find_connected_components(feature_count, first, second)[labels]
    return labels


def _find_spectra(encoding: Encoding, names: list[str], Z: ndarray) -> list[FeatureGroup]:
    """Return the longest runs of correlated numeric features whose names differ only in a monotonic number.

    `Z` has one normalized column for each of `names`.
    """
    numbered = [
        (index, match)
        for index, name in enumerate(names)
        if isinstance(encoding.columns_by_name[name], FittedNumericColumn)
        and (match := _NUMBERED_NAME.fullmatch(name))
    ]
    spectra = []
    for _, run in groupby(numbered, lambda item: item[1].group(1, 3)):
        indices, axis = zip(*((index, float(match[2])) for index, match in run), strict=True)
        if len(indices) >= _MIN_CHANNELS and abs(np.sign(np.diff(axis)).mean()) == 1:
            correlations = (Z[:, indices[1:]] * Z[:, indices[:-1]]).sum(axis=0)
            if np.median(correlations) >= _MIN_CHANNEL_CORRELATION:
                spectra.append(FeatureGroup(tuple(names[index] for index in indices), axis))
    return sorted(spectra, key=lambda spectrum: -len(spectrum.names))[:_MAX_SPECTRA]
