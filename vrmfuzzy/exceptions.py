"""Exceptions and warnings whose messages are written for users.

A message refers to an option through an `Option` object, so that each front end (Python, the CLI, a config
file) can format it in its own syntax. `str` gives the Python syntax.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self


@dataclass(frozen=True)
class Option:
    """The Python `name` of a parameter, optionally with a suggested `value`."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return f"`{self.name}`" if self.value is None else f"`{self.name}={self.value!r}`"


class Placeholder(str):
    """A word in an option's value, such as COLUMN, that the user must replace. It prints without quotes."""

    __repr__ = str.__str__


OptionFormatter = Callable[[Option], str]


@dataclass(frozen=True)
class SourceLocation:
    """A line of a file or a row of a sheet, as `row_kind` specifies, optionally with a column."""

    row_kind: str
    number: object
    column: object = None

    @property
    def row(self) -> str:
        """The location without its column."""
        return f"{self.row_kind} {self.number}"

    def __str__(self) -> str:
        return self.row + ("" if self.column is None else f", column {self.column!r}")


class Message(str):
    """A string that retains the `parts` it was joined from, which may include options and other messages."""

    parts: tuple[object, ...]

    def __new__(cls, *parts: object) -> Self:
        """Concatenate `parts`, with options in Python syntax."""
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = parts
        return message


def format_message(message: object, formatter: OptionFormatter) -> str:
    """Return the text of a note, a warning or an exception, with `formatter` applied to its options."""
    match message:
        case Option():
            return formatter(message)
        case Message(parts=parts) | InputError(args=parts) | TableWarning(args=parts):
            return "".join(format_message(part, formatter) for part in parts)
    return str(message)


class InputError(ValueError):
    """An invalid file, option or array, which the user can correct. The CLI exits with status 2.

    The message is the concatenation of `problem`, prefixed with `file` and `location` unless they are None.
    """

    def __init__(
        self, *problem: object, location: SourceLocation | None = None, file: Path | None = None
    ) -> None:
        self.problem, self.location, self.file = Message(*problem), location, file
        prefix = ", ".join(str(part) for part in (file, location) if part is not None)
        super().__init__(Message(prefix and f"{prefix}: ", self.problem))


class FitError(RuntimeError):
    """A failure to fit a model to valid input. The CLI exits with status 1."""


class TableWarning(UserWarning):
    """A decision in parsing a table that the user should verify."""


def emit_warning(*parts: object, category: type[Warning] = TableWarning) -> None:
    """Issue a warning of `category` with the concatenated `parts`, located at the user's call."""
    warnings.warn(category(Message(*parts)), skip_file_prefixes=(str(Path(__file__).parent),))


@contextmanager
def attach_file_path(path: Path) -> Iterator[None]:
    """Add `path` to the message of an `InputError` that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(error.problem, location=error.location, file=path) from None


@contextmanager
def reformat_messages(formatter: OptionFormatter) -> Iterator[None]:
    """Convert the block's `InputError` and warnings to plain text with `formatter`.

    This keeps the option syntax of a front end that runs inside another, such as a config file in the CLI.
    """
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            yield
    except InputError as error:
        raise InputError(format_message(error, formatter)) from None
    finally:
        for warning in caught or ():
            warnings.warn(format_message(warning.message, formatter), warning.category, stacklevel=3)


@contextmanager
def record_warnings() -> Iterator[list[Warning | str]]:
    """Yield a list that collects the block's warnings, without suppressing them."""
    recorded: list[Warning | str] = []
    with warnings.catch_warnings():
        show_warning = warnings.showwarning

        def record_and_show(message: Warning | str, *args: Any, **kwargs: Any) -> None:
            recorded.append(message)
            show_warning(message, *args, **kwargs)

        warnings.showwarning = record_and_show
        yield recorded


def format_suggestion(name: object, candidates: Iterable[object]) -> str:
    """Return " Did you mean 'x'?" if `name` is similar to one of `candidates`, or else an empty string."""
    by_casefold = {str(candidate).casefold(): str(candidate) for candidate in candidates}
    matches = get_close_matches(str(name).casefold()[:200], by_casefold, n=1)
    return f" Did you mean {by_casefold[matches[0]]!r}?" if matches else ""
