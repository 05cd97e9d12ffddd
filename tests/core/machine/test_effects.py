"""Going round again repeats no effect unasked, and leaves no status behind."""

import pytest

from tests.support.world import refused
from tests.support.xml import approval, chain, edge, node, standard, user, workflow
from workflows.core import commands

TOTAL = '<Field Name="total" Type="Decimal"/><Field Name="code" AtStart="false"/>'
GATE, FILE = approval("gate", user("manager")), standard("file", "Role", "Finance")
URL = "<Url>https://bank.example/pay</Url>"
UNDO = '<Compensate ActionType="ExecuteSql"><Payload>DELETE FROM ledger</Payload></Compensate>'
NEW = commands.Update(data={"total": 5})


def action(type, payload, undo=""):
    return node("pay", "Action", f"<Payload>{payload}</Payload>", undo, ActionType=type)


PAY, BOOK = action("Webhook", URL), action("ExecuteSql", "UPDATE ledger SET total = @total")


@pytest.mark.parametrize(
    ("steps", "noted"),
    [
        ([GATE, PAY, FILE], True),
        ([GATE, PAY, approval("audit", user("director"))], True),
        ([GATE, BOOK, FILE], True),
        ([GATE, action("ExecuteSql", "SELECT 1", UNDO), approval("audit", user("director"))], True),
        ([GATE, BOOK, approval("audit", user("director"))], False),
        ([GATE, action("ExecuteSql", "SELECT 1"), FILE], False),
        ([GATE, action("Webhook", URL + "<Method>get</Method>"), FILE], False),
        ([GATE, action("AppNotification", "<To>Initiator</To><Message>Yes</Message>"), FILE], False),
        ([PAY, GATE, FILE], False),
    ],
)
def test_a_start_field_cannot_be_updated_once_a_step_has_acted_on_the_approval(start, steps, noted):
    run = start(chain(*steps, fields=TOTAL), {"total": 900})
    run.work()
    run.approve("manager").work()
    run.do("admin", commands.Update(data={"code": "X"}))
    if noted:
        with refused("conflict") as caught:
            run.do("admin", NEW)
        assert "“pay”" in caught.value.detail
    else:
        assert run.do("admin", NEW).count("restarted") == 1


def test_a_transitions_sql_counts_unless_it_rejects(start):
    sql = "<Sql>UPDATE ledger SET total = 1</Sql>"
    edges = [edge("start", "gate"), edge("gate", "audit", "Approve", sql), edge("gate", "rejected", "Reject")]
    edges += [edge("audit", "file", name, sql) for name in ("Approve", "Reject")] + [edge("file", "approved")]
    source = workflow([GATE, approval("audit", user("director")), FILE], edges)
    assert start(source).approve("manager").do("admin", NEW).at == ["gate"]
    assert start(source).approve("manager").reject("director", "audit").do("admin", NEW).at == ["gate"]
    with refused("conflict"):
        start(source).approve("manager").approve("director", "audit").do("admin", NEW)


def test_an_edit_does_not_rerun_a_parallel_branch_that_has_paid(start):
    nodes = [node("fork", "Fork"), node("join", "Join"), GATE, PAY, standard("quote")]
    edges = [edge("start", "fork"), edge("fork", "gate"), edge("gate", "pay", "Approve"), edge("pay", "join")]
    edges += [edge("gate", "rejected", "Reject"), edge("fork", "quote"), edge("quote", "join", "Done", Edits="total")]
    run = start(workflow(nodes, [*edges, edge("join", "approved")]), {"total": 900}).approve("manager")
    run.work()
    with refused("conflict"):
        run.take("alice", "Done", data={"total": 5})
    assert run.take("alice", "Done", data={"total": 900}).at == "approved"


def test_one_job_undoes_at_a_time_and_each_step_once(start):
    run = start(chain(action("Webhook", URL, UNDO)))
    paying = run.state.visits[0].job
    (undoing,) = run.do("alice", commands.Cancel()).last.jobs
    assert run.do(None, commands.Report(job=paying, node="pay", event="action_done")).last.jobs == []
    undone = commands.Report(job=undoing.number, node="pay", event="compensated", undoes=3)
    run.do(None, undone)
    with refused("conflict"):
        run.do(None, undone)
    (again,) = run.do(None, commands.Report(job=undoing.number, node="", event="compensation_ended")).last.jobs
    with refused("conflict"):
        run.do(None, undone)
    assert run.do(None, commands.Report(job=again.number, node="", event="compensation_ended")).last.jobs == []


def test_a_restart_leaves_no_status_of_the_round_before(start):
    def approved(**options):
        source = chain(GATE, FILE, **options).replace('Label="Approve"', 'Label="Approve" FlowStatus="Approved"')
        return start(source).approve("manager")

    assert approved().do("admin", NEW).state.flow_status == ""
    with refused("conflict") as caught:
        approved(start='<Binding Table="invoice" StatusColumn="status"/>').do("admin", NEW)
    assert "keep its present status" in caught.value.detail
