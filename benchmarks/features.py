"""Time every feature, through the CLI and the Python API, against its nearest scikit-learn equivalent.

Each job runs at a typical size and at ten times that size. No tuning has used the data's generator or seed.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks import api_jobs, cli_jobs, timing
from benchmarks.timing import format_duration, select_by_mode

SCALES = select_by_mode((1, 10), (1,))
_LONG_JOB_SECONDS = 10  # Warm-up is negligible in a job of this length, so it runs only once.


class Measurement(NamedTuple):
    label: str
    size: int
    seconds: float
    baseline_seconds: float
    peak_megabytes: float = 0.0  # It is 0 if memory was not measured.


def _measure_cli(scale: int, directory: Path) -> Iterator[Measurement]:
    for label, size, command, baseline_command in cli_jobs.iter_jobs(scale, directory):
        usage = timing.measure_process(command)
        if usage.seconds < select_by_mode(_LONG_JOB_SECONDS, 0):  # The first run may include compilation.
            usage = min(usage, timing.measure_process(command))
        baseline_seconds = timing.measure_process(baseline_command).seconds
        yield Measurement(label, size, usage.seconds, baseline_seconds, usage.peak_megabytes)


@cache  # Several jobs may have the same baseline.
def _time_after_warm_up(job: Callable[[], object]) -> float:
    first_seconds = timing.time_call(job, 1e-9)
    return timing.time_call(job, 0.5) if first_seconds < _LONG_JOB_SECONDS else first_seconds


def _measure_api(scale: int, directory: Path) -> Iterator[Measurement]:
    for label, size, job, baseline_job in api_jobs.iter_jobs(scale, directory):
        yield Measurement(label, size, _time_after_warm_up(job), _time_after_warm_up(baseline_job))


def _print_table(title: str, measure_jobs: Callable[[int, Path], Iterator[Measurement]]) -> None:
    rows: dict[str, list[str]] = {}
    with TemporaryDirectory() as directory:
        for scale in SCALES:
            for label, size, seconds, baseline_seconds, megabytes in measure_jobs(scale, Path(directory)):
                usage = format_duration(seconds) + (f", {megabytes:.0f} MB" if megabytes else "")
                ratio = f"{seconds / baseline_seconds:.2f}"
                rows.setdefault(label, []).extend(
                    [f"{size:,}", usage, format_duration(baseline_seconds), ratio]
                )
    timing.print_header(title, ["feature", *["rows", "vrmfuzzy", "baseline", "ratio"] * len(SCALES)])
    for label, cells in rows.items():
        timing.print_row([label, *cells])


if __name__ == "__main__":
    timing.print_machine()
    warnings.filterwarnings("ignore", module="sklearn.impute")
    # The CLI goes first, because a child process's peak memory starts from its parent's.
    timing.run_sections(
        cli=lambda: _print_table("CLI", _measure_cli), python=lambda: _print_table("Python", _measure_api)
    )
