import io
from pathlib import Path

import openpyxl
import pytest

from tests.support.world import approve, current, holders, refused
from workflows import engine
from workflows.backoffice.stages import versions
from workflows.backoffice.stages.matrix.importing import import_matrix
from workflows.definitions import publishing

CLEAN = (Path(__file__).parents[3] / "examples/approval-matrix.csv").read_bytes()
HEAD = "From,To,Department,Approver 1,Approver 2\n"


@pytest.fixture
def flow(office):
    return publishing.create(company=office.company, user=None, name="Spend")


def workbook(rows, *merged, sheets=1):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for _ in range(sheets):
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(file := io.BytesIO())
    return file.getvalue()


def preview(flow, content):
    return import_matrix(flow, content.encode() if isinstance(content, str) else content, by=None, preview=True)


def sentences(flow, content):
    return [sentence for _departments, bands in preview(flow, content).routes for _row, sentence in bands]


def test_an_imported_matrix_routes_requests(office, flow):
    report = preview(flow, CLEAN)
    assert report.routes[0] == (
        "Sales",
        [
            (2, "Up to and including 1,000: the requester's manager."),
            (3, "Over 1,000 and up to and including 5,000: the requester's manager, then someone in Finance."),
            (4, "Over 5,000: the requester's manager, then someone in Finance, then someone in Directors."),
        ],
    )
    assert flow.head is None
    import_matrix(flow, CLEAN, by=None, fingerprint=report.fingerprint)
    assert publishing.publish(definition=flow, user=None).findings == ()
    people = {"manager": office.manager, "Finance": office.finance, "Directors": office.director}
    for amount, department, count in [("1000", "Sales", 1), ("1000.50", "Other", 2), ("5000.01", "Sales", 3)]:
        context = {"title": "Desk", "amount": amount, "department": department}
        run, asked = engine.start("Spend", context=context, user=office.alice), []
        while run.open_tasks:
            asked += holders(run)
            run = approve(run, run.nodes[0], people[asked[-1]])
        assert (asked, current(run).flow_status) == (list(people)[:count], "Approved")
    assert not preview(flow, CLEAN).changes_something


SAME = [
    # A title, blank rows, semicolons, decimal commas, currency signs, any case, and a department left to the row above.
    """Approval matrix 2027;;;

    AMOUNT FROM (€);amount to (€);DEPT;approvers;Notes
    € -;€ 1.000,00;ALL;LINE MANAGER;petty
    ;;;
    € 1.000,01;5.000,00 eur;all departments;manager > FINANCE
    € 5.000,01;;Sales;Manager, Finance then directors
    € 5.000,01;€ 25.000,-;others;Manager -> Role: finance
    € 25.000,01;No limit;;Manager | Finance | Directors""",
    """Department\tAmount\tLevel 2\tLevel 1\tLevel 3
    Any\tup to $1,000\t-\tManager
    \t$1,001 \u2013 $5,000\tFinance\tManager
    Sales\tover $5,000\tFinance\tManager\tDirectors
    Other\t5,001 to 25,000\tFinance\tManager\tn/a
    Other\t25,001+\tFinance\tManager\tDirectors""",
    # One approver on each row, under merged cells that were saved as CSV.
    "Min,Max,Department,Approver\n0E-02,1000,All,Manager\n1.001E+03,5000,All,Manager\n,,,Finance\n5001,,Sales,Manager\n"
    ",,,Finance\n,,,Directors\n5001,25000,Other,Manager\n,,,Finance\n25001,,,Manager\n,,,Finance\n,,,Directors",
    "Limit,Department,Order,Approver\n1000,All,1,Manager\n5000,All,2,Finance\n5000,All,1,Manager\n"
    "unlimited,Sales,1,Manager > Finance > Directors\n25000,Other,1,Manager > Finance\n"
    "unlimited,Other,1,Manager\nunlimited,Other,2,Finance > Directors",
    workbook(
        [
            ["Approval matrix"],
            ["From", "To", "Department", "Approvers"],
            [0, 1000, "All", "Manager"],
            [1001, 5000.0, None, None, "Finance"],
            [5001, 25000, "Other"],
            [25001, "and above", None, None, None, "Directors"],
            [5001, None, "Sales"],
        ],
        *("A1:F1", "D2:F2", "C3:C4", "C5:C6", "D3:D7", "E4:E7", "F6:F7"),
    ),
]


def test_files_as_people_keep_them_give_the_same_table(flow):
    def table(content):
        import_matrix(flow, content.encode() if isinstance(content, str) else content, by=None)
        stored = versions.current(flow).table
        return stored.fields, set(stored.rows)

    clean = table(CLEAN)
    for content in SAME:
        assert table(content) == clean, content


