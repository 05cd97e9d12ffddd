"""Running requests move to a new version, and never round an approval."""

import os
import random
import re
from collections import Counter
from datetime import timedelta
from functools import partial
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from msgspec.structs import replace

from approvals.inbox.trail import Trail
from tests.runtime.test_properties import Drawing, crew, outcome, random_command  # noqa: F401
from tests.support import xml
from tests.support.invoices import invoices  # noqa: F401
from tests.support.supplier import act
from tests.support.world import approve, current, events, holders, refused
from tests.support.xml import approval, chain, edge, node, role, standard, user
from workflows import engine
from workflows.audit import journal
from workflows.core import language
from workflows.definitions import publishing
from workflows.jobs.models import Job
from workflows.jobs.runner import drain
from workflows.runtime import execution, inbox, sla, timeline
from workflows.runtime.models import Instance
from workflows.runtime.progress import reports

PURCHASE = xml.example("purchase.xml")
AMOUNT = '<Field Name="amount" Type="Integer" Required="true"/>'
FIRST, SECOND = approval("first", user("manager")), approval("second", user("finance"))
THIRD = approval("third", user("director"))


def move(office, run, source=None, **options):
    if source:
        office.publish(source)
    return engine.migrate(run.id, user=office.admin, **options)


def with_policy(source, **policy):
    policies = xml.element("Policies", xml.element("Policy", Name="Rule", Reaching="approved", **policy))
    return source.replace("</Workflow>", policies + "</Workflow>")


def forked(*branches, **options):
    keys = [re.search('Key="(.*?)"', each)[1] for each in branches]
    edges = [edge("start", "fork"), edge("join", "approved")]
    for key in keys:
        edges += [edge("fork", key), edge(key, "join", "Approve"), edge(key, "rejected", "Reject")]
    return xml.workflow([node("fork", "Fork"), *branches, node("join", "Join")], edges, **options)


def test_an_unchanged_gate_keeps_its_tasks_and_votes_under_a_new_key(office):
    pair = user("manager"), user("finance")
    run = office.start(chain(approval("old", *pair)))
    approve(run, "old", office.manager)
    [task] = current(run).open_tasks
    source = chain(approval("new", *pair), THIRD)
    with refused("conflict", "no step “old”"):
        move(office, run, source)

    moved = move(office, run, mapping={"old": "new"}, reason="Directors sign too")

    assert (moved.nodes, moved.moves, moved.votes_kept, moved.votes_dropped) == (["new"], [("old", "new")], 1, 0)
    assert [(each.pk.hex, each.node) for each in inbox.tasks(office.finance)] == [(task.id.replace("-", ""), "new")]
    assert engine.decide(task=task.id, decision="Approve", user=office.finance).nodes == ["third"]
    row = Instance.objects.get()
    assert (row.version.number, row.version_hash) == (2, moved.version_hash)
    [line] = timeline.lines(row.graph, events(run, "migrated"))
    assert line.text == "admin moved the request to version 2 of its workflow"
    assert (line.event.comment, line.notes) == ("Directors sign too", ["It waits at “new” as before. Votes kept: 1."])
    assert [vote.actor for vote in Trail(row.graph, events(run)).filled["new"]] == ["manager", "finance"]
    assert journal.verify(run.id, row.head) is None


def test_a_changed_gate_asks_again_and_a_dry_run_only_says_so(office):
    run = office.start(xml.gate(user("manager"), user("finance")))
    approve(run, "gate", office.manager)
    [old] = current(run).open_tasks
    before = Instance.objects.values().get()

    dry = move(office, run, xml.gate(user("manager"), user("director")), dry_run=True)

    assert (dry.dry_run, dry.votes_dropped, holders(dry)) == (True, 1, ["manager", "director"])
    assert "no longer count: 1" in dry.notes[0]
    assert [task.status for task in dry.tasks] == ["Approved", "Cancelled", "Pending", "Pending"]
    assert Instance.objects.values().get() == before and not events(run, "migrated")
    assert move(office, run).notes == dry.notes
    with refused("stale"):
        engine.decide(task=old.id, decision="Approve", user=office.finance)
    assert Trail(Instance.objects.get().graph, events(run)).filled["gate"] == []
    assert not move(office, run).moved and len(events(run, "migrated")) == 1


