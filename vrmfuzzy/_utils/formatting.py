"""Text formatting of numbers and tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TextTable:
    """A table whose cells are formatted strings."""

    header: list[str]
    rows: list[list[str]]


def format_number(value: object, sign: str = "") -> str:
    """Format a float with at least 3 significant digits, None as "-", and any other `value` with `str`.

    `sign` is the sign option of a format specification, such as "+".
    """
    if value is None:
        return "-"
    if value == 0:
        return "0"
    if isinstance(value, float):
        return f"{value:{sign},.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:{sign}#.3g}".rstrip(".")
    return str(value)


def truncate_text(text: str, length: int = 36) -> str:
    """Shorten `text` to at most `length` characters, and replace unprintable characters with spaces."""
    text = "".join(character if character.isprintable() else " " for character in text[: length + 1])
    return text if len(text) <= length else text[: length - 1] + "…"
