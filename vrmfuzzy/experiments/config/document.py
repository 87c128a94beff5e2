"""A parsed config, with the source location of every key for error messages."""

import re
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError

from vrmfuzzy._utils.yaml_io import KeyPath, read_yaml
from vrmfuzzy.exceptions import InputError, format_suggestion
from vrmfuzzy.experiments.values import ConfigMapping


@dataclass
class ConfigDocument:
    """A parsed config that is not yet validated.

    Attributes
    ----------
    name : str
        The file name that error messages begin with.
    values : dict
        The top-level mapping.
    locations : dict
        For each key path, a location such as "line 3", or "--set".
    """

    name: str
    values: ConfigMapping = field(default_factory=dict)
    locations: dict[KeyPath, str] = field(default_factory=dict)

    def make_error(self, key: KeyPath, problem: str) -> InputError:
        """Return an InputError that names `key` and its location, or that of its nearest ancestor."""
        located = [key[:length] for length in range(len(key), 0, -1) if key[:length] in self.locations]
        location = f", {self.locations[located[0]]}" if located else ""
        path = ".".join(str(part + 1) if isinstance(part, int) else part[:60] for part in key)
        return InputError(f"{self.name}{location}: {path + ': ' if path else ''}{problem}")

    @contextmanager
    def locate_errors(self, *key: str | int) -> Iterator[None]:
        """Add `key` and its location to an InputError from the block, in place of a leading key name."""
        try:
            yield
        except InputError as error:
            raise self.make_error(key, str(error).removeprefix(f"{key[-1]} ")) from None

    def check_keys(self, key: KeyPath, names: Iterable[str], valid: Iterable[str], kind: str = "key") -> None:
        """Raise InputError, with a suggestion, for the first of the `names` under `key` not in `valid`."""
        for name in names:
            if name not in valid:
                problem = f"unknown {kind}.{format_suggestion(name, valid)}"
                raise self.make_error((*key, name), f"{problem} Choose from {', '.join(valid) or 'none'}.")

    def validate_section[T: BaseModel](
        self, schema: type[T], values: object, key: KeyPath, valid_keys: Sequence[str] = ()
    ) -> T:
        """Validate the mapping `values` at `key` against `schema`. `valid_keys` defaults to its fields."""
        if not isinstance(values, dict):
            raise self.make_error(key, f"must be a mapping of keys to values; got {reprlib.repr(values)}.")
        self.check_keys(key, values, valid_keys or schema.model_fields)
        try:
            return schema.model_validate(values)
        except ValidationError as error:
            details = error.errors()[0]
            if details["type"] == "missing":
                raise self.make_error((*key, *details["loc"]), "this key is required.") from None
            problem = re.sub("^(Input|String|List|Value error,) ", "", details["msg"])
            problem = problem.replace("valid dictionary", "mapping").replace("valid ", "")
            suggestion = format_suggestion(details["input"], re.findall("'(.+?)'", problem))
            problem += f"; got {reprlib.repr(details['input'])}.{suggestion}"
            raise self.make_error((*key, *details["loc"]), problem) from None


def read_document(path: Path) -> ConfigDocument:
    """Read and parse a UTF-8 config file."""
    values, locations = read_yaml(path)
    if not isinstance(values, dict):
        raise InputError(f"{path}: a config is a mapping of keys, such as `dataset: {{name: sparse14}}`.")
    return ConfigDocument(str(path), values, locations)
