import numpy as np
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import RBF


def margin(X: np.ndarray, y: np.ndarray, share: float = 0.5) -> np.ndarray:
    """Return radii that are the fraction `share` of the distance to the nearest row of another class."""
    distances = cdist(X, X)
    distances[y[:, None] == y] = np.inf
    return share * distances.min(axis=1) / np.sqrt(X.shape[1])


kernel = 1.0 * RBF(5.0)  # The Gaussian process fits the amplitude and length scale from these values.
