"""The `dependence` option. It has its own module so that the CLI can import it without loading NumPy."""

from enum import StrEnum


class DependenceMode(StrEnum):
    """Which kinds of dependence between rows to test for or to assume."""

    auto = "auto"  # Test for replicates and for serial dependence.
    none = "none"  # Test for neither.
    serial = "serial"  # Test for replicates, and assume serial dependence.
