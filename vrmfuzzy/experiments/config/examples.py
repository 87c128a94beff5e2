"""The example configs and data that `vrm init` writes."""

from pathlib import Path

import vrmfuzzy
from vrmfuzzy._utils.files import write_atomically


def write_examples(destination: Path) -> tuple[list[Path], list[Path]]:
    """Copy the examples. Return the paths written, and those skipped because the user has changed them."""
    package = Path(vrmfuzzy.__file__).parent
    # The examples are inside the package in a wheel, and next to it in a checkout.
    root = package / "examples" if (package / "examples").is_dir() else package.parent
    sources = [path for name in ("configs", "data") for path in sorted((root / name).rglob("*.*"))]
    written, skipped = [], []
    for source in (path for path in sources if path.suffix != ".pyc"):  # pip compiles the example plugin.
        path, content = destination / source.relative_to(root), source.read_bytes()
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with write_atomically(path) as temporary_path:
                temporary_path.write_bytes(content)
            written.append(path)
        elif not path.is_file() or path.read_bytes() != content:
            skipped.append(path)
    return written, skipped
