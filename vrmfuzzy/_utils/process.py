"""Process-wide settings for the CLI and its worker processes. Library code must not apply them."""

import atexit
import gc
import os
from contextlib import suppress
from threading import Thread
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_GC_THRESHOLD = 100_000  # The net number of allocations between collections.


def reduce_gc_frequency() -> None:
    """Collect garbage less often, and not at exit.

    Importing the numerical libraries creates a million objects that live until exit. With the default
    settings, scanning them takes a fifth of the run time of a short command.
    """
    gc.set_threshold(_GC_THRESHOLD)
    atexit.register(gc.freeze)


def initialize_worker(parent_pipe: Connection) -> None:
    """Make this process exit when its parent terminates for any reason, and call `reduce_gc_frequency`.

    `parent_pipe` is the read end of a pipe that the parent keeps open and never writes to.
    """

    def wait_for_parent() -> None:
        with suppress(EOFError, OSError):
            parent_pipe.recv_bytes()
        os._exit(1)

    Thread(target=wait_for_parent, daemon=True).start()
    reduce_gc_frequency()
