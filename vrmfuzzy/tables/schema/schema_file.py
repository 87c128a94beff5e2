"""The schema as users edit it: a YAML mapping from each column's name to what is declared about it."""

import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from textwrap import indent
from typing import Any, get_args

from vrmfuzzy import limits
from vrmfuzzy._utils.yaml_io import DocumentKind, KeyPath, read_yaml, to_yaml
from vrmfuzzy.exceptions import InputError, Option, OptionFormatter, format_message, format_suggestion
from vrmfuzzy.tables.options import SchemaSource
from vrmfuzzy.tables.parsing.error_names import ErrorScale
from vrmfuzzy.tables.parsing.measurements import LOWER_LIMIT, UPPER_LIMIT
from vrmfuzzy.tables.schema.error_bar import ERROR_LITERAL_HINT, ErrorBar
from vrmfuzzy.tables.schema.table_schema import SINGLE_ROLES, ColumnSchema, ColumnType, Role, TableSchema

Declaration = dict[str, Any]  # The keys are those of `_CONSTRAINTS`.

# The values of the key `form`, and the scale, the field of `LimitColumns` or the flag that each one means.
ERROR_FORMS: dict[str, ErrorScale] = {
    "absolute": "size",
    "fraction": "fraction",
    "percent": "percent",
    "bound": "ends",
}
LIMIT_FORMS = {"flags": "flag_column", "detection_limit": "lod_column", "quantitation_limit": "loq_column"}
INDICATOR_FORMS = {"upper_limit": UPPER_LIMIT, "lower_limit": LOWER_LIMIT}
# The keys that are true or false, and their fields of `ColumnSchema`.
BOOLEAN_FIELDS = {
    "case_sensitive": "is_case_sensitive",
    "blank_is_zero": "is_blank_zero",
    "orders_rows": "is_order",
    "groups_rows": "is_group",
}

_SCHEMA = DocumentKind("schema", limits.MAX_SCHEMA_BYTES, limits.MAX_SCHEMA_VALUES)
_HEADER = """\
# Edit this file, and pass it back with {option}. What you delete is inferred again.
#   role: feature, target, error, censoring, group, order or ignored
#   type: number or category. A categorical target means classification.
#   sentinels: the numbers that mean a missing value, or [] for none
#   describes: the column whose error or censoring this is; sigmas: the standard deviations in the error
"""


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= limits.MAX_MAGNITUDE


def _is_text(value: object) -> bool:
    return not isinstance(value, list | dict)


def _require_choice(*choices: str) -> tuple[Callable[[Any], bool], str]:
    return choices.__contains__, f"one of {', '.join(choices)}"


# A test of each key's value, or of each item if the key is in `_LIST_KEYS`, and its description.
_CONSTRAINTS: dict[str, tuple[Callable[[Any], object], str]] = {
    "role": _require_choice(*get_args(Role)),
    "type": _require_choice(*get_args(ColumnType)),
    "unit": (_is_text, "text"),
    "describes": (_is_text, "a column name, or a list of them"),
    "form": _require_choice(*ERROR_FORMS, *LIMIT_FORMS, *INDICATOR_FORMS),
    "sigmas": (lambda value: _is_number(value) and value > 0, "a positive number"),
    "level": (_is_text, "a category of the column"),
    "error": (lambda value: ErrorBar.parse_literal(str(value)), ERROR_LITERAL_HINT),
    "sentinels": (_is_number, "a list of numbers"),
    **dict.fromkeys(BOOLEAN_FIELDS, (lambda value: isinstance(value, bool), "true or false")),
}
_TEXT_KEYS = "unit", "describes", "level", "error"
_LIST_KEYS = "describes", "sentinels"


@dataclass(frozen=True)
class Declarations:
    """What a schema declares about some or all of a table's columns.

    Attributes
    ----------
    columns : dict of str to dict
        The declaration of each column.
    missing : tuple of str or float
        Additional markers of a missing value.
    source : str
        The file, for messages.
    locations : dict
        The line of each key in the file.
    """

    columns: dict[str, Declaration] = field(default_factory=dict)
    missing: tuple[str | float, ...] = ()
    source: str = "schema"
    locations: dict[KeyPath, str] = field(default_factory=dict)

    def make_error(self, key: KeyPath, problem: str) -> InputError:
        """Return an InputError that names the file and the line of `key`."""
        return InputError(f"{', '.join(filter(None, [self.source, self.locations.get(key)]))}: {problem}")

    def check_keys(self, key: KeyPath, mapping: object, valid_keys: list[str]) -> dict[str, Any]:
        """Return `mapping`, the value at `key`. Raise InputError unless it is a dict of `valid_keys`."""
        if not isinstance(mapping, dict):
            raise self.make_error(
                key, f"expected keys such as `{valid_keys[0]}:`; got {reprlib.repr(mapping)}."
            )
        for name in (name for name in mapping if name not in valid_keys):
            problem = f"unknown key {name[:60]!r}.{format_suggestion(name, valid_keys)}"
            raise self.make_error((*key, name), f"{problem} Choose from {', '.join(valid_keys)}.")
        return mapping


