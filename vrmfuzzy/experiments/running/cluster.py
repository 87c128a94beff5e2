"""Running draws on a Dask cluster. Each Dask task is a batch of draws."""

import pickle
import time
import warnings
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from vrmfuzzy.exceptions import FitError, InputError
from vrmfuzzy.experiments.running.provenance import compute_source_hash
from vrmfuzzy.experiments.running.trials import FinishedDraw, PendingDraw

if TYPE_CHECKING:
    from distributed import Client

# Durations are in seconds.
_CONNECT_TIMEOUT = 10  # A wrong address should fail sooner than after Dask's default of 30.
_WORKER_TIMEOUT = 30  # Long enough for a worker to start or restart.
_THREAD_COUNT_INTERVAL = 1.0  # The thread count is refreshed, since workers join and leave.
_POLL_INTERVAL = 0.01  # Short relative to a batch.
_BATCH_DURATION = 0.3  # Long relative to Dask's milliseconds of overhead per task, but quick to rerun.
_BATCHES_PER_THREAD = 2  # One running and one queued.


def run_on_cluster(draws: Iterator[PendingDraw], address: str) -> Generator[FinishedDraw]:
    """Run `draws` through the scheduler at `address`, and yield the results in completion order."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install this package with its `dask` extra.") from None
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: found no Dask scheduler at {address!r}: {error}") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # Tasks carry their tables by design.
        try:
            yield from _iter_results(client, draws)
        except FitError:
            raise
        except (Exception, CancelledError) as error:  # Dask propagates any exception from any machine.
            raise FitError(_describe_failure(error, is_connected=client.status == "running")) from None


def _iter_results(client: Client, draws: Iterator[PendingDraw]) -> Iterator[FinishedDraw]:
    """Keep `_BATCHES_PER_THREAD` batches per thread in flight, sized by the measured time per draw."""
    from distributed import as_completed

    # The loop polls, since blocking on a result would hang once all workers are gone.
    in_flight = as_completed(loop=client.loop, with_results=True)
    batch_size = 1
    batch = list(islice(draws, batch_size))
    for thread_count in _iter_thread_counts(client):
        # An adaptive cluster starts its first worker only when a task is queued.
        while batch and in_flight.count() < _BATCHES_PER_THREAD * max(thread_count, 1):
            in_flight.add(client.submit(pickle.loads, pickle.dumps(_BatchTask(batch)), pure=False))
            batch = list(islice(draws, batch_size))
        if in_flight.is_empty():
            return
        if not in_flight.has_ready():
            time.sleep(_POLL_INTERVAL)
            continue
        _, output = next(in_flight)
        if isinstance(output, BaseException):  # The task was canceled.
            raise output
        results, seconds = output
        ideal_size = int(len(results) * _BATCH_DURATION / max(seconds, _POLL_INTERVAL))
        batch_size = max(1, min(ideal_size, 2 * len(results)))
        yield from results


def _iter_thread_counts(client: Client) -> Iterator[int]:
    """Yield a cached thread count endlessly. Raise FitError if it stays 0 for `_WORKER_TIMEOUT`."""
    last_worker_time = time.monotonic()
    while True:
        thread_count, count_time = sum(client.nthreads().values()), time.monotonic()
        if thread_count:
            last_worker_time = count_time
        elif count_time - last_worker_time > _WORKER_TIMEOUT:
            raise FitError(f"There was no worker for {_WORKER_TIMEOUT} s. Start one, and rerun to resume.")
        while time.monotonic() - count_time < _THREAD_COUNT_INTERVAL:
            yield thread_count


@dataclass(frozen=True)
class _BatchTask:
    """A batch that runs when it is unpickled, so that Dask handles only `pickle.loads` and bytes.

    The scheduler therefore does not need this package. On a worker without it, only the task fails.
    """

    draws: list[PendingDraw]

    def __reduce__(self) -> tuple[object, ...]:
        return _run_batch, (self.draws, compute_source_hash())


def _run_batch(draws: list[PendingDraw], source_hash: str) -> tuple[list[FinishedDraw], float]:
    if source_hash != compute_source_hash():
        raise ImportError("its version differs")
    start_time = time.perf_counter()
    return [draw.run_trials() for draw in draws], time.perf_counter() - start_time


def _describe_failure(error: BaseException, is_connected: bool) -> str:
    from distributed import KilledWorker

    if not is_connected:
        return "The connection to the scheduler was lost. Run again to resume."
    if isinstance(error, KilledWorker):
        return "Workers keep dying, perhaps for lack of memory. Run again to resume."
    cause = str(error).partition("\n")[0].rstrip(".")
    if isinstance(error, ImportError | AttributeError):  # Unpickling raises these for missing code.
        return f"A worker cannot load a task: {cause}. Install the same version of vrmfuzzy on every worker."
    return f"The cluster could not finish: {type(error).__name__}: {cause}. Run again to resume."
