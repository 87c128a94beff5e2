"""What needs no guess: the user's options, then the schema that the user passes, then the file's metadata."""

from dataclasses import replace

from vrmfuzzy.exceptions import InputError, Option, format_suggestion
from vrmfuzzy.tables.options import ColumnOptions
from vrmfuzzy.tables.parsing.cells import ColumnMetadata
from vrmfuzzy.tables.parsing.error_names import ErrorForm
from vrmfuzzy.tables.schema.draft import SchemaDraft
from vrmfuzzy.tables.schema.error_bar import ErrorBar
from vrmfuzzy.tables.schema.limit_columns import Indicator
from vrmfuzzy.tables.schema.option_declarations import declare_options
from vrmfuzzy.tables.schema.rules.censoring import find_indicator
from vrmfuzzy.tables.schema.rules.errors import convert_form, match_name
from vrmfuzzy.tables.schema.schema_file import (
    BOOLEAN_FIELDS,
    ERROR_FORMS,
    INDICATOR_FORMS,
    LIMIT_FORMS,
    Declaration,
    Declarations,
)
from vrmfuzzy.tables.schema.table_schema import SINGLE_ROLES
from vrmfuzzy.tables.table import Table

BY_OPTION, BY_SCHEMA = "by option", "by the schema"  # The evidence for a declared field.
type _Entries = dict[str, Declaration]


def _resolve_names(schema: Declarations, table: Table) -> _Entries:
    """Return the entries of `schema` by the table's exact names. Raise InputError for an unknown one."""
    subjects = [subject for entry in schema.columns.values() for subject in entry.get("describes", ())]
    columns, entries = table.find_columns([*schema.columns, *subjects]), {}
    # An ignored column may be absent, unless its name may be a misspelling of one that is not listed.
    has_unlisted = len(set(columns.values())) < len(table.columns) and schema.locations
    for name, entry in schema.columns.items():
        absent = [other for other in (name, *entry.get("describes", ())) if other not in columns]
        if absent and (entry.get("role") != "ignored" or has_unlisted):
            problem = (
                f"the table has no column {absent[0]!r}.{format_suggestion(absent[0], table.names.names)}"
            )
            raise schema.make_error(("columns", name), f"{problem} Correct the name, or delete the entry.")
        if not absent and entry.get("role") != "undecided":
            describes = dict.fromkeys(columns[subject].name for subject in entry.get("describes", ()))
            entries[columns[name].name] = entry | {"describes": list(describes)}
    return entries


def _remove_overridden(schema: _Entries, options: _Entries) -> _Entries:
    """Return `schema` without the roles that `options` replace, or give to other columns."""
    roles = {entry.get("role") for entry in options.values()}
    described = {(e.get("role"), subject) for e in options.values() for subject in e.get("describes", ())}
    described |= {("error", name) for name, entry in options.items() if "error" in entry}
    entries: _Entries = {}
    for name, entry in schema.items():
        role, new_role = entry.get("role"), options.get(name, {}).get("role")
        subjects = [subject for subject in entry["describes"] if (role, subject) not in described]
        is_moved = role in SINGLE_ROLES and role in roles and new_role != role
        if is_moved or (role and new_role not in (None, role)) or (entry["describes"] and not subjects):
            entries[name] = {key: entry[key] for key in ("unit", "sentinels") if key in entry}
        else:
            entries[name] = entry | {"describes": subjects}
            if ("error", name) in described:
                entries[name].pop("error", None)
    return entries


def _apply_entry(draft: SchemaDraft, name: str, entry: Declaration, evidence: str) -> None:
    """Set the fields that `entry` declares about its own column."""
    fields = {field: entry[key] for key, field in BOOLEAN_FIELDS.items() if key in entry}
    is_unlisted = entry.get("role") == "feature" and draft.selected is not None and name not in draft.selected
    if "role" in entry and not is_unlisted:
        fields["role"] = entry["role"]
    if "type" in entry and (entry["type"] in ("number", "category") or entry.get("role") == "ignored"):
        fields["type"] = entry["type"]
    if "sentinels" in entry:
        fields["sentinels"] = tuple(map(float, entry["sentinels"]))
    if "error" in entry:
        fields["error_bar"] = ErrorBar.parse_literal(entry["error"])
    draft.assign(name, evidence, **fields)