def test_who_may_move_what_and_where_to(office, rival):
    run, ended = office.start(chain(FIRST)), office.start(chain(FIRST))
    approve(ended, "first", office.manager)
    definition = office.publish(chain(FIRST, SECOND))
    draft = publishing.save(definition=definition, xml=chain(FIRST, THIRD), user=None).version
    foreign = rival.publish(chain(FIRST, THIRD)).live
    rival.grant(rival.gloria, "manage")
    for code, options in [
        ("forbidden", {"user": office.alice}),
        ("not_found", {"user": rival.gloria}),
        *(("invalid", {"version": bad}) for bad in (draft.number, draft.hash, foreign, 99, "\0", "é", [], 10**30)),
        *(("invalid", {"mapping": bad}) for bad in ({"frist": "first"}, {"first": "x"}, {"first": 1}, ["first"])),
        ("conflict", {"mapping": {"first": "approved"}}),
    ]:
        with refused(code):
            engine.migrate(run.id, **{"user": office.admin} | options)

    results = engine.migrate_many([ended.id, run.id, "nonsense"], user=office.admin)
    assert [getattr(each, "code", None) for each in results] == ["not_active", None, "not_found"]
    with refused("forbidden"):
        move(office, run, version=1)
    office.grant(office.admin, "publish")
    assert move(office, run, version=1).version_hash == run.version_hash


@pytest.mark.parametrize("changed", [False, True])
def test_fired_timers_stay_fired_and_the_others_keep_their_time(office, time_machine, changed):
    def later(hours):
        time_machine.move_to(timezone.now() + timedelta(hours=hours), tick=False)
        sla.monitor()

    def source(approver, due, remind):
        return xml.gate(
            user(approver), sla=f'<Sla Duration="{due}" RemindAfter="{remind}" EscalateTo="User:director"/>'
        )

    run = office.start(source("manager", "PT48H", "PT10H"))
    due = run.open_tasks[0].due_at
    later(12)
    assert move(office, run, source("finance" if changed else "manager", "PT1H", "PT30M")).open_tasks[0].due_at == due
    later(12)
    assert [event.type for event in events(run, "reminded", "breached")] == ["reminded"]
    later(25)
    move(office, run, source("manager", "PT2H", "PT1H"))
    later(100)
    assert [event.type for event in events(run, "reminded", "breached", "escalated")] == [
        "reminded",
        "breached",
        "escalated",
    ]
    assert len(inbox.tasks(office.director)) == 1
    assert move(office, run, xml.gate(user("manager"))).open_tasks[0].due_at is None
    assert move(office, run, source("manager", "PT3H", "PT1H")).open_tasks[0].due_at == timezone.now() + timedelta(
        hours=3
    )


def test_a_delay_keeps_its_time(office, time_machine):
    run = office.start(chain(node("wait", "Delay", Duration="P2D"), FIRST))
    move(office, run, chain(node("pause", "Delay", Duration="P9D"), SECOND), mapping={"wait": "pause"})
    time_machine.move_to(timezone.now() + timedelta(days=2, minutes=1))
    drain()
    assert current(run).nodes == ["second"]


def test_no_mapping_or_new_gate_puts_a_request_beyond_an_approval(office):
    run = office.start(chain(FIRST, SECOND))
    with refused("conflict", "“second” comes after “first”, which has not approved"):
        move(office, run, chain(FIRST, SECOND, THIRD), mapping={"first": "second"})
    approve(run, "first", office.manager)
    with refused("conflict", "“second” comes after “third”"):
        move(office, run, chain(FIRST, THIRD, SECOND))
    # Nor does the manager's approval pass for the director's.
    with refused("conflict", "“second” comes after “third”"):
        move(office, run, chain(THIRD, SECOND), mapping={"first": "third"})
    assert holders(move(office, run, mapping={"second": "third"})) == ["director"]


