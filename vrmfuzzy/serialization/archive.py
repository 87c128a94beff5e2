"""Storage of a tree of JSON values and arrays as a zip archive of one JSON document and .npy files."""

import json
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from math import prod
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from vrmfuzzy import limits
from vrmfuzzy._utils.files import write_atomically
from vrmfuzzy._utils.unique import find_unique_rows

_DOCUMENT_NAME = "model.json"
_NPY_HEADER_BYTES = 128
_MIN_POOLED_COLUMNS = 3  # a narrower row is hardly larger than its index


class ModelTooLargeError(Exception):
    """The unpacked model exceeds `limits.MAX_MODEL_BYTES`."""


@dataclass(frozen=True)
class PooledRows:
    """A matrix whose rows may recur in other matrices, as the support vectors of several SVMs do.

    The distinct rows of all such matrices of equal width are stored once, and each matrix as row indices.
    """

    values: np.ndarray


def write_archive(tree: object, path: Path) -> None:
    """Write `tree` to `path` atomically. Its leaves are JSON values, arrays and `PooledRows`."""
    arrays: dict[str, np.ndarray] = {}
    pools: dict[int, dict[str, np.ndarray]] = {}  # by width, and then by the file name of the row indices

    def register_array(array: np.ndarray | PooledRows) -> object:
        name = f"arrays/{len(arrays)}.npy"
        arrays[name] = values = array.values if isinstance(array, PooledRows) else array
        if not isinstance(array, PooledRows) or values.shape[1] < _MIN_POOLED_COLUMNS or not len(values):
            return {"array": name}
        pools.setdefault(values.shape[1], {})[name] = values
        return {"pool": f"pools/{values.shape[1]}.npy", "rows": name}

    text = json.dumps(tree, indent=1, default=register_array)
    unpooled_bytes = _count_bytes(arrays)
    for width, matrices in pools.items():
        rows = np.concatenate(list(matrices.values()))
        unique, inverse = find_unique_rows(rows)
        ends = np.cumsum([len(matrix) for matrix in matrices.values()])
        arrays |= dict(zip(matrices, np.split(inverse, ends[:-1]), strict=True))
        arrays[f"pools/{width}.npy"] = rows[unique]
    if len(text) + max(unpooled_bytes, _count_bytes(arrays)) > limits.MAX_MODEL_BYTES:
        raise ModelTooLargeError
    with write_atomically(path) as temporary_path, ZipFile(temporary_path, "w") as archive:
        archive.writestr(ZipInfo(_DOCUMENT_NAME), text)  # ZipInfo's fixed date makes the bytes reproducible
        for name, array in arrays.items():
            with archive.open(ZipInfo(name), "w") as member:
                npy.write_array(member, np.ascontiguousarray(array), version=(1, 0), allow_pickle=False)


def _count_bytes(arrays: dict[str, np.ndarray]) -> int:
    return sum(array.nbytes + _NPY_HEADER_BYTES for array in arrays.values())


def read_archive(file: BinaryIO) -> dict[str, object]:
    """Return the stored tree, with each array reference replaced by its array."""
    with ZipFile(file) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.MAX_MODEL_BYTES:
            raise ModelTooLargeError
        unread, remaining_bytes = set(archive.namelist()), limits.MAX_MODEL_BYTES

        def read_member(name: str) -> np.ndarray:
            unread.remove(name)  # a second read raises KeyError, so the size limit also bounds the memory
            return _parse_npy(archive.read(name))

        read_pool = cache(read_member)

        def resolve_reference(node: dict[str, str]) -> object:
            nonlocal remaining_bytes
            if node.keys() != {"pool", "rows"}:
                return read_member(node["array"]) if node.keys() == {"array"} else node
            pool, indices = read_pool(node["pool"]), read_member(node["rows"])
            if (remaining_bytes := remaining_bytes - indices.size * pool[:1].nbytes) < 0:
                raise ModelTooLargeError
            return pool.take(indices, axis=0)

        return json.loads(archive.read(_DOCUMENT_NAME), object_hook=resolve_reference)


def _parse_npy(data: bytes) -> np.ndarray:
    """Parse a .npy file. Unlike `numpy.load`, this does not allocate the size that the header claims."""
    stream = BytesIO(data)
    npy.read_magic(stream)
    shape, _, dtype = npy.read_array_header_1_0(stream)
    return np.frombuffer(data, dtype, prod(shape), stream.tell()).reshape(shape).copy()
