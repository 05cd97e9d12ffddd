import pytest
from django.db import transaction

from notifications.mail import outbox, plaintext
from notifications.models import Mail, Notification
from tests.notifications.steps import action, addressed, part, recorded, run
from tests.support import xml
from tests.support.programs import free_port
from workflows import engine
from workflows.jobs import queue
from workflows.jobs.models import Job
from workflows.jobs.runner import drain


def email(to="Initiator", body="<p>About {{title}}</p>", **parts):
    return action("SendEmail", To=to, Subject="Re: {{title}}", MailBody=body, **parts)


def test_a_mail_has_text_and_html_and_a_requesters_words_stay_words(office, smtp_server):
    title = "<b>Désk</b> & co\r\nBcc: spy@example.com"
    done = run(office, email(CC="Manager"), {"title": title})
    message = smtp_server.messages[0]
    assert addressed(smtp_server) == ["alice", "manager"]
    assert (message["To"], message["Cc"], message["Bcc"]) == ("alice@example.com", "manager@example.com", None)
    assert message["Subject"] == "Re: <b>Désk</b> & co Bcc: spy@example.com"
    assert "<p>About &lt;b&gt;Désk&lt;/b&gt; &amp; co" in part(message, "html")
    assert part(message).startswith("About <b>Désk</b> & co")
    (result,) = (event["result"] for event in recorded(done, "action_done"))
    assert (result["sent"], result["message_id"]) == (2, message["Message-ID"])


def test_a_plain_body_does_not_become_html_through_a_value(office, smtp_server):
    run(office, email(body="Ask Bo <bo@example.com>\nabout {{title}}"), {"title": "<i>x</i>"})
    assert part(smtp_server.messages[0]).splitlines() == ["Ask Bo <bo@example.com>", "about <i>x</i>"]
    assert "<br>about &lt;i&gt;x&lt;/i&gt;" in part(smtp_server.messages[0], "html")


def test_one_person_who_matches_several_tokens_gets_one_mail(office, rival, smtp_server):
    step = email("Role:Finance, User:finance, FINANCE@example.com, @owner", CC="Role:Finance")
    run(office, step, {"owner": "finance"})
    assert addressed(smtp_server) == ["finance"]


def test_nothing_is_sent_when_the_transaction_rolls_back(office, smtp_server):
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        office.start(xml.chain(email(), xml.approval("gate", xml.user("manager"))))
        outbox.send_to(office.alice, "Hello", "Text")
        raise ZeroDivisionError
    assert (drain(), smtp_server.messages, Mail.objects.count()) == (0, [], 0)


def test_a_retry_goes_only_to_those_who_lack_it_under_the_same_id(office, smtp_server, later):
    smtp_server.refusals += ["451 Try later", "550 No such mailbox"]
    done = run(office, email("a@example.com, b@example.com, c@example.com"))
    assert list(Mail.objects.order_by("pk").values_list("status", flat=True)) == ["queued", "failed", "sent"]
    assert recorded(done, "action_done") == []
    later(minutes=1)
    assert addressed(smtp_server) == ["a", "c"]
    assert len({message["Message-ID"] for message in smtp_server.messages}) == 1
    assert "550 No such mailbox" in recorded(done, "action_done")[0]["result"]["refused"]["b@example.com"]


def test_a_permanent_refusal_is_not_tried_again_until_an_administrator_asks(office, smtp_server, later):
    smtp_server.refusals.append("554 Rejected")
    done = run(office, email("a@example.com"))
    later(hours=2)
    assert "554" in recorded(done, "action_failed")[0]["error"]
    assert addressed(smtp_server) == ["admin"]
    assert smtp_server.messages[0]["Subject"] == "A step failed: Flow"
    queue.retry(Job.objects.all())
    drain()
    assert addressed(smtp_server) == ["a", "admin"]


def test_mail_waits_for_a_server_that_is_down(office, smtp_server, settings, later):
    settings.EMAIL_PORT = free_port()
    mail = outbox.send_to(office.alice, "Hello", "Text")
    drain()
    mail.refresh_from_db()
    assert (mail.status, mail.sent_at) == ("queued", None)
    assert "cannot be used" in mail.reason
    settings.EMAIL_PORT = smtp_server.port
    later(minutes=1)
    assert addressed(smtp_server) == ["alice"]


def test_mail_that_still_waits_is_called_off_with_its_request(office, smtp_server, later):
    smtp_server.refusals.append("451 Try later")
    started = office.start(xml.chain(email("a@example.com"), xml.standard("wait")))
    drain("mail")
    engine.cancel(started.id, user=office.alice)
    later(minutes=1)
    assert (smtp_server.messages, Mail.objects.get().status) == ([], "skipped")


def test_without_a_mail_server_mail_is_kept_and_not_reported_as_sent(office):
    done = run(office, email(), {"title": "Desk"})
    assert list(Mail.objects.values_list("status", "sent_at", "subject")) == [("kept", None, "Re: Desk")]
    assert recorded(done, "action_done") == []
    assert "EMAIL_URL" in recorded(done, "action_skipped")[0]["error"]


def test_no_valid_recipient_is_skipped_with_the_reason(office, smtp_server):
    office.hire("mute", email="")
    done = run(office, email("{{address}}, Role:Nobody, User:mute"), {"address": "Role:Finance"})
    (skipped,) = recorded(done, "action_skipped")
    assert "No valid recipient" in skipped["error"]
    assert skipped["error"].endswith("Without an e-mail address: mute.")
    assert (done.status, smtp_server.messages) == ("Completed", [])


def test_secret_links_reach_the_person_but_not_the_database(office, smtp_server):
    link = "https://signoff.example/reset?user=1&token=s3cret"
    outbox.send_to(office.alice, "Reset", f"Open {link}", secrets=[link])
    assert "s3cret" not in str(list(Mail.objects.values()))
    drain()
    assert link in part(smtp_server.messages[0])
    assert Mail.objects.values_list("text", "sealed").get() == ("Open [secret-link]", "")


def test_an_app_notification_reaches_each_person_once(office):
    done = run(office, action("AppNotification", To="Role:Finance, User:finance", Message="{{n}} ready"), {"n": 3})
    assert list(Notification.objects.values_list("user", "facts")) == [(office.finance.pk, {"text": "3 ready"})]
    assert recorded(done, "action_done")[0]["result"] == {"told": 1}
    done = run(office, action("AppNotification", To="a@example.com", Message="Hello"))
    assert "No valid recipient" in recorded(done, "action_skipped")[0]["error"]


def test_an_app_notification_to_an_address_reaches_only_the_companys_own_user(office, rival):
    context = {"own": office.director.email.upper(), "other": rival.gloria.email}
    run(office, action("AppNotification", To="{{own}}; @other", Message="Hello"), context)
    assert list(Notification.objects.values_list("user", flat=True)) == [office.director.pk]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<style>p{}</style><p>One\n  two</p><p>A<br>B</p>", "One two\n\nA\nB\n"),
        ('<a href="https://a.example/?x=1&amp;y">Open</a>', "Open (https://a.example/?x=1&y)\n"),
        ('<a href="https://a.example">https://a.example</a>', "https://a.example\n"),
        ("<ul><li>a<li>b</ul><table><tr><td>c</td><td>d</td></tr></table>", "- a\n- b\n\nc d\n"),
    ],
)
def test_html_as_text(html, text):
    assert plaintext.from_html(html) == text