def test_a_lower_threshold_sends_a_request_back_and_a_higher_one_does_not(office):
    small, large = office.purchase(800), office.purchase(1500)
    with refused("conflict", "“Finance” comes after “Manager”"):
        move(office, small, PURCHASE.replace("> 1000", "> 500"))
    assert move(office, small, mapping={"finance": "manager"}).nodes == ["manager"]
    assert move(office, large, PURCHASE.replace("> 1000", "> 2000")).nodes == ["manager"]


def test_a_policy_counts_only_approvals_of_the_present_values_at_the_gate_as_it_is(office):
    def source(back, first=FIRST):
        edges = [edge("start", "first"), edge("first", "second", "Approve"), edge("second", "approved", "Approve")]
        edges += [edge(key, "rejected", "Reject") for key in ("first", "second")]
        edges += [edge("second", "rework", "Back"), edge("rework", back, "Again", Edits="amount")]
        return xml.workflow([first, SECOND, standard("rework")], edges, fields=AMOUNT)

    edited, untouched = (office.start(source("second"), {"amount": 1}) for _ in range(2))
    for run, amount in ((edited, 900), (untouched, 1)):
        approve(run, "first", office.manager)
        engine.transition(run.id, "Back", user=office.finance)
        engine.transition(run.id, "Again", data={"amount": amount}, user=office.alice)
    assert move(office, edited, source("second").replace('Name="Flow"', 'Name="Flow" Label="Same"')).nodes == ["second"]
    with refused("conflict", "“Rule” needs an approval of the present values at “first”"):
        move(office, edited, with_policy(source("first"), Requires="first"))
    assert move(office, untouched).nodes == ["second"]
    with refused("conflict", "“Rule” needs an approval"):
        move(office, untouched, with_policy(source("first", approval("first", user("director"))), Requires="first"))
    assert move(office, edited, mapping={"second": "start"}).nodes == ["first"]


def test_a_policy_counts_different_people(office):
    office.hire("fred", "Finance")
    last = standard("order", "User", "director")
    run = office.start(chain(approval("first", role("Finance")), last))
    approve(run, "first", office.finance)
    with refused("conflict", "2 different people"):
        move(office, run, with_policy(chain(approval("first", role("Finance", Count=2)), last), MinApprovers=2))

    second = approval("second", role("Finance"), DistinctFrom="first")
    move(office, run, with_policy(chain(approval("first", role("Finance")), last, second), MinApprovers=2))
    engine.transition(run.id, "Done", user=office.director)
    with refused("one_person"):
        approve(run, "second", office.finance)
    assert approve(run, "second", office.fred).status == "Completed"


def test_a_fork_gains_and_loses_branches(office):
    run = office.start(forked(FIRST, SECOND))
    approve(run, "first", office.manager)
    with refused("conflict", "no step “second”"):
        move(office, run, forked(THIRD, FIRST))
    moved = move(office, run, forked(THIRD, SECOND, FIRST))
    assert moved.nodes == ["second", "third"] and moved.notes[1] == "A parallel branch opens at “third”."
    with refused("conflict", "do not run side by side"):
        move(office, run, chain(FIRST, SECOND, THIRD))
    assert approve(run, "second", office.finance).status == "Active"
    assert approve(run, "third", office.director).status == "Completed"


def test_steps_in_a_row_become_parallel(office):
    run = office.start(chain(FIRST, SECOND, THIRD))
    approve(run, "first", office.manager)
    assert move(office, run, forked(FIRST, SECOND, THIRD)).nodes == ["second", "third"]


def test_values_must_fit_the_new_fields(office):
    old = '<Field Name="amount" Type="Text"/><Field Name="note"/>'
    run = office.start(chain(FIRST, fields=old), {"amount": "12", "note": "Soon"})
    for fields in (AMOUNT + '<Field Name="code" Required="true"/>', '<Field Name="amount" Type="Integer" Max="5"/>'):
        with refused("conflict", "do not fit"):
            move(office, run, chain(FIRST, fields=fields))
    moved = move(office, run, chain(FIRST, fields=AMOUNT + '<Field Name="note" AtStart="false"/><Field Name="code"/>'))
    assert moved.context == current(run).context == {"amount": 12, "note": None, "code": None}
    assert "values of note" in moved.notes[1]


