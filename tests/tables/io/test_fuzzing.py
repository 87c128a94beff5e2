"""For any file content, the reader returns a table or raises InputError."""

import csv
import gzip
import io
import os
import re
import signal
import sys
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table as AstropyTable
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.tables.io.reader import read_table
from vrmfuzzy.tables.options import ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "150")),
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

MEMORY_LIMIT_BYTES = 2_000_000_000
TIME_STAMP = pd.Timestamp("2024-01-02")
HEADER = ["x", "x_err", "site", "y"]
NUMBERS = ["", " ", "0", "1", "2", "3.5", "1.234", "9" * 30, "NA", "nan", "001", "45%", "$2", "999", "٣"]
NUMBERS += ["<1", ">2", "bdl", "1 ± 2", "1.5(3)", "1-2", "<0", "inf"]
EDGE_CASES = ["-3.5", "(2)", "1,5", "1e400", "True", "a", "x", "y", "x_err", "id", "Total", '"', '"a\nb"']
EDGE_CASES += ["2024-01-02", "1:2", "\0", "\ufeff", "2 mm", "<", "(1 ± 2)e999"]
CELLS = st.sampled_from(NUMBERS + EDGE_CASES) | st.text(max_size=3)
SEPARATORS = st.sampled_from(",;\t|")
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "decimal": st.sampled_from(".,"),
        "missing": st.tuples(CELLS),
        "task": st.sampled_from(["regression", "classification"]),
    },
)


@pytest.fixture(autouse=True)
def resource_limits():
    """Limit memory and CPU time, so that excessive use fails the test and does not exhaust the machine."""
    if sys.platform != "linux":
        yield
        return
    import resource

    def fail_on_timeout(*_):
        pytest.fail("the reader exceeded the CPU time limit")

    used_bytes = 1024 * int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    previous_limits = resource.getrlimit(resource.RLIMIT_DATA)
    previous_handler = signal.signal(signal.SIGVTALRM, fail_on_timeout)
    resource.setrlimit(resource.RLIMIT_DATA, (used_bytes + MEMORY_LIMIT_BYTES, previous_limits[1]))
    signal.setitimer(signal.ITIMER_VIRTUAL, fuzz.max_examples)  # One second per example.
    yield
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, previous_handler)
    resource.setrlimit(resource.RLIMIT_DATA, previous_limits)


def make_valid_rows():
    return [
        [f"{row * 7 % 11}.5", f"0.{row % 3 + 1}", "pq"[row % 2], f"{row * 5 % 7}.25"] for row in range(12)
    ]


def join_rows(rows, separator):
    return "\n".join(map(separator.join, rows))


@st.composite
def draw_spliced_bytes(draw):
    """Draw a valid file with a few bytes replaced."""
    content = join_rows([HEADER, *make_valid_rows()], draw(SEPARATORS)).encode()
    index = draw(st.integers(0, len(content) - 1))
    if draw(st.integers(0, 2)) == 2:
        added = draw(st.binary(max_size=2) | st.text('.,;: \t"\ny-e#', max_size=2).map(str.encode))
    else:
        added = draw(st.text("0123456789", min_size=1, max_size=3)).encode()
    removed = content[index : index + 1].isalnum()
    return content[:index] + added + content[index + removed :], {"target": "4"}


@st.composite
def draw_unusual_cells(draw):
    """Draw a table in which up to 8 cells are unusual numbers, and up to one is arbitrary."""
    rows, positions = make_valid_rows(), st.tuples(st.integers(0, 11), st.integers(0, 3))
    for row, column in draw(st.lists(positions, max_size=8)):
        rows[row][column] = draw(st.sampled_from(NUMBERS))
    for row, column in draw(st.lists(positions, max_size=1)):
        rows[row][column] = draw(CELLS)
    return join_rows([HEADER, *rows], draw(SEPARATORS)), draw(OPTIONS)


@st.composite
def draw_unusual_layouts(draw):
    """Draw a table with arbitrary lines above it, and up to one inside or below it."""
    lines, rows = st.lists(CELLS, max_size=4), make_valid_rows()
    above, options = draw(st.lists(lines, max_size=3)), {"target": "4"}
    if draw(st.integers(0, 3)) == 3:
        rows.insert(draw(st.integers(0, len(rows))), draw(lines))
    if draw(st.booleans()):
        options |= {"skip_rows": len(above), "no_header": draw(st.booleans())}
    header = [] if options.get("no_header") else [HEADER]
    return join_rows([*above, *header, *rows], draw(SEPARATORS | st.just(" "))), options


def make_valid_frame():
    return pd.read_csv(io.StringIO(join_rows([HEADER, *make_valid_rows()], ",")))


@cache
def make_valid_file(kind):
    if kind == "parquet":
        return make_valid_frame().to_parquet(compression=None)
    if kind == "xlsx":
        make_valid_frame().to_excel(buffer := io.BytesIO(), index=False)
        return buffer.getvalue()
    if kind in ("stata114", "stata118"):
        frame = make_valid_frame().astype({"site": "category"})
        frame.to_stata(
            buffer := io.BytesIO(), write_index=False, version=int(kind[-3:]), time_stamp=TIME_STAMP
        )
        return buffer.getvalue()
    if kind in ("ipac", "mrt"):
        AstropyTable.from_pandas(make_valid_frame()).write(text := io.StringIO(), format=f"ascii.{kind}")
        return text.getvalue().encode()
    if kind == "libsvm":
        return "".join(f"{y} 1:{x} 3:{error}\n" for x, error, _, y in make_valid_rows()).encode()
    types = ["numeric", "numeric", "{p,q}", "numeric"]
    head = ["@relation r", *map("@attribute {} {}".format, HEADER, types, strict=False), "@data"]
    return "\n".join(
        [*(head if kind == "arff" else [",".join(HEADER)]), join_rows(make_valid_rows(), ",")]
    ).encode()


