import pytest
from django.test import Client

from approvals.links import addresses
from notifications.models import Mail
from tests.approvals.accounts.conftest import PASSWORD, browse, give_password, signed_in_as
from tests.support.world import current, events
from workflows import engine
from workflows.runtime.models import Task

EXPENSE = """
<Workflow Name="Expense">
  <Fields>
    <Field Name="title" Type="Text"/><Field Name="amount" Type="Decimal"/>
    <Field Name="code" Type="Text" AtStart="false"/>
  </Fields>
  <Nodes>
    <Node Key="start" Type="Start" StartableBy="Everyone"/>
    <Node Key="gate" Type="Approval"><ApprovalConfig><Approver Type="Role" Value="Finance"/></ApprovalConfig></Node>
    <Node Key="mend" Type="Standard"><Assignment Type="Initiator"/></Node>
    <Node Key="end" Type="End"/>
  </Nodes>
  <Transitions>
    <Transition From="start" To="gate"/>
    <Transition From="gate" To="end" Label="Approve"/>
    <Transition From="gate" To="end" Label="Reject" RequireComment="true"/>
    <Transition From="gate" To="mend" Label="Send back"/>
    <Transition From="mend" To="gate" Label="Resubmit" Edits="amount"/>
    <Transition From="mend" To="end" Label="Withdraw" By="Initiator"/>
  </Transitions>
</Workflow>"""


@pytest.fixture
def run(office, mailed):
    return office.start(EXPENSE, {"title": "Taxi", "amount": 80})


@pytest.fixture
def signed(settings):
    settings.SIGNOFF_SIGNED_LINK_HOURS = 72


def votes(run):
    return [(each.actor, each.decision, each.data.get("via")) for each in events(run, "decided")]


def is_dead(tab, reason):
    return tab.status == 410 and reason in tab.text and "Taxi" not in tab.response.text


def test_by_default_a_link_needs_sign_in_and_opens_with_the_decision_ready(office, run, mailed):
    link = mailed(give_password(office.finance))["Approve"]
    assert Client().post(link, {"decision": "Approve"}).url.startswith("/sign-in")
    tab = browse(link).press("Sign in", username="finance", password=PASSWORD)
    assert (tab.of("//button[@data-ready]"), votes(run)) == ("Approve", [])
    tab.press("Approve")
    assert votes(run) == [("finance", "Approve", None)]


@pytest.mark.parametrize("hours", [0, 72])
def test_a_colleague_who_follows_a_forwarded_link_is_told_whose_it_is(office, run, mailed, settings, hours):
    settings.SIGNOFF_SIGNED_LINK_HOURS = hours
    link = mailed(office.finance)["Approve"]
    tab = browse(link, office.hire("colleague", "Finance"))
    assert "This link was sent to finance" in tab.text
    assert tab.client.post(link, {"decision": "Approve"}).status_code == 403
    assert not tab.follow("Open the request as yourself").of("//button[@data-ready]")
    assert not browse(link.replace("to=", "to=x"), client=tab.client).of("//button[@data-ready]")
    assert "as yourself" not in browse(link, office.director).text
    assert tab.press("Switch account").url.startswith("/sign-in?next=%2Ftasks")
    assert votes(run) == []


def test_a_signed_link_shows_on_get_and_decides_once_on_post(office, signed, run, mailed):
    link = mailed(office.finance)["Reject"]
    assert not Mail.objects.filter(text__contains="key=").exists() | Mail.objects.filter(html__contains="key=").exists()
    before = len(events(run))
    scanner = Client(enforce_csrf_checks=True)
    assert [each(link).status_code for each in (scanner.get, scanner.head, scanner.post)] == [200, 200, 403]
    assert len(events(run)) == before

    tab = browse(link, client=scanner)
    assert "Taxi" in tab.text and tab.response["Referrer-Policy"] == "strict-origin"
    assert "no-store" in tab.response["Cache-Control"]
    assert tab.press("Reject").status == 400
    assert "You rejected" in tab.press("Reject", comment="Walk").text
    again = tab.press("Approve")
    assert again.status == 409 and "cannot change it" in again.text
    assert votes(run) == [("finance", "Reject", "e-mail link")]
    assert signed_in_as(tab.client) is None and "sessionid" not in tab.client.cookies


