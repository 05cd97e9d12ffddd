"""The designer and the viewer in a browser, under the real Content-Security-Policy."""

import gzip
import random
import re

import pytest
from django.template.loader import render_to_string
from playwright.sync_api import expect

from tests.designer.driver import Designer, head, middle
from tests.support import xml
from tests.support.accessibility import assert_accessible
from workflows import engine
from workflows.core import actions
from workflows.core.language import compile_xml
from workflows.definitions import publishing
from workflows.jobs.runner import drain

pytestmark = pytest.mark.only_on("sqlite")

PURCHASE = xml.example("purchase.xml")


def test_the_purchase_workflow_is_drawn_from_nothing_published_and_run(office, tab, live_server):
    definition = publishing.create(company=office.company, user=None, name="Buying")
    d = Designer(tab(), live_server.url, definition)
    for label, rows in {
        "Title": {"Required": "true"},
        "Amount": {"Type": "Decimal", "Required": "true", "Minimum": "0"},
        "Department": {"Type": "Choice", "Options": "Engineering, Sales, Operations"},
    }.items():
        d.button("Add field").click()
        d.page.keyboard.insert_text(label)
        d.fill(rows)

    d.node("Start").click()
    d.pick("Startable By", "ev", "Everyone")
    d.button("Add a step after Start").click()
    d.page.get_by_role("menuitem", name="Decision").click()
    d.page.keyboard.insert_text("Over 1,000?")
    d.add("Approval", "Manager")
    d.fill({"Mode": "Any", "SLA Enabled": "true", "Remind After": "1"})
    d.pick("Escalate To", "dir", "Role:Directors")
    d.add("Approval", "Finance")
    d.fill({"Ask": "Role"})
    d.pick("Role", "fin", "Finance")
    d.button("Add approver").click()
    d.fill({"Role": "Directors", "Only When": "@amount >= 25000"})
    d.pick("Distinct From", "man", "manager")
    d.add("Send email", "Tell the requester")
    d.pick("To", "ini", "Initiator")
    d.row("Subject").fill("Approved: ")
    d.pick("Subject", "{{ti", "title")
    d.fill({"Mail Body": "<p>Your purchase of {{amount}} is approved.</p>"})
    d.button("Preview").click()
    expect(d.dialog).to_contain_text("Approved: [Title]")
    expect(d.dialog.frame_locator("iframe").locator("p")).to_have_text("Your purchase of 1250.5 is approved.")
    d.button("Close").click()
    d.add("End", "Approved")
    d.node("Manager").click()
    d.add("End", "Rejected")
    d.node("Manager").click()
    d.add("Task", "Rework")
    d.add("End", "Withdrawn")
    d.pane.get_by_title("Workflow settings").click()

    # It is not finished, so it can be saved but not published.
    expect(d.node("Finance").locator(".sd-badge")).to_be_visible()
    assert d.save().ok
    d.button("Publish").click()
    expect(d.button("Publish", d.dialog)).to_be_disabled()
    d.dialog.get_by_role("button", name="Finance OnReject").click()
    d.row("Connect To").select_option(label="Rejected")
    d.button("Add transition").click()

    d.button("Tidy up").click()
    d.connect("Over 1,000?", "Finance")
    d.connect("Manager", "Rework")
    d.fill({"Label": "Recall", "Taken By": "Initiator", "Require Comment": ""})
    d.connect("Rework", "Over 1,000?")
    d.fill({"Label": "Resubmit"})
    d.pick("May Edit", "am", "amount")
    d.label("Done").dblclick()
    d.page.keyboard.insert_text("Withdraw")
    d.node("Over 1,000?").click()
    d.pick("To Manager", "@am", "amount")
    d.page.keyboard.type(" > 1000")
    d.pane.get_by_title("Workflow settings").click()
    d.button("Add policy").click()
    d.fill({"Name": "Two people", "When": "@amount > 1000", "Min. Approvers": "2", "Requires": "manager, finance"})
    d.row("Reaching").select_option(label="Approved")
    expect(d.page.locator(".sd-count")).to_have_count(0)
    d.button("Publish").click()
    d.button("Publish", d.dialog).click()
    expect(d.toast).to_have_text("Version 2 is live.")

    run = engine.start("Buying", context={"title": "Van", "amount": 900}, user=office.alice)
    assert list(run.nodes) == ["finance"]
    run = engine.start("Buying", context={"title": "Van", "amount": 5000}, user=office.alice)
    engine.transition(run.id, "Send back", comment="Too few wheels", user=office.manager)
    engine.transition(run.id, "Resubmit", data={"amount": 30000}, user=office.alice)
    for node, user in (("manager", office.manager), ("finance", office.finance), ("finance", office.director)):
        assert engine.get(run.id, user=office.alice).status == "Active"
        engine.decide(run.id, node, decision="Approve", user=user)
    drain()
    assert engine.get(run.id, user=office.alice).status == "Completed"


