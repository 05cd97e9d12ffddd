"""A draft against what people really did."""

import os
import random
from collections import Counter
from datetime import timedelta
from functools import partial
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from msgspec.structs import replace

from tests.runtime.test_properties import Drawing, crew, outcome, random_command  # noqa: F401
from tests.support import xml
from tests.support.invoices import invoices  # noqa: F401
from tests.support.supplier import act
from tests.support.world import approve, refused
from tests.support.xml import approval, chain, role, user
from workflows import engine
from workflows.audit import erasures, journal
from workflows.audit.models import Entry
from workflows.core import commands, language
from workflows.core.backtest import Replay
from workflows.directory.models import Cover, Membership
from workflows.jobs.models import Job
from workflows.jobs.runner import drain
from workflows.runtime import backtests, execution, simulator
from workflows.runtime.models import Instance

PURCHASE = xml.example("purchase.xml")
FIRST, SECOND = approval("first", user("manager")), approval("second", user("finance"))


def report(office, draft, **options):
    office.grant(office.admin, "change")
    return backtests.report(backtests.start(office.company.definitions.get(), user=office.admin, xml=draft, **options))


def found(office, draft):
    return {(g["kind"], g["node"], g["role"] or g["user"]): g["count"] for g in report(office, draft)["groups"]}


def purchases(office, *amounts):
    runs = [office.purchase(amount) for amount in amounts]
    for run in runs:
        while run.nodes:
            run = approve(run, run.nodes[0], getattr(office, run.nodes[0]))
    return runs


def test_a_higher_threshold_skips_the_manager_and_nothing_is_written(office):
    _small, middling, _large = purchases(office, 500, 1500, 5000)
    waiting = office.purchase(1200)
    with CaptureQueriesContext(connection) as queries:
        test = backtests.prepare(
            Instance.objects.first().definition, user=None, xml=PURCHASE.replace("> 1000", "> 2000")
        )
        backtests.advance(test)

    assert all(query["sql"].startswith("SELECT") for query in queries)
    told = backtests.report(test)
    [group] = told["groups"]
    assert told["summary"] == "2 of the last 4 requests would go differently."
    assert group["text"] == "2 of the last 4 requests would now skip “Manager”."
    assert [example["instance"] for example in group["examples"]] == [waiting.id, middling.id]
    assert group["examples"][1]["after"] == ["Finance", "Tell the requester", "Approved"]
    assert report(office, PURCHASE)["summary"] == "None of the last 4 requests would go differently."


def test_new_steps_and_people_are_found_with_todays_directory(office):
    for decision in ("Approve", "Reject"):
        run = office.start(chain(FIRST, SECOND))
        approve(run, "first", office.manager)
        engine.decide(run.id, "second", decision=decision, user=office.finance)

    assert found(office, chain(FIRST, approval("legal", role("Directors")), SECOND)) == {("adds", "legal", None): 2}
    assert found(office, chain(approval("legal", role("Nobody")), FIRST, SECOND))["incident", "legal", None] == 2
    # The one who is asked in finance's place rejects what finance rejected.
    assert found(office, chain(FIRST, approval("second", user("director")))) == {
        ("drops_approver", "second", "finance"): 2,
        ("adds_approver", "second", "director"): 2,
    }
    before = approval("first", user("director", Order=1), user("manager", Order=2))
    assert found(office, chain(before, SECOND)) == {("adds_approver", "first", "director"): 2}
    assert found(office, chain(FIRST)) == {("skips", "second", None): 2, ("ends", "approved", None): 1}
    assert found(office, chain(SECOND, FIRST)).keys() >= {("reorders", "second", None)}
    assert found(office, chain(FIRST, act("order", "SetVariables", '<Set Name="a" Value="1"/>'), SECOND)) == {
        ("adds", "order", None): 2
    }


def test_people_and_roles_are_as_they_were_then(office):
    purchases(office, 5000)
    Membership.objects.filter(user=office.alice).update(manager=office.director)
    Membership.objects.get(user=office.finance).roles.clear()
    assert found(office, PURCHASE.replace('Type="Any"', 'Type="Parallel"')) == {}


