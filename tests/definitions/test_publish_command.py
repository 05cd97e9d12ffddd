from functools import partial

import pytest

from tests.support import xml
from workflows.audit.models import Change
from workflows.definitions import publishing
from workflows.definitions.models import Definition, Version

FLOW = xml.gate(xml.element("Approver", Type="Manager"))
NEWER = FLOW + "<!-- newer -->"
LEAVE = FLOW.replace('"Flow"', '"Congé"')


@pytest.fixture
def publish(command, db):
    return partial(command, "publish", "--skip-checks")


def test_a_first_file_needs_no_set_up_and_an_unchanged_one_changes_nothing(publish):
    assert publish(flow=FLOW) == (0, ["flow: Published Flow v1."])
    recorded = Change.objects.count()
    assert publish(flow=FLOW.encode("utf-16")) == (0, ["flow: Flow v1 is unchanged."])
    assert (Version.objects.count(), Change.objects.count()) == (1, recorded)
    assert publish(flow=NEWER) == (0, ["flow: Published Flow v2."])


def test_a_file_in_its_declared_encoding_keeps_its_accents(publish):
    source = '<?xml version="1.0" encoding="windows-1252"?>\r\n' + LEAVE
    assert publish(leave=source.encode("cp1252")) == (0, ["leave: Published Congé v1."])


def test_a_colleagues_draft_is_left_alone_or_said_to_be_replaced(publish):
    publish(flow=FLOW)
    flow = Definition.objects.get()
    publishing.save(definition=flow, xml="<Workflow/>", user=None)
    publishing.update(definition=flow, is_active=False, user=None)
    assert publish(flow=FLOW) == (0, ["flow: Flow v1 is unchanged. It is inactive, so it cannot be started."])
    assert "replaces the draft, version 2" in publish(flow=NEWER)[1][0]


def test_one_bad_file_publishes_none(publish):
    for bad, cause in (
        (None, "cannot be read"),
        ("<Workflow", "not well-formed"),
        (NEWER, "good has the same Name"),
        (LEAVE.replace("Name=", 'Slug="flow" Name='), "already means the workflow Flow"),
    ):
        code, (line,) = publish(good=FLOW, bad=bad)
        assert (code, line.startswith("bad:1: error: "), cause in line) == (1, True, True)
    assert not Definition.objects.exists()


def test_with_several_companies_one_is_named(publish, rival):
    assert [publish(*arguments, flow=FLOW)[0] for arguments in ((), ("--company", "nobody"))] == [1, 1]
    assert publish("--company", "globex")[0] == 2
    assert publish("--company", "globex", flow=FLOW)[0] == 0
    assert Definition.objects.get().company == rival.company
