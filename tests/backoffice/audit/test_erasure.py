import re
from datetime import timedelta
from pathlib import Path

import pytest
import time_machine
from django.apps import apps
from django.core.files.base import ContentFile
from django.urls import reverse
from django.utils import timezone

from approvals.models import Identity
from tests.backoffice.audit.support import command, findings, sql
from tests.support import xml
from tests.support.world import approve, current, events
from workflows import engine
from workflows.attachments import uploads
from workflows.audit.models import Change, Entry, Retention
from workflows.backoffice.audit import retention
from workflows.backoffice.audit.subjects import Subject
from workflows.directory import access, cover, history, tokens
from workflows.jobs.runner import drain
from workflows.runtime.models import FailedStart, Instance

FIELDS = '<Field Name="quote" Type="File"/><Field Name="buyer" Type="User"/></Fields>'
FLOW = xml.example("purchase.xml").replace("</Fields>", FIELDS)
HERS = "zquill|Zoë|Quillfeather|zq@example.org|Crutches|my knee|scan.pdf"


def traces(pattern):
    """The tables in which anything matches."""
    return [
        model._meta.label
        for model in apps.get_models(include_auto_created=True)
        if re.search(pattern, repr(list(model._base_manager.values_list())), re.IGNORECASE)
    ]


def finish(office, run, by=None, comment=""):
    approve(run, "manager", office.manager, comment=comment)
    run = approve(run, "finance", by or office.finance, comment="Hard on my knee" if by else "")
    drain()
    return run


@pytest.fixture
def zoe(office):
    names = {"first_name": "Zoë", "last_name": "Quillfeather", "email": "zq@example.org"}
    zoe = office.hire("zquill", "Finance", manager=office.manager, **names)
    history.record(zoe, None, history.values(zoe), None)
    return zoe


@pytest.fixture
def scan(office, zoe):
    return uploads.store(ContentFile(b"x-ray", "scan.pdf"), company_id=office.company.pk, user=zoe)


@pytest.fixture
def hers(office, zoe, scan):
    run = office.start(FLOW, {"title": "Crutches", "amount": 5000, "quote": str(scan.pk)}, user=zoe)
    return finish(office, run, comment="Crutches, of course")


def assert_pages_open(client, run, *people):
    task = current(run).tasks[0].id
    for person in people:
        client.force_login(person)
        names = ["signoff:request", *(f"signoff:api:{name}" for name in API)]
        names += [
            "admin:signoff_audit_evidence",
            "admin:signoff_audit_pack",
            "admin:signoff_runtime_instance_change",
        ] * person.is_staff
        urls = [reverse(name, args=[run.id]) for name in names] + [reverse("signoff:task", args=[task])]
        urls += [reverse("signoff:inbox") + "?part=done", reverse("signoff:my_requests")]
        urls += [reverse("admin:signoff_audit_trailrow_changelist")] * person.is_staff
        assert [url for url in urls if client.get(url, follow=True).status_code != 200] == []


API = ("instance", "instance_audit", "instance_status", "instance_preview", "instance_transitions")


def test_a_person_is_erased_everywhere_and_the_trail_still_verifies(
    client, office, zoe, hers, scan, root, seal, django_capture_on_commit_callbacks
):
    other = office.start(FLOW, {"title": "Desk for ZOË Quillfeather", "amount": 5000, "buyer": "zquill"})
    other = finish(office, other, zoe, "Ask zquill, or zq@example.org.")
    apart = finish(office, office.start(FLOW, {"title": "Lamp", "amount": 5000}))
    untouched = list(Entry.objects.filter(instance_id=apart.id).values())
    tokens.issue(zoe, office.company, "Script", by=zoe)
    Identity.objects.create(user=zoe, issuer="https://id.example", subject="7", address=zoe.email)
    cover.arrange(
        company=office.company,
        user=zoe,
        stand_in=office.finance,
        starts_on=(d := timezone.localdate()),
        ends_on=d,
        by=zoe,
    )
    FailedStart.objects.create(
        definition=office.company.definitions.get(), context='{"buyer":"zquill"}', changes="null"
    )
    seal()
    before = traces(HERS)
    assert {"signoff_notifications.Mail", "signoff_runtime.Task", "signoff_audit.Change"} <= set(before)
    assert "Own requests: 1, with 1 files. Other people's requests: 1" in command("erase_person", "zquill")[1]
    assert traces(HERS) == before

    with django_capture_on_commit_callbacks(execute=True):
        assert command("erase_person", "zquill", "--confirm", "Case 12 of zquill")[0] == 0
    seal()
    assert (traces(HERS), findings(), Path(scan.file.path).exists()) == ([], [], False)
    assert (current(hers).context, current(hers).initiator) == ({}, "(erased)")
    assert [(event.actor, event.comment) for event in events(hers, "decided")] == [("manager", ""), ("finance", "")]
    assert [current(other).context[key] for key in ("title", "amount", "buyer")] == [
        "Desk for (erased)",
        5000,
        "(erased)",
    ]
    assert [(event.actor, event.comment) for event in events(other, "decided")] == [
        ("manager", "Ask (erased), or (erased)."),
        ("(erased)", "(erased)"),
    ]
    assert list(Entry.objects.filter(instance_id=apart.id).values()) == untouched
    zoe.refresh_from_db()
    assert (zoe.is_active, zoe.has_usable_password(), list(access.roles(zoe.pk, office.company.pk))) == (
        False,
        False,
        [],
    )
    assert Change.objects.get(type="person_erased").detail == '{"reason":"Case 12 of (erased)"}'
    assert_pages_open(client, hers, root, office.manager)
    assert_pages_open(client, other, office.alice)

    # A second erasure builds on the first, and neither covers for a blanking.
    assert (command("erase_person", "manager", "--confirm", "Case 13")[0], findings()) == (0, [])
    sql("UPDATE signoff_audit_entry SET personal = replace(personal, 'Desk', '')")
    sql("UPDATE signoff_audit_change SET detail = '{}' WHERE type = 'cover_added'")
    assert len(findings()) == 2


