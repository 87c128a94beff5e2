"""Termination signals as an exception, so that `finally` blocks remove temporary files."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SIGNALS = [member for member in signal.Signals if member.name in ("SIGTERM", "SIGHUP")]
_SIGNAL_STATUS_OFFSET = 128  # A shell reports a signal as this plus its number.


class _Terminated(BaseException):
    """A termination signal, whose number is the argument. Like KeyboardInterrupt, it is not an Exception."""


@contextmanager
def exit_on_termination() -> Iterator[None]:
    """On SIGTERM or SIGHUP, unwind the block and exit with 128 plus the signal's number."""

    def raise_terminated(signal_number: int, _: object) -> None:
        if not isinstance(sys.exception(), _Terminated):  # A repeated signal must not abort the cleanup.
            raise _Terminated(signal_number)

    try:
        with _handle_signals(raise_terminated):
            yield
    except _Terminated as termination:
        sys.exit(_SIGNAL_STATUS_OFFSET + termination.args[0])


@contextmanager
def defer_termination() -> Iterator[None]:
    """Deliver a SIGTERM or SIGHUP that arrives within the block after it."""
    received: list[int] = []
    try:
        with _handle_signals(lambda signal_number, _: received.append(signal_number)):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


@contextmanager
def _handle_signals(handler: Callable[[int, object], None]) -> Iterator[None]:
    """Install `handler` within the block. A signal that is ignored, as under nohup, stays ignored."""
    is_main_thread = threading.current_thread() is threading.main_thread()  # Only it may set handlers.
    handled = [s for s in _SIGNALS if is_main_thread and signal.getsignal(s) not in (signal.SIG_IGN, None)]
    previous_handlers = {number: signal.signal(number, handler) for number in handled}
    try:
        yield
    finally:
        for number, previous_handler in previous_handlers.items():
            signal.signal(number, previous_handler)
