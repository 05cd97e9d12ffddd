import re
import subprocess
from pathlib import Path

import pytest
from django.urls import reverse

from designer import captions, language
from tests.support import xml
from tests.support.programs import require
from workflows.core import actions
from workflows.core.language.description import ELEMENTS
from workflows.directory.models import Calendar, LookupTable

SOURCES = Path(__file__).parents[2] / "designer/frontend/src"


@pytest.fixture
def definition(office, client):
    client.force_login(office.grant(office.hire("author"), "change"))
    return office.publish(xml.example("purchase.xml"))


def url(name, definition):
    return reverse(f"signoff:designer{name}", args=[definition.pk])


def test_the_page_is_for_those_who_may_read_the_definition(office, rival, definition, client):
    assert "change" in client.get(f"/designer/{definition.slug}").context["start"]["definition"]["rights"]
    assert client.get(url("", definition), {"instance": "nonsense"}).status_code == 404
    assert client.get("/designer/no%00thing").status_code == 404
    reader, outsider = office.grant(office.hire("reader"), "view"), rival.grant(rival.gloria, "change")
    for user, page, pickers in ((reader, 200, 403), (office.alice, 403, 403), (outsider, 404, 404)):
        client.force_login(user)
        found = [client.get(url(name, definition)).status_code for name in ("", "_pickers", "_people")]
        assert found == [page, pickers, pickers]
    client.logout()
    assert client.get(url("", definition)).status_code == 302


def test_pickers_offer_only_what_the_company_has(office, rival, definition, client):
    rival.hire("alicia", "Spies")
    for company in (office.company, rival.company):
        Calendar.objects.create(company=company, name=f"{company} hours")
        LookupTable.objects.create(company=company, name=f"{company} budgets").columns.create(name="owner")
    assert client.get(url("_pickers", definition)).json() == {
        "roles": ["Directors", "Finance"],
        "calendars": ["Acme hours"],
        "connections": [],
        "tables": [{"name": "Acme budgets", "columns": ["owner"]}],
    }
    alice = [{"username": "alice", "name": "Alice Example"}]
    for typed, found in (("ALI", alice), ("exam ali", alice), ("%", []), ("\0", [])):
        assert client.get(url("_people", definition), {"q": typed}).json()["results"] == found


def test_messages_are_rendered_as_their_action_would(definition, client):
    def render(action, values=None, **texts):
        parts = [{"tag": tag, "text": text, "attributes": {}} for tag, text in texts.items()]
        body = {"action": action, "parts": parts, "values": values}
        return client.post(url("_message", definition), body, content_type="application/json")

    values = {"title": '<b>"Desk"'}
    mail = render("sendemail", values, Subject="{{title}} by {{InitiatorName}}", MailBody="<p>{{title}}</p>")
    subject, body = mail.json()["results"]
    assert (subject["text"], subject["html"]) == ('<b>"Desk" by author', False)
    assert (body["text"], body["html"]) == ("<p>&lt;b&gt;&quot;Desk&quot;</p>", True)
    (body,) = render("Webhook", values, Body='{"a": "{{title}}"}').json()["results"]
    assert (body["text"], body["html"]) == (r'{"a": "<b>\"Desk\""}', False)
    assert render("SendEmail", Subject="{{#if").json()["results"][0]["error"]
    assert render("Nothing").status_code == 400
    assert render("SendEmail", values=[1], Subject="x").status_code == 400
    assert render("SendEmail", Subject="\0").status_code == 400


def test_every_attribute_has_a_row_or_is_edited_on_the_canvas():
    for tag, described in language.describe()["elements"].items():
        rows = [row["name"] for category in described["categories"] for row in category["rows"]]
        assert sorted([*rows, *captions.HIDDEN.get(tag, ())]) == sorted(ELEMENTS[tag].attribute)


def test_every_caption_of_the_language_is_a_text_to_translate():
    for tag, element in ELEMENTS.items():
        listed = {name for _title, rows in captions.CATEGORIES.get(tag, ()) for name in rows}
        assert listed.union(captions.HIDDEN.get(tag, ())) == set(element.attribute)
        # A refusal's code is never translated.
        choices = {choice for each in element.attributes if each.name != "Refused" for choice in each.choices}
        assert choices <= set(captions.CHOICES)
    parts = [part for action in actions.declared() for part in action.parts or ()]
    assert {name for part in parts for name in (part.tag, *part.attributes)} <= set(captions.PARTS)


def test_a_hosts_action_type_is_described(definition, client, monkeypatch):
    monkeypatch.setattr(actions, "_types", dict(actions._types))
    actions.declare(actions.ActionType(name="PostToChat", parts=(actions.Part("RoomName", help="Where."),)))
    described = client.get(reverse("signoff:designer_language")).json()["actions"][-1]
    assert described["name"] == "PostToChat"
    assert {"caption": "Room Name", "kind": "template", "help": "Where."}.items() <= described["parts"][0].items()


def test_xgettext_finds_every_text_of_the_front_end():
    files = [each for each in sorted(SOURCES.rglob("*.ts*")) if each.name != "i18n.ts"]
    command = [require("xgettext"), "--language=JavaScript", "--from-code=UTF-8", "--no-wrap", "--output=-", *files]
    extracted = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    calls = [text for each in files for text in re.findall(r'gettext\(\s*("[^"]*"|.)', each.read_text())]
    assert len(calls) > 100
    assert [text for text in calls if f"msgid {text}\n" not in extracted] == []
