from decimal import Decimal

import pytest

from tests.directory.support import CENTRES, table, trail, workbook
from tests.support import xml
from tests.support.world import refused
from workflows import engine
from workflows.directory import lookups
from workflows.directory.lookups.importing import import_table
from workflows.directory.models import LookupKey

ALICE = {"code": "0042", "owner": "alice", "budget": Decimal("1500.1"), "opens": "2027-01-31", "active": True}
FINANCE = {"code": "42", "owner": "finance", "budget": 20, "opens": None, "active": False}


def find(office, **matches):
    return lookups.find(office.company.pk, "cost CENTRES", matches)


def test_a_value_gives_its_row_with_typed_values(office):
    table(office)
    assert find(office, code="0042") == find(office, Owner=" ALICE") == find(office, opens="2027-01-31") == ALICE
    assert find(office, budget="1500.10") == find(office, active=True) == find(office, active="True") == ALICE
    assert find(office, code="42") == find(office, code=42) == find(office, budget=Decimal("2E+1")) == FINANCE


def test_lists_give_a_row_for_each_value_in_their_order(office):
    table(office)
    assert find(office, code=["42", "0042", "42"]) == [FINANCE, ALICE, FINANCE]
    assert find(office, code=["42", "0042"], active=[False, True]) == [FINANCE, ALICE]
    assert find(office, code=["0042"], active=True) == [ALICE]
    assert find(office, code=[]) == []


def test_anything_but_one_row_says_why(office, rival):
    table(office, CENTRES + "7,Alice,1,,no\n")
    for matches, cause in [
        ({"code": "042"}, "no row with code = “042”"),
        ({"code": ["42", "9"]}, "no row with code = “9”"),
        ({"code": "42", "active": True}, "no row with code = “42” and active"),
        ({"code": ["42", "0042"], "active": [True, False]}, "no row"),
        ({"owner": ["finance", "alice"]}, "more than one row with owner = “alice”"),
        ({"opens": None}, r"opens = \(empty\)"),
        ({"colour": "red"}, "no column “colour”. It has: code, owner"),
        ({"code": ["42"], "owner": []}, "differ in length"),
        ({"code": ["42"] * 10_001}, "at most 10000"),
        *(({"budget": odd}, "no row") for odd in ("x", True, "NaN", "1e999999999", {"a": 1}, [[20]], "\x00")),
    ]:
        with pytest.raises(lookups.NoMatch, match=cause):
            find(office, **matches)
    with pytest.raises(lookups.NoMatch, match="no lookup table “cost CENTRES”"):
        find(rival, code="42")


def test_a_thousand_values_take_as_many_queries_as_one(office, django_assert_num_queries):
    table(office, "code,active\n" + "".join(f"{number:04},yes\n" for number in range(2500)))
    codes = [f"{number:04}" for number in range(1500, 2500)]
    with django_assert_num_queries(2):
        assert [row["code"] for row in find(office, code=codes)] == codes
    with django_assert_num_queries(4):
        assert len(find(office, active=True, code=codes)) == 1000


def test_a_workflow_asks_the_owner_that_the_table_names(office):
    centres = table(office)
    payload = xml.element("Payload", "<Table>Cost centres</Table>", xml.element("Match", Column="code", Value="@code"))
    source = xml.chain(
        xml.node("find", "Action", payload, ActionType="Lookup", SaveAs="centre"),
        xml.approval("owner", xml.element("Approver", Type="FieldValue", Value="@centre.owner")),
    )
    run = office.start(source, {"code": "42"})
    assert (run.nodes, run.context["centre"]) == (["owner"], FINANCE)
    stuck = office.start(source, {"code": "43"})
    assert "no row with code = “43”" in str(stuck.incidents)

    import_table(centres, CENTRES.replace("\n42,", "\n43,").encode())

    assert engine.resume(stuck.id, user=office.admin).nodes == ["owner"]
    assert engine.get(run.id, user=office.alice).context["centre"] == FINANCE


def test_an_import_makes_the_table_equal_to_the_file_and_records_each_row(office):
    centres = table(office)
    content = workbook(
        ["Active", "Code", "Owner", "Budget", "Opens"], [True, "0042", "manager", 1500.1, "31 Jan 2027"], [None, 7]
    )
    previewed = import_table(centres, content, preview=True)
    assert previewed.summary == "Rows: 1 added, 1 changed, 1 removed, 0 unchanged."
    assert find(office, code="42") == FINANCE

    import_table(centres, content, by=office.admin, fingerprint=previewed.fingerprint)

    assert find(office, owner="manager") == ALICE | {"owner": "manager"}
    assert LookupKey.objects.count() == 6
    actor, old, new = trail("lookup_table_imported")[-1]
    assert actor == "admin"
    assert [row and row.get("owner") for row in old + new] == ["finance", "alice", None, None, "manager", None]
    assert not import_table(centres, content).changes_something
    assert len(trail("lookup_table_imported")) == 2


def test_a_refused_import_changes_nothing(office):
    centres = table(office)
    with refused("invalid", r"Cell C4 \(budget\): “lots” is not a number"):
        import_table(centres, (CENTRES.replace("alice", "bob") + "7,ann,lots,,no\n").encode())
    with refused("invalid", "no column budget, opens, active"):
        import_table(centres, b"code,owner\n1,ann\n")
    with refused("stale"):
        import_table(centres, CENTRES.replace("alice", "bob").encode(), fingerprint="of another preview")
    assert find(office, code="0042") == ALICE


def test_new_columns_get_a_type_that_loses_nothing(office):
    text = "Id,Zip,Product,Phone,Country,Amount,Share\n1,01234,ABC123,+3161234,NO,5,\n1,20000,XYZ456,+3169876,NL,6.5,\n"
    made = table(office, text)
    assert [column.name for column in made.columns.exclude(type="Text")] == ["amount"]
    assert import_table(made, text.encode(), preview=True).doubles == ["1"]
    with refused("invalid", "Cell B4.*“n/a” is not a number.\nTo keep budget as text"):
        table(office, "code,budget\na,1\nb,2\nc,n/a\n", "Slip")