def _link_error(draft: SchemaDraft, name: str, entry: Declaration, subject: str) -> None:
    """Add the column `name` to the error bar of `subject`. Its name supplies what `entry` leaves out."""
    draft.get_column(name).check_numeric(allow_infinite=True)
    match = match_name(draft, name, subject)
    form = match.form if match and match.form.is_error and match.form.coverage_factor else ErrorForm()
    form = convert_form(draft, name, subject, form)
    if len(names := (*draft.fields[subject].pop("error_bar", ErrorBar(())).columns, name)) > 2:
        raise InputError(f"{subject!r} has the error columns {', '.join(names)}. Keep one, or a pair.")
    factor = entry.get("sigmas") or form.coverage_factor or 1.0
    scale = ERROR_FORMS[entry["form"]] if "form" in entry else form.scale
    draft.assign_error(subject, ErrorBar(names, factor, scale, None, form.unit_factor), "")


def _link_censoring(draft: SchemaDraft, name: str, entry: Declaration, subject: str) -> None:
    """Add the column `name` to the limit columns of `subject`. Without a form, its values decide."""
    if (form := entry.get("form")) in INDICATOR_FORMS:
        indicator: Indicator | None = Indicator(name, entry.get("level", "1"), INDICATOR_FORMS[form])
    else:
        indicator = None if form else find_indicator(draft.get_column(name), draft.get_values(subject))
    fields = {"indicator": indicator} if indicator else {LIMIT_FORMS[form or "flags"]: name}
    draft.assign_limits(subject, name, "", **fields)


def create_draft(table: Table, options: ColumnOptions, schema: Declarations) -> SchemaDraft:
    """Start a draft with all that is declared."""
    from_schema, metadata = _resolve_names(schema, table), dict(table.metadata)
    schema_target = next((name for name, entry in from_schema.items() if entry.get("role") == "target"), None)
    target = options.target or schema_target
    from_options = declare_options(replace(options, target=target), table)
    from_schema = _remove_overridden(from_schema, from_options)
    for name in (name for name, entry in from_schema.items() if "unit" in entry):
        metadata[name] = replace(metadata.get(name, ColumnMetadata()), unit=from_schema[name]["unit"])
    missing = tuple(dict.fromkeys([*table.cell_format.missing, *schema.missing]))
    draft = SchemaDraft(
        replace(table, cell_format=replace(table.cell_format, missing=missing), metadata=metadata)
    )
    if target:
        draft.target_name = table.names.resolve_name(target, Option("target"))
        if options.task:
            draft.assign(draft.target_name, "", type="number" if options.task == "regression" else "category")
    if options.feature:
        draft.selected = {table.names.resolve_name(name, Option("feature")) for name in options.feature}

    sources = (BY_OPTION, from_options), (BY_SCHEMA, from_schema)
    declared = [(name, entry, source) for source, entries in sources for name, entry in entries.items()]
    for name, entry, source in declared:
        _apply_entry(draft, name, entry, source)
        # A schema that was written for another target has not been reviewed for leakage of this one.
        is_reviewed = (
            source == BY_OPTION or schema_target == draft.target_name or entry.get("sentinels") == []
        )
        if entry.get("role") == "feature" and is_reviewed:
            draft.confirmed.add(name)
    for column in draft.table.columns:
        if column.metadata.is_categorical:
            draft.assign(column.name, "categorical in the file", type="category")
        if table.is_libsvm and draft.selected is None:
            draft.assign(column.name, "", role="feature")
            draft.confirmed.add(column.name)
    for name, entry, subject in ((n, e, s) for n, e, _ in declared for s in e.get("describes", ())):
        if draft.get_role(subject) in ("error", "censoring") or not draft.is_numeric(subject):
            problem = f"{name!r} cannot give the {entry['role']} of {subject!r}"
            raise InputError(f"{problem}, which is not a numeric feature or a regression target.")
        (_link_error if entry["role"] == "error" else _link_censoring)(draft, name, entry, subject)
    return draft
