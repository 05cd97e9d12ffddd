import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.urls import include, path, reverse

from tests.support import xml
from tests.support.invoices import invoices  # noqa: F401
from workflows import engine
from workflows.core import commands
from workflows.runtime import execution
from workflows.runtime.models import Instance

urlpatterns = [
    path("invoices/<uuid:task>", lambda request, task: None, name="invoice-review"),
    path("signoff/", include("signoff.urls")),
]

LATE = xml.element("Field", Name="title") + xml.element("Field", Name="ledger", Label="Ledger", AtStart="false")


def decisions(run):
    return [event for event in engine.audit(run.id, user=engine.SYSTEM) if event.type == "decided"]


def test_the_page_says_what_is_asked_why_and_who_is_next(office, visit):
    run = office.purchase(30000)
    tab = visit(office.manager, "task", run.tasks[0].id)

    assert "What for Desk Amount 30,000" in tab.text
    assert "The step “Manager” asks the manager of Alice Example." in tab.text
    assert "It came this way because Amount > 1000. Amount: 30,000" in tab.text
    assert "Finance Role: Finance Role: Directors All must approve." in tab.of("//*[@id='route']")

    assert "Approved: Desk" in tab.press("Approve").text
    visit(office.finance).follow("Desk").press("Approve")
    last = visit(office.director).follow("Desk")
    assert "That rule applies when Amount >= 25000. Amount: 30,000" in last.text
    assert "manager Approved Finance finance Approved Role: Directors Waiting" in last.of("//*[@id='route']")


def test_a_link_only_shows_the_decision_ready(office, visit, client):
    run = office.purchase()
    tab = visit(office.manager, "task", run.tasks[0].id, decision="reject")
    tab.client.head(tab.url)

    assert tab.tree.xpath("//button[@data-ready]/@value") == ["Reject"]
    assert "no-store" in tab.response["Cache-Control"]
    assert client.get(tab.url).url.startswith(reverse("signoff:login"))
    assert decisions(run) == []


def test_approving_twice_is_one_decision(office, visit):
    source = xml.gate(xml.role("Finance", Count=2), fields=LATE).replace('"Approve"', '"Approve" Edits="ledger"')
    office.hire("colleague", "Finance")
    run = office.start(source, {"title": "Desk"})
    tab = visit(office.finance).follow("Desk")

    assert tab.press("Approve", ledger="4000").status == 200
    again = tab.press("Approve", ledger="4000")
    assert again.status == 409
    assert "Already decided" in again.text
    assert len(decisions(run)) == 1


def test_a_tab_from_before_a_resubmission_is_stale_and_shows_the_difference(office, visit):
    run = office.purchase()
    old = visit(office.manager, "task", run.tasks[0].id)
    rework = visit(office.alice, "request", run.id).press("Recall")
    rework.press("Resubmit", amount="9000")

    answer = old.press("Approve", comment="Looks fine")
    assert (answer.status, decisions(run)) == (409, [])
    assert "Amount 5,000 9,000" in answer.of("//section[contains(@class, 'changes')]")
    assert answer.of("//textarea[@id='comment-1']") == "Looks fine"

    link = visit(office.manager, "task", run.tasks[0].id, decision="approve")
    assert "Approve" not in link.buttons
    assert "Amount 5,000 9,000" in link.follow("Open the task that waits for you now").text

    answer.press("Approve")
    assert [event.comment for event in decisions(run)] == ["Looks fine"]


def test_a_new_round_with_the_same_values_is_stale_too_and_forgets_old_votes(office, visit):
    source = xml.example("purchase.xml").replace(
        '<Transition From="tell"', xml.edge("finance", "rework", "Send back") + '<Transition From="tell"'
    )
    run = office.start(source, {"title": "Desk", "amount": 5000})
    old = visit(office.manager, "task", run.tasks[0].id)
    old.press("Approve")
    visit(office.finance).follow("Desk").press("Send back")
    again = visit(office.alice).follow("Desk").press("Resubmit")

    assert "Approved" not in again.of("//*[@id='route']")
    assert (old.press("Approve").status, len(decisions(run))) == (409, 1)


def test_a_value_that_changes_within_the_round_makes_the_tab_stale(office, visit):
    run = office.start(xml.gate(xml.user("manager"), fields=LATE), {"title": "Desk"})
    tab = visit(office.manager, "task", run.tasks[0].id)
    assert engine.update(run.id, {"ledger": "7010"}, user=office.admin).tasks == run.tasks

    answer = tab.press("Approve")
    assert (answer.status, decisions(run)) == (409, [])
    assert "Ledger — 7010" in answer.text
    assert answer.press("Approve").status == 200


