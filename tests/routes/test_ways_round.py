"""Ways to see or gain more than one's rights give, each of which takes more than one route to show."""

import pytest

from tests.support import xml
from tests.support.world import refused
from workflows.definitions import grants, publishing
from workflows.definitions.access import Right
from workflows.directory.lookups.importing import import_table
from workflows.directory.models import LookupTable, Membership
from workflows.directory.people.importing import import_people
from workflows.runtime import backtests, simulator

_LOOKUP = '<Payload><Table>Salaries</Table><Match Column="person" Value="director"/></Payload>'
PRYING = xml.chain(xml.node("read", "Action", _LOOKUP, ActionType="Lookup", SaveAs="found"))
TRIALS = {
    "simulate": lambda flow, **given: simulator.simulate(flow, {}, **given),
    "backtest": backtests.prepare,
    "validate": lambda flow, **given: publishing.validate(definition=flow, company=flow.company, **given),
}


@pytest.mark.parametrize("trial", TRIALS.values(), ids=TRIALS)
def test_a_reader_of_one_workflow_cannot_ask_about_the_company_with_xml_of_their_own(office, trial):
    import_table(LookupTable.objects.create(company=office.company, name="Salaries"), b"person,pay\ndirector,98765\n")
    flow, reader = office.publish(xml.gate(xml.role("Finance"))), office.hire("reader")
    grants.set_rights(definition=flow, holder=reader, rights=[Right.VIEW], user=None)
    assert trial(flow, user=reader, xml=flow.live.xml)
    with refused("forbidden", "add, change or publish"):
        trial(flow, user=reader, xml=PRYING)
    office.grant(reader, "change")
    assert trial(flow, user=reader, xml=PRYING)


def test_staff_cannot_make_themselves_the_manager_who_approves_for_somebody(office, client):
    rights = (f"signoff_directory.{verb}_membership" for verb in ("add", "change"))
    clerk, place = office.grant(office.hire("clerk", is_staff=True), *rights), Membership.objects.get(user=office.alice)
    client.force_login(clerk)
    page = client.post(f"/admin/signoff_directory/membership/{place.pk}/change/", {"manager": clerk.pk})
    assert page.status_code == 200 and "make yourself" in page.text
    with refused("invalid", "make yourself"):
        import_people(b"username,manager\nalice,clerk\n", by=clerk)
    handover = "/admin/signoff_backoffice/handover/?person=manager"
    assert "make yourself" in client.post(handover, {"successor": "clerk", "reason": "Leaving"}).text
    place.refresh_from_db()
    assert place.manager == office.manager


def test_the_reports_of_somebody_who_leaves_can_move_up_to_the_one_who_hands_over(office, client):
    office.director.is_staff = True
    office.director.save()
    client.force_login(office.grant(office.director, "signoff_directory.change_membership"))
    client.post("/admin/signoff_backoffice/handover/?person=manager", {"successor": "director", "reason": "Leaving"})
    assert Membership.objects.get(user=office.alice).manager == office.director