def test_approvers_are_asked_in_the_order_that_their_headings_spell(flow):
    import_matrix(
        flow,
        b"From,To,Final approver,Second approver,First approver\n0,,Directors,Role:Finance,Line manager\n",
        by=None,
    )
    rows = sorted(versions.current(flow).table.rows, key=lambda row: row.rank)
    assert [row.who.name for row in rows] == ["", "Finance", "Directors"]


REFUSED = [
    (HEAD + "0,,All,Finanse", 'Cell D2: “Finanse” is no person or role .* Did you mean "Finance"'),
    (HEAD + "0,,All,Manager + gloria", "Cell D2: .* names “gloria”"),
    (HEAD + "0,,All,Finance or Directors", "Cell D2: .* offers a choice"),
    (HEAD + "0,,All,-", "Cell D2: This row names no approver"),
    (HEAD + "0,10,All,Manager\n11,,All,,Finance", "Cell D3: This is empty. Repeat the approver"),
    (HEAD + "0,,IT,Manager\n0,,,Finance", "Cell C3: This is empty. Name the department"),
    (HEAD + "0,10,All,Manager\n,,Legal,Finance", "Cell A3: This is empty. Repeat the amounts"),
    (HEAD + "0,,All except IT,Manager", "Cell C2: .* not a department's name"),
    (HEAD + "0,5k,All,Manager", "Cell B2: “5k” is not an amount"),
    (HEAD + "-5,,All,Manager", "Cell A2: “-5” is negative"),
    (HEAD + "0,1e99,All,Manager", "Cell B2: .* too large"),
    (HEAD + "50,10,All,Manager", "Cell B2: “10” does not lie above"),
    (HEAD + "0,EUR 10,All,Manager\n$11,,All,Finance", "Cell A3: .* another currency"),
    (HEAD + "0,999.99,All,Manager\n1.000,,All,Finance", "Cell A3: .* point or comma"),
    (HEAD + "0,1,000,All,Manager,Finance", "Cell F2: .* has no heading"),
    (HEAD + "0,10,IT,Manager\n20,,IT,Finance", "Rows 2 and 3 leave a gap for IT"),
    (HEAD + "0,,All,Manager\n0,,IT,Finance", "(?s)Rows 2 and 3 overlap for IT.*write “Other”"),
    ("From,To (thousands),Approver\n0,5,Manager", "Cell B1: .* not a known heading"),
    ("From,Approver,CFO\n0,Manager,x", "Cell C1: “CFO” is not a known heading"),
    ("Amount,Approver\n1000,Manager", "Cell A2: .* begins or ends"),
    ("Name,Age\nAnn,3", "No row has the headings"),
    ("", "No row has the headings"),
    (HEAD, "no rows under the headings"),
    (workbook([["From", "Approver"], [0, "Manager"]], sheets=2), "Several sheets"),
]


def test_what_could_mean_two_things_names_its_cell(flow, rival):
    for content, words in REFUSED:
        with refused("invalid", words):
            preview(flow, content)
    with refused("too_large", "at most 2000 rows"):
        preview(flow, HEAD + "0,,All,Manager\n" * 2000)


def test_people_by_name_or_address_and_names_that_two_share(office, flow):
    office.hire("rita", "Risk and Compliance")
    found = sentences(flow, "Approver\nalice example & DIRECTOR@example.com > risk and compliance")
    assert found == ["Any amount: the user alice together with the user director, then someone in Risk and Compliance."]
    office.hire("directors", "Manager", first_name="Alice", last_name="Example")
    for name, ways in [
        ("Alice Example", "User:alice or User:directors"),
        ("Directors", "Role:Directors or User:directors"),
        ("Manager", "Line manager or Role:Manager or User:manager"),
    ]:
        with refused("invalid", f"Cell A2: .* Write {ways}"):
            preview(flow, f"Approver\n{name}")


def test_the_preview_tells_what_a_second_import_takes_away(flow):
    import_matrix(flow, (HEAD + "0,,IT,Manager\n0,,Sales,Finance").encode(), by=None)
    report = preview(flow, HEAD + "0,10,it,Manager,Finance\n11,,it,Directors")
    assert "can no longer be chosen, as the matrix lacks them: Sales" in report.field_changes[-1]
    assert "Cell E3 is empty, so this band does not ask “Finance”" in report.notes[0]
    kept = preview(flow, HEAD + "0,,Other,Manager\n0,,HR,Finance")
    assert kept.field_changes == ["“Department” is a required choice of IT, Sales, Other, HR."]


def test_an_import_is_what_its_preview_showed_and_spares_edited_xml(flow):
    shown = preview(flow, CLEAN).fingerprint
    import_matrix(flow, b"Approver\nFinance", by=None)
    with refused("stale"):
        import_matrix(flow, CLEAN, by=None, fingerprint=shown)
    publishing.save(definition=flow, xml=flow.head.xml.replace('Label="Finance"', 'Label="Money"'), user=None)
    with refused("conflict"):
        import_matrix(flow, CLEAN, by=None)
