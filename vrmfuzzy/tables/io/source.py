"""The input file, the interface of a file format, and the size limits that every format enforces."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np
import webencodings

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError, Message, Option, SourceLocation
from vrmfuzzy.tables.io.lines import Lines, check_line_count, check_line_length
from vrmfuzzy.tables.names import ColumnNames
from vrmfuzzy.tables.options import ReadOptions
from vrmfuzzy.tables.table import Table

_CHUNK_BYTES = 1 << 20  # Files are read in chunks, because a pipe does not report its size.
_GZIP_SIGNATURE, _XLSX_SIGNATURE, _PARQUET_SIGNATURE = b"\x1f\x8b", b"PK\x03\x04", b"PAR1\x15"
# Control characters that text does not use. NUL is not one of them, since UTF-16 and padded exports have it.
_BINARY_BYTE = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_SMALL_FILE_BYTES = 100_000_000  # Such a file is read at once, and its lines are checked afterwards.
_SNIFF_BYTES = 1 << 16  # A binary format has such a byte by the end of its header.


class SourceFile:
    """An input file, decompressed if it is gzip, and the options to read it with.

    Attributes
    ----------
    content : bytes
        The file's bytes. The first access to `lines` deletes this attribute.
    text_columns : sequence of str or None
        The columns whose spelling may matter. None means that every cell must stay as written.
    expected_columns : sequence of str
        Names that the header is likely to contain.
    """

    def __init__(
        self, path: Path, options: ReadOptions, text_columns: Sequence[str] | None, expected: Sequence[str]
    ) -> None:
        self.options, self.text_columns, self.expected_columns = options, text_columns, expected
        with path.open("rb") as file:
            content = _read_within_limits(file, "The file", path.stat().st_size)
        self.content = _decompress_gzip(content) if content.startswith(_GZIP_SIGNATURE) else content

    @cached_property
    def lines(self) -> Lines:
        """The decoded lines, without line endings."""
        is_utf8 = not self.options.encoding and self.content.isascii()  # This saves two copies of most files.
        content = self.content if is_utf8 else self._convert_to_utf8()
        del self.content  # Avoid two copies of a large file in memory.
        # pandas would truncate a cell at a NUL, which fixed-width exports use as padding.
        return Lines.from_utf8(content.replace(b"\0", b""))

    def _convert_to_utf8(self) -> bytes:
        """Return the content as UTF-8. A byte order mark takes precedence over the `encoding` option."""
        encoding, option = self.options.encoding or "UTF-8", Option("encoding")
        try:
            "".encode(encoding)  # Unlike `codecs.lookup`, this rejects codecs such as "hex".
            default = webencodings.Encoding(encoding, codecs.lookup(encoding))
            text, _ = webencodings.decode(self.content, default, errors="strict")
        except LookupError:
            problem = f": {encoding!r} is not a text encoding. Try cp1252 or utf-16."
            raise InputError(option, problem) from None
        except UnicodeError as error:
            valid_bytes = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            raise InputError(
                Message(f"this is not {encoding} text. Specify the encoding with ", option),
                " (Excel on Windows writes cp1252, or utf-16 as 'Unicode text'), or save the file as UTF-8.",
                location=SourceLocation("line", valid_bytes.count(b"\n") + 1),
            ) from None
        return text.replace("\ufeff", "").encode(errors="replace")  # Concatenated files have more marks.

    def find_text_columns(self, names: list[str]) -> set[int]:
        """Return the indices in `names` of the columns that must not be converted to numbers."""
        if self.text_columns is None:
            return set(range(len(names)))
        header = ColumnNames(names)
        indices = (header.find_index(name, allow_number=True) for name in self.text_columns)
        return {index for index in indices if index is not None}


@dataclass(frozen=True)
class FileFormat:
    """The detector and the reader of a file format.

    Attributes
    ----------
    description : str
        A plural noun phrase for messages, such as "CSV files".
    can_read, read_table : callable
        Test whether a file has this format, and read such a file.
    exclusive_option : str or None
        A field of `ReadOptions` that applies to no other format.
    """

    description: str
    can_read: Callable[[SourceFile], bool]
    read_table: Callable[[SourceFile], Table]
    exclusive_option: str | None = None


def check_table_size(row_count: int, column_count: int) -> None:
    """Raise InputError if a table of this shape exceeds the limit on rows, columns or cells."""
    for count, limit, noun in (
        (row_count, limits.MAX_TABLE_ROWS, "rows"),
        (column_count, limits.MAX_COLUMNS, "columns"),
        (row_count * column_count, limits.MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"The table has more {noun} than the limit of {limit:,}.")


def check_decompressed_size(sizes: Iterable[int]) -> None:
    """Raise InputError as soon as the running total of `sizes`, in bytes, exceeds the limit."""
    if any(total > limits.MAX_TABLE_BYTES for total in accumulate(sizes)):
        raise InputError(f"The decompressed file exceeds the limit of {limits.MAX_TABLE_BYTES:,} bytes.")


def _read_within_limits(file: io.BufferedIOBase, description: str, file_size: int = 0) -> bytes:
    """Return the bytes of `file`. A first pass over a large file checks the limits in constant memory."""
    if 0 < file_size <= min(_SMALL_FILE_BYTES, limits.MAX_TABLE_BYTES):
        return file.read(file_size)
    chunks = _iter_chunks(file, description, file_size)
    if not file.seekable():
        return b"".join(chunks)
    byte_count = sum(map(len, chunks))
    file.seek(0)
    return file.read(byte_count)


def _iter_chunks(file: io.BufferedIOBase, description: str, file_size: int) -> Iterator[bytes]:
    """Yield the bytes of `file` in chunks, and raise InputError as soon as they exceed a limit.

    Text is also checked for line count and line length, so that it is rejected before it is decoded.
    """
    byte_count = line_count = line_length = 0
    while chunk := file.read(_CHUNK_BYTES):
        if not byte_count:
            is_text = not _BINARY_BYTE.search(chunk, 0, _SNIFF_BYTES)
        byte_count += len(chunk)
        if max(file_size, byte_count) > limits.MAX_TABLE_BYTES:
            raise InputError(f"{description} exceeds the limit of {limits.MAX_TABLE_BYTES:,} bytes.")
        if is_text:
            eol = b"\n" if b"\n" in chunk else b"\r"
            line_length += chunk.index(eol) if eol in chunk else len(chunk)
            check_line_length(line_length, line_count + 1)
            line_count += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord(eol)))
            check_line_count(line_count)
            if eol in chunk:
                line_length = len(chunk) - 1 - chunk.rindex(eol)
        yield chunk


def _decompress_gzip(content: bytes) -> bytes:
    try:
        return _read_within_limits(gzip.GzipFile(fileobj=io.BytesIO(content)), "The decompressed file")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"This gzip file is corrupt or truncated ({error}). Copy it again.") from None
