"""Codecs, which convert values to nodes of the model file's tree, and validate nodes when decoding them.

An invalid node raises ValueError. Compiled loops do not check bounds, so every shape and range is validated.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Protocol, Self

import numpy as np

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.serialization.archive import PooledRows

AxisSizes = dict[str, int]  # the length of each named axis that has been decoded in the current record


class Codec(Protocol):
    """A conversion between a value and its node."""

    def encode(self, value: Any) -> object:
        """Return the node for `value`."""

    def decode(self, node: Any, sizes: AxisSizes) -> Any:
        """Validate `node`, and return its value."""


def check_format(condition: object, expected: str) -> None:
    """Raise a ValueError that states what was `expected`, unless `condition` is true."""
    if not condition:
        raise ValueError(f"expected {expected}")


@dataclass(frozen=True)
class Scalar:
    """A JSON value that has one of `types` and satisfies `predicate`."""

    types: tuple[type, ...]
    predicate: Callable[[Any], bool] = lambda value: True

    def encode(self, value: object) -> object:
        """Return `value` as a built-in type."""
        value = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, self.types):
            name = type(value).__name__
            raise InputError(f"A model file holds text and numbers, not a {name}. Use those as labels.")
        return value

    def decode(self, node: object, sizes: AxisSizes) -> object:
        """Validate the exact type, so that a boolean is not an integer."""
        check_format(type(node) in self.types and self.predicate(node), "a valid scalar")
        return node


TEXT = Scalar((str,))
BOOLEAN = Scalar((bool,))
SCALAR = Scalar((str, int, float, bool, type(None)))
COUNT = Scalar((int,), lambda value: value >= 0)
NUMBER = Scalar((float, int), lambda value: abs(value) < 1e308)
NON_NEGATIVE = Scalar((float, int), lambda value: 0 <= value < 1e308)


def make_enum_codec(*choices: str) -> Scalar:
    """Return the codec of a string that is one of `choices`."""
    return Scalar((str,), choices.__contains__)


@dataclass(frozen=True)
class Array:
    """An array with values from `low` to `high`, which by default excludes NaN and infinity.

    `axes` names each axis, as in "rows features". Within a record, axes of the same name have equal lengths.
    """

    axes: str
    dtype: type = np.float64
    low: float = -1e308
    high: float = 1e308

    def encode(self, value: np.ndarray) -> object:
        """Cast `value` to `dtype`."""
        return np.asarray(value, self.dtype)

    def decode(self, node: np.ndarray, sizes: AxisSizes) -> np.ndarray:
        """Validate the dtype, shape and range, and add new axes to `sizes`."""
        check_format(isinstance(node, np.ndarray) and np.can_cast(node.dtype, self.dtype), "an array")
        for axis, length in zip(self.axes.split(), node.shape, strict=True):
            check_format(sizes.setdefault(axis, length) == length, f"one length for the axis {axis!r}")
        check_format(not node.size or self.low <= node.min() <= node.max() <= self.high, "values in range")
        return node.astype(self.dtype, copy=False)


class PooledArray(Array):
    """A matrix that the archive may store as indices into a pool of distinct rows."""

    def encode(self, value: np.ndarray) -> object:
        """Mark `value` for pooling."""
        return PooledRows(np.asarray(value, self.dtype))


def make_int_array_codec(axes: str, low: int = 0) -> Array:
    """Return the codec of an array of indices or counts."""
    return Array(axes, np.int64, low)


def make_scale_codec(axes: str) -> Array:
    """Return the codec of an array of positive divisors. An infinite divisor disables its column."""
    return Array(axes, low=5e-324, high=inf)


class LabelArray:
    """Class labels, which keep their type."""

    def encode(self, value: np.ndarray) -> object:
        """Return an object array as a list, and any other array unchanged."""
        return [SCALAR.encode(label) for label in value] if value.dtype == object else value

    def decode(self, node: np.ndarray | list[object], sizes: AxisSizes) -> np.ndarray:
        """Validate that there are two or more distinct labels, along the axis "classes"."""
        if not isinstance(node, np.ndarray):
            node = np.array(TupleOf(SCALAR).decode(node, sizes), dtype=object)
        check_format(node.ndim == 1 and len(set(node.tolist())) == len(node) > 1, "distinct labels")
        check_format(sizes.setdefault("classes", len(node)) == len(node), "a label for each class")
        return node


@dataclass(frozen=True)
class Nullable:
    """A value of `codec`, or None."""

    codec: Codec

    def encode(self, value: object) -> object:
        """Encode `value` unless it is None."""
        return None if value is None else self.codec.encode(value)

    def decode(self, node: object, sizes: AxisSizes) -> object:
        """Decode `node` unless it is None."""
        return None if node is None else self.codec.decode(node, sizes)


@dataclass(frozen=True)
class TupleOf:
    """A tuple of values of `codec`, stored as a list."""

    codec: Codec

    def encode(self, value: tuple[object, ...]) -> list[object]:
        """Encode each item."""
        return [self.codec.encode(item) for item in value]

    def decode(self, node: list[object], sizes: AxisSizes) -> tuple[object, ...]:
        """Decode each item."""
        check_format(isinstance(node, list), "a list")
        return tuple(self.codec.decode(item, sizes) for item in node)


@dataclass(frozen=True)
class MappingOf:
    """A mapping, stored as a list of [key, value] pairs to preserve its order and the type of its keys."""

    key: Codec
    value: Codec

    def encode(self, value: Mapping[object, object]) -> list[object]:
        """Encode each pair."""
        return [[self.key.encode(key), self.value.encode(item)] for key, item in value.items()]

    def decode(self, node: list[list[object]], sizes: AxisSizes) -> dict[object, object]:
        """Decode each pair, and reject duplicate keys."""
        check_format(isinstance(node, list) and all(isinstance(pair, list) for pair in node), "pairs")
        mapping = {self.key.decode(key, sizes): self.value.decode(item, sizes) for key, item in node}
        check_format(len(mapping) == len(node), "distinct keys")
        return mapping


@dataclass(frozen=True)
class Record:
    """An instance of `record_type`, stored as {"kind": tag, key: node, ...}.

    Attributes
    ----------
    tag : str
        The record's name in the file.
    record_type : type
        The class whose attributes are stored.
    validator : callable
        Checks the invariants between the fields of a decoded instance.
    factory : callable or None
        Builds an instance from the attributes as keyword arguments. The default is `record_type`.
    fields : tuple of (attribute, key, codec)
        See `define_fields`.
    optional : tuple of str
        The attributes that are written only if they are truthy. An absent one has the factory's default.
    """

    tag: str
    record_type: type
    validator: Callable[[Any], object] = lambda record: True
    factory: Callable[..., object] | None = None
    fields: tuple[tuple[str, str, Codec], ...] = ()
    optional: tuple[str, ...] = ()

    def define_fields(self, **fields: Codec | tuple[str, Codec]) -> Self:
        """Return the record with these fields, which are written in this order.

        Each is `attribute=codec` or, if its key in the file differs, `attribute=(key, codec)`. Keys are part
        of the file format, while attributes may be renamed.
        """
        specs = {name: spec if isinstance(spec, tuple) else (name, spec) for name, spec in fields.items()}
        return replace(self, fields=tuple((name, *spec) for name, spec in specs.items()))

    def encode(self, value: object) -> dict[str, object]:
        """Encode the attributes that `fields` lists, and no others."""
        fields = [field for field in self.fields if field[0] not in self.optional or getattr(value, field[0])]
        nodes = {key: codec.encode(getattr(value, attribute)) for attribute, key, codec in fields}
        return {"kind": self.tag, **nodes}

    def decode(self, node: dict[str, object], sizes: AxisSizes) -> Any:
        """Validate the tag and the keys, build the instance, and apply `validator`."""
        fields = [field for field in self.fields if field[0] not in self.optional or field[1] in node]
        keys = {"kind", *(key for _, key, _ in fields)}
        check_format(node["kind"] == self.tag and node.keys() == keys, f"the fields of {self.tag}")
        sizes = {}  # axis names are local to a record
        values = {attribute: codec.decode(node[key], sizes) for attribute, key, codec in fields}
        record = (self.factory or self.record_type)(**values)
        check_format(self.validator(record), f"a valid {self.tag}")
        return record


@dataclass(frozen=True)
class OneOf:
    """A tagged union of `records`."""

    records: list[Record]

    def encode(self, value: object) -> dict[str, object]:
        """Encode `value` with the record of its exact type."""
        for record in self.records:
            if type(value) is record.record_type:
                return record.encode(value)
        raise InputError(f"A model file cannot store a {type(value).__name__}. Use pickle for this model.")

    def decode(self, node: dict[str, object], sizes: AxisSizes) -> object:
        """Decode `node` with the record of its tag."""
        return {record.tag: record for record in self.records}[str(node["kind"])].decode(node, sizes)
