"""A thread pool for compiled loops. numba's `parallel=True` is unsafe after a fork and under joblib."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from math import ceil

import joblib
from joblib.parallel import get_active_backend

from vrmfuzzy._utils import progress
from vrmfuzzy._utils.blas import inherit_blas_limit

# Costs are in flops, here float32 multiply-adds, of which one core does about 5e10 per second.
_MIN_CHUNK_FLOPS = 6e6  # A smaller chunk does not amortize the overhead of a thread.
_MAX_CHUNK_FLOPS = 1e9  # Python handles Ctrl-C only between chunks.
_MIN_PROGRESS_FLOPS = 2e10  # Shorter computations report no progress.
_CHUNKS_PER_THREAD = 4  # Several chunks balance the load when their costs or the threads' start times differ.

_count_cpus = cache(joblib.cpu_count)


@cache
def _get_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_count_cpus(), thread_name_prefix="vrmfuzzy")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_get_pool.cache_clear)  # A child inherits the pool but no threads.


def resolve_n_jobs(n_jobs: int | None) -> int:
    """Convert `n_jobs` to a thread count as joblib does, except that None means all cores of this process."""
    if n_jobs is not None:
        return min(n_jobs, _count_cpus()) if n_jobs > 0 else max(1, _count_cpus() + 1 + n_jobs)
    thread_limit = os.environ.get("OMP_NUM_THREADS", "")  # joblib sets it in worker processes.
    if thread_limit.isdecimal():
        return max(1, min(int(thread_limit), _count_cpus()))
    return 1 if get_active_backend()[0].nesting_level else _count_cpus()


def map_in_threads[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None, stage: str | None = None
) -> list[Result]:
    """Return `[task(item) for item in items]`, computed by the calling thread and the pool's workers.

    `task` must not start threads. If `stage` is not None, progress is reported under that name.
    """
    pending = list(enumerate(items))[::-1]
    total = len(pending)
    results: dict[int, Result] = {}

    def run_tasks() -> None:
        try:
            while True:
                try:
                    index, item = pending.pop()
                except IndexError:
                    return
                results[index] = task(item)
                if stage:
                    progress.report_progress(stage, len(results), total + 1)
        finally:
            pending.clear()  # After an exception or Ctrl-C, this stops the other threads.

    def run_worker() -> None:
        with inherit_blas_limit():
            run_tasks()

    futures = [_get_pool().submit(run_worker) for _ in range(min(resolve_n_jobs(n_jobs), total) - 1)]
    try:
        run_tasks()
    finally:
        started = [future for future in futures if not future.cancel()]
        wait(started)
    for future in started:
        future.result()
    if stage:
        progress.report_progress(stage, total, total)
    return [results[index] for index in range(total)]


def run_in_chunks(
    task: Callable[[int, int], object], count: int, flops: float, n_jobs: int | None, stage: str | None = None
) -> None:
    """Call `task(start, stop)` on chunks that cover `range(count)`.

    `flops` is the estimated total cost. It determines the chunk size, whether threads are used, and whether
    progress is reported under the name `stage`.
    """
    if flops < _MIN_CHUNK_FLOPS:
        task(0, count)
        return
    n_jobs = resolve_n_jobs(n_jobs)
    balancing_chunks = min(_CHUNKS_PER_THREAD, flops / _MIN_CHUNK_FLOPS / n_jobs) * (n_jobs > 1)
    size = ceil(count / (n_jobs * ceil(max(flops / _MAX_CHUNK_FLOPS / n_jobs, balancing_chunks))))
    stage = stage if flops > _MIN_PROGRESS_FLOPS else None
    map_in_threads(lambda start: task(start, min(start + size, count)), range(0, count, size), n_jobs, stage)
