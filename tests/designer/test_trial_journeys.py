"""The assistant, the simulator, the diff and backtests in a browser, under the real Content-Security-Policy."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.designer.driver import Designer, head
from tests.designer.scripted_model import PURCHASE, WITH_LEGAL, calls, proposes, raw, says
from tests.support import xml
from tests.support.accessibility import assert_accessible
from workflows.core.language import compile_xml
from workflows.jobs.runner import drain
from workflows.runtime import backtests

pytestmark = pytest.mark.only_on("sqlite")

WITHOUT_MANAGER = re.sub(
    r'<Node Key="(manager|rework)".*?</Node>|<Node Key="withdrawn"[^>]*>|<Policies>.*</Policies>'
    r'| DistinctFrom="manager"|<Transition [^\n]*(From|To)="(manager|rework)"[^\n]*',
    "",
    PURCHASE,
    flags=re.DOTALL,
)


def boxes(d):
    """Where each node stands on the canvas, whatever the zoom."""
    return d.nodes.evaluate_all(
        """nodes => Object.fromEntries(nodes.map(node => {
            const {e, f} = new DOMMatrix(node.style.transform);
            return [node.ariaLabel.split(", ")[0], [e, f, e + node.offsetWidth, f + node.offsetHeight]];
        }))"""
    )


def badge(part):
    return part.locator(".sd-badge")


def test_a_proposal_is_reviewed_applied_as_one_step_and_never_saved(office, tab, live_server, model):
    definition = office.publish(PURCHASE)
    d = Designer(tab(), live_server.url, definition)
    card = d.pane.get_by_role("group", name="Proposed change").last

    def say(text, *answers):
        model.will(*answers)
        d.open("Assistant")
        d.row("Message").fill(text)
        with d.page.expect_response("**/assistant"):
            d.page.keyboard.press("Enter")
        expect(d.pane.get_by_role("progressbar")).to_have_count(0)

    say("Add Legal", raw({}, 429))
    expect(d.pane.get_by_role("alert")).to_contain_text("out of quota")
    expect(d.row("Message")).to_have_value("Add Legal")

    markup = "<img src=x> **Legal** follows Finance."
    say(
        "Add Legal",
        calls("get_definition"),
        proposes(WITH_LEGAL.replace('Key="size"', 'X="9" Y="9" Key="size"'), markup),
    )
    expect(d.pane.get_by_role("log")).to_contain_text(markup)
    expect(card).to_contain_text("Now asks the role Legal")
    d.shift(d.node("Rejected"), 120, 40)
    before = boxes(d)
    d.button("Preview").click()
    expect(badge(d.node("Legal"))).to_have_text("Added")
    assert_accessible(d.page)
    d.button("Apply").click()
    expect(card).to_contain_text("Applied")
    after = boxes(d)
    assert after == before | {"Legal": after["Legal"]}
    assert all(a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1] for a, b in combinations(after.values(), 2))
    d.button("Undo: Apply the assistant's change").click()
    assert boxes(d) == before

    # An edit made meanwhile is noticed, and kept.
    d.open("Properties")
    d.node("Withdrawn").click()
    d.fill({"Label": "Dropped"})
    d.open("Assistant")
    expect(card).to_contain_text("Your edits will be kept")
    d.button("Apply").click()
    assert {"Dropped", "Legal"} <= boxes(d).keys()

    risky = WITHOUT_MANAGER.replace('To="approved"/>', 'To="approved"><Sql>DELETE FROM invoice</Sql></Transition>')
    say("Simplify it", proposes(risky))
    assert [each["role"] for each in model.requests[-1]["messages"]] == ["system", "user", "assistant", "user"]
    for caution in ("Approval removed", "Policy removed", "SQL"):
        expect(card.locator(".sd-pill").get_by_text(caution, exact=True).first).to_be_visible()
    expect(card.locator("ins")).to_have_text("DELETE FROM invoice")
    d.open("Properties")
    d.node("Manager").click()
    d.fill({"Description": "Mine"})
    d.open("Assistant")
    expect(d.button("Apply and drop my edits")).to_be_enabled()
    d.open("History")
    d.page.get_by_role("button", name="Version 1").click()
    d.open("Assistant")
    expect(d.button("Apply and drop my edits")).to_be_disabled()

    d.row("Reply only, propose nothing").check()
    say("Who approves?", says("The manager."))
    assert model.offered() == ["get_definition"]
    assert head(definition) == PURCHASE


def test_a_request_is_simulated_and_kept_and_a_counter_example_replays(office, tab, live_server):
    definition = office.publish(PURCHASE)
    d = Designer(tab(), live_server.url, definition)

    def act(person, choice):
        expect(d.pane.locator("[aria-busy=true]")).to_have_count(0)
        d.button(choice, d.pane.get_by_role("group", name=f"As {person}", exact=True)).click()

    d.open("Simulator")
    expect(d.page.locator(".sd-tabs")).not_to_contain_text("Assistant")
    d.pick("Requester", "ali", "alice")
    d.fill({"What for": "Van", "Amount": "lots", "Department": "Sales"})
    d.button("Run").click()
    expect(d.pane.locator(".sd-fault")).to_contain_text("number")
    d.fill({"Amount": "5000"})
    expect(badge(d.node("Manager"))).to_have_text("Now")
    expect(badge(d.label("@amount > 1000"))).to_have_text("Yes")
    d.button("Until it is due").click()
    expect(d.pane).to_contain_text("Manager is overdue.")
    assert_accessible(d.page)
    act("director", "Send back")
    d.fill({"Comment": "Too cheap"})
    d.button("Confirm: Send back").click()
    act("Alice Example", "Resubmit")
    d.row("Amount").fill("30000.01")
    d.button("Confirm: Resubmit").click()
    act("manager", "Approve")
    expect(d.node("Finance").locator(".sd-summary")).to_have_text("role Finance, role Directors")
    act("finance", "Approve")
    act("director", "Approve")
    expect(d.pane.get_by_role("status")).to_have_text("Completed · Approved")
    d.button("Take back the last act").click()
    expect(badge(d.node("Finance"))).to_have_text("Now")

    d.fill({"Scenario name": "A van"})
    d.button("Save as scenario").click()
    expect(d.button("Undo: Save scenario")).to_be_enabled()
    assert d.save().json()["findings"] == []
    assert re.search(r'<Scenario Name="A van".*Open="finance"', head(definition), re.DOTALL)
    d.button("Undo: Save scenario").click()
    d.save()
    assert head(definition) == PURCHASE

    d.load(PURCHASE.replace('Expression="@amount > 1000"', 'Expression="@amount > 9000"'))
    d.button("Publish").click()
    d.button("Show me in the simulator", d.dialog).click()
    expect(d.pane).to_contain_text("can be broken")
    expect(badge(d.label("@amount > 9000"))).to_have_text("No")
    expect(badge(d.node("Approved"))).to_have_text("✓")
    expect(badge(d.node("Manager"))).to_have_count(0)
    d.button("Leave the example").click()

    # Every kind of box, and an action whose result has to be given.
    kinds = "".join(
        xml.element("Field", Name=kind.lower(), Type=kind) for kind in ("Boolean", "Date", "DateTime", "Json")
    )
    lines = xml.element("Field", xml.element("Field", Name="count", Type="Integer"), Name="lines", Type="List")
    fetch = xml.node("fetch", "Action", "<Payload>SELECT 1</Payload>", ActionType="ExecuteSql", SaveAs="found")
    guard = "@boolean == true AND SUM(@lines.count) = 7 AND @datetime > @date AND @json.a = @found.a"
    edges = [xml.edge("start", "fetch"), xml.edge("fetch", "if"), xml.edge("if", "approved", Expression=guard)]
    nodes, edges = [fetch, xml.node("if", "Decision")], [*edges, xml.edge("if", "rejected")]
    d.load(xml.workflow(nodes, edges, name="PurchaseApproval", fields=kinds + lines))
    d.button("Add row").click()
    d.fill({"boolean": "true", "date": "2027-01-01", "datetime": "2027-03-01T10:00", "json": '{"a": 1}', "count": "7"})
    d.button("Run").click()
    d.pane.get_by_label("What the action returns").fill('{"a": 1}')
    d.button("Go on with this result").click()
    expect(badge(d.node("approved"))).to_have_text("✓")


def test_changes_are_listed_drawn_and_backtested_before_publishing(office, tab, live_server, monkeypatch):
    office.publish(WITH_LEGAL)
    definition = office.publish(PURCHASE)
    office.purchase(5000)
    office.purchase(50)
    office.grant(office.author, "view")
    d = Designer(tab(), live_server.url, definition)
    d.open("Changes")
    expect(d.pane).to_contain_text("Nothing differs in meaning.")
    d.pane.get_by_role("combobox").select_option("1")
    expect(d.pane.get_by_role("listitem").first).to_contain_text("Step “Legal”Approval removed")
    d.pane.get_by_role("combobox").select_option("2")

    d.load(WITHOUT_MANAGER)
    expect(badge(d.node("Finance"))).to_have_text("Changed")
    d.button("Draw what was removed").click()
    expect(badge(d.node("Manager"))).to_have_text("Removed")
    monkeypatch.setattr(backtests, "SECONDS", 0)
    monkeypatch.setattr(backtests, "_CHUNK", 1)
    d.button("Test all").click()
    expect(d.pane.get_by_role("progressbar")).to_have_attribute("max", "2")
    drain()
    d.pane.get_by_text("would now skip “Manager”").click()
    expect(d.pane.locator("details[open]")).to_contain_text("Before: Manager")
    assert_accessible(d.page)
    d.button("Back to the working copy").click()
    expect(d.node("Manager")).to_have_count(0)

    monkeypatch.undo()
    d.button("Publish").click()
    expect(d.dialog).to_contain_text("Policy removed")
    d.button("Test the last 1,000", d.dialog).click()
    expect(d.dialog).to_contain_text("would now skip “Manager”")
    assert_accessible(d.page)
    d.button("Publish", d.dialog).click()
    expect(d.toast).to_have_text("Version 3 is live.")
    assert "manager" not in compile_xml(head(definition)).graph.nodes
    expect(d.pane).to_contain_text("has changed since this test")
