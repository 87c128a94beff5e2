"""The script that runs pyreadstat in a child process, because some corrupt files crash its C library.

It reads the pickled arguments of `read_within_limits` from standard input, and writes the pickled result to
standard output. It does not import vrmfuzzy, so that it starts quickly.
"""

import io
import pickle
import sys
from typing import Any

import pyreadstat


def read_within_limits(
    function_name: str, content: bytes, encoding: str | None, max_rows: int, max_cells: int, max_bytes: int
) -> tuple[dict[str, Any], dict[str, Any], int, int]:
    """Read `content` with a function of pyreadstat.

    Return the values and the value labels by column name, the row count and the bytes per row. The values are
    incomplete if the table exceeds a limit.
    """
    read_file, options = getattr(pyreadstat, function_name), {"encoding": encoding, "output_format": "dict"}
    columns, header = read_file(io.BytesIO(content), metadataonly=True, **options)
    row_count, row_bytes = header.number_rows or 0, sum(header.variable_storage_width.values())
    row_limit = min(max_rows, max_cells // max(len(columns), 1), max_bytes // max(row_bytes, 1))
    if row_count <= row_limit:  # The header may omit the count, so one more row reveals an excess.
        columns, _ = read_file(io.BytesIO(content), row_limit=row_limit + 1, **options)
        row_count = max(map(len, columns.values()), default=0)
    return columns, header.variable_value_labels, row_count, row_bytes


if __name__ == "__main__":
    try:
        pickle.dump(read_within_limits(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    except Exception as error:
        sys.exit(str(error) or type(error).__name__)
