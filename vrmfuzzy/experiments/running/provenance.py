"""Hashes and versions of what a result depends on: config, data, source code, plugins and libraries."""

from functools import cache
from hashlib import file_digest, sha256
from importlib.metadata import version
from pathlib import Path
from platform import python_version

import vrmfuzzy
from vrmfuzzy.experiments.config.loading import Config

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "cvxpy", "osqp", "pandas", "matplotlib")


@cache
def compute_source_hash() -> str:
    """Return a hash of the package's source, which changes even when the version number does not."""
    paths = sorted(Path(vrmfuzzy.__file__).parent.rglob("*.py"))
    return sha256("".join(path.read_text("utf-8") for path in paths).encode()).hexdigest()[:16]


@cache
def get_versions() -> dict[str, str]:
    """Return the versions of this package, of Python and of the libraries, as recorded in run.json."""
    versions = {"vrmfuzzy": vrmfuzzy.__version__, "code": compute_source_hash(), "python": python_version()}
    return versions | {library: version(library) for library in _LIBRARIES}


def compute_fingerprint(config: Config) -> str:
    """Return a hash of all inputs of the trials. Checkpointed trials are reused only if it matches."""
    options, code = config.options, (get_versions(), sorted(config.plugins.digests.items()))
    digest = sha256(repr((code, options.seed, options.folds, config.metric_names, config.settings)).encode())
    for path in config.data_files:
        with path.open("rb") as file:
            digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()
