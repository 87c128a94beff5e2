"""CSV output that escapes text which a spreadsheet would evaluate as a formula (CSV injection)."""

import csv
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from vrmfuzzy._utils import progress
from vrmfuzzy._utils.batching import make_batches
from vrmfuzzy._utils.files import write_atomically
from vrmfuzzy.exceptions import InputError, Option

_FLOATS_PER_CELL = 10  # A formatted cell takes about as much memory as this many floats.
_MIN_BATCH_ROWS = 100  # This amortizes the cost of each column in a wide table.
_OUT_OPTION = Option("out")

# This matches in text where a NUL precedes each cell. Signed numbers and bare signs ("+1", "-0,5", "++") are
# harmless, and do not match.
_FORMULA = re.compile(r"\0(?=\s*[=@+-])(?!\s*[+-]++[\d.,\s]*+(?:(?<=\d)[eE][+-]?\d+)?%?\s*(?:\0|\Z))")


def write_csv(frame: pd.DataFrame, destination: Path | TextIO) -> None:
    """Write `frame` without its index to a stream, or atomically to a UTF-8 file. A .tsv file gets tabs."""
    if not isinstance(destination, Path):
        return _write_rows(frame, destination, ",")
    with write_atomically(destination) as path, path.open("w", encoding="utf-8", newline="") as stream:
        _write_rows(frame, stream, "\t" if destination.suffix.lower() == ".tsv" else ",")


def check_output_path(path: Path, inputs: Iterable[Path], option: Option = _OUT_OPTION) -> None:
    """Raise InputError if `path`, the value of `option`, is not writable or is one of `inputs`.

    Call this before a long computation, so that it fails early.
    """
    if path.is_dir():
        raise InputError(f"{path} is a directory. Give ", option, " a file name.")
    if path.is_file() and any(other.exists() and path.samefile(other) for other in inputs):
        raise InputError(f"{path} is an input, and would be overwritten. Give ", option, " another name.")
    directory = path.resolve().parent
    if not directory.is_dir():
        raise InputError(f"Cannot write {path}: there is no directory {path.parent}.")
    # A regular file is replaced atomically, which needs a writable directory. A device or a pipe does not.
    required_paths = [path, directory] if path.is_file() else [path] if path.exists() else [directory]
    if not all(os.access(required, os.W_OK) for required in required_paths):
        raise InputError(f"Cannot write {path}: permission denied. Give ", option, " another path.")


def _write_rows(frame: pd.DataFrame, stream: TextIO, separator: str) -> None:
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
    writer.writerow(_format_cells(frame.columns.to_numpy(object)))
    columns = [column.to_numpy() for _, column in frame.items()]
    for batch in make_batches(len(frame), _FLOATS_PER_CELL * max(1, len(columns)), _MIN_BATCH_ROWS):
        texts = [_format_cells(column[batch]) for column in columns]
        all_text = "".join(map("".join, texts))
        if len(texts) == 1 or any(character in all_text for character in (separator, '"', "\n", "\r")):
            writer.writerows(zip(*texts, strict=True))
        else:  # No cell needs quoting, and str.join is several times faster than the csv module.
            stream.write("\n".join(map(separator.join, zip(*texts, strict=True))) + "\n")
        progress.report_progress("Writing", batch.stop, len(frame))


def _format_cells(cells: np.ndarray) -> list[str]:
    """Convert `cells` to text. Prefix a formula with an apostrophe, which marks text in a spreadsheet."""
    texts = list(map(str, cells.tolist()))
    for index in np.flatnonzero(pd.isna(cells)):
        texts[index] = ""
    if cells.dtype.kind in "biuf" or not _FORMULA.search("\0" + "\0".join(texts)):
        return texts
    return [f"'{text}" if _FORMULA.match(f"\0{text}") else text for text in texts]
