"""Lines as offsets into UTF-8 bytes. A string per line would cost as much time as parsing the numbers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import overload

import numpy as np

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError, SourceLocation

_BLOCK_BYTES = 1 << 18  # Bytes to scan at a time, so that temporary arrays stay in the CPU cache.
_BATCH_LINES = 1_000  # Iteration converts this many offsets at a time, since most callers stop early.


def check_line_count(line_count: int) -> None:
    """Raise InputError if `line_count` exceeds the limit on rows, plus a header."""
    if line_count > limits.MAX_TABLE_ROWS + 1:
        raise InputError(f"The file has more lines than the limit of {limits.MAX_TABLE_ROWS:,}.")


def check_line_length(length: int, line_number: int) -> None:
    """Raise InputError at `line_number` if `length` exceeds the limit on a line."""
    if length > limits.MAX_LINE_BYTES:
        problem = f"the line exceeds the limit of {limits.MAX_LINE_BYTES:,} bytes. Is this a table?"
        raise InputError(problem, location=SourceLocation("line", line_number))


class ByteBitmap:
    """The occurrences in `content` of any of `values`, as one bit per byte."""

    def __init__(self, content: bytes, values: bytes) -> None:
        self._words = np.zeros(len(content) // 64 + 1, "<u8")
        self._bytes, codes = self._words.view(np.uint8), np.frombuffer(content, np.uint8)
        for start in range(0, len(content), _BLOCK_BYTES):
            for value in values:
                if content.find(value, start, start + _BLOCK_BYTES) >= 0:
                    bits = np.packbits(codes[start : start + _BLOCK_BYTES] == value, bitorder="little")
                    self._bytes[start // 8 :][: len(bits)] |= bits

    def __len__(self) -> int:
        return int(np.bitwise_count(self._words).sum())

    def find_offsets(self) -> np.ndarray:
        """Return the offset of each occurrence, in increasing order."""
        indices = np.flatnonzero(self._words.view(np.uint8) != 0)
        bits = np.flatnonzero(
            np.unpackbits(self._words.view(np.uint8)[indices], bitorder="little").view(bool)
        )
        return 8 * indices[bits >> 3] + (bits & 7)

    def count_between(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Return the number of occurrences in each half-open range from `starts` to `ends`."""
        if not self._words.any():
            return np.zeros(len(starts), int)
        totals = np.cumsum(np.bitwise_count(self._words), dtype=np.int64)

        def count_before(offsets: np.ndarray) -> np.ndarray:
            indices = offsets >> 6
            return totals[indices] - np.bitwise_count(self._words[indices] >> (offsets & 63).astype(np.uint8))

        return count_before(ends) - count_before(starts)


@dataclass(frozen=True, eq=False, repr=False)
class Lines(Sequence[str]):
    """A sequence of strings, each of which is decoded from `content` on access.

    Attributes
    ----------
    content : bytes
        The UTF-8 text that holds the lines, and possibly others.
    starts, ends : ndarray of shape (n_lines,)
        The increasing offsets of each line, without its line ending.
    newline : bytes
        The line ending throughout `content`: LF or CR LF.
    """

    content: bytes
    starts: np.ndarray
    ends: np.ndarray
    newline: bytes = b"\n"

    @classmethod
    def from_utf8(cls, content: bytes) -> Lines:
        """Split `content` at each LF with any CRs before it, and at other CRs. Enforce the line limits."""
        check_line_count(len(line_feeds := ByteBitmap(content, b"\n")))
        offsets, newline = line_feeds.find_offsets(), b"\r\n" if b"\r" in content else b"\n"
        if newline == b"\r\n":
            is_crlf = np.frombuffer(content, np.uint8)[np.maximum(offsets - 1, 0)] == ord("\r")
            if not is_crlf.all() or len(ByteBitmap(content, b"\r")) > len(offsets):
                return cls.from_utf8(re.sub(rb"\r(?<!\r\r)\r*+\n", b"\n", content).replace(b"\r", b"\n"))
        starts, ends = np.append(0, offsets + 1), np.append(offsets + 1 - len(newline), len(content))
        longest = int(np.argmax(ends - starts))
        check_line_length(ends[longest] - starts[longest], longest + 1)
        return cls(content, starts, ends, newline)

    @classmethod
    def from_strings(cls, strings: Iterable[str]) -> Lines:
        """Return one line for each of `strings`, even if it contains a line break."""
        encoded = [string.encode(errors="replace") for string in strings]
        lengths = np.fromiter(map(len, encoded), int)
        ends = np.cumsum(lengths + 1) - 1
        return cls(b"\n".join(encoded), ends - lengths, ends)

    def __len__(self) -> int:
        return len(self.starts)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            spans = zip(self.starts[index].tolist(), self.ends[index].tolist(), strict=True)
            return [self.content[start:end].decode() for start, end in spans]
        return self.content[self.starts[index] : self.ends[index]].decode()

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self[i : i + _BATCH_LINES] for i in range(0, len(self), _BATCH_LINES))

    def select_rows(self, rows: np.ndarray | slice) -> Lines:
        """Return the lines at `rows`: increasing indices, a boolean mask or a slice."""
        return replace(self, starts=self.starts[rows], ends=self.ends[rows])

    def prefix_first_line(self, prefix: bytes) -> Lines:
        """Return these lines with `prefix` inserted at the start of the first."""
        shift = len(prefix) - self.starts[0]
        starts = np.append(0, self.starts[1:] + shift)
        return Lines(prefix + self.content[self.starts[0] :], starts, self.ends + shift, self.newline)

    def find_blank_lines(self, blanks: bytes) -> np.ndarray:
        """Return a mask of the lines that have only the bytes `blanks`."""
        is_blank, codes = self.starts == self.ends, np.frombuffer(self.content, np.uint8)
        rows = np.flatnonzero(~is_blank)
        for offsets in self.starts, (self.starts + self.ends) // 2, self.ends - 1:  # These rule out most.
            rows = rows[np.isin(codes[offsets[rows]], list(blanks))]
        spans = zip(self.starts[rows].tolist(), self.ends[rows].tolist(), strict=True)
        is_blank[rows] = [not self.content[start:end].strip(blanks) for start, end in spans]
        return is_blank

    def find_duplicates(self, row: int) -> list[int]:
        """Return the indices of the later lines that equal the line at `row`."""
        line, lengths = self[row], self.ends - self.starts
        return [i for i in np.flatnonzero(lengths == lengths[row]).tolist() if i > row and self[i] == line]


class LineStream:
    """A stream of the bytes of one or more `lines`, with LF line endings."""

    def __init__(self, lines: Lines) -> None:
        ends = lines.ends + len(lines.newline)
        gaps = np.flatnonzero(lines.starts[1:] != ends[:-1])
        spans = zip(lines.starts[np.append(0, gaps + 1)], ends[np.append(gaps, -1)], strict=True)
        self._blocks = (
            lines.content[offset : min(offset + _BLOCK_BYTES, end)]
            for start, end in spans
            for offset in range(start, end, _BLOCK_BYTES)
        )
        self._pending, self._has_carriage_returns = b"", lines.newline != b"\n"

    def __iter__(self) -> Iterator[bytes]:
        return (
            (block.replace(b"\r", b"") for block in self._blocks)
            if self._has_carriage_returns
            else self._blocks
        )

    def read(self, size: int) -> bytes:
        """Return the next bytes, up to `size` of them. They are empty only at the end."""
        block = self._pending or next(iter(self), b"")
        self._pending = block[size:]
        return block[:size]
