"""Reading and writing of users' YAML files, with size limits and the line of every key."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError

KeyPath = tuple[str | int, ...]
_MappingEntries = dict[str, tuple[str, yaml.Node]]  # The location and the value node of each key.

# PyYAML's resolver reads 1e-3 as a string, 1:30 as 90 and 010 as 8, so scalars are typed here.
_INTEGER_PATTERN = re.compile(r"[-+]?(0|[1-9][0-9_]{0,99})")
_FLOAT_PATTERN = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_BOOLEAN_LITERALS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NULL_LITERALS = ("", "~", "null")


class DocumentKind(NamedTuple):
    """What messages call a kind of file, and its limits."""

    noun: str
    max_bytes: int
    max_values: int


CONFIG = DocumentKind("config", limits.MAX_CONFIG_BYTES, limits.MAX_CONFIG_VALUES)


def read_yaml(path: Path, kind: DocumentKind = CONFIG) -> tuple[Any, dict[KeyPath, str]]:
    """Read a UTF-8 file, and return the result of `parse_yaml`."""
    with path.open("rb") as file:
        content = file.read(kind.max_bytes + 1)
    if len(content) > kind.max_bytes:
        raise InputError(f"{path}: a {kind.noun} may hold at most {kind.max_bytes:,} bytes. Is this one?")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text. Save it as UTF-8.") from None
    # Text pasted from a web page has no-break spaces where YAML needs plain ones.
    text = re.sub(r"(?m)(^|[:,-])[ \xa0]+", lambda match: match[0].replace("\xa0", " "), text)
    return parse_yaml(text, str(path), kind)


def parse_yaml(text: str, name: str, kind: DocumentKind = CONFIG) -> tuple[Any, dict[KeyPath, str]]:
    """Return the value of `text` and the line of each key in it. Error messages begin with `name`."""
    converter = _NodeConverter(name, kind)
    try:
        converter.check_events(text)
        node = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
        context = f" ({error.context} from line {marks[-1].line + 1})" if error.context_mark else ""
        raise InputError(
            f"{name}, line {marks[0].line + 1}: this is not valid YAML: {error.problem}{context}. "
            "Indent with spaces, and quote text that holds a colon or a bracket."
        ) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{name}, line {line}: remove the control character, or save as UTF-8.") from None
    except InputError:
        raise
    except OverflowError, ValueError:
        raise InputError(f"{name}: invalid backslash escape or directive. Use single quotes.") from None
    return (converter.convert_node(node, ()) if node else None), converter.locations


@dataclass
class _NodeConverter:
    """Converts YAML nodes to Python values, records their lines, and enforces the size limits."""

    name: str
    kind: DocumentKind
    locations: dict[KeyPath, str] = field(default_factory=dict)
    node_count: int = 0

    def check_events(self, text: str) -> None:
        """Reject tags and deep nesting in the flat event stream, before `yaml.compose` recurses."""
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            self._check_depth(event, depth)
            if getattr(event, "tag", None):
                raise self._make_error(
                    event, f"a {self.kind.noun} takes no tags. Quote text that starts with !."
                )
            getattr(event, "value", "").encode()  # A lone surrogate such as \ud800 raises a ValueError.

    def convert_node(self, node: yaml.Node, key: KeyPath, depth: int = 0) -> Any:
        """Return the value of `node`, whose path in the document is `key`."""
        self._count_node(node, depth)
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _parse_scalar(node.value)
        if isinstance(node, yaml.MappingNode):
            values = {}
            for name, (line, value_node) in self._collect_entries(node, depth).items():
                self.locations[*key, name] = line
                values[name] = self.convert_node(value_node, (*key, name), depth + 1)
            return values
        for index, item in enumerate(node.value):
            self.locations[*key, index] = f"line {item.start_mark.line + 1}"
        return [self.convert_node(item, (*key, index), depth + 1) for index, item in enumerate(node.value)]

    def _collect_entries(self, node: yaml.MappingNode, depth: int) -> _MappingEntries:
        """Return a mapping's entries. Explicit keys override those from the merge key `<<`."""
        inherited: _MappingEntries = {}
        explicit: _MappingEntries = {}
        for key_node, value_node in node.value:
            if not isinstance(name := key_node.value, str):
                raise self._make_error(key_node, "a key must be plain text.")
            if name == "<<" and not key_node.style:
                inherited |= self._merge_entries(key_node, value_node, depth + 1)
            elif name in explicit:
                raise self._make_error(key_node, f"{name!r} is repeated from {explicit[name][0]}. Keep one.")
            else:
                explicit[name] = f"line {key_node.start_mark.line + 1}", value_node
        return inherited | explicit

    def _merge_entries(self, key_node: yaml.Node, node: yaml.Node, depth: int) -> _MappingEntries:
        """Return the entries that `<<: node` contributes. In a list of mappings, earlier ones win."""
        self._count_node(node, depth)
        merged: _MappingEntries = {}
        for source in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            if not isinstance(source, yaml.MappingNode):
                raise self._make_error(key_node, "<< takes a mapping, or several as in `<<: [*a, *b]`.")
            self._count_node(source, depth)
            for name, entry in self._collect_entries(source, depth).items():
                self._count_node(entry[1], depth)
                merged.setdefault(name, entry)
        return merged

    def _count_node(self, node: yaml.Node, depth: int) -> None:
        self.node_count += 1
        if self.node_count > self.kind.max_values:
            problem = (
                f"a {self.kind.noun} may hold at most {self.kind.max_values:,} values, aliases expanded."
            )
            raise InputError(f"{self.name}: {problem}")
        self._check_depth(node, depth)

    def _check_depth(self, element: yaml.Event | yaml.Node, depth: int) -> None:
        if depth > limits.MAX_CONFIG_DEPTH:
            raise self._make_error(
                element, f"a {self.kind.noun} may nest at most {limits.MAX_CONFIG_DEPTH} levels deep."
            )

    def _make_error(self, element: yaml.Event | yaml.Node, problem: str) -> InputError:
        location = f", line {element.start_mark.line + 1}" if element.start_mark else ""
        return InputError(f"{self.name}{location}: {problem}")


def _parse_scalar(text: str) -> Any:
    if _INTEGER_PATTERN.fullmatch(text):
        return int(text.replace("_", ""))
    if _FLOAT_PATTERN.fullmatch(text):
        return float(text)
    return None if text.lower() in _NULL_LITERALS else _BOOLEAN_LITERALS.get(text.lower(), text)


class _Dumper(yaml.SafeDumper):
    """Writes YAML that round-trips through `parse_yaml`, with lists of scalars in flow style."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = None if _parse_scalar(data) is data else "'"
        # Only double quotes preserve a line break such as U+0085.
        return self.represent_scalar("tag:yaml.org,2002:str", data, '"' if "\x85" in data else style)

    def represent_list(self, data: Iterable[Any]) -> yaml.SequenceNode:
        is_flat = not any(isinstance(item, dict) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=is_flat)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(list, _Dumper.represent_list)


def to_yaml(values: dict[str, Any]) -> str:
    """Serialize a mapping, with its keys in their given order."""
    return yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
