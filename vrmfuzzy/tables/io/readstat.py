"""The formats of SPSS (.sav, .zsav) and SAS (.sas7bdat, .xpt), which the optional pyreadstat parses."""

import pickle
import subprocess
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import pandas as pd

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.io.libraries import require_extra, translate_parser_errors
from vrmfuzzy.tables.io.source import FileFormat, SourceFile, check_decompressed_size, check_table_size
from vrmfuzzy.tables.io.typed_columns import TypedColumn, build_typed_table
from vrmfuzzy.tables.table import Table

_SPSS_SIGNATURES = (b"$FL2@(#)", b"$FL3@(#)")
_SAS_SIGNATURE = bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")
_XPORT_SIGNATURE = b"HEADER RECORD*******LIB"
_XPORT_RECORD_BYTES = 80


def _read_with_pyreadstat(source: SourceFile, format_name: str, function_name: str) -> Table:
    with require_extra("spss", "pyreadstat", f"{format_name} files"):
        import_module("pyreadstat")
    size_limits = limits.MAX_TABLE_ROWS, limits.MAX_CELLS, limits.MAX_TABLE_BYTES
    arguments = pickle.dumps((function_name, source.content, source.options.encoding, *size_limits))
    command = [sys.executable, "-P", "-W", "ignore", str(Path(__file__).with_name("readstat_worker.py"))]
    worker = subprocess.run(command, input=arguments, capture_output=True, check=False)
    with translate_parser_errors(f"{format_name} file"):
        if worker.returncode:
            raise ValueError(worker.stderr.decode(errors="replace") or "the parser crashed")
    values, labels, row_count, row_bytes = pickle.loads(worker.stdout)
    check_table_size(row_count, len(values))
    check_decompressed_size([row_count * row_bytes])
    columns = [
        TypedColumn(name or "", pd.Series(cells), value_labels=labels.get(name, {}))
        for name, cells in values.items()
    ]
    return build_typed_table(columns, source, format_name)


def _read_sas(source: SourceFile) -> Table:
    if source.content.startswith(_SAS_SIGNATURE):
        return _read_with_pyreadstat(source, "SAS", "read_sas7bdat")
    if len(source.content) % _XPORT_RECORD_BYTES:  # The format has no row count that would reveal it.
        raise InputError("This SAS transport file is truncated. Copy it again.")
    return _read_with_pyreadstat(source, "SAS", "read_xport")


SPSS_FORMAT = FileFormat(
    "SPSS files",
    lambda source: source.content.startswith(_SPSS_SIGNATURES),
    partial(_read_with_pyreadstat, format_name="SPSS", function_name="read_sav"),
)
SAS_FORMAT = FileFormat(
    "SAS files", lambda source: source.content.startswith((_SAS_SIGNATURE, _XPORT_SIGNATURE)), _read_sas
)
