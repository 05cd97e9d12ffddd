import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support import xml
from tests.support.invoices import invoices  # noqa: F401
from tests.support.world import refused
from workflows import engine
from workflows.core.language import compile_xml
from workflows.directory.lookups.importing import import_table
from workflows.directory.models import LookupTable
from workflows.runtime import simulator
from workflows.runtime.models import Instance

DESK = {"title": "Desk", "amount": 30000}


@pytest.fixture
def purchase(office):
    return office.publish(xml.example("purchase.xml"))


def asked(route):
    return [(step["node"], [each["user"] or each["role"] for each in step["people"]]) for step in route["steps"]]


def test_a_requester_sees_the_route_before_sending_and_nothing_is_written(office, purchase):
    with CaptureQueriesContext(connection) as queries:
        route = simulator.route(purchase, DESK, user=office.alice)
    assert asked(route) == [("manager", ["manager"]), ("finance", ["Finance", "Directors"])]
    assert route["end"] == {"node": "approved", "title": "Approved", "flow_status": "Approved"}
    assert not [query for query in queries if query["sql"].split()[0] in ("INSERT", "UPDATE", "DELETE")]
    with refused("invalid", "required"):
        simulator.route(purchase, {"title": "Desk"}, user=office.alice)


def test_the_route_names_a_missing_manager_and_looks_past_it(office, purchase, rival):
    route = simulator.route(purchase, DESK, user=office.admin)
    assert [step["problems"] for step in route["steps"]] == [["admin has no manager."], []]
    with refused("not_found"):
        simulator.route(purchase, DESK, user=rival.gloria)


def test_what_lies_ahead_of_a_running_request(office):
    run = office.purchase(30000)
    engine.decide(run.id, "manager", decision="Approve", user=office.manager)
    engine.decide(run.id, "finance", decision="Approve", user=office.finance)
    [step] = simulator.ahead(Instance.objects.get())["steps"]
    assert step["current"]
    assert [(each["role"], each["status"]) for each in step["people"]] == [
        ("Finance", "Approved"),
        ("Directors", "Pending"),
    ]


def test_acting_as_the_real_people_and_moving_time_on(office, purchase):
    script = {"initiator": "alice", "context": DESK, "acts": [{"type": "Wait", "duration": "P3D"}]}
    [waiting] = simulator.simulate(purchase, script, user=office.admin)["open"]
    assert {each["user"]: [choice["label"] for choice in each["choices"]] for each in waiting["actors"]} == {
        "manager": ["Approve", "Reject", "Send back"],
        "director": ["Approve", "Reject", "Send back"],
        "alice": ["Recall"],
    }
    script["acts"] += [{"type": "Approve"}] * 3
    done = simulator.simulate(purchase, script, user=office.admin)
    assert (done["status"], [act.get("by") for act in done["acts"]]) == (
        "Completed",
        [None, "manager", "finance", "director"],
    )
    assert not Instance.objects.exists()


def test_only_those_who_may_read_a_definition_simulate_it(office, purchase, rival):
    with refused("forbidden"):
        simulator.simulate(purchase, {"context": DESK}, user=office.alice)
    with refused("not_found"):
        simulator.simulate(purchase, {"context": DESK}, user=rival.gloria)
    with refused("invalid", "gloria"):
        simulator.simulate(purchase, {"context": DESK, "initiator": "gloria"}, user=office.admin)


def test_a_run_with_real_people_is_saved_as_a_scenario_that_needs_no_database(office, purchase):
    script = {"initiator": "alice", "context": DESK, "acts": [{"type": "Wait", "duration": "P3D"}, {"type": "Approve"}]}
    saved = simulator.scenario(purchase, script, name="Late", user=office.admin)
    assert '<Person Name="alice" Manager="manager"/>' in saved
    source = xml.example("purchase.xml").replace("</Workflow>", f"<Scenarios>{saved}</Scenarios></Workflow>")
    assert compile_xml(source).findings == ()


def test_a_draft_that_breaks_its_policy_replays_the_counter_example(office, purchase):
    draft = xml.example("purchase.xml").replace(' DistinctFrom="manager"', "")
    [error] = compile_xml(draft).errors
    office.grant(office.admin, "change")
    assert simulator.simulate(purchase, error.example, user=office.admin, xml=draft)["status"] == "Completed"
    with refused("invalid_definition"):
        simulator.simulate(purchase, {}, user=office.admin, xml="<Workflow/>")


def test_lookups_are_read_and_sql_is_never_run(office):
    table = LookupTable.objects.create(company=office.company, name="Owners")
    import_table(table, b"code,owner\nA,finance\n", by=None)
    look = '<Payload><Table>Owners</Table><Match Column="code" Value="@code"/></Payload>'
    definition = office.publish(
        xml.chain(
            xml.node("sql", "Action", "<Payload>DELETE FROM no_such_table</Payload>", ActionType="ExecuteSql"),
            xml.node("look", "Action", look, ActionType="Lookup", SaveAs="row"),
            xml.approval("gate", xml.element("Approver", Type="FieldValue", Value="@row.owner")),
        )
    )
    assert asked(simulator.route(definition, {"code": "A"}, user=office.alice)) == [("gate", ["finance"])]
    [stop] = simulator.route(definition, {"code": "B"}, user=office.alice)["stops"]
    assert (stop["node"], stop["reason"]) == ("look", "problem")


def test_the_command(office, purchase, capsys):
    values = ["--context", '{"title": "Desk", "amount": 5000}']
    call_command("simulate", str(xml.EXAMPLES / "purchase.xml"), *values)
    assert "Manager (Any): manager of requester" in capsys.readouterr().out
    call_command("simulate", "PurchaseApproval", *values, "--initiator", "alice", "--act", "approve by=manager")
    assert "finance: Approve, Reject" in capsys.readouterr().out
    with pytest.raises(CommandError, match="Act 1 is refused"):
        call_command("simulate", "PurchaseApproval", *values, "--initiator", "alice", "--act", "Approve by=alice")
    with pytest.raises(CommandError, match="JSON object"):
        call_command("simulate", "PurchaseApproval", "--context", "[")
    with pytest.raises(CommandError, match="limit of 32 levels"):
        call_command("simulate", "PurchaseApproval", "--context", '{"a":' * 100_000)


def test_a_bound_record_is_read_only_for_those_who_may_name_it(office, invoices):  # noqa: F811
    row = invoices.objects.create(company_id=office.company.pk, total=900)
    binding = '<Binding Model="shop.Invoice" StatusField="status" TenantField="company_id" Fields="total"/>'
    rules = xml.role("Finance"), xml.role("Directors", When="@total > 500")
    source = xml.chain(xml.approval("gate", *rules), start=binding).replace('To="gate"', 'To="gate" FlowStatus="Open"')
    definition = office.publish(source)
    with refused("forbidden"):
        simulator.route(definition, {}, user=office.alice, entity_id=row.pk)
    starter = office.grant(office.manager, "start")
    assert asked(simulator.route(definition, {}, user=starter, entity_id=row.pk)) == [
        ("gate", ["Finance", "Directors"])
    ]
    with refused("invalid", "one that exists"):
        simulator.route(definition, {}, user=starter, entity_id=row.pk + 1)
    assert invoices.objects.get().status == "Draft"
