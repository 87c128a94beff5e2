"""Loading of user code. Only a file that is passed with `--plugin` is ever executed.

A plugin is sent to workers as source text, so they need no shared file system, and execute exactly the code
that was fingerprinted.
"""

import linecache
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from hashlib import sha256
from importlib.util import decode_source
from inspect import signature
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any

from vrmfuzzy.exceptions import FitError, InputError, Option, format_suggestion

_REFERENCE_PATTERN = re.compile(r"(?P<plugin>[^:]+?)(\.py)?:(?P<name>[^\W\d]\w*)")
_MODULE_PREFIX = "_vrm_plugin_"  # A plugin called random.py must not shadow a library.
_IMPORT_LOCK = RLock()  # The threads of a Dask worker must not see a partially initialized module.


@dataclass(frozen=True)
class Plugin:
    """The path and the source code of one plugin file."""

    path: Path
    source: str

    @cached_property
    def digest(self) -> str:
        """A hash of `source`."""
        return sha256(self.source.encode()).hexdigest()[:16]

    def load_module(self) -> ModuleType:
        """Return the plugin's module. The source is executed once per process."""
        name, filename = _MODULE_PREFIX + self.digest, str(self.path)
        # Tracebacks must quote `source`, since the file may be on another machine or have changed.
        lines = [f"{line}\n" for line in self.source.split("\n")]
        linecache.cache[filename] = len(self.source), None, lines, filename
        with _IMPORT_LOCK:
            if name not in sys.modules:
                module = sys.modules[name] = ModuleType(name)  # Dataclasses look their module up there.
                module.__file__ = filename
                try:
                    exec(compile(self.source, filename, "exec"), vars(module))
                except BaseException:
                    del sys.modules[name]
                    raise
            return sys.modules[name]


@dataclass(frozen=True)
class PluginRegistry:
    """The plugins of one command. A config refers to their objects as "FILE:NAME"."""

    files: tuple[Plugin, ...] = field(default=(), repr=False)

    @classmethod
    def from_paths(cls, paths: Iterable[Path]) -> PluginRegistry:
        """Read and execute each file, so that its errors are raised before any work starts."""
        files: dict[str, Plugin] = {}
        for path in {path.absolute(): path for path in paths}.values():
            if path.suffix != ".py":
                raise InputError(Option("plugin"), f" takes a Python file, such as mine.py; got {path}.")
            if other := files.get(path.stem):
                raise InputError(f"{other.path} and {path} would share the name {path.stem!r}. Rename one.")
            content = path.read_bytes()
            try:
                with wrap_plugin_errors():
                    compile(content, str(path), "exec")  # Only this reports the line of an encoding error.
                    files[path.stem] = Plugin(path, decode_source(content))
                    files[path.stem].load_module()
            except InputError:
                raise
            except (SyntaxError, ValueError) as error:
                details = "".join(traceback.format_exception_only(error)).rstrip()
                raise InputError(f"{path} is not valid Python:\n{details}") from None
        return cls(tuple(files.values()))

    @property
    def digests(self) -> dict[str, str]:
        """The hash of each plugin, by file name."""
        return {plugin.path.name: plugin.digest for plugin in self.files}

    def find_referenced_files(self, config_text: str) -> list[str]:
        """Return the names of the files that `config_text` refers to. Other configs may use the rest."""
        paths = [plugin.path for plugin in self.files]
        return [p.name for p in paths if f"{p.stem}:" in config_text or f"{p.name}:" in config_text]

    def resolve_reference(self, value: object) -> Any:
        """Return the object that a reference such as "mine:flat" names, or any other `value` unchanged."""
        if not (match := isinstance(value, str) and _REFERENCE_PATTERN.fullmatch(value)):
            return value
        stem, name = match["plugin"], match["name"]
        if not (plugin := next((file for file in self.files if file.path.stem == stem), None)):
            hint = f"If you trust that file, add --plugin {stem[:80]}.py to the command."
            raise InputError(f"{match[0][:80]!r} names code, which a config alone never runs. {hint}")
        if name not in (namespace := vars(plugin.load_module())):
            raise InputError(f"{plugin.path} has no {name!r}.{format_suggestion(name, namespace)}")
        return namespace[name]

    def resolve_callable(self, reference: str) -> Callable[..., Any]:
        """Return the function or class that `reference` names."""
        if not callable(function := self.resolve_reference(reference)):
            raise InputError(f"{reference} must be a function or a class; got a {type(function).__name__}.")
        return function


def is_plugin_reference(value: object) -> bool:
    """Return whether `value` is a string of the form "FILE:NAME"."""
    return isinstance(value, str) and bool(_REFERENCE_PATTERN.fullmatch(value))


@cache  # Reading a signature takes as long as a small fit.
def get_keyword_names(function: Callable[..., Any], positional_count: int = 0) -> tuple[str, ...]:
    """Return the parameters after the first `positional_count` that can be passed by keyword."""
    parameters = list(signature(function).parameters.values())[positional_count:]
    return tuple(p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY))


def check_signature(name: str, function: Callable, positional: Sequence[str], keys: Iterable[str]) -> None:
    """Raise InputError unless `function` can be called with `positional` and those `keys` that it takes."""
    keywords = [key for key in dict.fromkeys(keys) if key in get_keyword_names(function, len(positional))]
    try:
        signature(function).bind(*positional, **dict.fromkeys(keywords))
    except TypeError as error:
        arguments = ", ".join([*positional, *(f"{key}=..." for key in keywords)])
        raise InputError(f"cannot call {name}({arguments}): {error}.") from None


def _format_plugin_traceback(error: BaseException) -> str:
    """Format the traceback from its first plugin frame. Return "" if it has no such frame."""
    entry = error.__traceback__
    while entry and not str(entry.tb_frame.f_globals.get("__name__")).startswith(_MODULE_PREFIX):
        entry = entry.tb_next
    lines = traceback.format_exception(type(error), error, entry)
    return f"an error in your plugin.\n{''.join(lines).rstrip()}" if entry else ""


def describe_exception(error: Exception) -> str:
    """Return the message to show for `error`, with a traceback if a plugin raised it."""
    prefix = "" if isinstance(error, InputError | FitError) else f"{type(error).__name__}: "
    return _format_plugin_traceback(error) or f"{prefix}{error}"


@contextmanager
def wrap_plugin_errors() -> Iterator[None]:
    """Convert an exception from plugin code into an InputError that holds its traceback."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if message := _format_plugin_traceback(error):
            raise InputError(message) from None
        raise