def test_the_pane_follows_the_language_and_a_hosts_action_type(office, tab, live_server, monkeypatch):
    monkeypatch.setattr(actions, "_types", dict(actions._types))
    line = actions.Part("Line", repeats=True, attributes={"Colour": actions.Content.TEXT})
    actions.declare(actions.ActionType(name="PostToChat", parts=(actions.Part("RoomName", help="Where."), line)))
    definition = publishing.create(company=office.company, user=None, name="Chat", label="Chatting")
    d = Designer(tab(), live_server.url, definition)
    d.button("Start from a simple approval").click()
    d.page.get_by_label("Find a step").fill("mana")
    d.page.keyboard.press("Enter")
    d.fill({"SLA Enabled": "true", "Time Allowed": "4", "Time Allowed: unit": "hours"})
    expect(d.node("Manager")).to_contain_text("4 hours")
    d.fill({"SLA Enabled": "false"})
    expect(d.row("Time Allowed")).to_have_count(0)
    d.fill({"Type": "Standard", "Assign To": "User"})
    d.pick("Person", "exam", "Alice Example")
    d.fill({"Key": "approved"})
    expect(d.toast).to_contain_text("Another node has the key")
    d.pane.get_by_role("button", name="Approve Approved").click()
    d.add("Post to chat", "Say so")
    d.fill({"Room Name": "A & B"})
    expect(d.pane.locator(".sd-help")).to_have_text("Room Name Where.")
    d.button("Add Line").click()
    d.fill({"Colour": "red", "Value": "Hello"})
    d.pane.get_by_text("Raw payload").click()
    d.row("Raw payload").fill(d.row("Raw payload").input_value().replace("Hello", "Goodbye"))
    expect(d.button("red Goodbye")).to_be_visible()
    d.save()
    compiled = compile_xml(head(definition))
    assert (compiled.label, compiled.errors) == ("Chatting", ())
    task, payload = compiled.graph.nodes["manager"], compiled.graph.nodes["say_so"].action.payload
    assert (task.gate, task.sla, task.assignment.value) == (None, None, "alice")
    assert [(each.text, each.attributes) for each in payload.children] == [
        ("A & B", {}),
        ("Goodbye", {"Colour": "red"}),
    ]


