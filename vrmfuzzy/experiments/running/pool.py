"""Running draws in a local process pool."""

import warnings
from collections.abc import Generator, Iterable
from concurrent.futures import BrokenExecutor
from contextlib import closing
from functools import cache
from multiprocessing import Pipe

from joblib import Parallel, delayed, parallel_config

from vrmfuzzy._utils.process import initialize_worker
from vrmfuzzy.exceptions import FitError
from vrmfuzzy.experiments.running.interrupts import ignore_interrupts
from vrmfuzzy.experiments.running.trials import FinishedDraw, PendingDraw

# Workers exit when this pipe closes. It stays open for the life of the process, since joblib reuses its
# workers for the next study.
_get_liveness_pipe = cache(lambda: Pipe(duplex=False))


def run_in_pool(draws: Iterable[PendingDraw], n_jobs: int | None) -> Generator[FinishedDraw]:
    """Run `draws` and yield the results in completion order. With `n_jobs=1`, they run in this process."""
    reader, _ = _get_liveness_pipe()
    with parallel_config("loky", inner_max_num_threads=1, initializer=initialize_worker, initargs=(reader,)):
        parallel = Parallel(n_jobs or -1, return_as="generator_unordered")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="joblib")  # It warns about tasks that Ctrl-C cancels.
            with ignore_interrupts():  # Otherwise Ctrl-C prints a traceback from each worker.
                results = parallel(delayed(PendingDraw.run_trials)(draw) for draw in draws)
            with closing(results):
                yield from results
    except BrokenExecutor:
        raise FitError("A worker died, perhaps for lack of memory. Run again to resume.") from None
