from datetime import timedelta

from tests.support import xml
from tests.support.races import slow_step, together  # noqa: F401
from tests.support.supplier import act
from workflows import engine
from workflows.api.models import KeptAnswer
from workflows.directory.models import Membership
from workflows.jobs.runner import run_service
from workflows.runtime.models import FailedStart, Instance


def test_a_repeat_gets_the_first_answer(shop, api):
    alice = api(shop.alice)
    first = alice.purchase(key="k")
    engine.cancel(first.body["id"], user=shop.alice)
    respelled = b'{ "context": {"amount": 5000, "title": "Desk"}, "workflow": "PurchaseApproval" }'
    repeat = api(shop.alice, shop.company).post("instances/start", respelled, key="k")
    assert (repeat.outcome, repeat.content, repeat["Content-Type"]) == (201, first.content, "application/json")
    assert repeat["Idempotent-Replayed"] == "true" and "Idempotent-Replayed" not in first
    assert alice.purchase(6000, key="k").outcome == alice.purchase("5000", key="k").outcome == (409, "conflict")
    assert Instance.objects.count() == 1
    assert b"Desk" not in bytes(KeptAnswer.objects.get().sealed)


def test_a_key_belongs_to_one_user_company_and_route(shop, rival, api):
    rival.publish(xml.example("purchase.xml"))
    Membership.objects.create(user=shop.alice, company=rival.company)
    callers = api(shop.alice, chosen="acme"), api(shop.alice, chosen="globex"), api(shop.finance)
    runs = [caller.purchase(key="k").body["id"] for caller in callers]
    assert len(set(runs)) == 3
    assert [api(shop.alice).post(f"instances/{run}/cancel", key="k").body["id"] for run in runs[:2]] == runs[:2]


def test_bad_input_leaves_the_key_free_but_a_failed_start_is_kept_once(office, api, supplier):
    office.publish(xml.chain(act("book", "Book")))
    supplier.errors = [engine.Refused("step_failed", "Closed")]
    alice = api(office.alice)
    assert alice.post("instances/start", workflow="Flow", key="k" * 256).outcome == (400, "invalid")
    assert alice.post("instances/start", workflw="Flow", key="k").outcome == (400, "invalid")
    first, repeat = (alice.post("instances/start", workflow="Flow", key="k") for _ in range(2))
    assert first.outcome == (422, "step_failed") and repeat.content == first.content
    assert FailedStart.objects.count() == len(supplier.calls) == 1


def test_keys_outlast_a_new_secret_key_but_not_their_time(shop, api, settings, time_machine):
    alice = api(shop.alice)
    alice.purchase(key="old")
    time_machine.move_to(KeptAnswer.objects.get().created_at + timedelta(hours=73))
    alice.purchase(key="new")
    assert run_service("signoff.idempotency")
    settings.SECRET_KEY = "another"
    assert alice.purchase(key="old").outcome == 201
    assert alice.purchase(key="new").outcome == (409, "conflict")


def test_racing_repeats_do_the_work_once_and_all_get_its_answer(slow_step, shop, api):  # noqa: F811
    alice, manager = api(shop.alice), api(shop.manager)
    starts = together(*[lambda: alice.purchase(key="k")] * 4)
    assert {(answer.outcome, answer.content) for answer in starts} == {(201, starts[0].content)}
    run = Instance.objects.get().pk
    votes = together(
        *[lambda: manager.post(f"instances/{run}/approve", node="manager", decision="Approve", key="k")] * 4
    )
    assert {(answer.outcome, answer.content) for answer in votes} == {(200, votes[0].content)}
    assert sum("Idempotent-Replayed" in answer for answer in votes) == 3