def _parse_entry(file: Declarations, name: str, entry: object) -> Declaration:
    """Validate the entry of the column `name`. It may be only a role."""
    location = "columns", name
    entry = {"role": entry} if isinstance(entry, str) else entry or {}
    declaration: Declaration = {}
    for key, value in file.check_keys(location, entry, list(_CONSTRAINTS)).items():
        is_valid, expected = _CONSTRAINTS[key]
        items = value if key in _LIST_KEYS and isinstance(value, list) else [] if value is None else [value]
        items = [str(item).lower() for item in items] if key in ("role", "type", "form") else items
        if not all(map(is_valid, items)):
            problem = f"the {key} of {name!r} must be {expected}; got {reprlib.repr(value)}."
            raise file.make_error(
                (*location, key) if (*location, key) in file.locations else location, problem
            )
        if value is not None:
            items = list(map(str, items)) if key in _TEXT_KEYS else items
            declaration[key] = items if key in _LIST_KEYS else items[0]

    if (role := declaration.get("role")) not in ("error", "censoring"):
        return {key: value for key, value in declaration.items() if key != "describes"}
    if name in (declaration.get("describes") or [name]):
        raise file.make_error(location, f"{name!r} needs `describes:`, the column whose {role} it gives.")
    forms = [*ERROR_FORMS] if role == "error" else [*LIMIT_FORMS, *INDICATOR_FORMS]
    if declaration.get("form", forms[0]) not in forms:
        raise file.make_error((*location, "form"), f"the form of {name!r} must be one of {', '.join(forms)}.")
    return declaration


def load_declarations(source: SchemaSource | None) -> Declarations:
    """Read and validate a schema file, or convert a `TableSchema`."""
    if source is None:
        return Declarations()
    if isinstance(source, TableSchema):
        return Declarations({c.name: _declare_column(c, source) for c in source}, source.missing)
    if not isinstance(source, str | PathLike):
        raise InputError(Option("schema"), f" must be a TableSchema or a path; got {type(source).__name__}.")
    document, locations = read_yaml(Path(source), _SCHEMA)
    file = Declarations({}, (), str(source), locations)
    document = file.check_keys((), document, ["columns", "missing"])
    if not isinstance(entries := document.get("columns") or {}, dict):
        raise file.make_error(("columns",), "columns must map each column's name to keys such as `role:`.")
    columns = {name: _parse_entry(file, name, entry) for name, entry in entries.items()}
    for role in SINGLE_ROLES:
        if len(names := [name for name, entry in columns.items() if entry.get("role") == role]) > 1:
            problem = f"both {names[0]!r} and {names[1]!r} have the role {role}. Give it to one of them."
            raise file.make_error(("columns", names[1]), problem)
    markers = document.get("missing")
    markers = markers if isinstance(markers, list) else [] if markers is None else [markers]
    return replace(file, columns=columns, missing=tuple(map(str, markers)))


def _declare_form(name: str, subject: ColumnSchema) -> Declaration:
    """Return the keys that say how the column `name` describes `subject`."""

    def find_form(forms: Mapping[str, object], value: object) -> str:
        return next(form for form in forms if forms[form] == value)

    if (bar := subject.error_bar) and name in bar.columns:
        return {"form": find_form(ERROR_FORMS, bar.scale), "sigmas": bar.coverage_factor}
    source = subject.limit_columns
    if source and (indicator := source.indicator) and indicator.column == name:
        return {"form": find_form(INDICATOR_FORMS, indicator.flag), "level": indicator.level}
    return {"form": find_form({form: getattr(source, key) for form, key in LIMIT_FORMS.items()}, name)}


def _declare_column(column: ColumnSchema, schema: TableSchema) -> Declaration:
    """Return the declaration from which `column` is restored. It leaves the open questions open."""
    if column.role == "undecided":
        return {"role": "undecided"}
    entry: Declaration = {"role": column.role, "type": column.type, "unit": column.unit or None}
    if column.describes:
        entry |= {"describes": list(column.describes)} | _declare_form(
            column.name, schema[column.describes[0]]
        )
    if (bar := column.error_bar) and not bar.columns:
        entry["error"] = f"{bar.default}%" if bar.scale == "percent" else f"+-{bar.default}"
    entry["sentinels"] = None if column.sentinels is None else list(column.sentinels)
    entry |= {key: getattr(column, name) or None for key, name in BOOLEAN_FIELDS.items()}
    if (column.role, column.type) == ("target", "category"):
        entry["case_sensitive"] = column.is_case_sensitive
    open_keys = {question.key for question in schema.questions if question.column == column.name}
    return {key: value for key, value in entry.items() if value is not None and key not in open_keys}


def _format_comment(text: str) -> str:
    return "# " + "".join(character if character.isprintable() else " " for character in text) + "\n"


def format_schema(schema: TableSchema, formatter: OptionFormatter = str) -> str:
    """Return the YAML of `schema`, with its evidence and its open questions as comments."""
    questions = [
        _format_comment(f"Open question: {format_message(q.message, formatter)}") for q in schema.questions
    ]
    parts = [
        _HEADER.format(option=formatter(Option("schema"))),
        *questions,
        to_yaml({"missing": list(schema.missing)}) if schema.missing else "",
        "columns:\n",
    ]
    for column in schema:
        entry = _declare_column(column, schema)
        if len(entry.get("describes", ())) == 1:
            entry["describes"] = entry["describes"][0]
        comment = _format_comment(column.evidence) if column.evidence else ""
        parts.append(indent(comment + to_yaml({column.name: entry}), "  "))
    return "".join(parts)
