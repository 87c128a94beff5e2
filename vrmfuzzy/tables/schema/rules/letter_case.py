"""Categories that differ only in letter case: spellings such as Cat and cat, or genotypes such as AaBb."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np

from vrmfuzzy.exceptions import Option
from vrmfuzzy.tables.names import format_list
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.schema.association import are_associated
from vrmfuzzy.tables.schema.draft import SchemaDraft

_MAX_TESTS = 20  # The number of categories, and of columns, that are tested. Each test may err by chance.


def _iter_variants(column: Column) -> Iterator[tuple[list[str], np.ndarray]]:
    """Yield the spellings of each category that has several, and each row's spelling or None."""
    exact, groups = column.parse_categories(column.cell_format.parse_exact_category), defaultdict(set)
    for category, spelling in zip(column.categories.names, exact.names, strict=True):
        groups[category].add(spelling)
    for spellings in islice((sorted(group) for group in groups.values() if len(group) > 1), _MAX_TESTS):
        yield spellings, np.where(np.isin(exact.values, spellings), exact.values, np.array(None))


def _is_irregular(text: str) -> bool:
    return text not in (text.lower(), text.upper(), text.title(), text.capitalize())


def infer_feature_case(draft: SchemaDraft) -> None:
    """Keep the spellings of a feature apart if one is not an ordinary casing, or if their targets differ."""
    for column in draft.iter_columns("feature"):
        if draft.fields[column.name]["type"] == "category" and not column.has_numeric_dtype:
            for spellings, values in (variants := list(_iter_variants(column))):
                if any(map(_is_irregular, spellings)) or draft.is_predictive(values):
                    draft.assign(column.name, "letter case distinguishes categories", is_case_sensitive=True)
            if variants:
                draft.assign(
                    column.name, "spellings in another letter case are merged", is_case_sensitive=False
                )


def infer_target_case(draft: SchemaDraft) -> None:
    """Ask whether spellings of a class label are distinct classes, if the table suggests so."""
    if (
        (name := draft.target_name) is None
        or draft.is_numeric(name)
        or "is_case_sensitive" in draft.fields[name]
    ):
        return
    names = [column.name for column in draft.iter_columns(None, "feature") if draft.is_numeric(column.name)]
    for spellings, values in _iter_variants(draft.get_column(name)):
        columns = map(draft.get_values, names[:_MAX_TESTS])
        if any(map(_is_irregular, spellings)) or any(are_associated(values, x) for x in columns):
            observation = f"has labels that differ only in letter case ({format_list(spellings, 4)})"
            distinct = Option("keep", [name]), "if they are distinct classes"
            draft.ask(
                name,
                observation,
                distinct,
                (Option("ignore_case", [name]), "if they are one class"),
                key="case_sensitive",
            )
            draft.fields[name]["is_case_sensitive"] = True  # Until it is answered.
            return
