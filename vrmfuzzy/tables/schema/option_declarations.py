"""The user's column options, converted to the declarations that a schema file would make."""

import re
from collections import defaultdict

from vrmfuzzy.exceptions import InputError, Option
from vrmfuzzy.tables.options import ColumnOptions
from vrmfuzzy.tables.parsing.numbers import parse_number
from vrmfuzzy.tables.schema.error_bar import ERROR_LITERAL_HINT, ErrorBar
from vrmfuzzy.tables.schema.schema_file import Declaration
from vrmfuzzy.tables.schema.table_schema import SINGLE_ROLES
from vrmfuzzy.tables.table import Table

_SCALED_COLUMN = re.compile(r"(.+?) ?/ ?([1-9]\d{0,5}(?:\.\d+)?)")  # As in "income_moe/1.645".


class _Declarer:
    """Collects declarations by the table's exact column names."""

    def __init__(self, table: Table) -> None:
        self.names, self.entries = table.names, defaultdict[str, Declaration](dict)
        self._role_options: dict[str, Option] = {}

    def declare(self, name: str, option_name: str, role: str = "", **keys: object) -> str:
        """Add `role` and `keys` to a column, and return its name. Raise InputError if it has another role."""
        name = self.names.resolve_name(name, option := Option(option_name))
        if role:
            first = self._role_options.setdefault(name, option)
            if self.entries[name].setdefault("role", role) != role:
                raise InputError(f"The column {name!r} cannot be given to both ", first, " and ", option, ".")
        self.entries[name] |= keys
        return name

    def describe(self, subject: str, name: str, option_name: str, role: str, **keys: object) -> None:
        """Declare that the column `name` gives the error or the censoring of `subject`."""
        self.entries[self.declare(name, option_name, role, **keys)].setdefault("describes", []).append(
            subject
        )

    def declare_error(self, subject: str, spec: str, option_name: str) -> None:
        """Declare the error of `subject`: a column, a literal, or a column and its coverage factor."""
        is_column = self.names.find_index(spec) is not None
        if not is_column and ErrorBar.parse_literal(spec):
            self.entries[subject]["error"] = spec
        elif not is_column and (match := _SCALED_COLUMN.fullmatch(spec)):
            self.describe(subject, match[1], option_name, "error", sigmas=float(match[2]))
        elif is_column or not re.fullmatch(r"[\d.,]+ ?%?", spec.strip()):
            self.describe(subject, spec, option_name, "error")
        else:  # "5" could mean column 5 or an error of 5.
            raise InputError(
                Option(option_name),
                f": there is no column named {spec!r}. A number is taken here neither as a column's "
                f"position nor as the size of the error. Give a column's name, or {ERROR_LITERAL_HINT}.",
            )

    def declare_feature(self, name: str, option_name: str) -> None:
        """Declare a feature, which may also be the order column."""
        if (entry := self.entries[self.declare(name, option_name)]).get("role") == "order":
            entry |= {"role": "feature", "orders_rows": True}
        self.declare(name, option_name, "feature")


def declare_options(options: ColumnOptions, table: Table) -> dict[str, Declaration]:
    """Return the declaration of each column that `options` name."""
    declarer = _Declarer(table)
    declare, entries = declarer.declare, declarer.entries
    single = {role: declare(name, role, role) for role in SINGLE_ROLES if (name := getattr(options, role))}
    for name in options.ignore:
        if declare(name, "ignore") not in (single.get("group"), single.get("order")):
            declare(name, "ignore", "ignored")
    for name in options.categorical:
        declare(name, "categorical", "feature", type="category", groups_rows=False)
    for subject, spec in options.error.items():
        declarer.declare_error(declare(subject, "error", "feature"), spec, "error")
    if options.target_error and options.target:
        declarer.declare_error(single["target"], options.target_error, "target_error")
    for subject, name in options.censoring.items():
        declarer.describe(declare(subject, "censoring"), name, "censoring", "censoring")
    for name in options.feature:
        declarer.declare_feature(name, "feature")
    for name in options.keep:
        name = declare(name, "keep", sentinels=[], blank_is_zero=False, groups_rows=False)
        role = entries[name].get("role")
        if role == "target":
            entries[name]["case_sensitive"] = True
        elif role != "error":
            declarer.declare_feature(name, "keep")
    for name in options.ignore_case:
        declare(name, "ignore_case", case_sensitive=False)
    for name, _, text in (str(marker).rpartition("=") for marker in table.cell_format.missing):
        if name and (value := parse_number(text)) is not None:
            entries[declare(name, "missing")].setdefault("sentinels", []).append(value)
    return entries
