"""Limit BLAS to one thread. Its threads would ignore `n_jobs`, and make rounding depend on the core count."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_lock = Lock()
# The process-wide limit, repeated for each active `limit_blas_threads` block: a reference count.
_active_limits: list[AbstractContextManager[object]] = []


@cache
def _find_blas_libraries() -> tuple[ThreadpoolController, ThreadpoolController]:
    """Return the BLAS libraries whose thread limit is process-wide, and those whose limit is thread-local."""
    blas = ThreadpoolController().select(user_api="blas")
    thread_local = blas.select(internal_api="mkl", threading_layer="openmp")  # Either condition selects.
    process_wide = [lib.filepath for lib in blas.lib_controllers if lib not in thread_local.lib_controllers]
    return blas.select(filepath=process_wide), thread_local


def _set_process_limit(libraries: ThreadpoolController) -> AbstractContextManager[object]:
    """Limit `libraries` to one thread. Any thread can remove the limit by exiting the returned context."""
    if all(library.num_threads == 1 for library in libraries.lib_controllers):
        return nullcontext()  # Other code may have set this limit, and is then responsible for removing it.
    limit = libraries.limit(limits=1)
    # threadpoolctl ignores other threads until the thread that set a limit exits a `with` block.
    with libraries.limit(limits=1):
        return limit


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Run the block with single-threaded BLAS.

    Fits may run concurrently, so the first thread to enter sets the process-wide limit, and the last thread
    to exit removes it.
    """
    process_wide, thread_local = _find_blas_libraries()
    with _lock:
        _active_limits.append(_active_limits[0] if _active_limits else _set_process_limit(process_wide))
    try:
        with thread_local.limit(limits=1):
            yield
    finally:
        with _lock:
            limit = _active_limits.pop()
            with nullcontext() if _active_limits else limit:
                pass  # Exiting `limit` restores the original thread counts.


def inherit_blas_limit() -> AbstractContextManager[None]:
    """Apply an active `limit_blas_threads` in a worker thread, which does not inherit thread-local limits."""
    return limit_blas_threads() if _active_limits else nullcontext()