def test_a_step_that_works_out_a_value_is_not_passed_over(office):
    run = office.start(chain(FIRST))
    rate = node("rate", "Action", '<Payload><Set Name="risk" Value="high"/></Payload>', ActionType="SetVariables")
    with refused("conflict", "“rate”, which has not filled in risk"):
        move(office, run, chain(rate, FIRST))
    moved = move(office, run, mapping={"first": "rate"})
    assert (moved.nodes, moved.context) == (["first"], {"risk": "high"})


def test_one_active_request_for_an_entity_holds_across_versions(office):
    runs = [office.start(chain(FIRST, AllowConcurrent="true"), entity_type="Thing", entity_id=7) for _ in range(2)]
    office.publish(chain(FIRST))
    for dry_run in (True, False):
        results = engine.migrate_many([run.id for run in runs], user=office.admin, dry_run=dry_run)
        assert [getattr(each, "code", None) for each in results] == [None, "already_running"]


def test_a_record_that_becomes_the_source_of_values(office, invoices):  # noqa: F811
    def source(**binding):
        start = xml.element("Binding", Shared="true", **binding) if binding else ""
        return chain(FIRST, SECOND, fields='<Field Name="total" Type="Decimal"/>', start=start, AllowConcurrent="true")

    key = invoices.objects.create(total=50).pk
    agreeing, differing, loose = (
        office.start(source(), {"total": total}, entity_id=entity)
        for total, entity in ((50, key), (5, key), (50, None))
    )
    for run in (agreeing, differing):
        approve(run, "first", office.manager)
    assert move(office, agreeing, source(Model="shop.Invoice", Fields="total")).nodes == ["second"]
    moved = move(office, differing)
    assert (moved.nodes, moved.context["total"]) == (["first"], 50)
    with refused("conflict", "has none"):
        move(office, loose)
    assert approve(agreeing, "second", office.finance).status == "Completed"
    with refused("conflict", "another table"):
        move(office, differing, source(Table="invoice", PrimaryKey="code", Fields="total"))


def test_an_action_in_flight_stays_and_a_blocked_one_is_tried_anew(office, supplier):
    run = office.start(chain(act("order", "Order", "Old"), FIRST))
    with refused("conflict", "being carried out"):
        move(office, run, chain(act("buy", "Order"), SECOND), mapping={"order": "buy"})
    move(office, run, chain(act("order", "Order", "New"), SECOND))
    drain()
    assert (supplier.texts, current(run).nodes) == (["New"], ["second"])

    supplier.errors = [engine.Blocked("No account")]
    run = office.start(chain(act("book", "Book"), FIRST))
    moved = move(office, run, chain(act("book", "Book", "Mended"), FIRST))
    assert (len(run.incidents), moved.incidents, moved.nodes) == (1, [], ["first"])


def test_history_and_queued_work_outlive_their_nodes(office, supplier, client):
    run = office.start(
        chain(approval("gone", user("manager")), act("tell", "Tell", "Told", "Undone"), standard("work"))
    )
    approve(run, "gone", office.manager)
    move(office, run, chain(standard("task"), SECOND), mapping={"work": "task"})
    drain()

    row = Instance.objects.get()
    steps = {step["node"]: step["status"] for step in reports.status(row, inspect=True)["steps"]}
    assert (steps["task"], steps["second"]) == ("Active", "Pending")
    assert reports.preview(row, inspect=True)["open"] == ["task"]
    client.force_login(office.alice)
    assert "moved the request to version 2" in client.get(reverse("signoff:request", args=[run.id])).text
    engine.cancel(run.id, user=office.alice)
    drain()
    assert supplier.texts == ["Told", "Undone"]
    assert not Job.objects.filter(attempts__gt=0).exists()


def test_the_command_moves_what_can_move(office):
    stays, moves = office.start(chain(FIRST, SECOND)), office.start(chain(FIRST, SECOND))
    approve(stays, "first", office.manager)
    office.publish(chain(FIRST, THIRD))
    out = StringIO()
    with pytest.raises(CommandError, match=r"Would move: 1\. Cannot move: 1"):
        call_command("migrate_instances", "Flow", "--dry-run", stdout=out)
    assert f"{stays.id}: Cannot move. The new version has no step “second”" in out.getvalue()
    call_command("migrate_instances", "Flow", "--map", "second=third", stdout=out)
    assert (current(stays).nodes, len(events(moves, "migrated"))) == (["third"], 1)


