"""Batches of rows that bound the memory of a vectorized computation."""

_CELLS_PER_BATCH = 1_000_000  # 8 MB of float64, which stays near the CPU cache


def make_batches(row_count: int, cells_per_row: int, min_rows: int = 1) -> list[slice]:
    """Return slices that cover `row_count` rows, where each row needs `cells_per_row` floats of memory."""
    size = max(min_rows, _CELLS_PER_BATCH // cells_per_row)
    return [slice(start, min(start + size, row_count)) for start in range(0, row_count, size)]
