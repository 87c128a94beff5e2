import pytest

from vrmfuzzy.tables.dataset import load_table
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions


@pytest.fixture
def load(tmp_path):
    """Load text, bytes or a dict of columns as a table whose target is "y". Options are keyword arguments."""

    def load_content(content, name="table.csv", **options):
        if isinstance(content, dict):
            rows = [content, *zip(*content.values(), strict=True)]
            content = "".join(",".join(map(str, row)) + "\n" for row in rows)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        read_options = {key: options.pop(key) for key in vars(ReadOptions()) if key in options}
        return load_table(path, ReadOptions(**read_options), ColumnOptions(**{"target": "y"} | options))

    return load_content
