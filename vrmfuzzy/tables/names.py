"""Normalization and lookup of column names."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from vrmfuzzy.exceptions import InputError, Option, format_suggestion

ROW_NAMES_COLUMN = "rownames"  # The name for the unnamed index column that R and pandas write.


def normalize_text(text: str) -> str:
    """Collapse whitespace, remove zero-width characters and compose accents (NFC)."""
    return " ".join(unicodedata.normalize("NFC", text.replace("\ufeff", "").replace("\u200b", "")).split())


def split_words(name: str) -> list[str]:
    """Split `name` into lowercase words: "bodyMass_g" becomes body, mass, g."""
    return re.findall(r"[^\W_]+|[#±%]", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def format_list(items: Sequence[str], max_count: int = 12) -> str:
    """Join the first `max_count` items, each truncated to 80 characters, and count the others."""
    text = ", ".join(item if len(item) <= 80 else item[:77] + "..." for item in items[:max_count])
    return text + (f" and {len(items) - max_count:,} more" if len(items) > max_count else "")


def check_unique_names(names: Iterable[str], source: str) -> None:
    """Raise InputError if a name is duplicated. `source` describes the origin of `names` in the message."""
    if duplicates := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"The {source} has the name {duplicates[0]!r} more than once. Rename one of them.")


def make_unique_names(names: Sequence[str]) -> list[str]:
    """Add suffixes to repeated names as pandas.read_csv does (temp, temp.1), avoiding those in `names`."""
    reserved, unique_names = set(names), []
    last_numbers: dict[str, int] = {}
    for name in names:
        number = last_numbers.get(name, -1) + 1
        while number and f"{name}.{number}" in reserved:
            number += 1
        last_numbers[name] = number
        unique_names.append(f"{name}.{number}" if number else name)
    return unique_names


def _make_lookup_key(name: str) -> str:
    return normalize_text(unicodedata.normalize("NFKC", name).replace("_", " ")).casefold()


class ColumnNames:
    """An index of column names. Case, whitespace and "_" for " " are ignored, except to break a tie."""

    def __init__(self, names: Iterable[object]) -> None:
        self.names = [normalize_text(str(name)) for name in names]
        self._indices_by_key = defaultdict(list)
        for index, name in enumerate(self.names):
            self._indices_by_key[_make_lookup_key(name)].append(index)

    def find_index(self, name: str, allow_number: bool = False) -> int | None:
        """Return the index of the column `name`, or None. With `allow_number`, "1" is the first column."""
        indices = self._indices_by_key.get(_make_lookup_key(name), [])
        if len(indices) == 1:
            return indices[0]
        if not indices:
            is_number = allow_number and re.fullmatch(r"[1-9]\d{0,5}", name) and int(name) <= len(self.names)
            return int(name) - 1 if is_number else None
        if len(exact_indices := [i for i in indices if self.names[i] == normalize_text(name)]) != 1:
            candidates = format_list([repr(self.names[i]) for i in indices])
            raise InputError(f"{name!r} could be any of the columns {candidates}.")
        return exact_indices[0]

    def resolve_name(self, name: str, option: Option) -> str:
        """Return the exact name of the column that `option` specifies by name or by 1-based number."""
        if (index := self.find_index(name, allow_number=True)) is None:
            problem = f": there is no column {name!r}.{format_suggestion(name, self.names)}"
            raise InputError(option, f"{problem} The columns are: {format_list(self.names, 30)}.")
        return self.names[index]
