import io
import zipfile
from datetime import timedelta
from hashlib import sha256

import pytest
from django.core.files.base import ContentFile
from django.urls import reverse
from django.utils import timezone

from tests.backoffice.audit.support import command, rehash, sql
from tests.support import xml
from tests.support.accessibility import assert_accessible
from tests.support.world import approve
from workflows import engine
from workflows.attachments import uploads
from workflows.audit import keys
from workflows.backoffice.audit import packs, sealing
from workflows.backoffice.audit.evidence import Evidence
from workflows.core import jsontext
from workflows.directory import cover
from workflows.runtime.models import Instance

WITH_QUOTE = xml.example("purchase.xml").replace(
    "</Fields>", '<Field Name="quote" Type="File" Label="Quote"/></Fields>'
)


@pytest.fixture
def story(office):
    """Sent back, lowered, approved by the manager's stand-in, and then by Finance."""
    quote = uploads.store(ContentFile(b"price", "quote.pdf"), company_id=office.company.pk, user=office.alice)
    run = office.start(WITH_QUOTE, {"title": "<b>Desk</b>", "amount": 5000, "quote": str(quote.pk)}, entity_id="PO-7")
    engine.transition(run.id, "Send back", comment="Too dear", user=office.manager)
    engine.transition(run.id, "Resubmit", data={"amount": 4000}, user=office.alice)
    days = {"starts_on": timezone.localdate(), "ends_on": timezone.localdate() + timedelta(days=1)}
    cover.arrange(company=office.company, user=office.manager, stand_in=office.hire("deputy"), by=None, **days)
    approve(run, "manager", office.deputy, comment="Fine now")
    return approve(run, "finance", office.finance)


def evidence(run):
    return Evidence(Instance.objects.get(pk=run.id))


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as pack:
        return {name: pack.read(name) for name in pack.namelist()}


def check(tmp_path, files, *more):
    (tmp_path / "key.pem").write_bytes(keys.pem(keys.private().public_key()))
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as pack:
        for name, content in files.items():
            pack.writestr(name, content)
    return command("verify_evidence", tmp_path / "pack.zip", *more, "--public-key", tmp_path / "key.pem")


def test_a_pack_says_who_decided_for_whom_seeing_what(story, seal, tmp_path, django_assert_num_queries):
    seal()
    files = members(packs.build(evidence(story)))
    document = jsontext.loads(files["evidence.json"])
    assert [
        (d["by"], d["on_behalf_of"], d["decision"], d["values"]["amount"], d["edits"]) for d in document["decisions"]
    ] == [
        ("manager", None, "Send back", 5000, {}),
        ("alice", None, "Resubmit", 5000, {"amount": 4000}),
        ("deputy", "manager", "Approve", 4000, {}),
        ("finance", None, "Approve", 4000, {}),
    ]
    assert sha256(files["workflow-v1.xml"]).hexdigest() == story.version_hash
    (tmp_path / "quote.pdf").write_bytes(b"price")
    with django_assert_num_queries(0):
        code, said = check(tmp_path, files, tmp_path / "quote.pdf")
    assert (code, "deputy for manager" in said) == (0, True)

    assert "not one of" in check(tmp_path, files, tmp_path / "key.pem")[1]
    for name, content, words in (
        ("evidence.json", files["evidence.json"].replace(b"4000", b"9000"), "has been altered"),
        ("evidence.sig", b"", "has been altered"),
        ("workflow-v1.xml", b"<Workflow/>", "workflow-v1.xml is missing or"),
        ("letter.txt", b"Approved!", "is not signed"),
    ):
        code, said = check(tmp_path, files | {name: content})
        assert (code, words in said) == (1, True), said
    assert "not an evidence pack" in check(tmp_path, {})[1]
    assert (
        "not a readable ZIP"
        in command("verify_evidence", tmp_path / "key.pem", "--public-key", tmp_path / "key.pem")[1]
    )


def test_a_pack_of_another_key_is_refused(run, settings, tmp_path):
    files = members(packs.build(evidence(run)))
    settings.SIGNOFF_DATA_DIR = tmp_path / "other"
    assert "another key" in check(tmp_path, files)[1]


def test_a_rewritten_record_does_not_become_clean_evidence(client, run, auditor, seal, tmp_path):
    seal()
    client.force_login(auditor)
    sql("UPDATE signoff_audit_entry SET personal = replace(personal, '5000', '50')")
    rehash(run.id)
    code, said = check(tmp_path, members(packs.build(evidence(run))))
    assert (code, "not the one that was signed" in said) == (1, True)
    for damage in ("entry SET body = replace(body, 'decided', 'odd')", "entry SET body = '[', personal = ''"):
        sql(f"UPDATE signoff_audit_{damage}")
        assert "Do not rely on it" in client.get(reverse("admin:signoff_audit_evidence", args=[run.id])).text


def test_each_decision_goes_by_the_version_of_its_time(office):
    run = approve(office.purchase(), "manager", office.manager)
    office.publish(xml.example("purchase.xml").replace("25000", "30000"))
    engine.migrate(run.id, user=office.admin)
    found = evidence(approve(run, "finance", office.finance))
    assert [decision.version.number for decision in found.decisions] == [1, 2]
    assert {"workflow-v1.xml", "workflow-v2.xml"} <= members(packs.build(found)).keys()


@pytest.mark.only_on("sqlite")
def test_an_auditor_finds_reads_prints_and_checks_the_evidence(live_server, story, auditor, client, page, tmp_path):
    sealing.seal()
    client.force_login(auditor)
    page.context.add_cookies(
        [{"name": name, "value": each.value, "url": live_server.url} for name, each in client.cookies.items()]
    )
    page.goto(live_server.url + reverse("admin:signoff_audit_trailrow_changelist"))
    page.get_by_label("Person").fill("deputy")
    page.get_by_label("Event", exact=True).select_option("decided")
    page.get_by_role("button", name="Search").click()
    page.wait_for_url("**type=decided**")
    assert_accessible(page)
    page.get_by_role("link", name="PO-7").click()
    decision = page.locator(".audit-decision", has_text="deputy for manager approved").inner_text()
    assert [
        words for words in ("4,000", "<b>Desk</b>", "quote.pdf", "The requester's manager") if words not in decision
    ] == []
    assert "every entry matches a signed checkpoint" in page.inner_text(".audit")
    assert_accessible(page)
    with page.expect_download() as pack:
        page.get_by_role("link", name="Download the signed pack").click()
    page.emulate_media(media="print")
    assert not page.get_by_role("link", name="Download the signed pack").is_visible()
    page.emulate_media(media="screen")
    page.goto(live_server.url + reverse("admin:signoff_audit_checkpoint_changelist"))
    with page.expect_download() as key:
        page.get_by_role("link", name="Download the public key").click()
    assert command("verify_evidence", pack.value.path(), "--public-key", key.value.path())[0] == 0
