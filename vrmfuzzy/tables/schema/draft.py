"""The state of schema inference, which the rules read and extend."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from vrmfuzzy.exceptions import InputError, Message, Option
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.parsing.name_tokens import SubjectIndex
from vrmfuzzy.tables.schema.association import are_associated
from vrmfuzzy.tables.schema.error_bar import ErrorBar
from vrmfuzzy.tables.schema.limit_columns import LimitColumns
from vrmfuzzy.tables.schema.table_schema import Question
from vrmfuzzy.tables.table import Table
from vrmfuzzy.targets import Target


class SchemaDraft:
    """A schema under construction. The first source that sets a field of a column wins.

    Attributes
    ----------
    source : Table
        The table as it was read.
    table : Table
        Its rows that have a target, once the target is parsed.
    fields : dict of str to dict
        The fields of each column's `ColumnSchema` that are set so far.
    evidence : dict of str to list of str
        The reasons for those fields.
    questions : list of Question
        The open questions.
    sentinel_warnings : dict of str to Message
        The warning for each column with inferred sentinels, to emit if the column is used.
    confirmed : set of str
        The features that the user has accepted for this target, which are not tested for leakage.
    selected : set of str or None
        The only columns that may be features, if the user has listed them.
    target_name : str or None
        The name of the target column.
    target : Target or None
        The parsed target of the rows of `table`.
    """

    def __init__(self, source: Table) -> None:
        self.source = self.table = source
        self.fields: dict[str, dict[str, Any]] = {column.name: {} for column in source.columns}
        self.evidence: dict[str, list[str]] = defaultdict(list)
        self.questions: list[Question] = []
        self.sentinel_warnings: dict[str, Message] = {}
        self.confirmed: set[str] = set()
        self.selected: set[str] | None = None
        self.target_name: str | None = None
        self.target: Target | None = None
        self.names = list(self.fields)
        self.indices = {name: index for index, name in enumerate(self.names)}

    @cached_property
    def subjects(self) -> SubjectIndex:
        """The index that matches a name such as "mass_err" to its subject."""
        return SubjectIndex(self.names, self.target_name)

    def get_role(self, name: str) -> str | None:
        """Return the role of a column, or None if it has none yet."""
        return self.fields[name].get("role")

    def iter_columns(self, *roles: str | None) -> Iterator[Column]:
        """Yield the columns that have one of `roles` when they are reached. None means no role yet."""
        return (column for column in self.table.columns if self.get_role(column.name) in roles)

    def get_column(self, name: str) -> Column:
        """Return a column of `table`, without the effect of its flags and sentinels."""
        return self.table.columns[self.indices[name]]

    def get_censored_column(self, name: str) -> Column:
        """Return a column of `table`, with the censoring that its flag columns give."""
        column, source = self.get_column(name), self.fields[name].get("limit_columns")
        return source.apply_from_table(column, self.table) if source else column

    def get_values(self, name: str) -> np.ndarray:
        """Return the numbers of a column, with NaN for its sentinels."""
        values, sentinels = self.get_column(name).numbers.values, self.fields[name].get("sentinels")
        return np.where(np.isin(values, sentinels), np.nan, values) if sentinels else values

    def is_numeric(self, name: str) -> bool:
        """Return whether a column holds numbers, and is not declared to be of another type."""
        return self.fields[name].get("type", "number") == "number" and self.get_column(name).is_numeric

    def is_used(self, name: str) -> bool:
        """Return whether a column is the target, or may be a feature."""
        role = self.get_role(name)
        return role in ("feature", "target") or (role in (None, "undecided") and self.selected is None)

    def is_predictive(self, values: np.ndarray, given: np.ndarray | None = None) -> bool:
        """Return whether `values` are associated with the target. See `are_associated`."""
        return self.target is not None and are_associated(values, self.target.values, given)

    def assign(self, name: str, evidence: str, **fields: object) -> None:
        """Set those `fields` of a column that are not set yet."""
        if fields.keys() - self.fields[name].keys():
            self.fields[name] = fields | self.fields[name]
            self.evidence[name] += [evidence] if evidence and evidence not in self.evidence[name] else []

    def exclude(self, name: str, reason: str) -> None:
        """Ignore a column, whatever role it has so far."""
        self.fields[name]["role"], self.evidence[name] = "ignored", [reason]

    def assign_limits(self, subject: str, name: str, evidence: str, **fields: Any) -> None:
        """Make the column `name` describe the censoring of `subject`, by these `fields` of `LimitColumns`."""
        source = self.fields[subject].get("limit_columns") or LimitColumns(self.make_name(f"{subject}_lim"))
        self.fields[subject]["limit_columns"] = replace(source, **fields)
        self._add_subject(name, subject, evidence, "censoring")

    def assign_error(self, subject: str, bar: ErrorBar, evidence: str) -> None:
        """Make `bar` the error bar of `subject`."""
        self.assign(subject, "", error_bar=bar)
        for name in bar.columns:
            self._add_subject(name, subject, evidence, "error")
            self.assign(name, "", unit=self.get_column(name).numbers.full_unit)

    def _add_subject(self, name: str, subject: str, evidence: str, role: str) -> None:
        self.assign(name, evidence, role=role)
        self.fields[name]["describes"] = tuple(
            dict.fromkeys([*self.fields[name].get("describes", ()), subject])
        )

    def make_name(self, name: str) -> str:
        """Return `name`, with as many primes as make it differ from every column's."""
        return self.make_name(f"{name}'") if name in self.fields else name

    def ask(self, name: str, observation: str, *answers: tuple[Option, str], key: str) -> None:
        """Ask for a column's `key`. Each answer is an option, and the case in which it is right."""
        choices = [part for option, case in answers for part in (", or ", option, f" {case}")][1:]
        self.questions.append(Question(name, key, Message(f"{name!r} {observation}. Use ", *choices, ".")))
        self.evidence[name].append(observation)

    def ask_about_cell(self, name: str, error: InputError) -> None:
        """Leave the role of a column undecided because of `error`, which names a cell and the remedies."""
        self.questions.append(Question(name, "role", error.problem, error.location))
        self.fields[name]["role"], self.evidence[name] = "undecided", ["has a cell that is not a number"]

    def ask_role(self, name: str, observation: str, *answers: tuple[Option, str]) -> None:
        """Leave the role of a column undecided. That it is a feature is an answer besides `answers`."""
        if self.is_used(name):
            self.fields[name]["role"] = "undecided"
            self.ask(
                name,
                observation,
                *answers,
                (Option("keep", [name]), "if it is an ordinary feature"),
                key="role",
            )