@st.composite
def corrupt_bytes(draw, content):
    """Draw `content` with one byte changed or replaced by a huge number, and sometimes truncated."""
    index = draw(st.integers(0, len(content) - 1))
    added = st.binary(max_size=1) | st.sampled_from(
        [b"0", b"7", b"9999999999", b"\xff\xff\xff\x7f", b"{", b"%"]
    )
    return content[:index] + draw(added) + content[index + 1 :] * (draw(st.integers(0, 9)) < 9)


@st.composite
def draw_corrupted_file(draw, kind):
    """Draw a corrupted file. gzip and xlsx have checksums, so their payloads are corrupted as well."""
    if kind == "xlsx" and draw(st.integers(0, 3)) < 3:
        corrupted_part = draw(
            st.sampled_from(["xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/styles.xml"])
        )
        with ZipFile(io.BytesIO(make_valid_file(kind))) as old, ZipFile(buffer := io.BytesIO(), "w") as new:
            for name in old.namelist():
                new.writestr(
                    name, draw(corrupt_bytes(old.read(name))) if name == corrupted_part else old.read(name)
                )
        return buffer.getvalue()
    if kind == "gzip":
        content = make_valid_file(draw(st.sampled_from(["csv", "arff", "parquet"])))
        return draw(
            corrupt_bytes(gzip.compress(content, mtime=0)) | corrupt_bytes(content).map(gzip.compress)
        )
    return draw(corrupt_bytes(make_valid_file(kind)))


def try_load(load, content, **options):
    """Return whether `content` loads. Assert that the table is valid, or that the error names the file."""
    try:
        table = load(content, **options)
    except InputError as error:
        assert error.file.name == "table.csv"
        return False
    encoded = table.encoder().fit_transform(table.features)
    assert len(encoded) == len(table.target) >= 2
    assert not np.isinf(encoded).any()
    assert table.features.index.is_unique and table.target_name not in table.features
    return True


@pytest.mark.parametrize("strategy", [draw_spliced_bytes, draw_unusual_cells, draw_unusual_layouts])
def test_corrupted_csv_loads_or_raises_input_error(load, strategy):
    outcomes = []

    @fuzz
    @given(strategy())
    def run_example(file):
        outcomes.append(try_load(load, file[0], **file[1]))

    run_example()
    assert 0.5 < np.mean(outcomes) < 1, "most examples must load, and some must raise InputError"


@pytest.mark.parametrize(
    "kind",
    ["gzip", "parquet", "arff", "libsvm", "xlsx", "stata114", "stata118", "ipac", "mrt"],
)
def test_corrupted_file_of_any_format_loads_or_raises_input_error(load, kind):
    outcomes = []

    @fuzz
    @given(draw_corrupted_file(kind))
    def run_example(content):
        outcomes.append(try_load(load, content, target=None if kind == "libsvm" else "y"))

    run_example()
    assert 0.05 < np.mean(outcomes) < 1, "some examples must load, and some must raise InputError"


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (b"\n", "more lines"),
        (b"1,2\r", "more lines"),
        (b",", "line 2: the line exceeds"),
        (b"1:1 ", "the line exceeds"),
    ],
)
def test_gzip_bomb_is_rejected_within_resource_limits(load, pattern, message):
    content = gzip.compress(b"x,y\n") + gzip.compress(pattern * (10**7 // len(pattern))) * 190
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_parquet_text_without_dictionary_is_read_and_size_checked(load, encoding, monkeypatch):
    write_options = {"use_dictionary": False, "column_encoding": {"site": encoding}}
    assert (
        list(load(make_valid_frame().to_parquet(**write_options), target="y").features["site"])
        == ["p", "q"] * 6
    )
    monkeypatch.setattr(limits, "MAX_TABLE_BYTES", 50_000)
    with pytest.raises(InputError, match="limit of 50,000 bytes"):
        load(make_valid_frame().assign(site="a" * 10_000).to_parquet(**write_options), target="y")


@fuzz
@given(st.binary(max_size=40) | st.text('01.,;: \t"\ny-e#', max_size=60), st.booleans())
def test_random_content_raises_only_input_error(load, content, no_header):
    try_load(load, content, no_header=no_header, target="1")


@fuzz
@given(st.lists(st.text('ab ;\t"\n=é', max_size=6).map(str.strip), min_size=1, max_size=6))
def test_cells_written_by_the_csv_module_round_trip(tmp_path, cells):
    text = io.StringIO()
    csv.writer(text).writerows([("x", "text", "y"), *((row, cell, 1.5) for row, cell in enumerate(cells))])
    (tmp_path / "table.csv").write_bytes(text.getvalue().encode())
    assert list(read_table(tmp_path / "table.csv", ReadOptions()).cells["text"]) == cells