def test_each_gesture_is_one_named_undo_step(office, tab, live_server):
    definition = office.publish(PURCHASE)
    page, scripts = tab(), []
    page.on("response", scripts.append)
    d = Designer(page, live_server.url, definition)
    undo, dot = page.get_by_role("button", name="Undo"), page.locator(".sd-dot")
    d.node("Manager").click()
    assert sum(len(gzip.compress(each.body())) for each in scripts if each.ok) < 400_000
    assert not any("xml-editor" in each.url for each in scripts)
    expect(dot).to_have_count(0)
    assert_accessible(page)

    steps = []

    def did(name):
        expect(undo).to_have_attribute("title", f"Undo: {name}")
        steps.append(name)

    d.row("Label").press("End")
    page.keyboard.type(" (line)")
    did("Change Label")
    d.fill({"Key": "boss"})
    did("Change Key")
    d.shift(d.node("Withdrawn"), 60, 120)
    did("Move Withdrawn")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    did("Move Withdrawn")
    d.shift(d.node("Withdrawn").locator(".handle.bottom.right"), 48, 24)
    did("Resize Withdrawn")
    d.shift(d.label("Resubmit"), 96, -24)
    did("Move label")
    d.drag(middle(page.locator('[data-end="To"]')), middle(d.node("Finance")))
    did("Reconnect transition")
    d.drag(middle(d.button("Delay")), middle(d.label("Withdraw")))
    did("Add Delay")
    d.node("Finance").click()
    d.node("Tell the requester").click(modifiers=["Shift"])
    expect(d.pane.locator(".sd-chip")).to_have_text("2 nodes")
    page.keyboard.press("Control+c")
    page.keyboard.press("Control+v")
    did("Paste")
    expect(d.nodes).to_have_count(12)
    page.keyboard.press("Delete")
    did("Delete 2 nodes")
    assert d.save().ok
    saved = compile_xml(head(definition).replace('To="finance" Label="Resubmit"', 'To="size" Label="Resubmit"'))
    assert not saved.errors
    assert [edge.target for edge in saved.graph.nodes["rework"].edges] == ["size", "delay"]
    assert 'DistinctFrom="boss"' in saved.text
    assert 'Width="216" Height="72"' in saved.text

    d.load(xml.example("onboarding.xml"))
    did("Load XML")
    expect(dot).to_be_visible()
    with page.expect_event("dialog") as warning:
        page.evaluate("setTimeout(() => location.reload())")
    assert warning.value.type == "beforeunload"
    warning.value.dismiss()
    for name in reversed(steps):
        expect(undo).to_have_attribute("title", f"Undo: {name}")
        page.keyboard.press("Control+z")
    expect(undo).to_be_disabled()
    page.keyboard.press("Control+y")
    assert d.save().ok
    assert head(definition) == PURCHASE.replace('Label="Manager"', 'Label="Manager (line)"')


def test_a_save_conflict_loses_nothing_and_history_restores(office, tab, live_server):
    definition = office.publish(PURCHASE)
    colleague = office.grant(office.hire("colleague"), "change")
    d = Designer(tab(), live_server.url, definition)

    def clash(old, new, label):
        d.node("Withdrawn").click()
        d.fill({"Description": label})
        publishing.save(definition=definition, xml=head(definition).replace(old, new), user=colleague)
        assert d.save().status == 409
        expect(d.dialog).to_contain_text("colleague saved version")

    clash('Duration="P2D"', 'Duration="P5D"', "Mine")
    d.button("Combine both").click()
    assert d.save().ok
    assert 'Duration="P5D"' in head(definition)
    assert 'Description="Mine"' in head(definition)

    clash('Description="Mine"', 'Description="Theirs"', "Mine again")
    expect(d.button("Combine both")).to_have_count(0)
    d.button("Look at theirs").click()
    d.node("Withdrawn").click()
    expect(d.row("Description")).to_have_value("Theirs")
    expect(d.row("Description")).to_be_disabled()
    expect(d.button("Delete node")).to_have_count(0)
    d.button("Back to the working copy").click()
    d.save()
    d.button("Save mine over it").click()
    expect(d.toast).to_have_text("Saved as draft 5.")
    assert 'Description="Mine again"' in head(definition)

    d.button("History").click()
    d.pane.get_by_role("button", name="Version 4").click()
    d.button("Restore").click()
    expect(d.toast).to_have_text("Restored as version 6.")
    expect(d.button("Undo")).to_be_disabled()
    assert 'Description="Theirs"' in head(definition)


