"""One distance matrix for both the radius rule and the kernel, for fits that store the full Gram matrix."""

from numpy import ndarray

from vrmfuzzy.kernels.gram import MAX_DENSE_ROWS, can_store_gram
from vrmfuzzy.kernels.kernel import Kernel
from vrmfuzzy.neighbors.radius_rules import BuiltinRadiusRule
from vrmfuzzy.vicinities import Vicinities

_MIN_WIDE_FEATURES = 600  # From this many features, one pass in float64 is faster than two in float32.
# Centering loses too many digits of a distance below this fraction of the row's distance from the origin.
_MIN_RELATIVE_DISTANCE = 1e-5
_MAX_SQUARED_NORM = 1e100  # Above this or below its inverse, a squared distance may overflow or underflow.


def compute_radii_and_gram(
    rule: BuiltinRadiusRule, kernel: Kernel, rows: Vicinities
) -> tuple[ndarray, ndarray | None]:
    """Return the radii of `rule`, and the Gram matrix for them, or None if it cannot reuse the distances."""
    is_isotropic_rbf = (kernel.base, kernel.vicinity) == ("rbf", "soft") and not rows.radii.any()
    n, d = rows.centres.shape
    is_stored = n <= MAX_DENSE_ROWS or (d >= _MIN_WIDE_FEATURES and can_store_gram(n, 8))
    if is_isotropic_rbf and is_stored and rule.name != "none":
        points = kernel.prepare_rows(Vicinities.from_points(rows.centres), rule.n_jobs)
        if 1 / _MAX_SQUARED_NORM < points.squared_norms.max() < _MAX_SQUARED_NORM:
            sqdist = points.compute_sqdist_matrix()
            scaled_radii = rule(rows.centres, sqdist)
            if (scaled_radii**2 <= (_MIN_RELATIVE_DISTANCE * rule.rho) ** 2 * points.squared_norms).any():
                scaled_radii = rule(rows.centres) * kernel.inverse_length_scale
            gram = points.convert_sqdist_to_kernel(sqdist, scaled_radii[:, None])
            return scaled_radii / kernel.inverse_length_scale, gram
    return rule(rows.centres), None
