"""Timers, section selection and Markdown table output for the benchmarks."""

import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from tempfile import TemporaryFile
from time import perf_counter
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_info

VRM_COMMAND = [sys.executable, "-m", "vrmfuzzy"]
_LONG_RUN_SECONDS = 6  # A brief stall of the machine barely affects a measurement of this length.


class ProcessUsage(NamedTuple):
    seconds: float
    peak_megabytes: float


def select_by_mode[T](full: T, quick: T) -> T:
    """Return `quick` if the command line has `--quick`, and `full` otherwise.

    Quick mode is a smoke test: it takes seconds, and does not need the `bench` extra.
    """
    return quick if "--quick" in sys.argv else full


def run_sections(**sections: Callable[[], None]) -> None:
    """Run the sections whose keywords are on the command line, or all of them if none is."""
    names = [name for name in sys.argv[1:] if name != "--quick"]
    if not sections.keys() >= set(names):
        raise SystemExit(f"Expected --quick, or any of these sections: {', '.join(sections)}.")
    for name in names or sections:
        sections[name]()


def time_call(job: Callable[[], object], budget_seconds: float = 1.0, min_runs: int = 1) -> float:
    """Return the median wall time of `job` in seconds. The caller is responsible for any warm-up.

    The job is repeated for `budget_seconds`, and at least `min_runs` times unless it is slow.
    """
    times: list[float] = []
    while len(times) < select_by_mode(200, 1) and (
        sum(times) < budget_seconds or (len(times) < min_runs and sum(times) < _LONG_RUN_SECONDS)
    ):
        start = perf_counter()
        job()
        times.append(perf_counter() - start)
    return float(np.median(times))


def run_python(code: str, **environment: str) -> str:
    """Run `code` in a new interpreter, and return its standard output."""
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def measure_process(command: list[str]) -> ProcessUsage:
    """Run `command`, and return its wall time and peak memory. Exit if it fails."""
    start = perf_counter()
    with TemporaryFile("w+") as stderr:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            stderr.seek(0)
            raise SystemExit(f"Failed: {' '.join(command)}\n{stderr.read()}")
    return ProcessUsage(perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def format_duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def format_speedup(seconds: float, baseline_seconds: float) -> str:
    """Format a duration with its speedup over the baseline, as in "12 ms (3.0x)"."""
    return f"{format_duration(seconds)} ({baseline_seconds / seconds:.1f}x)"


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title: str, cells: Sequence[str]) -> None:
    print(f"\n### {title}\n")
    print_row(cells)
    print_row(["---"] * len(cells))


def print_machine() -> None:
    kernels = {pool.get("architecture") for pool in threadpool_info() if pool["user_api"] == "blas"}
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, BLAS kernel {kernels}")
