"""Conversion of single- and half-precision floats to the float64 values that their decimal text has."""

import numpy as np

_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(23)])  # Those that are exact in float64.
# Rounding a float32 to 6 significant digits finds any shorter text too, and 9 digits identify every float32.
_DIGIT_COUNTS = range(6, 10)


def widen_floats(values: np.ndarray) -> np.ndarray:
    """Convert each float32 or float16 to the float64 of its shortest decimal text. Keep other dtypes.

    A cast turns the float32 -9.9 into -9.899999618530273. This gives -9.9, as a CSV file of `values` does.
    """
    if values.dtype.kind != "f" or values.dtype.itemsize >= 8:
        return values
    narrow = values.ravel()
    with np.errstate(invalid="ignore"):  # A signaling NaN raises this flag.
        wide = narrow.astype(float)
    pending = np.flatnonzero(np.isfinite(wide) & (wide != 0))
    if values.dtype.itemsize == 4:
        # Rounding is several times faster than formatting, which remains for the extreme magnitudes.
        exponents = np.floor(np.log10(np.abs(wide[pending]))).astype(int)
        is_moderate = np.abs(exponents) < len(_POWERS_OF_TEN) - _DIGIT_COUNTS[-1]
        indices, exponents, pending = pending[is_moderate], exponents[is_moderate], pending[~is_moderate]
        for digit_count in _DIGIT_COUNTS:
            rounded = _round_to_decimals(wide[indices], digit_count - 1 - exponents)
            is_exact = rounded.astype(np.float32) == narrow[indices]
            wide[indices[is_exact]] = rounded[is_exact]
            indices, exponents = indices[~is_exact], exponents[~is_exact]
    wide[pending] = narrow[pending].astype(bytes).astype(float)
    return wide.reshape(values.shape)


def _round_to_decimals(values: np.ndarray, decimals: np.ndarray) -> np.ndarray:
    scales = _POWERS_OF_TEN[np.abs(decimals)]
    return np.where(decimals >= 0, np.rint(values * scales) / scales, np.rint(values / scales) * scales)
