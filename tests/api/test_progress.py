"""`/status` and `/preview`, and what they keep from those who may not read the definition."""

from datetime import datetime, timedelta

from tests.support import xml
from tests.support.supplier import act
from workflows import engine
from workflows.jobs.runner import drain
from workflows.runtime.progress import reports


def steps(caller, run):
    return {step["node"]: step for step in caller.get(f"instances/{run.id}/status").body["steps"]}


def statuses(caller, run):
    return {node: step["status"] for node, step in steps(caller, run).items()}


def test_steps_come_in_order_and_a_branch_not_taken_is_skipped(shop, api):
    run, admin = shop.purchase(500), api(shop.admin)
    report = admin.get(f"instances/{run.id}/status").body
    assert (report["version"], report["trigger"]["type"], report["ended_at"]) == (1, "manual", None)
    assert [(step["node"], step["status"]) for step in report["steps"]] == [
        ("start", "Completed"),
        ("size", "Completed"),
        ("manager", "Skipped"),
        ("rework", "Skipped"),
        ("withdrawn", "Skipped"),
        ("finance", "Active"),
        ("tell", "Pending"),
        ("approved", "Pending"),
        ("rejected", "Pending"),
    ]
    assert report["steps"][0]["input"]["amount"] == 500
    assert report["steps"][1]["guards"] == [{"to": "manager", "expression": "@amount > 1000", "result": False}]
    engine.decide(run.id, "finance", decision="Reject", comment="No", user=shop.finance)
    after = steps(admin, run)
    assert [after[node]["status"] for node in ("finance", "approved", "rejected")] == [
        "Completed",
        "Skipped",
        "Completed",
    ]
    assert [(vote["user"], vote["decision"]) for vote in after["finance"]["output"]["decisions"]] == [
        ("finance", "Reject")
    ]


def test_the_preview_follows_a_loop_and_keeps_each_nodes_context(office, api, monkeypatch):
    placed = xml.example("purchase.xml").replace('Key="size"', 'Key="size" X="10" Y="-20.5"')
    placed = placed.replace('Label="Resubmit"', 'Label="Resubmit" LabelX="3" FromSide="left"')
    run = office.start(placed, {"title": "Desk", "amount": 5000})
    engine.transition(run.id, "Recall", user=office.alice)
    assert statuses(api(office.alice), run)["finance"] == "Pending"
    engine.transition(run.id, "Resubmit", data={"amount": 900}, user=office.alice)
    finance = api(office.finance)
    picture = finance.get(f"instances/{run.id}/preview").body
    nodes = {node["key"]: node for node in picture["nodes"]}
    assert (picture["visited"], picture["open"]) == (["start", "size", "manager", "rework", "finance"], ["finance"])
    assert [nodes[key]["context"]["amount"] for key in picture["visited"]] == [5000, 900, 5000, 900, 900]
    assert (nodes["size"]["x"], nodes["size"]["y"], nodes["size"]["visits"], nodes["tell"]["x"]) == (10, -20.5, 2, None)
    taken = {edge["label"] or edge["to"]: edge for edge in picture["edges"] if edge["taken"]}
    assert taken.keys() == {"size", "manager", "Recall", "Resubmit", "finance"}
    assert (taken["Resubmit"]["label_x"], taken["Resubmit"]["from_side"]) == (3, "Left")
    assert [choice["decision"] for choice in picture["transitions"]] == ["Approve", "Reject"]

    monkeypatch.setattr(reports, "CONTEXT_BYTES", 60)
    for query, expected in [({}, ["finance"]), ({"node": "start"}, ["start"])]:
        nodes = finance.get(f"instances/{run.id}/preview", **query).body["nodes"]
        assert [node["key"] for node in nodes if node["context"]] == expected


