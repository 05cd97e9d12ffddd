"""Real threads on real connections."""

import gc
import threading
import time
from contextlib import suppress
from datetime import timedelta
from functools import partial

import pytest
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from tests.support import xml
from tests.support.races import together
from tests.support.world import approve, current, events
from workflows import engine
from workflows.audit import journal
from workflows.runtime import batch, sla
from workflows.runtime.models import Instance
from workflows.runtime.store import reads
from workflows.runtime.store.database import Database, Shape

pytestmark = pytest.mark.usefixtures("slow_step")


def codes(results):
    return sorted(result if isinstance(result, str) else "done" for result in results)


def whole_board_votes(office):
    board = [office.hire(f"member{n}", "Board") for n in range(5)]
    source = xml.chain(xml.approval("board", xml.role("Board", Count=5), Type="Parallel"), xml.standard("pay"))
    run = office.start(source)

    assert codes(together(*(partial(approve, run, "board", member) for member in board))) == ["done"] * 5

    assert sorted(event.actor for event in events(run, "decided")) == [member.username for member in board]
    assert [task.node for task in current(run).open_tasks] == ["pay"]
    assert [event.node for event in events(run, "moved")] == ["start", "board"]
    assert journal.verify(run.id, Instance.objects.get().head) is None


def test_votes_in_the_same_instant_all_count_and_move_the_flow_once(office):
    whole_board_votes(office)


def test_that_race_is_lost_without_the_lock(office, monkeypatch):
    if connection.vendor == "sqlite":
        # There the lock is the write transaction, which now begins only after the read.
        monkeypatch.setattr(batch.Batch, "begin", lambda batch: None)
    read = reads.instances
    monkeypatch.setattr(reads, "instances", lambda *args, **how: read(*args, lock=False))
    with pytest.raises(Exception, match=r"(?i)unique|assert"):
        whole_board_votes(office)


def test_a_double_click_decides_once(office):
    run = office.purchase()
    click = partial(approve, run, "manager", office.manager)
    assert codes(together(click, click, click)) == ["already_decided", "already_decided", "done"]
    assert len(events(run, "decided")) == 1


def test_approve_against_reject_has_one_winner(office):
    run, colleague = office.purchase(500), office.hire("colleague", "Finance")
    reject = partial(engine.decide, run.id, "finance", decision="Reject", comment="No", user=colleague)
    assert codes(together(partial(approve, run, "finance", office.finance), reject)) == ["already_decided", "done"]
    (decided,) = events(run, "decided")
    assert current(run).flow_status == {"Approve": "Approved", "Reject": "Rejected"}[decided.decision]


def test_approve_against_cancel_has_one_winner(office):
    run = office.purchase(500)
    results = together(
        partial(approve, run, "finance", office.finance), partial(engine.cancel, run.id, user=office.alice)
    )
    assert codes(results) == ["done", "not_active"]
    assert len(events(run, "decided", "cancelled")) == 1


def test_one_person_cannot_approve_two_distinct_branches_at_once(office):
    both = office.hire("both", "Legal", "Security")
    run = office.start(xml.example("contract.xml"), {"party": "Initech", "value": 1})
    results = together(partial(approve, run, "legal", both), partial(approve, run, "security", both))
    assert codes(results) == ["done", "one_person"]


def test_one_entity_is_started_once(office):
    office.publish(xml.gate(xml.user("manager")))
    start = partial(engine.start, "Flow", entity_id=7, user=office.alice)
    assert codes(together(start, start, start)) == ["already_running", "already_running", "done"]


def test_batches_in_opposite_orders_do_not_deadlock(office):
    source = xml.gate(xml.user("manager"), xml.user("finance"))
    items = [{"instance": office.start(source).id, "node": "gate", "decision": "Approve"} for _ in range(3)]
    first, second = together(
        partial(engine.decide_many, items, user=office.manager),
        partial(engine.decide_many, items[::-1], user=office.finance),
    )
    assert codes(first + second) == ["done"] * 6
    assert set(Instance.objects.values_list("status", flat=True)) == {"Completed"}


def test_a_decision_and_a_reminder_in_the_same_instant_both_count(office, time_machine):
    run = office.start(
        xml.gate(xml.user("manager"), xml.user("finance"), sla='<Sla Duration="P2D" RemindAfter="P1D"/>')
    )
    time_machine.move_to(timezone.now() + timedelta(hours=25))
    together(partial(approve, run, "gate", office.manager), sla.sweep, sla.sweep)
    assert sorted(event.type for event in events(run, "decided", "reminded")) == ["decided", "reminded"]


@pytest.mark.only_on("sqlite")
def test_the_writer_can_collect_what_a_waiting_thread_has_left_behind():
    """Garbage is freed by whichever thread happens to collect it, and that one may hold the write lock."""
    garbage, wrote, locked = [], threading.Event(), threading.Event()

    def waiter():
        connection.connection.execute("PRAGMA busy_timeout = 5000")
        garbage.append(Database())
        with suppress(IntegrityError):
            garbage[0].write([(Shape("INSERT INTO signoff_jobs_job (id) VALUES (%s)"), ["no kind"])])
        wrote.set(), locked.wait(10)
        with transaction.atomic():
            return "done"

    def writer():
        wrote.wait(10)
        with transaction.atomic():
            locked.set(), time.sleep(0.2), garbage.clear(), gc.collect()
        return "done"

    assert together(waiter, writer) == ["done", "done"]
