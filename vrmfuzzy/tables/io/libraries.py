"""Conversion of the exceptions of the libraries that parse files into `InputError`."""

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from vrmfuzzy.exceptions import InputError

_MAX_DETAIL_LENGTH = 200  # In characters. A library's message may quote a whole line of the file.


@contextmanager
def require_extra(extra: str, package: str, description: str) -> Iterator[None]:
    """Raise InputError if the block cannot import `package`, which our optional `extra` installs."""
    try:
        yield
    except ImportError:
        hint = f"Install the {extra!r} extra of vrmfuzzy, or use CSV."
        raise InputError(f"Reading {description} needs {package}. {hint}") from None


@contextmanager
def translate_parser_errors(description: str) -> Iterator[None]:
    """Raise InputError if the block fails to parse a file, which `description` names, as in "Stata file".

    The libraries propagate exceptions of any type from corrupt input. Their warnings, which concern styles
    and metadata, are suppressed.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        detail = textwrap.shorten(str(error)[: 2 * _MAX_DETAIL_LENGTH], _MAX_DETAIL_LENGTH).rstrip(".")
        problem = f"This is not a readable {description} ({detail or type(error).__name__})."
        raise InputError(f"{problem} Save it again, or as CSV.") from None
