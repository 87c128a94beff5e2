"""The numba cache key covers every file whose functions or constants are compiled into a loop.

If it omitted one, numba would keep running the old machine code after that file is edited.
"""

import ast
import re
import shutil
from functools import cache
from pathlib import Path

import pytest

from vrmfuzzy._numba import jit

PACKAGE_DIRECTORY = Path(jit.__file__).parents[1]
JIT_DECORATOR = re.compile(r"\b(compile_(inline|fastmath|nogil)|overload_for_simd|intrinsic)\b")


def find_module_path(root, module_name):
    """Return the source file of a module under the directory `root`, or None if there is none."""
    stem = root.joinpath(*module_name.split("."))
    return next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)


@cache
def parse_file(path):
    return ast.parse(path.read_bytes())


def iter_compiled_functions(path):
    """Yield the functions in `path` that have a JIT decorator or are passed to one."""
    nodes = list(ast.walk(parse_file(path)))
    calls = [node for node in nodes if isinstance(node, ast.Call) and node.args]
    passed = {ast.unparse(call.args[0]) for call in calls if JIT_DECORATOR.search(ast.unparse(call.func))}
    for node in nodes:
        if isinstance(node, ast.FunctionDef):
            decorators = " ".join(map(ast.unparse, node.decorator_list))
            if node.name in passed or JIT_DECORATOR.search(decorators):
                yield node


def iter_references(root, path, node):
    """Yield (path, global name) for each name in `node`, and for each attribute of an imported module."""
    modules = {}
    for statement in parse_file(path).body:
        for alias in statement.names if isinstance(statement, ast.Import | ast.ImportFrom) else ():
            prefix = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
            modules[alias.asname or alias.name] = find_module_path(root, prefix + alias.name)
    # The annotations in a function's signature are not compiled.
    for statement in [*node.args.defaults, *node.body] if isinstance(node, ast.FunctionDef) else [node]:
        for child in ast.walk(statement):
            if isinstance(child, ast.Name):
                yield path, child.id
            elif isinstance(child, ast.Attribute) and (module_path := modules.get(ast.unparse(child.value))):
                yield module_path, child.attr


def iter_dependencies(root, path, name):
    """Yield the references of each top-level statement in `path` that defines or imports `name`."""
    for statement in parse_file(path).body:
        if isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                if (alias.asname or alias.name) != name:
                    continue
                is_submodule = find_module_path(root, f"{statement.module}.{alias.name}")
                if not is_submodule and (module_path := find_module_path(root, statement.module)):
                    yield module_path, alias.name
        elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
            if statement.name == name:
                yield from iter_references(root, path, statement)
        elif any(
            isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id == name
            for node in ast.walk(statement)
        ):
            yield from iter_references(root, path, statement)


def find_compiled_files(package_directory):
    """Return the files that define a compiled function, or a global that one uses directly or indirectly."""
    root, pending = package_directory.parent, set()
    for path in package_directory.rglob("*.py"):
        for function in iter_compiled_functions(path):
            pending |= {(path, function.name), *iter_references(root, path, function)}
    visited = set()
    while pending:
        visited |= pending
        pending = {reference for item in pending for reference in iter_dependencies(root, *item)} - visited
    return {path for path, _ in visited}


def test_cache_key_covers_all_compiled_files():
    compiled_files = find_compiled_files(PACKAGE_DIRECTORY)
    expected = {"_numba/simd.py", "kernels/formulas.py", "kernels/loops.py", "neighbors/search.py"}
    assert {PACKAGE_DIRECTORY / name for name in expected} <= compiled_files
    assert compiled_files - jit._read_jit_sources().keys() == set()


@pytest.mark.parametrize(
    ("header", "expression"),
    [
        ("from package.constants import SIZE", "SIZE"),
        ("from package import constants", "constants.SIZE"),
        ("import package.constants", "package.constants.SIZE"),
        ("from package.constants import SIZE\nDOUBLE_SIZE = 2 * SIZE", "DOUBLE_SIZE"),
    ],
)
def test_dependency_search_finds_imported_constants(tmp_path, header, expression):
    (package := tmp_path / "package").mkdir()
    (package / "constants.py").write_text("SIZE = 4")
    (package / "unused.py").write_text("SIZE = 5")
    (package / "loop.py").write_text(f"{header}\n@compile_nogil\ndef get_size():\n    return {expression}")
    assert find_compiled_files(package) == {package / "loop.py", package / "constants.py"}


@pytest.mark.parametrize(("name", "is_compiled"), [("kernels/formulas.py", True), ("metrics.py", False)])
def test_cache_key_changes_only_with_compiled_files(tmp_path, monkeypatch, name, is_compiled):
    original_key = jit._compute_cache_key()
    copy = shutil.copytree(PACKAGE_DIRECTORY, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    (copy / name).write_bytes((copy / name).read_bytes() + b"# edited\n")
    monkeypatch.setattr(jit, "__file__", str(copy / "_numba" / "jit.py"))
    assert (jit._compute_cache_key.__wrapped__() != original_key) == is_compiled
