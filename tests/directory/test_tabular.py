from datetime import date, datetime
from decimal import Decimal

import pytest

from tests.directory.support import workbook
from tests.support.world import refused
from workflows.directory import grids, tabular


def column(*cells):
    return tabular.Column(cells, lambda index: f"Cell {index + 1}")


@pytest.mark.parametrize(
    "content",
    [
        "code,name,amount\n0042,Zoë,1234.5\n7,Ann,20\n".encode(),
        "\ufeffCODE;Name ;Amount\r\n0042;Zoë;1.234,50\r\n\r\n;;\r\n7;Ann;20\r\n".encode(),
        'Report\nPrinted:,today\n\ncode,name,amount\n0042,Zoë,"€1,234.50"\n7,Ann,€20\n'.encode("cp1252"),
        "code\tname\tamount\n0042\tZoë\t1 234,5\ncode\tname\tamount\n7\tAnn\t20,-\n".encode("utf-16"),
        'sep=;\ncode;name;amount\n="0042";Zoë;1234,5\n7;Ann;20\n'.encode(),
        workbook(
            ["Report"], [], ["Code", "Name", "Amount"], [42, "Zoë", 1234.5], [7, "Ann", 20], formats={"A4": "0000"}
        ),
    ],
    ids=["clean", "semicolons", "title", "unicode-text", "declared", "xlsx"],
)
def test_a_file_reads_the_same_however_it_was_saved(content):
    columns = tabular.read(content).columns
    assert list(columns) == ["code", "name", "amount"]
    assert (columns["code"].texts(), columns["name"].texts()) == (["0042", "7"], ["Zoë", "Ann"])
    assert columns["amount"].numbers() == [Decimal("1234.5"), 20]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n1,\x002\n", "not readable"),
        (b'a,b\n1,"2\n3,4\n', "Row 2 has a stray"),
        (b"a,A\n1,2\n", "Cell B1: there are two columns named a"),
        (b"a,b\n1,2\n3,4,5\n", "Cell C3 has a value"),
        (b"a,b\nx,2\nTotal:,2\n", "Row 3 looks like a total"),
        (b"PK\x03\x04 broken", "damaged"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(content, cause):
    with refused("invalid", cause):
        tabular.read(content, ["a", "b"])


def test_limits_are_named(settings):
    settings.SIGNOFF_LIMITS = {"upload_bytes": 100}
    with refused("too_large", "100 bytes"):
        tabular.read(b"a" * 101)
    with refused("too_large", "20 cells"):
        tabular.read(b"a,b\n" * 11)


def test_a_column_tells_how_to_read_its_doubtful_cells():
    assert column("1,500", "2.25").numbers() == [1500, Decimal("2.25")]
    assert column("1,500", "2,25", "", "(3)").numbers() == [Decimal("1.5"), Decimal("2.25"), None, -3]
    assert column("01/02/2027", "13/02/2027").dates() == [date(2027, 2, 1), date(2027, 2, 13)]
    assert column("01/02/2027", "2/13/27", "3 Mar 2027").dates() == [date(2027, *d) for d in ((1, 2), (2, 13), (3, 3))]
    assert column("Yes", "FALSE", "", True).booleans() == [True, False, None, True]


@pytest.mark.parametrize(
    ("reader", "cells", "cause"),
    [
        ("numbers", ["20", "1,500"], "Cell 2: “1,500” can be read in two ways"),
        ("numbers", ["ABC123"], "not a number"),
        ("numbers", ["0042"], "starts with a zero"),
        ("numbers", ["EUR 5", "USD 5"], "Cell 2.*another currency"),
        ("numbers", ["9" * 100], "not a number"),
        ("dates", ["01/02/2027"], "2027-01-02 or 2027-02-01"),
        ("dates", ["2027-02-30"], "not a date"),
        ("booleans", ["maybe"], "not yes or no"),
        ("texts", ["#N/A"], "formula's error"),
    ],
)
def test_a_doubtful_cell_is_named(reader, cells, cause):
    with refused("invalid", cause):
        getattr(column(*cells), reader)()


def test_a_spreadsheet_keeps_its_types_and_loses_its_binary_noise():
    columns = tabular.read(workbook(["day", "sum"], [datetime.fromisoformat("2027-02-01"), 0.1 + 0.2])).columns
    assert (columns["day"].dates(), columns["sum"].numbers()) == ([date(2027, 2, 1)], [Decimal("0.3")])


def test_a_short_utf8_file_is_not_taken_for_another_encoding():
    (rows,) = grids.read("From,To,Department,Approver 1,Approver 2\n0,€10,All,Manager\n$11,,All,Finance".encode())
    assert rows[1][1][1] == "€10"
