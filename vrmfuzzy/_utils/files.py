"""Atomic file writes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        yield path  # A device or a pipe must be written to, not replaced.
        return
    destination = path.resolve()
    temporary_path = destination.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield temporary_path
        if destination.exists():
            shutil.copymode(destination, temporary_path)
        temporary_path.replace(destination)
    except OSError as error:
        if error.filename in (None, str(temporary_path)):
            error.filename = str(path)
        raise
    finally:
        if temporary_path.exists():
            temporary_path.unlink()