def test_a_signed_link_is_good_for_nothing_else(office, signed, run, mailed):
    link = mailed(office.grant(office.finance, "manage"))["Approve"]
    other = office.start(EXPENSE, {"title": "Yacht", "amount": 9})
    tab = browse(link)
    assert tab.buttons == ["Approve", "Reject", "Send back"]
    assert browse(link.replace(run.tasks[0].id, other.tasks[0].id)).url.startswith("/sign-in")
    key = link.partition("key=")[2]
    for user, task in ((office.finance, other.tasks[0]), (office.hire("colleague", "Finance"), run.tasks[0])):
        theirs = addresses.task_links(user, Task.objects.get(pk=task.id)).approve
        assert browse(f"{theirs.partition('key=')[0]}key={key}").status == 410
    assert tab.client.post(link, {"action": "cancel", "comment": "Gone"}).status_code == 400
    tab.client.post(link, {"decision": "Approve", "task": other.tasks[0].id, "override_reason": "Mine"})
    assert (votes(run), votes(other)) == ([("finance", "Approve", "e-mail link")], [])


def test_a_link_of_an_earlier_round_is_dead_and_editing_needs_sign_in(office, signed, run, mailed):
    office.hire("colleague", "Finance")
    old = browse(mailed(office.finance)["Approve"])
    browse(mailed(office.colleague)["Approve"]).press("Send back")
    mending = browse(mailed(office.alice)["Open the task"])
    assert mending.buttons == []
    assert browse(mending.tree.xpath("//a[. = 'Open the task']/@href")[0]).url.startswith("/sign-in")
    assert mending.client.post(mending.url, {"transition": "Withdraw"}).status_code == 400

    engine.transition(run.id, "Resubmit", user=office.alice)
    late = old.press("Approve", comment="Fine by me")
    assert is_dead(late, "closed") and "Fine by me" in late.text
    assert (votes(run), current(run).nodes) == ([], ["gate"])
    assert "You approved" in browse(mailed(office.finance)["Approve"]).press("Approve").text


@pytest.mark.parametrize(
    ("happening", "reason"),
    [
        (lambda office, run, wait: wait(hours=73), "expired"),
        (lambda office, run, wait: give_password(office.finance), "account has changed"),
        (lambda office, run, wait: type(office.finance).objects.update(is_active=False), "account has changed"),
        (lambda office, run, wait: office.finance.signoff_memberships.get().roles.clear(), "no longer yours"),
        (lambda office, run, wait: engine.cancel(run.id, reason="No", user=office.alice), "closed"),
        (
            lambda office, run, wait: engine.update(run.id, data={"code": "X"}, user=engine.SYSTEM),
            "values have changed",
        ),
    ],
    ids=["time", "password", "account", "role", "cancelled", "values"],
)
def test_a_signed_link_dies(office, signed, run, mailed, wait, happening, reason):
    tab = browse(mailed(office.finance)["Approve"])
    happening(office, run, wait)
    assert is_dead(browse(tab.url), reason) and is_dead(tab.press("Approve"), reason)
    assert votes(run) == []


def test_switching_signed_links_off_ends_those_that_were_sent(office, signed, run, mailed, settings):
    link = mailed(office.finance)["Approve"]
    assert browse(link, office.finance).url == f"/tasks/{run.tasks[0].id}?decision=approve"
    settings.SIGNOFF_SIGNED_LINK_HOURS = 0
    turned = Client().post(link, {"decision": "Approve"}).url
    assert turned.startswith("/sign-in") and "key" not in turned
    assert votes(run) == []
