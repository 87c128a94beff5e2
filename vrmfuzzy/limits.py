"""Limits on input size. docs/limits.md lists them for users."""

MAX_CONFIG_BYTES = 100_000
MAX_CONFIG_DEPTH = 20
MAX_CONFIG_VALUES = 20_000  # Counted after YAML aliases are expanded.
MAX_SCHEMA_BYTES = 5_000_000  # Enough for MAX_COLUMNS columns.
MAX_SCHEMA_VALUES = 200_000
MAX_MODELS = 24
MAX_GRID_SIZE = 10_000  # Hyperparameter combinations in one model's grid.
MAX_SWEEP_SETTINGS = 1_000
MAX_TRIALS = 1_000_000

MAX_TABLE_BYTES = 2_000_000_000  # Also applies to the decompressed size.
MAX_LINE_BYTES = 10_000_000
MAX_TABLE_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000  # Applies to a table, and to a sparse matrix converted to dense.

MAX_TRAINING_ROWS = 1_000_000
MAX_OSQP_ROWS = 3_000
MAX_CLASSES = 100
MAX_NEIGHBORS = 1_000
MAX_MAGNITUDE = 1e100  # Keeps sums of squares finite.

MAX_MODEL_BYTES = 2_000_000_000  # The decompressed size.
