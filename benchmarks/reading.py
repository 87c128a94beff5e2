"""Time `load_table` against `pandas.read_csv` on CSV files of numbers, and compare their peak memory."""

import re
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from timeit import timeit

import numpy as np
import pandas as pd

from benchmarks import timing
from benchmarks.timing import format_duration, select_by_mode
from vrmfuzzy.tables.dataset import load_table
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions

ROW_COUNTS = select_by_mode((100_000, 1_000_000), (500,))
NAMES = [*(f"x{index}" for index in range(19)), "y"]
REPEAT_COUNT = select_by_mode(5, 1)
READERS = {
    "load_table": partial(load_table, reading=ReadOptions(), columns=ColumnOptions(target="y")),
    "read_csv": pd.read_csv,
}
# The fraction of missing cells, and the options of `DataFrame.to_csv`.
FILES: dict[str, tuple[float, dict]] = {
    "6 digits": (0, {"float_format": "%.6g"}),
    "17 digits": (0, {}),
    "17 digits, CRLF": (0, {"lineterminator": "\r\n"}),
    "17 digits, quoted header": (0, {"quoting": 2}),
    "6 digits, 5% missing": (0.05, {"float_format": "%.6g"}),
}


def _measure_peak_megabytes(reader_name: str, path: Path) -> str:
    """Return the peak resident memory of a new process that reads `path`, or "?" outside Linux."""
    if not Path("/proc/self/status").exists():
        return "?"
    # Unlike `ru_maxrss`, VmHWM does not start from the parent's peak.
    code = f"from benchmarks.reading import *; READERS[{reader_name!r}](Path({str(path)!r})); "
    status = timing.run_python(code + "print(Path('/proc/self/status').read_text())")
    return f"{int(re.findall(r'VmHWM:\s*(\d+)', status)[0]) / 1e3:.0f}"


def _measure_file(path: Path) -> list[str]:
    """Return each reader's least CPU time and its peak memory, then the ratio of the times."""
    jobs = [partial(reader, path) for reader in READERS.values()]
    seconds = np.min(
        [[timeit(job, timer=process_time, number=1) for job in jobs] for _ in range(REPEAT_COUNT)], 0
    )
    usages = [
        f"{format_duration(duration)}, {_measure_peak_megabytes(name, path)} MB"
        for name, duration in zip(READERS, seconds, strict=True)
    ]
    return [*usages, f"{seconds[0] / seconds[1]:.2f}"]


def print_reading_table() -> None:
    timing.print_header("Reading CSV: CPU time and peak memory", ["file", "rows", *READERS, "ratio"])
    generator = np.random.default_rng(0)
    with TemporaryDirectory() as directory:
        for label, (missing_fraction, options) in list(FILES.items())[: select_by_mode(None, 1)]:
            for row_count in ROW_COUNTS:
                frame = pd.DataFrame(generator.normal(size=(row_count, len(NAMES))), columns=NAMES)
                frame = frame.mask(generator.random(frame.shape) < missing_fraction)
                frame.to_csv(path := Path(directory, "table.csv"), index=False, **options)
                timing.print_row([label, f"{row_count:,}", *_measure_file(path)])


if __name__ == "__main__":
    timing.print_machine()
    print_reading_table()
