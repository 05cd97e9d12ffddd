"""The publish page's diff and backtest, and the simulator."""

import pytest

from tests.backoffice.definitions.test_admin import erin, staff, url  # noqa: F401
from tests.runtime.test_backtests import purchases
from tests.support import xml
from tests.support.accessibility import assert_accessible
from tests.support.supplier import act
from workflows.backoffice.definitions import backtesting
from workflows.core import language
from workflows.core.language import scenario_text
from workflows.definitions import publishing
from workflows.jobs.runner import drain
from workflows.runtime import backtests

PURCHASE = xml.example("purchase.xml")


def drafted(office, source):
    definition = office.publish(PURCHASE)
    publishing.save(definition=definition, xml=source, user=None)
    return definition


def test_the_publish_page_says_what_changes_and_for_whom(office, erin, monkeypatch):  # noqa: F811
    purchases(office, 1500, 1500, 9000)
    flow = drafted(office, PURCHASE.replace("> 1000", "> 2000"))
    monkeypatch.setattr(backtesting, "SAMPLE", 2)
    text = erin.get(url("publish", flow.pk)).text
    for said in ("Amount is over 2,000", "1 of the last 2 requests would now skip “Manager”.", "Test all 3 requests"):
        assert said in text
    assert (
        "Amount is over 1,000 (before: Amount is over 2,000)" in erin.get(url("version", flow.pk, 1), {"base": 2}).text
    )

    monkeypatch.setattr(backtests, "SECONDS", 0)
    progress = erin.post(url("backtests", flow.pk), follow=True)
    assert "1 of 3 tested so far" in progress.text and progress["Refresh"]
    drain()
    assert "2 of the last 3 requests would now skip" in erin.get(url("publish", flow.pk)).text

    editor = staff(office, "editor", "change")
    assert "would now skip" not in editor.get(url("publish", flow.pk)).text
    assert (
        editor.get(progress.redirect_chain[0][0]).status_code
        == editor.post(url("backtests", flow.pk)).status_code
        == 403
    )


def test_the_simulator_takes_results_and_refuses_nonsense(office, supplier):
    flow = office.publish(xml.chain(act("rate", "Order", SaveAs="risk"), xml.approval("gate", xml.user("manager"))))
    reader, address = staff(office, "reader", "view"), url("simulator", flow.pk)
    script = reader.post(address, {"initiator": "alice", "start-json": '{"a": 1}'}).context["script"]
    answer = reader.post(address, {"script": script, "result_of": "rate", "result": "7"})
    assert answer.context["run"]["context"] == {"a": 1, "risk": 7} and not supplier.calls
    script = answer.context["script"]
    for body in (
        *({"script": bad} for bad in ("", "[]", "[" * 10**5, '{"acts": 5}', '{"context": {"a": "\\u0000"}}')),
        *(
            {"script": script, **bad}
            for bad in ({"type": "Fly"}, {"type": "Approve", "by": "alice"}, {"result_of": "\0"})
        ),
        {"start-json": "[1]"},
        {"initiator": "nobody"},
    ):
        assert list(reader.post(address, body).context["messages"]), body
    assert reader.post(address, {"script": script, "save": "", "name": "Mine"}).status_code == 403


@pytest.mark.parametrize("ending", ["", "<Scenarios/>", "<Scenarios></Scenarios >", "<!-- </Scenarios> -->"])
def test_a_scenario_goes_into_the_text_as_it_is(ending):
    source = xml.gate(xml.user("ann")).replace("</Workflow>", f"{ending}</Workflow><!-- </Workflow> -->")
    for name in "AB":
        source = scenario_text.add(source, f'<Scenario Name="{name}" Path="approved"/>')
    assert len(language.compile_xml(source).errors) == 2
    assert language.compile_xml(source.replace('Path="approved"', 'Path="gate"')).errors == ()


@pytest.mark.only_on("sqlite")
def test_from_a_counter_example_to_a_scenario_in_a_browser(live_server, office, erin, page):  # noqa: F811
    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name, exact=True).first.click()

    purchases(office, 1500, 1800, 9000)
    flow = drafted(office, PURCHASE.replace('Expression="@amount > 1000"', 'Expression="@amount > 2000"'))
    page.context.add_cookies([{"name": "sessionid", "value": erin.cookies["sessionid"].value, "url": live_server.url}])
    page.goto(live_server.url + url("publish", flow.pk))
    page.get_by_text("would now skip “Manager”").click()
    press("Show it in the simulator")
    assert page.locator(".so-route li").all_inner_texts() == [
        "Over 1,000?",
        "Finance",
        "Tell the requester",
        "Approved",
    ]

    page.get_by_label("Requester").fill("alice")
    page.get_by_label("Amount").fill("30000")
    press("Start again")
    page.get_by_label("Comment for Send back").fill("Too dear")
    press("Send back")
    page.locator(".so-waiting").get_by_label("Amount").fill("4000")
    page.set_viewport_size({"width": 360, "height": 800})
    assert_accessible(page)
    press("Resubmit")
    page.get_by_label("Wait").select_option(label="for the next deadline")
    press("Move time on")
    page.get_by_text("was escalated to Directors").wait_for()
    press("Approve")
    press("Undo the last act")
    page.get_by_role("heading", name="Waiting at “Manager”").wait_for()
    page.get_by_label("Name").fill("Sent back, then late")
    press("Save as a scenario")
    flow.refresh_from_db()
    assert '<Scenario Name="Sent back, then late"' in flow.draft.xml
    assert all("policy" in finding.message for finding in language.compile_xml(flow.draft.xml).errors)