def test_a_value_that_changes_while_the_decision_is_on_its_way_makes_it_stale(transactional_db, office, visit):
    run = office.start(xml.gate(xml.user("manager"), fields=LATE), {"title": "Desk"})
    tab = visit(office.manager, "task", run.tasks[0].id)
    locking = threading.Event()

    def watch(execute, sql, *rest):
        if "FOR NO KEY UPDATE" in sql or sql.startswith("BEGIN"):
            locking.set()
        return execute(sql, *rest)

    def approve():
        with closing(connection), connection.execute_wrapper(watch):
            return tab.press("Approve")

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        engine.update(run.id, {"ledger": "7010"}, user=office.admin)
        answer = pool.submit(approve)
        assert locking.wait(20)

    assert (answer.result().status, decisions(run)) == (409, [])


def test_a_changed_record_is_stale_and_its_new_round_is_kept(office, visit, invoices):  # noqa: F811
    invoice = invoices.objects.create(total=100)
    binding = xml.element("Binding", Model="shop.Invoice", StatusField="status", Fields="total")
    total = xml.element("Field", Name="total", Type="Decimal")
    source = xml.chain(xml.approval("gate", xml.user("manager")), fields=total, start=binding)
    run = office.start(source, entity_id=invoice.pk)
    tab = visit(office.manager, "task", run.tasks[0].id)
    invoices.objects.update(total=900)

    answer = tab.press("Approve")
    assert (answer.status, decisions(run)) == (409, [])
    assert "total 100.00 900.00" in answer.text
    assert answer.press("Approve").status == 200


def test_no_error_loses_a_comment(office, visit):
    run = office.purchase()
    tab = visit(office.manager, "task", run.tasks[0].id)
    long = "word " * 3000

    assert "needs a comment" in tab.press("Reject").text
    for button, typed in (("Reject", {}), ("Post comment", {}), ("Reassign", {"person": "nobody"})):
        answer = tab.press(button, comment=long, **typed)
        assert answer.status in (400, 413)
        assert answer.of("//textarea") == long.strip()
    assert tab.press("Approve", comment="a\0b").status == 400

    tab.client.logout()
    assert tab.press("Approve", comment="Mine").of("//textarea") == "Mine"
    expired = Client(enforce_csrf_checks=True).post(tab.url, {"comment": "Kept"})
    assert (expired.status_code, ">Kept</textarea>" in expired.text) == (403, True)


def test_posts_that_no_page_offers_change_nothing(office, visit):
    run, other = office.purchase(), office.purchase()
    tab = visit(office.manager, "task", run.tasks[0].id)
    good = {"seen": tab.tree.xpath("//input[@name='seen']/@value")[0], "decision": "Approve"}
    for change in (
        {"seen": ""}, {"seen": "9" * 5000}, {"decision": "Maybe"}, {"decision": ""}, {"task": "x"}, {"node": "\0"},
        {"task": other.tasks[0].id}, {"action": "x"}, {"action": "reassign", "person": "\0"}, {"action": "resume"},
    ):  # fmt: skip
        assert 400 <= tab.client.post(tab.url, good | change).status_code < 500, change
    assert decisions(run) == decisions(other) == []


def test_claim_release_reassign_add_and_ask(office, visit):
    office.hire("colleague", "Finance", first_name="Cas", last_name="League")
    run = office.purchase(20)
    tab = visit(office.finance).follow("Desk").press("Claim this task")
    assert visit(office.colleague).rows == []
    tab.press("Release to the role")
    assert visit(office.colleague).rows == ["Desk"]

    tab = visit(office.finance).follow("Desk").press("Ask the requester", comment="<b>Which</b> desk?")
    assert "finance asked the requester just now <b>Which</b> desk?" in visit(office.alice, "request", run.id).text
    tab = tab.press("Add an approver", person="director")
    assert "finance added director as an approver" in visit(office.director).follow("Desk").of("//*[@class='reasons']")
    assert "cannot approve it" in tab.press("Reassign", person="alice").text
    assert "Reassigned to colleague." in tab.press("Reassign", person="cas league").text
    assert (visit(office.finance).rows, visit(office.colleague, part="mine").rows) == ([], ["Desk"])


