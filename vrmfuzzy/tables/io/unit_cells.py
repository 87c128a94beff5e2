"""The cells of a row of units below the header."""

import re

from vrmfuzzy.tables.names import normalize_text
from vrmfuzzy.tables.parsing.cells import is_missing_token
from vrmfuzzy.tables.parsing.measurements import COMMON_UNIT_PATTERN
from vrmfuzzy.tables.parsing.units import load_registry

_UNIT_NAME = re.compile(r"(?:[^\W\d_¹²³]|[.%‰°$€£¥])+")  # With its points, so that "n.m." is one name.
# Units of astronomy, chemistry and money that Pint does not define.
_OTHER_UNIT = re.compile(r"m?mag|dex|[mµμu]?Jy|[LMR]_?sun|(?:wt|vol|at|mol)\.?%?|a\.u\.|[$€£¥]|USD|EUR|GBP")


def parse_unit_cell(cell: str) -> str:
    """Return the unit in `cell` without enclosing brackets, or "" for a blank or a dash."""
    unit = re.sub(r"^\[([^][]*)\]$|^\(([^()]*)\)$", r"\1\2", normalize_text(cell)).strip()
    return "" if is_missing_token(unit) or not unit.strip("-") else unit


def is_unit(cell: str) -> bool:
    """Return whether `cell` is in brackets or consists of known units, unlike a marker such as "lost"."""
    if cell.startswith(("(", "[")) or COMMON_UNIT_PATTERN.fullmatch(cell):
        return True
    names = _UNIT_NAME.findall(re.sub(r"^\w{2,}/", "", cell))  # Anything may be counted, as in "cells/mL".
    return bool(names) and all(
        _OTHER_UNIT.fullmatch(name) or load_registry().parse_unit_name(name) for name in names
    )
