from datetime import timedelta

import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from tests.support import xml
from workflows import engine
from workflows.directory import cover


def buy(office, *titles, amount=5000, user=None):
    office.publish(xml.example("purchase.xml"))
    items = [{"context": {"title": title, "amount": amount}} for title in titles]
    return engine.start_many("PurchaseApproval", items, user=user or office.alice, company=office.company)


def test_the_parts_hold_mine_my_queues_those_i_cover_and_done(office, visit):
    (desk,) = buy(office, "Desk")
    buy(office, "Pens", amount=20)
    office.start(xml.gate(xml.user("finance")), {"title": "Named"})
    today = timezone.localdate()
    cover.arrange(
        company=office.company, user=office.manager, stand_in=office.finance, starts_on=today, ends_on=today, by=None
    )

    inbox = visit(office.finance)
    assert inbox.rows == ["Desk", "Pens", "Named"]
    assert inbox.of("//nav[@id='parts']") == "All 3 Mine 1 My roles 1 Covering 1 Done"
    assert "Desk Alice Example · Purchase approval · Manager For manager Amount 5,000" in inbox.text
    assert [inbox.follow(part).rows for part in ("Mine", "My roles", "Covering")] == [["Named"], ["Pens"], ["Desk"]]

    done = inbox.follow("Desk").press("Approve").follow("Done")
    assert done.rows == ["Desk"]
    assert "finance for manager approved at “Manager”" in visit(office.alice, "request", desk.id).text


def test_a_requester_who_holds_the_approving_role_neither_sees_nor_decides_it(office, visit):
    office.hire("colleague", "Finance")
    (run,) = buy(office, "Pens", amount=20, user=office.finance)

    assert "You are all caught up" in visit(office.finance).text
    own = visit(office.finance, "task", run.tasks[0].id)
    assert "Approve" not in own.buttons
    borrowed = visit(office.colleague, "task", run.tasks[0].id)
    borrowed.client = own.client
    answer = borrowed.press("Approve")
    assert answer.status == 403
    assert "somebody else must decide it" in answer.text


def test_a_cancelled_request_leaves_the_inbox_and_keeps_its_record(office, visit):
    (run,) = buy(office, "Desk")
    tab = visit(office.manager).follow("Desk")
    record = visit(office.alice, "request", run.id).press("Cancel the request", comment="Found one")

    assert "Alice Example cancelled the request just now Found one" in record.text
    assert visit(office.manager).rows == []
    late = tab.press("Approve", comment="Fine by me")
    assert (late.status, late.of("//textarea[@id='unsaved']")) == (409, "Fine by me")


def test_search_filters_and_order(office, visit):
    with time_machine.travel(timezone.now() - timedelta(days=3)):
        buy(office, 'Écran 27" (50%)', amount=1234)
    buy(office, "Desk")
    office.start(xml.gate(xml.user("manager")), {"title": "Other"})

    def rows(**query):
        return [title[:5] for title in visit(office.manager, **query).rows]

    assert rows() == rows(q="alice example") == ["Écran", "Desk", "Other"]
    assert rows(sort="-due") == ["Other", "Desk", "Écran"]
    assert rows(q="éCRAN") == rows(q='27" (50%') == rows(q="1,234") == rows(overdue="on") == ["Écran"]
    assert rows(q="purchase desk") == ["Desk"]
    assert rows(workflow="Flow") == ["Other"]
    assert rows(q="amount") == rows(q=".*") == rows(q="\\") == []
    assert visit(office.manager).of("//li[contains(@class, 'overdue')]").count("Overdue") == 1
    for bad in ({"q": "\0"}, {"cursor": "x"}, {"part": "x"}, {"limit": "9" * 5000}):
        assert visit(office.manager, **bad).status == 400


def test_pages_merge_all_sources_and_lose_nothing_when_earlier_rows_go(office, visit):
    office.start(xml.gate(xml.user("finance")), {"title": "0"})
    for number in range(1, 7):
        if number % 2:
            buy(office, str(number), amount=20)
        else:
            engine.start("Flow", context={"title": str(number)}, user=office.alice)

    first = visit(office.finance, limit=3)
    assert first.rows == ["0", "1", "2"]
    first.decide_all("Approve")
    second = first.follow("Next page")
    assert (second.rows, second.follow("Next page").rows) == (["3", "4", "5"], ["6"])
    assert visit(office.finance, limit=2, sort="-due").follow("Next page").rows == ["4", "3"]
    done = visit(office.finance, limit=2, part="done")
    assert sorted(done.rows + done.follow("Next page").rows) == ["0", "1", "2"]


def test_the_queries_do_not_grow_with_tasks_or_roles_and_counting_stops(office, client):
    def queries(user):
        client.force_login(user)
        client.get(reverse("signoff:inbox"))
        with CaptureQueriesContext(connection) as captured:
            response = client.get(reverse("signoff:inbox"))
        return len(captured), response.text

    buy(office, "One", amount=20)
    few, _page = queries(office.finance)
    buy(office, *map(str, range(120)), amount=20)
    many, page = queries(office.hire("busy", "Finance", "Legal", "Audit", "Payroll"))

    assert many == few <= 12
    assert "99+" in page
    assert page.count('name="task"') == 25


def test_a_role_that_is_taken_away_empties_its_queue_at_once(office, visit):
    office.hire("colleague", "Finance")
    buy(office, "Pens", amount=20)
    assert visit(office.colleague).rows == ["Pens"]
    office.company.memberships.get(user=office.colleague).roles.clear()
    assert visit(office.colleague).rows == []


def test_a_bulk_decision_is_for_the_rows_shown_and_each_has_its_own_result(office, visit):
    desk, lamp, chair = buy(office, "Desk", "Lamp", "Chair")
    inbox = visit(office.manager)
    (later,) = buy(office, "Later")
    engine.cancel(lamp.id, user=office.alice)
    engine.update(chair.id, {"amount": 90000}, user=office.admin)

    answer = inbox.decide_all("Approve", "All fine")

    assert "1 task approved. 2 did not go through." in answer.text
    assert "Lamp : This request is cancelled. Chair : The values have changed" in answer.text
    assert answer.of("//textarea") == "All fine"
    assert answer.tree.xpath("//input[@name='task'][@checked]") == []
    nodes = [engine.get(run.id, user=office.alice).nodes for run in (desk, chair, later)]
    assert nodes == [["finance"], ["manager"], ["manager"]]


def test_a_bulk_rejection_needs_the_comment_that_its_transition_needs(office, visit):
    buy(office, "Desk", "Lamp")
    assert "Select one or more tasks" in visit(office.manager).press("Approve").text

    answer = visit(office.manager).decide_all("Reject")
    assert (answer.status, answer.text.count("needs a comment")) == (400, 2)
    assert len(answer.tree.xpath("//input[@name='task'][@checked]")) == 2
    assert "2 tasks rejected." in answer.decide_all("Reject", "No budget").text


def test_another_company_learns_nothing(office, rival, visit):
    (run,) = buy(office, "Secret", amount=20)
    assert visit(rival.gloria).rows == []
    assert visit(rival.gloria, "task", run.tasks[0].id).status == visit(rival.gloria, "request", run.id).status == 404
    picks = [f"{run.tasks[0].id}:wrong", *visit(office.finance).tree.xpath("//input[@name='task']/@value")]
    for pick in picks:
        answer = visit(rival.gloria).client.post(reverse("signoff:inbox"), {"task": pick, "decision": "Approve"})
        assert answer.status_code == 404
        assert "Secret" not in answer.text