def test_everybodys_manager_is_one_group(office):
    for number in range(5):
        requester = office.hire(f"clerk{number}", manager=office.hire(f"boss{number}"))
        office.start(xml.gate(xml.element("Approver", Type="Manager")), user=requester)
    assert found(office, xml.gate(role("Finance"))) == {
        ("drops_approver", "gate", None): 5,
        ("adds_approver", "gate", "Finance"): 5,
    }


def test_votes_deadlines_and_refusals(office, time_machine):
    def source(type="Any", due="P5D", fields='<Field Name="amount" Type="Integer"/>'):
        sla = f'<Sla Duration="{due}" OnBreach="Lapse"/>'
        gate = xml.gate(user("manager"), user("finance"), Type=type, sla=sla, fields=fields)
        return gate.replace("</Transitions>", xml.edge("gate", "rejected", "Lapse", By="System") + "</Transitions>")

    run = office.start(source(), {"amount": 50})
    time_machine.move_to(timezone.now() + timedelta(days=2))
    approve(run, "gate", office.manager)

    assert found(office, source("Parallel")) == {("more_votes", "gate", None): 1}
    assert found(office, source(due="P1D")) == {("ends", "rejected", None): 1, ("overdue", "gate", None): 1}
    assert found(office, source(fields='<Field Name="code" Required="true"/>')) == {}
    [group] = report(office, source(fields='<Field Name="amount" Type="Integer" Max="9"/>'))["groups"]
    assert group["text"] == "The last request could no longer be started." and "9" in group["examples"][0]["detail"]


def test_an_action_that_never_ran_is_not_run_and_not_guessed(office, supplier):
    approve(office.start(chain(FIRST)), "first", office.manager)
    for kind in ("Book", "Order"):
        draft = chain(act("rate", kind, SaveAs="risk"), FIRST)
        assert found(office, draft) == {("adds", "rate", None): 1, ("unknown", "rate", None): 1}
    assert not supplier.calls


def test_erased_migrated_and_older_instances(office):
    erased, older, moved = (office.start(chain(FIRST, SECOND)) for _ in range(3))
    approve(older, "first", office.manager)
    engine.decide(moved.id, "first", decision="Approve", user=office.manager)
    source = chain(FIRST.replace('"first"', '"boss"'), SECOND)
    office.publish(source)
    engine.migrate(moved.id, user=office.admin, mapping={"first": "boss"})
    engine.decide(moved.id, "second", decision="Reject", user=office.finance)
    entry = Entry.objects.get(instance_id=erased.id)
    with connection.cursor() as cursor:
        rewritten = erasures.rewrite(entry.hash, entry.personal, {"content": None}, 1)
        cursor.execute("UPDATE signoff_audit_entry SET personal = %s WHERE id = %s", [rewritten, entry.pk])

    same = report(office, source)
    assert (same["tested"], same["differing"], same["skipped"]) == (2, 0, 1)
    assert found(office, chain(FIRST.replace('"first"', '"boss"'))) == {
        ("skips", "second", None): 2,
        ("ends", "approved", None): 1,
    }


def test_a_long_run_goes_to_the_worker_and_needs_the_right_to_see_the_requests(office, monkeypatch):
    purchases(office, 1500, 1500, 1500)
    definition, draft = office.company.definitions.get(), PURCHASE.replace("> 1000", "> 2000")
    with refused("forbidden"):
        backtests.start(definition, user=office.grant(office.hire("editor"), "change", "publish"))
    monkeypatch.setattr(backtests, "SECONDS", 0)

    test = backtests.start(definition, user=office.grant(office.admin, "change"), xml=draft)
    assert (backtests.report(test)["status"], test.done, test.total) == ("running", 1, 3)
    assert backtests.start(definition, user=office.admin, xml=draft) == test
    office.purchase(1500)
    drain()
    test.refresh_from_db()
    assert (backtests.report(test)["status"], backtests.report(test)["differing"]) == ("done", 3)


def test_the_commands(office, tmp_path):
    purchases(office, 1500, 500)
    (draft := tmp_path / "draft.xml").write_text(PURCHASE.replace("> 1000", "> 2000"))
    out = StringIO()
    call_command("backtest", "PurchaseApproval", str(draft), stdout=out)
    call_command("diff", "PurchaseApproval", str(draft), stdout=out)
    call_command("diff", str(draft), str(draft), stdout=out)
    for said in ("1 of the last 2 requests would now skip “Manager”.", "Amount is over 2,000", "Nothing differs"):
        assert said in out.getvalue()
    for command in ("backtest", "diff"):
        for wrong in (["Nothing"], ["PurchaseApproval", "7"], ["PurchaseApproval", "missing.xml"]):
            with pytest.raises(CommandError):
                call_command(command, *wrong)


