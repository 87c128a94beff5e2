import pytest

from vrmfuzzy.tables.io.reader import read_table
from vrmfuzzy.tables.options import ReadOptions


@pytest.fixture
def read_content(tmp_path):
    """Read text or bytes as a table, from a file without a suffix. Options are keyword arguments."""

    def write_and_read(content, **options):
        (path := tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options))

    return write_and_read
