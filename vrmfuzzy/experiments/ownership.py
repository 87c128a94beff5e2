"""Detection of generated files, so that a run never overwrites a file that the user wrote or edited.

Files that users are likely to edit begin with a checksum of their content. The others are recognized by a
pattern in their text, or by the files next to them.

The strings and JSON keys in this module match files that released versions wrote. If one is reworded,
`vrm run` rejects existing result directories.
"""

import json
import re
from collections.abc import Iterable
from hashlib import sha256
from html import unescape
from pathlib import Path
from typing import Literal

from vrmfuzzy._utils.yaml_io import to_yaml
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.config.document import read_document

_CHECKSUM_HEADER = "Written by vrm, which replaces this file only while the rest has the checksum {}"
_COMMENT_FORMATS = {".yaml": "# {}\n", ".md": "<!-- {} -->\n", ".tex": "% {}\n"}
_CONTENT_PATTERNS = {
    "points.csv": r"\Amodel,(line,)?fitted,",
    "trials.csv": r"\A.*\bdraw,model,.*,failure\n",
    "summary.csv": r"\A(.*,)?model,draws,failed,",
    "report.html": r"To repeat the study: <code>vrm run config\.yaml</code>",
}
# Version 0.1.0 wrote no checksum headers.
_LEGACY_SUMMARY_PREFIX = "# Results\n\nWritten by `vrm summarize` from the stored metrics; do not edit."


def add_checksum_header(text: str, suffix: str) -> str:
    """Prepend a comment with the checksum of `text`, in the comment syntax of the file type `suffix`."""
    checksum = sha256(text.encode()).hexdigest()[:12]
    return _COMMENT_FORMATS[suffix].format(_CHECKSUM_HEADER.format(checksum)) + text


def is_generated_summary(path: Path) -> bool:
    """Return whether `path` is missing, empty or an unedited output of `vrm summarize`."""
    text = _read_text(path)
    return not text or _has_valid_checksum(path) or text.startswith(_LEGACY_SUMMARY_PREFIX)


def find_user_files(directory: Path, names: Iterable[str]) -> list[str]:
    """Return those of the output files `names` in `directory` whose content vrm did not write."""
    existing = [name for name in names if (directory / name).is_file() and (directory / name).stat().st_size]
    if not existing:
        return []
    kind = _classify_metrics_file(directory / "metrics.json")
    generated = {name for name in ("config.yaml", "summary.tex") if _has_valid_checksum(directory / name)}
    if "config.yaml" not in generated and _has_legacy_config(directory):
        generated.add("config.yaml")
    if kind in ("single", "study") or (generated and kind == "unreadable"):
        generated |= {"metrics.json", "run.json", "figure.png", "figure.pdf"}
        generated |= {"trials.csv", "report.html"} if kind == "study" else {"points.csv"}
        # The remaining files come from the other kind of run, or the user has added them.
        for name in (_CONTENT_PATTERNS.keys() & existing) - generated:
            if re.search(_CONTENT_PATTERNS[name], _read_text(directory / name)):
                generated.add(name)
    return [name for name in existing if name not in generated]


def _has_legacy_config(directory: Path) -> bool:
    """Return whether `directory` holds an unedited config.yaml of version 0.1.0, which has no checksum.

    Such a file lies next to figure.pdf, is formatted as by `to_yaml`, and is quoted in a study's report.
    """
    text = _read_text(directory / "config.yaml")
    if not text or not (directory / "figure.pdf").is_file():
        return False
    try:
        values = read_document(directory / "config.yaml").values
    except InputError:
        return False
    if to_yaml(values) != text or not {"title", "seed", "folds", "repeats"} <= values.keys():
        return False
    report = _read_text(directory / "report.html") if values["repeats"] != 1 or "sweep" in values else ""
    return not report or f"<pre>{text}</pre>" in unescape(report)


def _has_valid_checksum(path: Path) -> bool:
    text = _read_text(path)
    return text == add_checksum_header(text.partition("\n")[2], path.suffix)


def _classify_metrics_file(path: Path) -> Literal["single", "study", "foreign", "unreadable"]:
    try:
        values = json.loads(_read_text(path))
    except ValueError, RecursionError:
        return "unreadable"
    match values:
        case {"dataset": {"train_rows": _, "test_target_mean": _}, "models": _}:
            return "single"
        case {"metric": _, "repeats": _, "settings": [{"at": _, "pairs": _}, *_], "claims": _}:
            return "study"
    return "foreign"


def _read_text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
