"""Vicinities: the distributions around samples that vicinal risk minimization averages the loss over."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray


@dataclass(frozen=True)
class Vicinities:
    """One vicinity per sample: a normal distribution (soft) or a uniform box (hard). Indexing selects rows.

    Attributes
    ----------
    centres : ndarray of shape (n_samples, n_features)
        The center of each vicinity.
    radii : ndarray of shape (n_samples, 1) or (n_samples, n_features)
        The standard deviation of a soft vicinity, or the half-width of a hard one. With one column, all
        features have the same radius.
    """

    centres: ndarray
    radii: ndarray

    @classmethod
    def from_points(cls, centers: ndarray) -> Vicinities:
        """Return vicinities of radius 0 at `centers`."""
        return cls(centers, np.zeros((len(centers), 1), centers.dtype))

    def __len__(self) -> int:
        return len(self.centres)

    def __getitem__(self, rows: ndarray | slice) -> Vicinities:
        return Vicinities(self.centres[rows], self.radii[rows])

    def convert_std_to_radii(self, vicinity: str, rule_radii: ndarray | None = None) -> Vicinities:
        """Convert `radii` from standard deviations to the radii of a `vicinity` with the same variance.

        `vicinity` is "soft" or "hard". `rule_radii`, the output of a radius rule, are added in quadrature.
        """
        radii = self.radii * 3**0.5 if vicinity == "hard" else self.radii
        if rule_radii is not None:
            radii = np.hypot(radii, rule_radii.reshape(len(self), -1))
        return Vicinities(self.centres, radii)
