"""Support for the compiled loops: numba settings, a SIMD vector type, special functions and LAPACK."""
