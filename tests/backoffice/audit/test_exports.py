import csv
import io
from datetime import UTC, datetime

import openpyxl
import pytest
from lxml import etree
from openpyxl.utils.escape import unescape

from tests.backoffice.audit.support import command
from tests.support.world import approve, events
from workflows.audit.models import Change
from workflows.backoffice.audit import sheets

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "\n=1", "\uff1d1"]


def from_csv(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def workbook(chunks):
    return openpyxl.load_workbook(io.BytesIO(b"".join(chunks)))


def test_no_text_begins_a_formula_in_csv():
    plain = ["a=1", 'say "x",\n1', "a; b", "Zoë"]
    rows = from_csv(b"".join(sheets.as_csv(["h"], [[text] for text in FORMULAS + plain])))
    assert [text for (text,) in rows[1:]] == [
        "'" + text.replace("\r=", "\r'=").replace("\n=", "\n'=") for text in FORMULAS
    ] + plain


def test_no_cell_is_a_formula_where_semicolons_separate():
    text = b"".join(sheets.as_csv(["h", "i"], [["", "a;=1+1; @b\n-2"]])).decode("utf-8-sig")
    assert text.endswith("\"a;'=1+1;' @b\n'-2\"\r\n")


def test_a_workbook_holds_text_as_text():
    texts = [*FORMULAS, "<&>", "bell\x07", "_x0041_", "😀"]
    at = datetime(2027, 1, 2, 3, 4, 5, tzinfo=UTC)
    _header, first, second = workbook(sheets.as_xlsx(["h"], [texts, [at, 7, None, "😀" * 20_000]])).active.rows
    assert [(cell.data_type, unescape(cell.value)) for cell in first] == [("s", text) for text in texts]
    assert [cell.value for cell in second[:4]] == [at.replace(tzinfo=None), 7, None, "😀" * 16_383 + "…"]


@pytest.mark.parametrize(("count", "sizes"), [(0, [1]), (2, [3]), (5, [3, 3, 2])])
def test_a_full_sheet_goes_on_in_the_next(monkeypatch, count, sizes):
    monkeypatch.setattr(sheets, "SHEET_ROWS", 3)
    book = workbook(sheets.as_xlsx(["h"], ([number] for number in range(count))))
    assert [sheet.max_row for sheet in book] == sizes
    assert [value for sheet in book for (value,) in list(sheet.values)[1:]] == list(range(count))


@pytest.mark.parametrize("write", [sheets.as_csv, sheets.as_xlsx])
def test_the_first_bytes_leave_before_the_last_row_is_read(write):
    rows = iter([number] for number in range(10_000))
    chunks = write(["h"], rows)
    assert next(chunks) + next(chunks)
    assert next(rows)[0] < 2000


def test_the_command_exports_every_event_and_change(office, run, tmp_path):
    approve(office.purchase(entity_id="=7"), "manager", office.manager, comment="=cmd|' /c calc'!A0")
    rows = list(csv.DictReader(io.StringIO(command("export_audit")[1].removeprefix("\ufeff"))))
    assert [row["type"] for row in rows if row["instance"] == run.id] == [event.type for event in events(run)]
    assert len([row for row in rows if row["subject"]]) == Change.objects.count()

    options = "--person", "manager", "--type", "decided", "--workflow", "PurchaseApproval", "--company", "acme"
    assert command("export_audit", tmp_path / "a.csv", *options) == (0, "")
    assert [(row[5], row[12]) for row in from_csv((tmp_path / "a.csv").read_bytes())[1:]] == [
        ("", "Looks right"),
        ("'=7", "'=cmd|' /c calc'!A0"),
    ]
    command("export_audit", tmp_path / "a.XLSX", *options)
    cell = openpyxl.load_workbook(tmp_path / "a.XLSX").active["M3"]
    assert (cell.data_type, cell.value) == ("s", "=cmd|' /c calc'!A0")
    assert command("export_audit", "--until", "2001-01-01")[1].count("\n") == 1


def test_xes_has_whole_cases_of_what_people_and_actions_did(office, run):
    office.purchase(entity_id="<x>")
    log = etree.fromstring(command("export_audit", "--format", "xes", "--person", "finance")[1].encode())
    (trace,) = log.findall("{*}trace")
    steps = [{each.get("key"): each.get("value") for each in event} for event in trace.findall("{*}event")]
    assert trace[0].get("value") == run.id
    assert [(step["concept:name"], step["org:resource"], step.get("outcome")) for step in steps[:3]] == [
        ("start", "alice", None),
        ("manager", "manager", "Approve"),
        ("finance", "finance", "Approve"),
    ]
    assert len(etree.fromstring(command("export_audit", "--format", "xes")[1].encode()).findall("{*}trace")) == 2


def test_wrong_options_are_named(office, tmp_path):
    for arguments, words in (
        (["--since", "soon"], "--since"),
        (["--type", "decidd"], "--type"),
        (["--workflow", "None"], "no workflow"),
        (["--company", "none"], "no company"),
        (["--person", "none"], "Nobody has"),
        ([tmp_path / "a.pdf"], "--format"),
        ([tmp_path / "none/a.csv"], "No such file"),
        (["--format", "xlsx"], "needs a file"),
    ):
        code, said = command("export_audit", *arguments)
        assert (code, words in said) == (1, True), said
