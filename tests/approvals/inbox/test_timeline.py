from datetime import UTC, datetime

import pytest

from tests.support import xml
from workflows import engine
from workflows.audit.journal import ERASED, AuditEvent
from workflows.core.events import EventType
from workflows.core.language import load
from workflows.runtime import timeline

GRAPH = load(xml.example("purchase.xml"))


def line(type, actor=None, **data):
    event = AuditEvent(1, type, datetime.now(UTC), actor, "rework", None, "", data, {})
    return timeline.lines(GRAPH, [event])[0]


@pytest.mark.parametrize("type", EventType)
def test_every_event_is_a_sentence_even_with_its_content_erased(type):
    text = line(type, ERASED, to="gone", due_at="2027-01-04T09:00:00Z").text
    assert len(text.split()) > 1
    assert "{" not in text
    assert "None" not in text


def test_what_people_typed_is_not_read_as_a_pattern():
    found = line("transitioned", "{who}", label="{0}", override=True, override_reason="{x}")
    assert (found.text, found.notes) == ("{who} chose “{0}” at “Correct the request”", ["Override: {x}"])


def test_a_decision_keeps_its_name_when_the_account_is_gone_and_the_username_is_taken_again(office):
    run = office.purchase()
    engine.decide(run.id, "manager", decision="Reject", comment="No", user=office.manager)
    office.manager.delete()
    office.hire("manager", first_name="Somebody", last_name="Else")

    lines = timeline.lines(GRAPH, engine.audit(run.id, user=office.alice))
    assert [each.text for each in lines if not each.routine] == [
        "Alice Example submitted the request",
        "manager rejected at “Manager”",
        "The request ended at “Rejected”",
    ]
