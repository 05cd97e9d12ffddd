"""A company in mid-flight, and how its work ends. It registers an action, so only processes of their own import it.

`finish` has to go on passing for the data of every release, as `begin` left it then.
"""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from hashlib import sha256

import time_machine
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from notifications import sealing
from notifications.models import Connection
from signoff.testing import run_jobs
from tests.support import xml
from tests.support.world import Office, approve, current, events, holders, refused
from workflows import engine
from workflows.attachments import uploads
from workflows.directory import tokens
from workflows.directory.models import Membership
from workflows.jobs.models import Job
from workflows.runtime.models import FailedStart, Instance

BEGUN = datetime(2027, 1, 4, 9, tzinfo=UTC)
# More digits than a binary float holds.
AMOUNT = Decimal("12345678901234567.89")
LIMIT = Decimal("99999999.10")
CONTRACT = b"%PDF \x00\xff draft"
TITLE = 'Café "desk" \\ \t机 🪑'
ledger = {"open": True}


@engine.action("Book", mode=engine.Mode.AWAITED)
def book(call):
    if not ledger["open"]:
        raise engine.Permanent("The ledger is closed.")
    return {"booking": Decimal("0.10")}


@time_machine.travel(BEGUN)
def begin():
    office = Office.acme()
    lawyer = office.hire("lawyer", "Legal", "Finance", limit=LIMIT)
    office.hire("guard", "Security")

    def start(name, source, context=None):
        return office.start(source, context, entity_type="Case", entity_id=name)

    def purchase(name, amount=5000):
        return start(name, xml.example("purchase.xml"), {"title": TITLE, "amount": amount})

    approve(purchase("done", 20), "finance", office.finance)
    purchase("timed")
    approve(purchase("sequential", AMOUNT), "manager", office.manager)
    engine.transition(purchase("standard").id, "Send back", comment="Too much", user=office.manager)
    for kind, options in (("Parallel", {}), ("Quorum", {"Required": 2})):
        gate = xml.approval("gate", *map(xml.user, ("manager", "finance")), Type=kind, **options)
        approve(start(kind.lower(), xml.chain(gate, name=kind)), "gate", office.manager)

    file = uploads.store(ContentFile(CONTRACT, "draft.pdf"), company_id=office.company.pk, user=office.alice)
    values = {"party": "Globex", "value": 10, "document": str(file.pk)}
    approve(start("joining", xml.example("contract.xml"), values), "legal", lawyer)
    start("delayed", xml.chain(xml.node("wait", "Delay", Duration="P3D"), name="Delayed"))
    start("incident", xml.chain(xml.approval("gate", xml.role("Treasury")), name="Unstaffed"))
    amount = xml.element("Field", Name="amount", Type="Decimal")
    trigger = xml.element("Trigger", Event="Paid")
    office.publish(xml.chain(xml.standard("check"), name="Paid", fields=amount, start=trigger))
    engine.emit("Paid", data={"amount": "much"}, company=office.company, user=engine.SYSTEM)

    booking = xml.chain(xml.node("book", "Action", ActionType="Book", SaveAs="booked"), name="Booking")
    ledger["open"] = False
    start("failed", booking)
    run_jobs()
    start("queued", booking)

    token = tokens.issue(office.alice, None, "Integration")[1]
    Connection.objects.create(
        company=office.company, name="ERP", origin="https://erp.example.com", sealed_secret=sealing.seal(token)
    )

    # The newest account is deleted, and its request remains.
    leaver = office.hire("leaver", manager=office.manager)
    office.purchase(user=leaver, entity_type="Case", entity_id="orphan")
    leaver.delete()


@time_machine.travel(BEGUN + timedelta(days=4))
def finish():
    runs = {run.entity_id: current(run) for run in Instance.objects.all()}
    people = User.objects.in_bulk(field_name="username")
    assert {name: (run.status, run.nodes) for name, run in runs.items() if name != "joining"} == {
        "done": ("Completed", []),
        "timed": ("Active", ["manager"]),
        "sequential": ("Active", ["finance"]),
        "standard": ("Active", ["rework"]),
        "parallel": ("Active", ["gate"]),
        "quorum": ("Active", ["gate"]),
        "delayed": ("Active", ["wait"]),
        "incident": ("Active", ["gate"]),
        "failed": ("Failed", ["book"]),
        "queued": ("Active", ["book"]),
        "orphan": ("Active", ["manager"]),
    }
    assert holders(runs["joining"]) == ["Security"]
    assert runs["sequential"].context.items() >= {"title": TITLE, "amount": AMOUNT}.items()
    assert Membership.objects.get(user=people["lawyer"]).approval_limit == LIMIT
    assert runs["incident"].incidents and FailedStart.objects.count() == 1

    # The stored secret can be read, is a token that still works, and fetches the file.
    token = sealing.unseal(Connection.objects.get().sealed_secret)
    address = reverse("signoff:api:attachment", args=[runs["joining"].context["document"]])
    reply = Client(headers={"Authorization": f"Bearer {token}", "Host": "localhost"}).get(address)
    assert sha256(reply.getvalue()).digest() == sha256(CONTRACT).digest()

    office = Office.__new__(Office)
    office.company = Instance.objects.first().company
    treasurer = office.hire("treasurer", "Treasury")
    with refused("not_found"):
        engine.get(runs["orphan"].id, user=treasurer)
    with refused("already_running"):
        engine.start("Delayed", entity_type="Case", entity_id="delayed", user=people["alice"])

    engine.resume(runs["failed"].id, user=people["admin"])
    run_jobs()
    assert [event.type for event in events(runs["timed"], "reminded", "escalated")] == ["reminded", "escalated"]
    engine.transition(runs["standard"].id, "Resubmit", data={"amount": 900}, user=people["alice"])
    for name, node, person in (
        ("timed", "manager", "director"),
        ("timed", "finance", "finance"),
        ("sequential", "finance", "finance"),
        ("sequential", "finance", "director"),
        ("standard", "finance", "finance"),
        ("parallel", "gate", "finance"),
        ("quorum", "gate", "finance"),
        ("joining", "security", "guard"),
        ("orphan", "manager", "manager"),
        ("orphan", "finance", "finance"),
    ):
        approve(runs[name], node, people[person])
    approve(runs["incident"], "gate", treasurer)
    new = engine.start("PurchaseApproval", context={"title": "Lamp", "amount": 5}, user=people["alice"])
    approve(new, "finance", people["finance"])
    run_jobs()

    assert set(Instance.objects.values_list("status", flat=True)) == {"Completed"}
    assert current(runs["queued"]).context == {"booked": {"booking": Decimal("0.10")}}
    assert not Job.objects.filter(died_at__isnull=False).exists()
    call_command("verify_audit")
