"""The assistant's route, through the real client library to a scripted endpoint."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.test import Client
from django.urls import reverse

from designer.assistant import conversation, endpoint, reference, views
from tests.designer.scripted_model import PURCHASE, WITH_LEGAL, calls, proposes, raw, says
from tests.support.invoices import invoices  # noqa: F401
from workflows.core import actions
from workflows.core.errors import Refused
from workflows.core.language.description import ELEMENTS
from workflows.definitions import publishing

BROKEN = WITH_LEGAL.replace('To="legal"', 'To="legl"')
WITH_SQL = PURCHASE.replace('To="approved"/>', 'To="approved"><Sql>DELETE FROM invoice</Sql></Transition>')


@pytest.fixture
def definition(office, client):
    client.force_login(office.grant(office.hire("author"), "change"))
    return office.publish(PURCHASE)


@pytest.fixture
def ask(client, definition):
    def ask_(text="Add Legal after Finance", client=client, **body):
        body = {"messages": [{"role": "user", "text": text}], **body}
        return client.post(reverse("signoff:designer_assistant", args=[definition.pk]), body, "application/json")

    return ask_


def test_it_is_off_until_an_endpoint_is_set(client, definition, ask):
    assert "assistant" not in client.get(reverse("signoff:designer", args=[definition.pk])).context["start"]["urls"]
    assert ask().status_code == 404


def test_the_library_is_not_loaded_before_the_first_question():
    code = "import sys, designer.assistant.endpoint; sys.exit('openai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_findings_go_back_until_a_proposal_passes_and_nothing_is_saved(model, rival, definition, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-service")
    monkeypatch.setenv("OPENAI_ORG_ID", "for-another-service")
    rival.hire("gus", "Smugglers")
    canvas = PURCHASE.replace("What for", "Purpose")
    model.will(calls("get_definition"), proposes(BROKEN), proposes(WITH_LEGAL, "Legal now follows Finance."))

    answer = ask(xml=canvas).json()

    first = model.requests[0]
    assert (first["path"], first["model"]) == ("/v1/chat/completions", "scripted")
    assert first["headers"]["Authorization"] == "Bearer the-operators-key"
    assert "another-service" not in str(first["headers"])
    assert model.told(1)["xml"] == canvas
    assert model.told(1)["company"]["roles"] == ["Directors", "Finance"]
    assert 'Did you mean "legal"?' in " ".join(model.told(2)["errors"])
    assert (answer["text"], answer["errors"]) == ("Legal now follows Finance.", [])
    proposal = answer["proposal"]
    assert (proposal["xml"], proposal["compared_with"]) == (WITH_LEGAL, "canvas")
    assert proposal["diff"]["nodes"] == {"legal": "added"}
    assert any("Legal" in warning for warning in proposal["warnings"])
    assert definition.versions.count() == 1


def test_tries_and_rounds_are_bounded(model, ask):
    unproved = PURCHASE.replace('Expression="@amount > 1000"', 'Expression="@amount > 9000"')
    model.will(proposes("<Workflow"), proposes(PURCHASE.replace("PurchaseApproval", "Other")), proposes(unproved))
    answer = ask().json()
    assert "For another name" in model.told()["errors"][0]
    assert (answer["proposal"], len(model.requests)) == (None, conversation.MOST_TRIES)
    assert "can be broken" in answer["errors"][0]

    model.will(proposes(BROKEN), says("All done!"))
    assert ask().json()["errors"]

    model.will(*[calls("get_definition")] * conversation.MOST_ROUNDS)
    assert "no answer" in ask().json()["detail"]
    assert not model.answers


def test_sql_is_shown_even_when_the_canvas_has_errors(model, office, client, ask):
    def sql_in(answer):
        proposal = answer.json()["proposal"]
        return proposal["compared_with"], [c["after"] for c in proposal["diff"]["changes"] if c["subject"] == "sql"]

    model.will(proposes(WITH_SQL), proposes(WITH_SQL.replace("PurchaseApproval", "New")))
    assert sql_in(ask(xml=BROKEN)) == ("live", ["DELETE FROM invoice"])
    new = publishing.create(company=office.company, user=None, name="New")
    body = {"messages": [{"role": "user", "text": "Draw it"}], "xml": '<Workflow Name="New"/>'}
    answer = client.post(reverse("signoff:designer_assistant", args=[new.pk]), body, "application/json")
    assert sql_in(answer) == ("nothing", ["DELETE FROM invoice"])


def test_reply_only_withholds_the_apply_tool_even_from_a_model_that_calls_it(model, ask):
    for body in ({"reply_only": True}, {"text": "Who approves? Reply in chat."}):
        model.will(proposes(WITH_LEGAL), says("The manager."))
        assert ask(**body).json() == {"text": "The manager.", "proposal": None, "errors": []}
        assert model.offered() == ["get_definition"]
        assert "no such tool" in model.told()["error"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Explain it, and don\u2019t change the workflow.", True),
        ("DO NOT change the workflow", True),
        ("Add Legal, but don't change the workflow's name", False),
        ("Change the workflow", False),
    ],
)
def test_reply_only_can_be_said_in_words(text, words):
    assert conversation.asks_for_words(text) is words


@pytest.mark.usefixtures("invoices")
def test_tables_are_listed_only_for_those_who_may_publish_sql(model, office, ask):
    def listed():
        model.will(calls("list_tables", tables=["Invoice", "auth_user", "django_session", "\0"]), says("Done."))
        ask()
        return model.told()

    for right in ("publish", "publish_sql"):
        assert f"{right} permission" in listed()["error"]
        assert "list_tables" not in model.offered()
        office.grant(office.author, right)
    told = listed()
    assert "list_tables" in model.offered()
    assert (told["tables"], list(told["columns"])) == (["invoice"], ["invoice"])
    assert "total" in told["columns"]["invoice"]


def test_only_an_editor_of_the_company_reaches_the_model(model, office, rival, client, ask):
    for user, status in ((office.grant(office.alice, "view"), 403), (rival.grant(rival.gloria, "change"), 404)):
        client.force_login(user)
        assert ask().status_code == status
    assert not model.requests


@pytest.mark.only_on("sqlite")
def test_a_permission_that_is_taken_away_stops_a_question_under_way(transactional_db, model, office, ask):
    def revoke(handler):
        office.author.user_permissions.clear()
        connection.close()
        proposes(WITH_LEGAL)(handler)

    model.will(revoke)
    assert ask().status_code == 403
    assert len(model.requests) == 1


@pytest.mark.only_on("sqlite")
def test_slow_questions_cannot_take_every_thread(transactional_db, model, client, ask):
    waiting, released = Barrier(views.MOST_AT_ONCE + 1, timeout=30), Barrier(views.MOST_AT_ONCE + 1, timeout=30)

    def slow(handler):
        waiting.wait()
        released.wait()
        says("At last.")(handler)

    def in_another_tab():
        other = Client()
        other.cookies = client.cookies
        try:
            return ask(client=other).status_code
        finally:
            connection.close()

    model.will(*[slow] * views.MOST_AT_ONCE, says("Free again."))
    with ThreadPoolExecutor() as pool:
        earlier = [pool.submit(in_another_tab) for _ in range(views.MOST_AT_ONCE)]
        waiting.wait()
        refused = ask().json()
        released.wait()
    assert "busy with other questions" in refused["detail"]
    assert {each.result() for each in earlier} == {200}
    assert ask().json()["text"] == "Free again."


def test_a_models_bad_calls_are_explained_to_it(model, ask):
    deep = '{"other": ' + "[" * 100_000
    for arguments in ("{", "[]", '{"xml": 7}', "{}", '{"xml": "\\ud800"}', '{"xml": "\\u0000"}', deep):
        model.will(calls("apply_change", arguments), says("Sorry."))
        assert ask().json()["proposal"] is None
        assert model.told().keys() & {"error", "errors"}


def test_bad_questions_never_reach_the_model(model, ask):
    def message(role="user", text="Hi"):
        return {"messages": [{"role": role, "text": text}]}

    for body in (message("system"), message("assistant"), message([]), message(text="\0"), message(text="x" * 8001)):
        assert ask(**body).status_code == 400
    assert ask(messages=[]).status_code == 400
    assert ask(xml=" " * (views.MOST_XML + 1)).status_code == 413
    assert not model.requests


def silent(handler):
    handler.server.closing.wait(30)


def dribbles(handler):
    raw(b" ")(handler)
    while not handler.server.closing.wait(0.02):
        handler.wfile.write(b" ")


def stalls(handler):
    raw(b"{")(handler)
    silent(handler)


FAILURES = {
    "key": (raw({"error": {"message": "Wrong key: the-operators-key"}}, 401), "refused its key"),
    "quota": (raw({}, 429), "out of quota"),
    "fault": (raw(b"<h1>Bad gateway</h1>", 502), "error 502"),
    "redirect": (raw(b"", 307, Location="/elsewhere"), "error 307"),
    "hangs up": (lambda handler: None, "cannot be reached"),
    "half a body": (raw(b"{", **{"Content-Length": "99"}), "cannot be reached"),
    "html": (raw(b"<html>"), "cannot be read"),
    "no choice": (raw({"choices": []}), "cannot be read"),
    "wrong type": (says(7), "cannot be read"),
    "surrogate": (says("\ud800"), "cannot be read"),
    "not UTF-8": (raw(b'{"choices": [{"message": {"content": "\xff"}}]}'), "cannot be read"),
    "deep": (raw(b'{"choices": [{"message": {"a": ' + b"[" * 100_000), "cannot be read"),
    "cut off": (says("Half", "length"), "cut off"),
    "endless": (raw(b" " * (endpoint.MOST_BYTES + 1)), "too long"),
    "silent": (silent, "took too long"),
    "dribbles": (dribbles, "took too long"),
    "stalls": (stalls, "took too long"),
}


@pytest.mark.parametrize(("answer", "words"), FAILURES.values(), ids=FAILURES)
def test_a_failing_endpoint_gives_a_clear_refusal(model, settings, caplog, answer, words):
    settings.SIGNOFF_ASSISTANT_SECONDS = 0.3 if words == "took too long" else 60
    model.will(answer)
    with pytest.raises(Refused, match=words) as refusal:
        endpoint.Chat([]).next([])
    assert len(model.requests) <= 1
    assert "endpoint failed" in caplog.text
    assert "the-operators-key" not in caplog.text + refusal.value.detail


def test_an_endpoint_needs_no_key_and_gets_its_own_keys_back(model, settings, monkeypatch):
    settings.SIGNOFF_ASSISTANT_KEY = ""
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-service")
    model.will(says("Thinking.", signature="abc"), says("Done."))
    chat = endpoint.Chat([])
    assert [chat.next([]).content, chat.next([]).content] == ["Thinking.", "Done."]
    assert model.requests[1]["messages"] == [{"role": "assistant", "content": "Thinking.", "signature": "abc"}]
    assert "another-service" not in json.dumps(dict(model.requests[1]["headers"]))


def test_a_missing_extra_is_named(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(Refused, match=r"signoff\[assistant\]"):
        endpoint.Chat([]).next([])


def test_the_reference_has_the_whole_language_and_a_hosts_actions(monkeypatch):
    monkeypatch.setattr(actions, "_types", dict(actions._types))
    actions.declare(actions.ActionType(name="PostToChat", parts=(actions.Part("RoomName"),)))
    text = reference.text()
    wanted = [f"<{tag}>" for tag in ELEMENTS] + [f"  {a.name} (" for e in ELEMENTS.values() for a in e.attributes]
    assert [each for each in [*wanted, '"PostToChat"', "<RoomName>"] if each not in text] == []