def test_a_manager_clears_an_incident_and_overrides_with_a_reason(office, visit):
    run = office.purchase(user=office.director)
    assert "Reassign" not in visit(office.director, "request", run.id).buttons
    stuck = visit(office.admin, "request", run.id)
    assert "director has no manager." in stuck.text
    assert "Resume" in stuck.buttons

    mended = stuck.press("Reassign", person="manager")
    assert "This request needs an administrator" not in mended.text
    task = visit(office.admin, "task", run.tasks[0].id)
    assert task.press("Approve").status == 400
    task.press("Approve", override_reason="On leave")
    assert "Override, in place of manager: On leave" in visit(office.director, "request", run.id).text


def test_a_failed_request_is_resumed_or_retried(office, visit):
    def failed():
        run = office.start(xml.chain(xml.node("wait", "Delay", Duration="P1D")))
        job = Instance.objects.get(pk=run.id).current.visits[0].job
        execution.apply(run.id, commands.Fail(job=job, error="The ledger is down"))
        assert "ledger" not in visit(office.alice, "request", run.id).text
        return visit(office.admin, "request", run.id)

    assert "A step has failed The ledger is down" in failed().text
    assert "In progress" in failed().press("Resume").text
    assert "This request repeats one that failed" in failed().press("Retry from the start").text


def test_edits_have_inline_errors_line_items_and_files(office, visit, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    lines = xml.element("Field", xml.element("Field", Name="cost", Type="Decimal"), Name="lines", Type="List")
    fields = lines + xml.element("Field", Name="receipt", Type="File")
    source = xml.chain(xml.standard("fill"), fields=fields).replace('"Done"', '"Done" Edits="lines, receipt"')
    run = office.start(source, {"lines": [{"cost": 5}]})
    tab = visit(office.alice, "request", run.id)

    upload = {"receipt-upload": SimpleUploadedFile("receipt.txt", b"paid")}
    wrong = tab.press("Done", cost="five", comment="Attached", **upload)
    assert (wrong.status, wrong.of("//textarea[@name='comment']")) == (400, "Attached")
    assert "receipt.txt" in wrong.press("Done", cost="6.50").text
    assert str(engine.get(run.id, user=office.alice).context["lines"][0]["cost"]) == "6.50"


def test_typed_values_are_not_dropped_when_a_new_version_changes_the_form(office, visit):
    fields = "".join(xml.element("Field", Name=name, Type="Decimal", AtStart="false") for name in ("cap", "fee"))
    source = xml.gate(xml.user("manager"), fields=fields).replace('"Approve"', '"Approve" Edits="cap"')
    run = office.start(source)
    tab = visit(office.manager, "task", run.tasks[0].id)
    office.publish(source.replace('Edits="cap"', 'Edits="cap, fee"'))
    engine.migrate(run.id, user=office.admin)

    again = tab.press("Approve", cap="500")
    assert (again.status, engine.get(run.id, user=office.alice).status) == (409, "Active")
    again.press("Approve", cap="500")
    assert engine.get(run.id, user=office.alice).context["cap"] == 500


def test_a_requester_who_has_voted_cannot_move_on_from_an_outdated_page(office, visit):
    fields = "".join(xml.element("Field", Name=name, AtStart="false") for name in ("note", "code"))
    source = xml.gate(xml.user("alice"), xml.user("manager"), fields=fields, AllowSelfApproval="true")
    withdraw = xml.edge("gate", "rejected", "Withdraw", By="Initiator", Edits="note")
    run = office.start(source.replace("</Transitions>", f"{withdraw}</Transitions>"))
    engine.decide(run.id, "gate", decision="Approve", user=office.alice)
    tab = visit(office.alice, "request", run.id)
    engine.update(run.id, data={"code": "7"}, reason="Missing", user=office.admin)

    again = tab.press("Withdraw", note="Bought elsewhere")
    assert (again.status, engine.get(run.id, user=office.alice).status) == (409, "Active")
    again.press("Withdraw", note="Bought elsewhere")
    assert engine.get(run.id, user=office.alice).context["note"] == "Bought elsewhere"


def test_an_activity_opens_the_hosts_page_and_is_not_decided_in_bulk(office, visit, settings):
    settings.ROOT_URLCONF = __name__
    run = office.start(xml.gate(xml.user("manager")).replace('Key="gate"', 'Key="gate" Activity="invoice-review"'))
    task, inbox = run.tasks[0].id, visit(office.manager)

    assert inbox.tree.xpath("//input[@name='task']") == []
    answer = inbox.client.get(f"/signoff/tasks/{task}?decision=approve")
    assert answer.url == f"/invoices/{task}?task={task}&instance={run.id}&decision=approve"
    assert "Approve" not in visit(office.manager, "request", run.id).buttons
