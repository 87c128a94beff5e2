"""The Parquet format, which the optional pyarrow parses."""

import base64
import io
import json
import re
from typing import Any

import pandas as pd

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.io.libraries import require_extra, translate_parser_errors
from vrmfuzzy.tables.io.source import FileFormat, SourceFile, check_decompressed_size, check_table_size
from vrmfuzzy.tables.io.typed_columns import TypedColumn, build_typed_table
from vrmfuzzy.tables.names import ROW_NAMES_COLUMN
from vrmfuzzy.tables.parsing.cells import ColumnMetadata
from vrmfuzzy.tables.table import Table

_SIGNATURE = b"PAR1\x15"
_BATCH_ROWS = 1024  # Rows to decode at a time while measuring a Parquet file, which bounds the memory.
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")  # The name under which pandas stores such a level.


def _read_parquet(source: SourceFile) -> Table:
    with require_extra("parquet", "pyarrow", "Parquet"):
        from pyarrow import parquet
    with translate_parser_errors("Parquet file"):
        file_metadata = parquet.read_metadata(io.BytesIO(source.content))
        table = _read_arrow_table(source.content, file_metadata)
        key_values = file_metadata.metadata or {}
        pandas_metadata = json.loads(key_values.get(b"pandas", "{}"))
        categorical = _find_categorical_names(key_values.get(b"ARROW:schema"), pandas_metadata)
        columns = [
            TypedColumn(ROW_NAMES_COLUMN, _convert_to_series(array), ColumnMetadata(is_index=True))
            if _UNNAMED_INDEX.fullmatch(name)
            else TypedColumn(
                name, _convert_to_series(array), ColumnMetadata(is_categorical=name in categorical)
            )
            for name, array in zip(table.column_names, table.columns, strict=True)
        ]
        columns += _build_range_columns(pandas_metadata, table)
    return build_typed_table(columns, source, "Parquet")


def _read_arrow_table(content: bytes, metadata: Any) -> Any:
    """Check the size limits, and then read `content` as an Arrow table."""
    from pyarrow import parquet

    check_table_size(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    check_decompressed_size(group.total_byte_size for group in groups)
    schema = metadata.schema.to_arrow_schema()
    if nested := [field.name for field in schema if field.type.num_fields]:
        raise InputError(f"The column {nested[0]!r} holds lists or records. Save the table without it.")
    # Dictionary encoding keeps one copy of a repeated string. Columns that cannot be read that way may
    # expand far beyond their declared size, so they are measured in batches first.
    chunks = [group.column(index) for group in groups for index in range(metadata.num_columns)]
    expanding = {chunk.path_in_schema for chunk in chunks if _has_no_dictionary(chunk)}
    dictionary_indices = [index for index, name in enumerate(schema.names) if name not in expanding]
    file = parquet.ParquetFile(io.BytesIO(content), read_dictionary=dictionary_indices)
    if expanding:
        batches = file.iter_batches(_BATCH_ROWS, columns=list(expanding))
        check_decompressed_size(batch.nbytes for batch in batches)
    return file.read()


def _has_no_dictionary(chunk: Any) -> bool:
    is_delta = any(name.startswith("DELTA") and name.endswith("ARRAY") for name in chunk.encodings)
    return is_delta or chunk.physical_type == "FIXED_LEN_BYTE_ARRAY"


def _find_categorical_names(arrow_schema: bytes | None, pandas_metadata: dict[str, Any]) -> set[str]:
    """Return the columns that the writer declared categorical. pyarrow restores that type only for text."""
    import pyarrow as pa

    fields = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(arrow_schema))) if arrow_schema else ()
    names = {field.name for field in fields if pa.types.is_dictionary(field.type)}
    columns = pandas_metadata.get("columns", ())
    return names | {column["name"] for column in columns if column["pandas_type"] == "categorical"}


def _convert_to_series(array: Any) -> pd.Series:
    import pyarrow as pa

    if pa.types.is_decimal(array.type) and array.type.scale > 0:
        array = array.cast(pa.string()).cast(pa.float64())  # A direct cast is not correctly rounded.
    return array.to_pandas(integer_object_nulls=True)


def _build_range_columns(pandas_metadata: dict[str, Any], table: Any) -> list[TypedColumn]:
    """Return a named RangeIndex as a column. pandas stores only its bounds, in the metadata."""
    columns = []
    for index in pandas_metadata.get("index_columns", ()):
        if isinstance(index, dict) and index["name"] not in (None, *table.column_names):
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == table.num_rows:  # Otherwise another program has filtered the rows.
                columns.append(TypedColumn(str(index["name"]), pd.Series(values)))
    return columns


PARQUET_FORMAT = FileFormat(
    "Parquet files", lambda source: source.content.startswith(_SIGNATURE), _read_parquet
)
