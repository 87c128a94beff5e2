"""Progress reports from long computations to a callback, such as the CLI's progress bar."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from itertools import accumulate, pairwise

ProgressCallback = Callable[[str, float, float], None]  # It receives the arguments of `report_progress`.
Substage = AbstractContextManager[None]

_callback: ContextVar[ProgressCallback | None] = ContextVar("progress_callback", default=None)


def report_progress(stage: str, done: float, total: float) -> None:
    """Report that `done` out of `total` units of `stage` are complete. The stage ends when they are equal."""
    if callback := _callback.get():
        callback(stage, done, total)


@contextmanager
def use_callback(callback: ProgressCallback | None) -> Iterator[None]:
    """Send this thread's progress reports to `callback` within the block. None discards them."""
    with _callback.set(callback):
        yield


def split_stage(stage: str, weights: Sequence[float]) -> list[Substage]:
    """Return a context manager for each substage of `stage`, whose relative durations are `weights`.

    A progress report within a substage advances `stage`, whichever stage it names.
    """
    bounds = list(accumulate(weights, initial=0.0))
    return [_track_substage(stage, start, stop, bounds[-1]) for start, stop in pairwise(bounds)]


@contextmanager
def _track_substage(stage: str, start: float, stop: float, stage_total: float) -> Iterator[None]:
    parent_callback, stage_done = _callback.get(), start

    def advance_stage(_: str, done: float, total: float) -> None:
        nonlocal stage_done
        stage_done = max(stage_done, start + (stop - start) * done / total if done < total else start)
        if parent_callback:
            parent_callback(stage, stage_done, stage_total)

    report_progress(stage, start, stage_total)
    with use_callback(parent_callback and advance_stage):
        yield
    report_progress(stage, stop, stage_total)
