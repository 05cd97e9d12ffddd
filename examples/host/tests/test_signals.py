from contextlib import suppress

import pytest
from django.db import transaction
from signoff import signals
from signoff.testing import run_jobs
from workflows import engine

from shop.models import PurchaseOrder


def test_signals_follow_what_was_committed_in_order(office, order):
    heard, names = [], {getattr(signals, name): name for name in ("started", "task_opened", "decided", "ended")}

    def receiver(signal, event, **kwargs):
        heard.append((names[signal], event.actor))

    for signal in names:
        signal.connect(receiver, PurchaseOrder)
    with suppress(ZeroDivisionError), transaction.atomic():
        engine.start("OrderApproval", entity_id=order.pk, user=office.morgan)
        raise ZeroDivisionError
    run = engine.start("OrderApproval", entity_id=order.pk, user=office.alice)
    engine.decide(run.id, "review", decision="Reject", comment="No", user=office.morgan)
    assert heard == []

    run_jobs()
    for signal in names:
        signal.disconnect(receiver, PurchaseOrder)
    alice, morgan = office.alice.email, office.morgan.email
    assert heard == [("started", alice), ("task_opened", alice), ("decided", morgan), ("ended", morgan)]


def test_a_receiver_that_fails_is_undone_and_tried_again_and_holds_up_no_mail(office, order, signoff_clock, mailoutbox):
    faults = [ConnectionError("The ledger is down")]

    def receiver(**kwargs):
        PurchaseOrder.objects.create(supplier="Copy", total=1)
        if faults:
            raise faults.pop()

    signals.started.connect(receiver)
    engine.start("OrderApproval", entity_id=order.pk, user=office.alice)
    with pytest.raises(pytest.fail.Exception, match="The ledger is down"):
        run_jobs()
    assert (len(mailoutbox), PurchaseOrder.objects.count()) == (1, 1)

    signoff_clock.advance(minutes=1, may_fail=True)
    signals.started.disconnect(receiver)
    assert PurchaseOrder.objects.count() == 2
