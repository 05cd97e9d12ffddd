import re

import pytest
from django.urls import reverse
from signoff.testing import holders, refused, run_jobs
from workflows import engine


def send(order, user):
    return engine.start("OrderApproval", entity_id=order.pk, user=user)


@pytest.fixture
def screen(client, order):
    """The order's admin page as one person sees it, and its Approval form with the hidden fields filled in."""

    class Screen:
        def __init__(self, user):
            self.user = user
            client.force_login(user)
            self.text = client.get(reverse("admin:shop_purchaseorder_change", args=[order.pk])).text
            self.hidden = dict(re.findall(r'type="hidden" name="(instance|node|task|seen)" value="(.*?)"', self.text))

        def press(self, **fields):
            client.force_login(self.user)
            url = reverse("admin:shop_purchaseorder_signoff", args=[order.pk])
            response = client.post(url, self.hidden | fields, follow=True)
            order.refresh_from_db()
            return response

    return Screen


def test_a_large_order_is_approved_by_the_manager_and_finance(office, order, mailoutbox):
    run = send(order, office.alice)
    run_jobs()
    assert [mail.to for mail in mailoutbox] == [["morgan@example.com"]]
    assert f"http://127.0.0.1:8000/tools/signoff/tasks/{run.open_tasks[0].id}" in mailoutbox[0].body

    with refused("self_approval"):
        engine.decide(run.id, "review", decision="Approve", user=office.alice)
    run = engine.decide(run.id, "review", decision="Approve", user=office.morgan)
    assert holders(run) == ["Finance"]
    engine.decide(run.id, "review", decision="Approve", user=office.frankie)

    order.refresh_from_db()
    assert (order.status, order.number, order.closed_at) == ("Approved", f"PO-{order.pk:05}", None)
    run_jobs()
    order.refresh_from_db()
    assert order.closed_at


def test_a_director_may_step_in_after_two_days(office, order, signoff_clock):
    run = send(order, office.alice)
    signoff_clock.advance(days=1)
    with refused("not_found"):
        engine.decide(run.id, "review", decision="Approve", user=office.dana)
    signoff_clock.advance(days=1, minutes=1)
    assert holders(engine.decide(run.id, "review", decision="Approve", user=office.dana)) == ["Finance"]


def test_a_cancelled_order_is_a_draft_again(office, order):
    engine.cancel(send(order, office.alice).id, user=office.alice)
    order.refresh_from_db()
    assert order.status == "Draft"


def test_an_order_is_sent_and_decided_on_its_admin_page(office, order, screen, client):
    draft = screen(office.alice)
    assert "Send for approval" in draft.text
    assert 'name="status"' not in draft.text
    assert "Waiting for Morgan Example" in draft.press(start="").text
    assert "already under way" in draft.press(start="").text

    review = screen(office.morgan)
    assert "Approved" in review.press(decision="Approve").text
    assert 'class="error"' in review.press(decision="Approve").text

    finance = screen(office.frankie)
    assert 'class="error"' in finance.press(decision="Reject").text
    assert order.status == "Submitted"
    finance.press(decision="Reject", comment="Too <b>dear</b>")
    assert order.status == "Rejected"

    again = screen(office.alice)
    assert "Too &lt;b&gt;dear" in again.text
    assert "Send for approval" in again.text
    assert "Rejected</span>" in client.get(reverse("admin:shop_purchaseorder_changelist")).text


def test_an_approval_is_for_the_total_that_the_page_showed(office, order, screen):
    run = send(order, office.alice)
    review = screen(office.morgan)
    type(order).objects.update(total="900.00")

    answer = review.press(decision="Approve", comment="Fine by me").text
    assert "The record has changed" in answer
    assert "Fine by me</textarea>" in answer
    assert engine.get(run.id, user=office.alice).context["total"] == 900
    review.press(decision="Approve")
    assert order.status == "Submitted"

    screen(office.morgan).press(decision="Approve")
    assert order.status == "Approved"


def test_the_admin_page_gives_nobody_a_right_that_they_lack(office, order, screen):
    assert screen(office.morgan).press(start="").status_code == 403
    send(order, office.alice)
    task = screen(office.morgan).hidden
    clerk = office.grant(office.hire("clerk", is_staff=True), "shop.view_purchaseorder")
    assert "signoff-panel" not in screen(clerk).text
    for user in (office.alice, clerk):
        assert 'class="error"' in screen(user).press(decision="Approve", **task).text

    other = type(order).objects.create(supplier="Pens Ltd", total=5)
    review, elsewhere = screen(office.morgan), send(other, office.alice)
    for wrong in (
        {"task": ""},
        {"task": "\0"},
        {"decision": "Perhaps"},
        {"instance": elsewhere.id, "task": elsewhere.open_tasks[0].id},
    ):
        assert 'class="error"' in review.press(**{"decision": "Approve"} | wrong).text
    assert [event for event in engine.audit(task["instance"], user=engine.SYSTEM) if event.decision] == []


def test_the_order_page_shows_its_request_to_those_who_may_see_it(office, order, client):
    send(order, office.alice)
    # Anyone can start a workflow without a binding on any entity id. That must not pass for the order's approval.
    office.publish(
        """<Workflow Name="Other" EntityType="PurchaseOrder">
          <Nodes><Node Key="start" Type="Start" StartableBy="Everyone"/><Node Key="end" Type="End"/></Nodes>
          <Transitions><Transition From="start" To="end" FlowStatus="Approved"/></Transitions>
        </Workflow>"""
    )
    engine.start("Other", entity_id=order.pk, user=office.dana)

    client.force_login(office.morgan)
    page = client.get(order.get_absolute_url()).text
    assert "Submitted</span>" in page
    assert "Alice Example submitted the request" in page
    client.force_login(office.dana)
    assert "signoff-" not in client.get(order.get_absolute_url()).text
