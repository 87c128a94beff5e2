"""Conversion of a workbook's rich text to plain text, without merging superscripts into numbers."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

_MARKS = {"superscript": "^", "subscript": "_"}
_BASE_TEN = re.compile(r"(?:^|[^\w.,]|x)10$")
_EXPONENT = re.compile(r"[-+\u2212\u2013]?\d+(?:[.,]\d+)?")
_SIGNED_ERROR = re.compile(r"[-+\u2212\u2013][\d.,]+")
_ORDINAL_SUFFIXES = ("st", "nd", "rd", "th")


def join_text_runs(runs: Iterable[tuple[str, str | None]]) -> str:
    """Join the (text, vertical alignment) pairs of a cell.

    As in a spreadsheet's CSV export, names lose their formatting: SiO2, m2, 87Sr. But a power of ten becomes
    10^3, an asymmetric error 5.1^+0.3_-0.2, and any other mark on a number 12[3], which is not a number.
    """
    marked_runs = ((text, _MARKS.get(alignment or "", "")) for text, alignment in runs if text)
    groups = [
        ("".join(map(itemgetter(0), group)), mark) for mark, group in groupby(marked_runs, itemgetter(1))
    ]
    baseline = "".join(text for text, mark in groups if not mark).strip()
    is_number = not baseline[:1].isalpha() and any(map(str.isdecimal, baseline))
    texts = ["", *(text for text, _ in groups), ""]
    parts = []
    for before, (text, mark), after in zip(texts, groups, texts[2:], strict=False):
        script = text.strip()
        is_in_word = before[-1:].isalpha() or (after[:1].isalpha() and not before[-1:].isdecimal())
        if mark == "^" and _BASE_TEN.search(before) and _EXPONENT.fullmatch(script):
            parts.append(f"^{text.lstrip()}")
        elif not (mark and script and is_number) or is_in_word or script in _ORDINAL_SUFFIXES:
            parts.append(text)
        else:
            is_error = _SIGNED_ERROR.fullmatch(script) and {"^", "_"} <= {mark for _, mark in groups[-3:]}
            parts.append(mark + script if is_error else f"[{script}]")
    return "".join(parts)