def test_an_active_request_stops_the_erasure_until_it_is_over(office, zoe, hers):
    active = office.start(FLOW, {"title": "Desk", "amount": 5000, "buyer": "zquill"})
    code, said = command("erase_person", "zquill", "--confirm", "Case 1")
    assert (code, f"{active.id}: It is still active. Let it finish, or cancel it." in said) == (1, True)
    assert current(hers).context["title"] == "Crutches"

    assert "in part" in command("erase_person", "zquill", "--confirm", "Case 1", "--partly")[1]
    assert (current(hers).context, current(active).context["buyer"]) == ({}, "zquill")
    engine.cancel(active.id, user=office.alice)
    assert "background work" in command("erase_person", "zquill", "--confirm", "Case 1")[1]
    drain()
    assert command("erase_person", "zquill", "--confirm", "Case 1")[0] == 0
    assert (traces(HERS), findings()) == ([], [])


def test_an_erasure_does_not_sign_over_tampering(hers):
    sql("UPDATE signoff_audit_entry SET personal = replace(personal, '5000', '50')")
    assert "does not verify" in command("erase_person", "zquill", "--confirm", "Case 1")[1]
    assert findings()


def test_a_deleted_account_is_erased_by_its_old_username(zoe, hers):
    zoe.delete()
    assert command("erase_person", "zquill", "--confirm", "Case 1")[0] == 0
    assert (traces(HERS), findings()) == ([], [])


def test_only_whole_names_of_nobody_else_are_taken_out(office, zoe):
    kept = "zquill.jr zquills a-zquill zquill@example.net azq@example.org Zquill"
    assert Subject(str(zoe.pk)).scrub({"zquill": [kept, "(zquill).", 7]}) == {"zquill": [kept, "((erased)).", 7]}
    office.hire("namesake", first_name="Zoë", last_name="Quillfeather")
    assert Subject(str(zoe.pk)).names == ["zq@example.org", "zquill"]


def test_a_kept_answer_is_forgotten_and_its_call_not_repeated(client, office, zoe):
    office.publish(FLOW)
    client.force_login(zoe)
    body = {"workflow": "PurchaseApproval", "context": {"title": "Crutches", "amount": 5000}}

    def start():
        return client.post(
            reverse("signoff:api:instance_start"), body, "application/json", headers={"Idempotency-Key": "k"}
        )

    engine.cancel(start().json()["id"], user=zoe)
    drain()
    office.purchase()
    engine.start("PurchaseApproval", context=body["context"], user=zoe)
    command("erase_person", "zquill", "--confirm", "Case 1", "--partly")
    assert (start().status_code, Instance.objects.count()) == (409, 3)


def test_a_superuser_previews_and_erases_in_the_admin(client, hers, root):
    client.force_login(root)
    start = reverse("admin:signoff_audit_operation_changelist")
    assert "yourself" in client.post(start, {"person": "root"}).text
    assert "Nobody has" in client.post(start, {"person": "100%"}).text
    preview = client.post(start, {"person": "zquill"}).url
    client.post(preview, {"reason": "Too soon", "sure": "on"})
    drain()
    assert "Zoë Quillfeather" in client.get(preview).text
    assert client.post(preview, {"reason": "Case 1"}).status_code == 200
    assert current(hers).context
    done = client.post(preview, {"reason": "Case 1", "sure": "on"}).url
    drain()
    assert "has been erased" in client.get(done).text
    assert (traces(HERS), Change.objects.get(type="person_erased").actor) == ([], "root")


def test_retention_is_previewed_recorded_and_empties_only_what_is_old_and_over(client, office, hers, root, seal):
    active = office.start(FLOW, {"title": "Lamp", "amount": 5000})
    elsewhere = approve(office.start(xml.gate(xml.user("manager")), {"title": "Chair"}), "gate", office.manager)
    drain()
    seal()
    rule = reverse("admin:signoff_audit_retention_rule", args=[Instance.objects.get(pk=hers.id).definition_id])
    with time_machine.travel(timezone.now() + timedelta(days=31)) as clock:
        retention.apply()
        recent = finish(office, office.start(FLOW, {"title": "Shelf", "amount": 5000}))
        client.force_login(root)
        assert client.post(rule, {"days": 30, "confirm": 90}).context["preview"]["requests"] == 1
        assert (Retention.objects.count(), current(hers).context["title"]) == (0, "Crutches")
        client.post(rule, {"days": 30, "confirm": 30})
        retention.apply()
        retention.apply()
        seal()
        assert (traces("Crutches|scan.pdf"), findings()) == ([], [])
        assert {event.actor for event in events(hers)} <= {"(erased)", None}
        assert {task.user for task in current(hers).tasks} == {"(erased)"}
        assert [current(each).context["title"] for each in (active, elsewhere, recent)] == ["Lamp", "Chair", "Shelf"]
        recorded = Change.objects.filter(type__startswith="retention").order_by("pk").values_list("type", "actor")
        assert list(recorded) == [("retention_changed", "root"), ("retention_applied", "")]
        assert_pages_open(client, hers, root, office.manager)
        client.force_login(root)
        assert (
            client.get(
                reverse("admin:signoff_definitions_definition_history", args=[Retention.objects.get().pk])
            ).status_code
            == 200
        )

        engine.comment(hers.id, "Afterthought", user=office.manager)
        drain()
        clock.shift(timedelta(days=31))
        retention.apply()
        assert (traces("Afterthought|Shelf"), findings()) == ([], [])