def test_a_background_step_from_its_delay_to_its_compensation(office, api, supplier, wait):
    pause = xml.node("pause", "Delay", Duration="PT1H")
    flow = xml.chain(
        pause,
        act("order", "Order", undo="undo", SaveAs="order"),
        act("tell", "Tell"),
        xml.standard("desk"),
        start='<Trigger Event="Hired"/>',
    )
    office.publish(flow)
    (run,) = engine.emit("Hired", changes=["name"], user=office.alice)
    admin = api(office.admin)
    assert admin.get(f"instances/{run.id}/status").body["trigger"] == {
        "type": "event",
        "name": "Hired",
        "changes": ["name"],
    }
    waiting = steps(admin, run)["pause"]
    start, end = (datetime.fromisoformat(waiting[key]) for key in ("started_at", "scheduled_for"))
    assert (waiting["status"], end - start) == ("Active", timedelta(hours=1))

    supplier.errors = [engine.Passing("Busy"), engine.Passing("Down")]
    wait(hours=1)
    now = steps(admin, run)
    assert now["pause"]["duration_ms"] >= 3_600_000
    assert [now["order"][key] for key in ("status", "tries", "error")] == ["Active", 1, "Busy"]
    assert now["order"]["scheduled_for"] > now["order"]["started_at"]
    wait(hours=1)
    assert [steps(admin, run)["order"][key] for key in ("status", "tries")] == ["Failed", 2]
    assert "Down" in admin.get(f"instances/{run.id}/status").body["error"]

    engine.resume(run.id, user=office.admin)
    assert statuses(admin, run)["order"] == "Active"
    supplier.meanwhile = lambda: seen.append(statuses(admin, run))
    seen = []
    drain()
    assert (seen[-1]["tell"], seen[-1]["desk"]) == ("Active", "Active")
    now = steps(admin, run)
    assert [now["order"][key] for key in ("status", "tries", "error", "output")] == [
        "Completed",
        3,
        None,
        {"number": 3},
    ]
    assert now["tell"]["status"] == "Completed"
    contexts = {node["key"]: node["context"] for node in admin.get(f"instances/{run.id}/preview").body["nodes"]}
    assert (contexts["pause"], contexts["desk"]) == ({}, {"order": {"number": 3}})

    engine.cancel(run.id, user=office.alice)
    drain()
    now = steps(admin, run)
    assert (now["order"]["compensated"], now["order"]["tries"], now["desk"]["status"]) == (True, 3, "Cancelled")


def test_a_join_waits_until_its_branches_arrive_or_are_dropped(office, api):
    nodes = [xml.node("split", "Fork"), *map(xml.standard, ("a", "b", "c", "redo")), xml.node("meet", "Join")]
    edges = [xml.edge("start", "split"), xml.edge("split", "a"), xml.edge("split", "b")]
    edges += [xml.edge("split", "c", Expression="@n > 1"), *(xml.edge(key, "meet", "Done") for key in "abc")]
    edges += [xml.edge("b", "redo", "Back"), xml.edge("redo", "split", "Again"), xml.edge("meet", "approved")]
    run, alice = office.start(xml.workflow(nodes, edges), {"n": 1}), api(office.alice)

    def after(label, node):
        engine.transition(run.id, label, node=node, user=office.alice)
        return [statuses(alice, run)[key] for key in ("a", "b", "c", "meet")]

    assert after("Done", "a") == ["Completed", "Active", "Skipped", "Active"]
    assert after("Back", "b") == ["Completed", "Completed", "Skipped", "Cancelled"]
    after("Again", "redo")
    assert after("Done", "b") == ["Active", "Completed", "Skipped", "Active"]
    assert after("Done", "a") == ["Completed", "Completed", "Skipped", "Completed"]
    assert steps(alice, run)["meet"]["visits"] == 2


def test_an_incident_is_its_steps_error(office, api):
    run = office.start(xml.gate(xml.user("alice")))
    assert steps(api(office.alice), run)["gate"]["error"] == run.incidents[0].message


def test_seeing_an_instance_does_not_show_its_definition(office, api, supplier):
    nodes = [xml.node("pick", "Decision"), act("book", "Book", "hush"), act("order", "Order", "hush")]
    edges = [
        xml.edge("start", "pick"),
        xml.edge("pick", "book", Expression="@n != 'hush'"),
        xml.edge("pick", "rejected"),
    ]
    edges += [xml.edge("book", "order", None, "<Sql>SELECT 'hush'</Sql>"), xml.edge("order", "approved")]
    run = office.start(xml.workflow(nodes, edges), {"n": 1})
    supplier.errors = [engine.Permanent("hush")]
    drain()
    alice, admin = api(office.alice), api(office.admin)
    for route in ("status", "preview", "audit"):
        assert b"hush" in admin.get(f"instances/{run.id}/{route}").content
        shown = alice.get(f"instances/{run.id}/{route}").content
        assert b"hush" not in shown and b'"number"' not in shown
    seen = steps(alice, run)
    assert seen["pick"]["guards"][0]["result"] is True and seen["order"]["error"]
