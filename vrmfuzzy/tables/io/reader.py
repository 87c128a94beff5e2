"""The entry point for reading a table file in any supported format."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from vrmfuzzy.exceptions import InputError, Option, attach_file_path
from vrmfuzzy.tables.io.arff import ARFF_FORMAT
from vrmfuzzy.tables.io.astronomy import CDS_FORMAT, IPAC_FORMAT
from vrmfuzzy.tables.io.delimited import DELIMITED_FORMAT
from vrmfuzzy.tables.io.libsvm import LIBSVM_FORMAT
from vrmfuzzy.tables.io.parquet import PARQUET_FORMAT
from vrmfuzzy.tables.io.readstat import SAS_FORMAT, SPSS_FORMAT
from vrmfuzzy.tables.io.source import SourceFile
from vrmfuzzy.tables.io.stata import STATA_FORMAT
from vrmfuzzy.tables.io.workbook import XLSX_FORMAT
from vrmfuzzy.tables.options import ReadOptions
from vrmfuzzy.tables.table import Table

# The first format that recognizes a file reads it. Binary formats come first, because the others decode it.
FORMATS = (
    *(XLSX_FORMAT, PARQUET_FORMAT, SPSS_FORMAT, STATA_FORMAT, SAS_FORMAT),
    *(ARFF_FORMAT, CDS_FORMAT, IPAC_FORMAT, LIBSVM_FORMAT, DELIMITED_FORMAT),
)
_UNSUPPORTED_SUFFIXES = {".xls", ".xlsb", ".ods", ".numbers", ".json", ".bz2", ".zip", ".vrm"}
_UNSUPPORTED_SUFFIXES |= {".fits", ".por", ".rds", ".rdata"}


def read_table(
    path: str | PathLike[str],
    options: ReadOptions,
    text_columns: Sequence[str] | None = None,
    expected_columns: Sequence[str] = (),
) -> Table:
    """Read a file in any of the `FORMATS`.

    Parameters
    ----------
    path : str or path-like
        The file. Its format is detected from its content.
    options : ReadOptions
        Overrides for the detected encoding, separators and layout.
    text_columns : sequence of str, default=None
        Columns to keep as written, or as a workbook stores them. None means all. Any other column that
        holds only plain numbers is converted while reading, which is faster.
    expected_columns : sequence of str, default=()
        Among several header rows, the one with most of these names is used.

    Returns
    -------
    table : Table
        The cells, indexed by line or row number.
    """
    path = Path(path)
    with attach_file_path(path):
        if path.suffix.lower() in _UNSUPPORTED_SUFFIXES:
            supported = ", ".join(file_format.description for file_format in reversed(FORMATS))
            raise InputError(f"Cannot read a {path.suffix} file as a table. Use one of: {supported}.")
        source = SourceFile(path, options, text_columns, expected_columns)
        detected = next(file_format for file_format in FORMATS if file_format.can_read(source))
        for other in FORMATS:
            name = other.exclusive_option
            if other is not detected and name and getattr(options, name) is not None:
                raise InputError(Option(name), f" is for {other.description}, and this is not one.")
        return detected.read_table(source)