def respelled(source, seed):
    """The same workflow on the same lines, in other spellings and with comments."""
    dice = random.Random(seed)

    def attribute(found):
        name, value = found.groups()
        value = dice.choice([value, value.upper(), value.lower()]) if name == "Type" else value
        quote = '"' if "'" in value else dice.choice("\"'")
        return f"{dice.choice([' ', '  '])}{name}{dice.choice(['=', ' = '])}{quote}{value}{quote}"

    source = re.sub(r' (\w+)="([^"]*)"', attribute, source)
    return re.sub(r"/>", lambda _: dice.choice(["/>", " />", "/><!-- a <note> -->", "/><?keep this?>"]), source)


def test_broken_xml_opens_and_loading_then_saving_changes_no_meaning(office, tab, live_server):
    definition = publishing.create(company=office.company, user=None, name="Flow")
    publishing.save(definition=definition, xml='<Workflow Name="Flow">\n<Nodes>', user=None)
    d = Designer(tab(), live_server.url, definition)
    expect(d.dialog.get_by_role("textbox")).to_contain_text("<Nodes>")
    expect(d.dialog).to_contain_text("This is not well-formed XML")
    assert_accessible(d.page)
    for seed, name in enumerate(["purchase.xml", "onboarding.xml", "declaration.xml"]):
        source = respelled(re.sub(r'<Workflow Name="\w+"', '<Workflow Name="Flow"', xml.example(name)), seed)
        d.load(source)
        d.save()
        assert head(definition) == source
        d.button("Tidy up").click()
        d.save()
        assert head(definition) != source
        assert head(definition).count("<!--") == source.count("<!--")
        assert compile_xml(head(definition)).graph == compile_xml(source).graph is not None


def test_a_request_is_shown_live_on_the_version_that_it_runs(office, tab, live_server):
    run = office.purchase()
    definition = office.publish(PURCHASE.replace('Label="Finance"', 'Label="Accounts"'))
    news = "id => document.dispatchEvent(new CustomEvent('signoff:live', {detail: {instance: id}}))"

    # The requester may not read the XML, so this is drawn from the nodes and edges alone.
    page = tab(office.alice)
    heat = {"xml": PURCHASE, "nodes": [{"key": "finance", "heat": 1, "caption": "3 days"}]}
    viewers = [
        render_to_string("signoff/designer/viewer.html", each) for each in ({"instance_id": run.id}, {"graph": heat})
    ]
    body = '<!doctype html><html lang="en"><title>Host</title>'
    body += '<link rel="stylesheet" href="/static/signoff/css/tokens.css">'
    page.route("**/host", lambda route: route.fulfill(body=body + "".join(viewers), content_type="text/html"))
    page.goto(f"{live_server.url}/host")
    expect(page.get_by_role("button", name="Waiting here")).to_contain_text("Manager")
    expect(
        page.get_by_role("img", name="Recall, from Manager to Correct the request, You can take this now")
    ).to_be_attached()
    expect(page.get_by_role("img", name="Finance, Approval, 3 days")).to_be_visible()

    d = Designer(tab(office.admin), live_server.url, definition, f"?instance={run.id}")
    expect(d.node("Manager")).to_contain_text("Now")

    engine.transition(run.id, "Send back", comment="Less", user=office.manager)
    engine.transition(run.id, "Resubmit", data={"amount": 900}, user=office.alice)
    for each in (page, d.page):
        each.evaluate(news, str(run.id))
        expect(each.get_by_role("img", name="from Over 1,000? to Finance, Taken once")).to_be_attached()
    page.get_by_role("button", name="Manager").click()
    expect(page.locator(".sd-visit dl")).to_contain_text("5000")
    assert_accessible(page)
    d.node("Finance").click()
    expect(d.pane).to_contain_text("900")
    d.page.get_by_role("button", name="Properties").click()
    expect(d.row("Label")).to_be_disabled()
    expect(d.button("Save")).to_have_count(0)
    d.page.set_viewport_size({"width": 360, "height": 740})
    assert_accessible(d.page)
