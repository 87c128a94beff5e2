"""Decorators with the numba options and the disk cache that all compiled loops share."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import FunctionType
from typing import Any, NoReturn, cast

import numpy as np
from numba import config, njit
from numba.core.caching import FunctionCache
from numba.extending import overload, register_jitable
from numpy import ndarray

from vrmfuzzy._numba.simd import get_lane_count
from vrmfuzzy.exceptions import InputError

# Callers allocate all arrays, so the loops need no atomic reference counts, which threads would contend for.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def compile_inline[F: Callable[..., Any]](function: F) -> F:
    """Let compiled loops inline `function`. A call from Python still runs the Python body."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def compile_fastmath[F: Callable[..., Any]](function: F) -> F:
    """Let compiled loops call `function`, and let the compiler reorder its sums to vectorize them."""
    return register_jitable(fastmath={"reassoc", "contract", "nsz"}, **_OPTIONS)(function)


def overload_for_simd[F: Callable[..., Any]](array_function: Callable[[Any], Any]) -> Callable[[F], F]:
    """Return a decorator whose function runs in compiled loops, while Python calls `array_function`."""

    def decorate(simd_function: F) -> F:
        def call_on_array(x: Any) -> Any:
            return array_function(x)

        options = {"forceinline": True, **_OPTIONS}
        overload(call_on_array, jit_options=options, strict=False)(lambda x: simd_function)
        return cast(F, call_on_array)

    return decorate


def compile_nogil[F: Callable[..., Any]](function: F, *closure_functions: Any) -> F:
    """Compile `function` on first use, to run without the GIL, and cache the machine code on disk.

    `closure_functions` are the functions that it closes over. Their names distinguish its cache files.
    """
    if config.DISABLE_JIT:
        return cast(F, _raise_jit_disabled)
    # numba invalidates its cache only when the function's file changes, which overlooks inlined code and
    # constants from other files. It names cache files after `__qualname__`, so that includes their hash.
    names = [item.__name__ for item in (function, *closure_functions)]
    cast(FunctionType, function).__qualname__ = "_".join([*names, _compute_cache_key()])
    dispatcher = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No cache directory is writable.
        dispatcher._cache = _FaultTolerantCache(function)  # `cache=True` sets the same attribute.
    return dispatcher


def as_c_float64(values: ndarray) -> ndarray:
    """Return `values` as a writable C-contiguous float64 array. Another type would cause a recompilation."""
    return np.require(values, np.float64, ("C", "W"))


def _raise_jit_disabled(*args: Any) -> NoReturn:
    raise InputError("vrmfuzzy's loops run only when compiled. Unset NUMBA_DISABLE_JIT.")


class _FaultTolerantCache(FunctionCache):
    """A cache for which a corrupt file or a full disk causes a recompilation instead of an exception."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # Unpickling a corrupt file can raise any exception.
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            try:
                super().save_overload(signature, result)
            except Exception:  # Saving reads the index file first, so replace a corrupt one.
                self.flush()
                super().save_overload(signature, result)


def _read_jit_sources() -> dict[Path, bytes]:
    """Return the contents of the package's files that contain "numba", as every import of `_numba` does.

    These must include each file whose functions or constants are compiled into a loop.
    tests/_numba/test_cache_key.py checks that.
    """
    paths = sorted(Path(__file__).parents[1].rglob("*.py"))
    return {path: source for path in paths if b"numba" in (source := path.read_bytes())}


@cache
def _compute_cache_key() -> str:
    digest = sha256(b"".join(_read_jit_sources().values())).hexdigest()
    return f"{digest[:10]}_{get_lane_count('float32')}"
