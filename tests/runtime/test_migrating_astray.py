"""Moves that would take a request round a gate that no policy names, or through a payment twice."""

import pytest

from tests.support.supplier import act
from tests.support.world import approve, refused
from tests.support.xml import approval, chain, edge, gate, node, standard, user, workflow
from workflows import engine
from workflows.jobs.runner import drain

AMOUNT = '<Field Name="amount" Type="Integer" Required="true"/>'
PAY = standard("pay", "Role", "Finance")


def votes(key, following):
    return [edge(key, following, "Approve"), edge(key, "rejected", "Reject")]


def bands(guard, low, **options):
    nodes = [node("size", "Decision"), approval("big", user("director")), low]
    onward = votes("low", "approved") if "Approval" in low else [edge("low", "approved")]
    edges = [edge("start", "size"), edge("size", "big", Expression=guard), edge("size", "low")]
    return workflow(nodes, [*edges, *votes("big", "approved"), *onward], fields=AMOUNT, **options)


@pytest.mark.parametrize("low", [approval("low", user("manager")), node("low", "Delay", Duration="PT1S")])
def test_not_sideways_into_a_branch_that_its_values_do_not_take(office, low):
    run = office.start(bands("@amount > 1000", low), {"amount": 90_000})
    office.publish(bands("@amount > 1000", low, Label="Again"))
    with refused("conflict", "do not lead to"):
        engine.migrate(run.id, user=office.admin, mapping={"big": "low"})


def test_nor_does_it_stay_in_one_that_they_no_longer_take(office):
    low = approval("low", user("manager"))
    run = office.start(bands("@amount > 100000", low), {"amount": 90_000})
    office.publish(bands("@amount > 1000", low))
    with refused("conflict", "do not lead to"):
        engine.migrate(run.id, user=office.admin)
    assert engine.migrate(run.id, user=office.admin, mapping={"low": "big"}).nodes == ["big"]


def checked(guard, first=(), more=(), fields=""):
    nodes = [*first, node("size", "Decision"), approval("big", user("director")), PAY]
    edges = [edge("size", "big", Expression=guard), edge("size", "pay"), edge("pay", "approved", "Done")]
    return workflow(nodes, [*edges, *votes("big", "pay"), *(more or [edge("start", "size")])], fields=fields)


def test_a_missing_value_does_not_take_the_default(office):
    run = office.start(chain(PAY))
    office.publish(checked("@amount > 1000"))
    with refused("conflict", "missing"):
        engine.migrate(run.id, user=office.admin)


def test_an_approval_of_an_earlier_round_does_not_pass_a_gate(office):
    first = [approval("boss", user("manager")), standard("rework")]
    more = [edge("start", "boss"), *votes("boss", "size"), edge("pay", "rework", "Back")]
    more.append(edge("rework", "boss", "Again", Edits="amount, team"))
    fields = AMOUNT + '<Field Name="team"/>'
    run = office.start(checked("@team == 'IT'", first, more, fields), {"amount": 100, "team": "IT"})
    approve(run, "boss", office.manager), approve(run, "big", office.director)
    engine.transition(run.id, "Back", user=office.finance)
    engine.transition(run.id, "Again", data={"amount": 90_000, "team": "Sales"}, user=office.alice)
    approve(run, "boss", office.manager)

    office.publish(checked("@amount > 1000", first, more, fields))
    with refused("conflict", "has not approved"):
        engine.migrate(run.id, user=office.admin)


def test_not_back_to_before_a_payment(office, supplier):
    steps = approval("gate", user("manager")), act("order", "Order"), PAY
    run = approve(office.start(chain(*steps)), "gate", office.manager)
    drain()
    office.publish(chain(*steps, Label="Again"))
    for target in ("order", "gate", "start"):
        with refused("conflict", "already acted"):
            engine.migrate(run.id, user=office.admin, mapping={"pay": target})


def test_an_added_approver_is_not_dropped(office):
    run = office.start(gate(user("manager")))
    engine.add_approver(run.id, "gate", approver="director", user=office.manager)
    office.publish(gate(user("manager"), Type="Any"))
    with refused("conflict", "would be dropped"):
        engine.migrate(run.id, user=office.admin)
