"""Stata's .dta format, which pandas parses."""

import io
import re

import pandas as pd

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.io.libraries import translate_parser_errors
from vrmfuzzy.tables.io.source import FileFormat, SourceFile, check_table_size
from vrmfuzzy.tables.io.typed_columns import TypedColumn, build_typed_table
from vrmfuzzy.tables.table import Table

_OPENING_TAG, _CLOSING_TAG = b"<stata_dta>", b"</stata_dta>"
# Before Stata 13, a file starts with its format version (102 to 115), its byte order and the file type 1.
_SIGNATURE = re.compile(_OPENING_TAG + rb"|[\x66-\x73][\x00-\x02]\x01")


def _read_stata(source: SourceFile) -> Table:
    # The value labels come last, and pandas does not always notice that they are incomplete.
    if source.content.startswith(_OPENING_TAG) and _CLOSING_TAG not in source.content:
        raise InputError("This Stata file is truncated. Copy it again.")
    with (
        translate_parser_errors("Stata file"),
        pd.read_stata(io.BytesIO(source.content), convert_categoricals=False, iterator=True) as reader,
    ):
        # pandas has no public accessor for the row count, or for the name of each variable's label set.
        column_count = len(reader.variable_labels())
        check_table_size(reader._nobs, column_count)
        frame, label_sets = reader.read(), reader.value_labels()
        columns = [
            TypedColumn(name, values, value_labels=label_sets.get(label_set_name, {}))
            for (name, values), label_set_name in zip(frame.items(), reader._lbllist, strict=True)
        ]
    return build_typed_table(columns, source, "Stata")


STATA_FORMAT = FileFormat("Stata files", lambda source: bool(_SIGNATURE.match(source.content)), _read_stata)
