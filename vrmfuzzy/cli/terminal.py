"""Console output and progress display. Results go to `stdout`, and everything else goes to `stderr`."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

from vrmfuzzy._utils.progress import use_callback
from vrmfuzzy.exceptions import Option, format_message

# Markup and emoji codes are off, so that a name such as "[red]" or ":x:" is printed as written.
stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True)

LOG_INTERVAL = 10.0  # seconds between progress lines when stderr is not interactive
# Control characters except tab and newline, bidirectional overrides, and lone surrogates.
_CONTROL_CHARS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def format_flag(option: Option) -> str:
    """Format `option` as a command-line flag. Text from the table is quoted, and fixed choices are not."""
    flag = f"--{option.name.replace('_', '-')}"
    match option.value:
        case None | True:
            return flag
        case dict(pairs):
            return " ".join(f"{flag} {key!r}={value!r}" for key, value in pairs.items())
        case [*texts]:
            return " ".join(f"{flag} {text!r}" for text in texts)
    is_choice = option.name in ("task", "decimal", "dependence")
    return f"{flag} {option.value if is_choice else repr(option.value)}"


def escape_control_chars(text: object) -> str:
    """Escape the characters of `text` that a terminal would interpret, except tabs and newlines."""
    return _CONTROL_CHARS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def print_stdout(text: object = "", style: str | None = None) -> None:
    """Print a line of results, with options formatted as flags."""
    stdout.print(escape_control_chars(format_message(text, format_flag)), style=style, soft_wrap=True)


def print_stderr(text: object, style: str | None = None) -> None:
    """Print a note, warning or error, with options formatted as flags."""
    stderr.print(escape_control_chars(format_message(text, format_flag)), style=style, soft_wrap=True)


@contextmanager
def show_progress() -> Iterator[None]:
    """Display the progress reported within the context: as bars on a terminal, and otherwise as log lines."""
    if not stderr.is_interactive:
        with use_callback(_ProgressLog()):
            yield
        return

    description = TextColumn("{task.description}", markup=False)
    columns = description, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    # If stdout is piped, rich must not redirect it to the console above the bars.
    bars = Progress(*columns, console=stderr, transient=True, redirect_stdout=stdout.file.isatty())
    tasks: dict[str, TaskID] = {}

    def update_bar(stage: str, completed: float, total: float) -> None:
        if completed < total:
            if stage not in tasks:
                tasks[stage] = bars.add_task(escape_control_chars(stage))
            bars.update(tasks[stage], completed=completed, total=total)
        elif stage in tasks:
            bars.remove_task(tasks.pop(stage))

    with bars, use_callback(update_bar):
        yield


class _ProgressLog:
    """A progress callback that prints the remaining time at most once per `LOG_INTERVAL`."""

    def __init__(self) -> None:
        self.start_times: dict[str, float] = {}
        self.last_log_time = time.monotonic()

    def __call__(self, stage: str, completed: float, total: float) -> None:
        now = time.monotonic()
        elapsed = now - self.start_times.setdefault(stage, now)
        if completed >= total:
            del self.start_times[stage]
        elif completed > 0 and elapsed > 0 and now - self.last_log_time >= LOG_INTERVAL:
            self.last_log_time = now
            remaining = timedelta(seconds=round(min(elapsed * (total - completed) / completed, 1e9)))
            print_stderr(f"{stage}: {completed / total:.0%}, about {remaining} left")
