"""CDS machine-readable and IPAC tables give their values, units and nulls."""

import numpy as np
import pytest

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError

RULE = "-" * 80
CDS = f"""Title: Photometry
{"=" * 80}
Byte-by-byte Description of file: table1.txt
{RULE}
   Bytes Format Units  Label  Explanations
{RULE}
   1-  4 A4     ---    Name   Identifier, whose description
                              continues here
   6- 10 F5.2   mag    Vmag   ?=99 Magnitude (1)
  12- 15 I4     km/s   RV     *?=-999 Velocity
      17 A1     ---    ---    [:] Flag
      19 A1     ---    ---    [*] Flag
{RULE}
Note (1): Johnson.
{RULE}
HD 1 12.50   30 : *
HD 2 99.00 -999

HD 3         -4
"""
IPAC = r"""\fixlen = T
\ A comment
|id                 |ra    |band|
|long               |double|char|
|                   |deg   |    |
|null               |-99   |null|
 1234567890123456789  40.25    J
                null    -99 null
                   7    1e1  K s
"""


def test_cds_table_is_read(read_content):
    table = read_content(CDS)
    assert list(table.cells) == ["Name", "Vmag", "RV", "---", "---.1"]
    assert table.cells["Name"].to_dict() == {16: "HD 1", 17: "HD 2", 19: "HD 3"}
    np.testing.assert_array_equal(table.columns[1].numbers.values, [12.5, np.nan, np.nan])
    np.testing.assert_array_equal(table.columns[2].numbers.values, [30, np.nan, -4])
    assert [column.metadata.unit for column in table.columns] == ["", "mag", "km / s", "", ""]


def test_ipac_table_is_read(read_content):
    table = read_content(IPAC)
    assert table.cells["id"].to_dict() == {7: 1234567890123456789, 8: "", 9: 7}
    np.testing.assert_array_equal(table.cells["ra"], [40.25, np.nan, 10])
    assert list(table.cells["band"]) == ["J", "", "K s"]
    assert [column.metadata.unit for column in table.columns] == ["", "deg", ""]


@pytest.mark.parametrize("types", ["", "|-r-|--i|\n"])
def test_ipac_header_may_omit_lines(read_content, types):
    cells = read_content(f"|  x|  y|\n{types} 1.5   2\n").cells
    assert cells.to_dict("list") == {"x": [1.5], "y": [2]}


@pytest.mark.parametrize("footer", ["", "# Source: own work\n"])
def test_text_delimited_by_bars_is_not_ipac(read_content, footer):
    assert "IPAC" not in read_content(f"|x|y|\n|1.5|2|\n|2.5|3|\n{footer}").notes[0]


def test_invalid_number_is_located(read_content):
    with pytest.raises(InputError, match=r"line 16, column 'Vmag': '12\.x0' is not a number"):
        read_content(CDS.replace("12.50", "12.x0")).columns[1].check_numeric()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (IPAC.replace("  40.25", "-140.25"), "line 7: a value extends below"),
        (IPAC.replace("|deg   |    |", "|"), "not a readable IPAC table"),
        (CDS.partition("HD 1")[0], "empty"),
        (IPAC.partition(" 123")[0], "empty"),
        (CDS.partition("HD 1")[0] + "(End)  A. Author", "ReadMe"),
        (CDS.replace("   1-  4 A4", "no columns"), "not a readable CDS table"),
    ],
)
def test_invalid_table_is_rejected(read_content, content, message):
    with pytest.raises(InputError, match=message):
        read_content(content)


@pytest.mark.parametrize("content", [CDS, IPAC], ids=["CDS", "IPAC"])
def test_cell_limit_is_enforced(read_content, monkeypatch, content):
    monkeypatch.setattr(limits, "MAX_CELLS", 8)
    with pytest.raises(InputError, match="more cells than the limit"):
        read_content(content)
