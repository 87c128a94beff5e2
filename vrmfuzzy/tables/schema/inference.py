"""Inference of a table's schema, by applying each rule in turn to a draft."""

from collections import Counter
from dataclasses import replace
from typing import Any

from vrmfuzzy.tables.io import libsvm
from vrmfuzzy.tables.options import ColumnOptions
from vrmfuzzy.tables.parsing.error_names import qualify_error_names
from vrmfuzzy.tables.schema.declarations import create_draft
from vrmfuzzy.tables.schema.draft import SchemaDraft
from vrmfuzzy.tables.schema.rules import (
    censoring,
    composition,
    errors,
    features,
    groups,
    identifiers,
    leakage,
    letter_case,
    sentinels,
    target,
)
from vrmfuzzy.tables.schema.schema_file import Declarations
from vrmfuzzy.tables.schema.table_schema import ColumnSchema, TableSchema
from vrmfuzzy.tables.table import Table

RULES = (
    censoring.infer_censoring,
    sentinels.infer_sentinels,
    letter_case.infer_target_case,
    target.infer_target,
    errors.infer_errors,
    groups.infer_group,
    features.exclude_unselected,
    identifiers.infer_identifiers,
    features.infer_features,
    leakage.infer_leakage,
    composition.infer_composition,
    letter_case.infer_feature_case,
)


def apply_rules(table: Table, options: ColumnOptions, declarations: Declarations) -> SchemaDraft:
    """Return the draft of `table` after all `RULES`."""
    options = libsvm.apply_default_roles(options, table) if table.is_libsvm else options
    draft = create_draft(table, options, declarations)
    for rule in RULES:
        rule(draft)
    for column in draft.iter_columns("error", "censoring"):
        fields = draft.fields[column.name]
        if not (subjects := tuple(filter(draft.is_used, fields.pop("describes")))):
            draft.exclude(column.name, "describes a column that is not used")
        fields["describes"] = subjects
    return draft


def build_schema(draft: SchemaDraft) -> TableSchema:
    """Freeze `draft`. A bare error name such as "2SE.1" gets its subject as a prefix, if that is unique."""
    renamed = dict[str, str]()
    if error_names := [
        c.name for c in draft.iter_columns("error") if not errors.match_name(draft, c.name, None)
    ]:
        qualified = dict(zip(draft.names, qualify_error_names(draft.names), strict=True))
        counts = Counter([*draft.names, *qualified.values()])
        renamed = {name: qualified[name] for name in error_names if counts[qualified[name]] == 1}
    # An error column is asked only about a sentinel, which as a real error would make its value useless too.
    questions = [q for q in draft.questions if draft.get_role(q.column) not in ("ignored", "error")]
    columns = []
    for name in draft.names:
        fields: dict[str, Any] = {"type": "number" if draft.is_numeric(name) else "category"} | draft.fields[
            name
        ]
        column = ColumnSchema(renamed.get(name, name), evidence="; ".join(draft.evidence[name]), **fields)
        if column.role == "ignored":
            column = ColumnSchema(name, "ignored", column.type, evidence=draft.evidence[name][-1])
        elif bar := column.error_bar:
            column = replace(
                column, error_bar=replace(bar, columns=tuple(renamed.get(n, n) for n in bar.columns))
            )
        columns.append(column)
    return TableSchema(tuple(columns), tuple(draft.table.cell_format.missing), tuple(questions))