def test_any_request_moves_to_a_renamed_copy_and_goes_on_as_its_twin(crew):  # noqa: F811
    moved = 0
    for seed in range(int(os.environ.get("SIGNOFF_TEST_SEEDS", 6))):
        rng = random.Random(seed)
        while language.compile_xml(source := Drawing(rng).source).errors:
            pass
        with transaction.atomic():
            run, twin = (crew.start(source, {"amount": seed % 10}) for _ in range(2))
            for _ in range(25):
                rows = [Instance.objects.get(pk=each.id) for each in (run, twin)]
                tasks = [[task.number for visit in row.current.visits for task in visit.open_tasks] for row in rows]
                assert holders(current(run)) == holders(current(twin)) and rows[0].status == rows[1].status, seed
                if not tasks[0]:
                    break
                by, command = random_command(rng, rows[0].current)
                if getattr(command, "task", tasks[0][0]) not in tasks[0]:
                    continue
                other = (
                    replace(command, task=tasks[1][tasks[0].index(command.task)])
                    if hasattr(command, "task")
                    else command
                )
                if rng.random() < 0.3:
                    mapping = {key: "n" + key for key in rows[0].graph.nodes if key[0] == "n"}
                    source = re.sub(r'"(n+\d+j?)"', r'"n\1"', source)
                    moved += move(crew, run, source, mapping=mapping).moved
                actor = by and getattr(crew, by)
                first, second = (
                    outcome(partial(execution.apply, each.id, order, actor))
                    for each, order in ((run, command), (twin, other))
                )
                assert first == second, seed
            transaction.set_rollback(True)
    assert moved > 10


def test_no_series_of_migrations_gets_round_the_last_versions_policy(office):
    def source(limit, back):
        edges = [edge("start", "size"), edge("size", "first", Expression=f"@amount > {limit}"), edge("size", "second")]
        edges += [
            edge("first", "second", "Approve"),
            edge("second", "order", "Approve"),
            edge("order", "approved", "Done"),
        ]
        edges += [edge(key, "rework", "Reject") for key in ("first", "second", "order")]
        edges += [edge("rework", "check", "Done", Edits="amount"), edge("check", back, "Done")]
        nodes = [node("size", "Decision"), FIRST, SECOND, *map(standard, ("order", "rework", "check"))]
        plain = xml.workflow(nodes, edges, fields=AMOUNT)
        policy = {"When": f"@amount > {limit}", "Requires": "first, second"}
        return with_policy(plain, **policy) if back == "size" else plain

    limits = {
        office.publish(source(n, back)).live.number: n if back == "size" else 9
        for back in ("size", "second")
        for n in (2, 6)
    }
    office.grant(office.admin, "publish")
    people = {"first": office.manager, "second": office.finance}
    rng, seen = random.Random(0), Counter()
    for _ in range(int(os.environ.get("SIGNOFF_TEST_SEEDS", 15))):
        run = engine.start("Flow", context={"amount": rng.randint(0, 9)}, user=office.alice)
        limit, approved = 9, {}
        while run.status == "Active":
            [at], roll = run.nodes, rng.random()
            if roll < 0.5:
                version, to = rng.choice(list(limits)), rng.choice([at, "first", "second", "order", "check"])
                try:
                    run = move(office, run, version=version, mapping={at: to})
                    limit = limits[version] if run.moved else limit
                    seen["moved"] += run.moved
                except engine.Refused:
                    seen["refused"] += 1
            elif at in people:
                run = engine.decide(run.id, at, decision="Approve" if roll < 0.85 else "Reject", user=people[at])
                approved[at] = run.context["amount"] if roll < 0.85 else None
            else:
                data = {"amount": rng.randint(0, 9)} if at == "rework" else None
                run = engine.transition(
                    run.id, "Reject" if at == "order" and roll > 0.8 else "Done", data=data, user=office.alice
                )
        assert approved["second"] == run.context["amount"]
        assert run.context["amount"] <= limit or approved["first"] == run.context["amount"]
    assert min(seen["moved"], seen["refused"]) > 10
