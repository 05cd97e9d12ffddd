from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support import xml
from workflows import engine

TITLES = "//div[@class='so-request-what']/a"


def test_each_request_says_how_it_stands_and_who_has_it(office, alice):
    assert "not sent a request yet" in alice.open("my_requests").texts("//main")[0]
    engine.cancel(office.purchase().id, user=office.alice)
    engine.transition(office.purchase().id, "Send back", comment="Why?", user=office.manager)
    office.purchase(amount=10)
    office.purchase()
    office.start(xml.gate(xml.role("Nobody")))
    office.purchase(user=office.manager)

    alice.open("my_requests")
    assert alice.texts("//div[@class='so-request-status']/*[1]") == [
        "In progress", "Submitted", "Submitted", "Returned", "Cancelled",
    ]  # fmt: skip
    stuck, manager, finance, returned = alice.texts("//div[@class='so-request-who']//p")
    assert (stuck, finance, returned) == (
        "Needs an administrator gate",
        "Anyone in Finance Finance",
        "Your turn Correct the request",
    )
    assert manager.startswith("manager Manager · due in")


def test_filters_and_pages_in_a_fixed_number_of_queries(office, alice):
    def queries():
        with CaptureQueriesContext(connection) as made:
            alice.open("my_requests")
        return len(made)

    other = office.publish(xml.gate(xml.user("manager")))
    engine.cancel(engine.start("Flow", context={"title": "Émile's café"}, user=office.alice).id, user=office.alice)
    office.purchase()
    few = queries()
    items = [{"context": {"title": f"Desk {number}", "amount": 5000}} for number in range(30)]
    engine.start_many("PurchaseApproval", items, user=office.alice)
    assert queries() == few

    first = alice.texts(TITLES)
    [older] = alice.page.xpath("//a[@rel='next']/@href")
    office.purchase()
    assert first + alice.follow(older).texts(TITLES) == [f"Desk {n}" for n in range(29, -1, -1)] + [
        "Desk",
        "Émile's café",
    ]

    for query in ({"status": "Cancelled"}, {"workflow": other.pk}, {"q": "éMILE's"}):
        assert alice.open("my_requests", **query).texts(TITLES) == ["Émile's café"]
    assert alice.open("my_requests", q="5,000 29").texts(TITLES) == ["Desk 29"]
    for query in ({"q": "title"}, {"q": "(["}, {"workflow": 10**30}):
        assert "None of your requests fit" in alice.open("my_requests", **query).texts("//main")[0]
    for query in ({"before": "x"}, {"status": "Odd"}, {"q": "\0"}):
        assert alice.open("my_requests", **query).status == 400


def test_a_rejected_request_does_not_look_approved(office, alice):
    flow = xml.gate(xml.user("manager"), xml.user("director"), Type="Any")
    for decision in ("Approve", "Reject"):
        engine.decide(office.start(flow).id, "gate", decision=decision, user=office.manager)
    recalled = engine.transition(office.purchase().id, "Recall", user=office.alice)
    engine.transition(recalled.id, "Withdraw", user=office.alice)
    badges = alice.open("my_requests").page.xpath("//div[@class='so-request-status']/*[1]")
    assert [(each.text, each.get("class")) for each in badges] == [
        ("Withdrawn", "badge"), ("Rejected", "badge bad"), ("Approved", "badge good"),
    ]  # fmt: skip