def draw(rng, table):
    """A random workflow behind an awaited action and a delay, with deadlines that send back, perhaps on a record."""
    while True:
        source = Drawing(rng).source.replace('"Role:Blue"/>', '"Role:Blue" OnBreach="Send back"/>', rng.randint(0, 1))
        first = [
            act("ask", "Order", SaveAs="reply"),
            xml.node("odd", "Decision"),
            xml.node("nap", "Delay", Duration="PT3H"),
        ]
        ways = [
            xml.edge("start", "ask"),
            xml.edge("ask", "odd"),
            xml.edge("odd", "rejected", Expression="@reply.number == 7"),
        ]
        source = source.replace('From="start"', 'From="nap"').replace("</Nodes>", "".join(first) + "</Nodes>")
        source = source.replace("</Transitions>", "".join([*ways, xml.edge("odd", "nap")]) + "</Transitions>")
        if table:
            binding = '<Binding Model="shop.Invoice" Shared="true" Fields="total"/>'
            source = source.replace('"Everyone">', f'"Everyone">{binding}').replace("amount", "total")
        if not language.compile_xml(source).errors:
            return source


def live_through(rng, office, source, record, supplier, time_machine):
    run = office.start(source, {} if record else {"amount": rng.randint(0, 9)}, entity_id=record and record.pk)
    for _ in range(30):
        supplier.errors = [engine.Permanent("Down")] * (rng.random() < 0.1)
        time_machine.move_to(timezone.now() + timedelta(hours=rng.choice([0, 4, 30])), tick=False)
        state = Instance.objects.get(pk=run.id).current
        if state.status not in ("Active", "Failed"):
            break
        by, command = ("admin", commands.Resume()) if state.status == "Failed" else random_command(rng, state)
        if record and getattr(command, "data", None):
            command = replace(command, data={"total": command.data["amount"]})
        if record and rng.random() < 0.05:
            type(record).objects.update(total=rng.randint(0, 9))
        if by and rng.random() < 0.15:
            by = "dee"
        if rng.random() < 0.05:
            Membership.objects.get(user=getattr(office, rng.choice(["ann", "cyd"]))).roles.clear()
            by, command = None, commands.Recheck()
        outcome(partial(execution.apply, run.id, command, by and getattr(office, by)))
        if any(visit.job for visit in state.visits):
            Job.objects.filter(kind="signoff.announce").delete()
            drain()


def test_an_unchanged_definition_replays_every_random_run_as_it_went(crew, supplier, invoices, time_machine):  # noqa: F811
    seen, start = Counter(), timezone.localdate()
    for absent in (crew.boss, crew.cyd):
        Cover.objects.create(
            company=crew.company, user=absent, stand_in=crew.dee, starts_on=start, ends_on=start + timedelta(days=9999)
        )
    for seed in range(int(os.environ.get("SIGNOFF_TEST_SEEDS", 20))):
        rng = random.Random(seed)
        with transaction.atomic():
            record = invoices.objects.create(total=rng.randint(0, 9)) if seed % 2 else None
            source = draw(rng, record)
            live_through(rng, crew, source, record, supplier, time_machine)
            # Today's directory must not matter.
            Cover.objects.all().delete()
            Membership.objects.update(manager=None)
            Membership.roles.through.objects.all().delete()

            [(key, recording)] = backtests.recordings(Instance.objects.all(), 1)
            replay = Replay(recording, language.load(source), simulator.world_of(crew.company)).play()
            events = journal.read(key)
            assert replay.faithful and not replay.refusals, seed
            assert replay.context == Instance.objects.get().values, seed
            assert report(crew, source + "\n")["groups"] == [], seed
            # Nor does any other draft break it.
            assert report(crew, draw(rng, record))["tested"] == 1
            seen.update([*(event.type for event in events), *(name for event in events for name in event.data)])
            transaction.set_rollback(True)
    assert seen.keys() >= {"completed", "reassigned", "escalated", "on_behalf_of", "result", "restarted", "override"}
