import shutil
import threading
from datetime import timedelta

import pytest
import time_machine
from django.db import connection, transaction
from django.utils import timezone

from tests.backoffice.audit.support import command, findings, rehash, remove, sql
from tests.support import xml
from tests.support.world import approve, refused
from workflows import engine
from workflows.audit import changes, checkpoints, keys
from workflows.audit.models import Change, Checkpoint, Entry, TrailRow
from workflows.backoffice.audit import sealing, verification
from workflows.backoffice.audit.evidence import Evidence
from workflows.core import jsontext
from workflows.kept import keep
from workflows.runtime.models import Instance

ENTRY, CHANGE, CHECKPOINT = "signoff_audit_entry", "signoff_audit_change", "signoff_audit_checkpoint"
EDITED = f"UPDATE {ENTRY} SET body = replace(body, 'Approve', 'Reject') WHERE number = 2"
COMMENT = f"UPDATE {ENTRY} SET personal = replace(personal, 'Looks right', 'No')"
SWAPPED = [f"UPDATE {ENTRY} SET number = {new} WHERE number = {old}" for old, new in ((2, 9), (3, 2), (9, 3))]
BLANKED = f"UPDATE {ENTRY} SET personal = '{{}}' WHERE number = 2"

# Statements, whether the hashes are then recomputed, and what verification says.
TAMPERINGS = {
    "edited": ([EDITED], False, "Entry 2 does not follow"),
    "edited, rehashed": ([EDITED], True, "Entry 2 is not the one that was signed"),
    "comment": ([COMMENT], False, "content of entry 2 has been altered"),
    "comment, rehashed": ([COMMENT], True, "Entry 2 is not the one that was signed"),
    "removed": ([f"DELETE FROM {ENTRY} WHERE number = 2"], False, "Entry 2 is gone"),
    "removed, rehashed": ([f"DELETE FROM {ENTRY} WHERE number = 2"], True, "Entry 2 is gone"),
    "reordered": (SWAPPED, False, "Entry 2 does not follow"),
    "reordered, rehashed": (SWAPPED, True, "Entry 3 is not the one that was signed"),
    "tail": ([f"DELETE FROM {ENTRY} WHERE number = 3"], False, "last entries are missing"),
    "tail, rehashed": ([f"DELETE FROM {ENTRY} WHERE number = 3"], True, "Entry 3 is gone"),
    "blanked": ([BLANKED], False, "no erasure was signed"),
    "blanked, rehashed": ([BLANKED], True, "Entry 2 is not the one that was signed"),
    "feigned erasure": ([f"""UPDATE {ENTRY} SET personal = '{{"erasure":["AA==",1]}}'"""], False, "a signed erasure"),
    "garbled": ([f"UPDATE {ENTRY} SET personal = '['"], False, "Entry 1 cannot be read"),
    "moved below": ([f"UPDATE {ENTRY} SET id = -5 WHERE number = 3"], False, "Entry 3 was put in"),
    "row alone": (["DELETE FROM signoff_runtime_task", "DELETE FROM signoff_runtime_instance"], False, "removed"),
    "entity": (["UPDATE signoff_runtime_instance SET entity_id = '8'"], False, "or entity is not"),
    "version": (["UPDATE signoff_runtime_instance SET version_hash = 'f'"], False, "version or entity is not"),
    "rules": (["UPDATE signoff_definitions_version SET xml = replace(xml, '1000', '9')"], False, "XML of the version"),
    "change edited": ([f"UPDATE {CHANGE} SET type = 'x'"], False, "is not the one that was signed"),
    "change's actor": ([f"UPDATE {CHANGE} SET actor = 'bob'"], False, "actor or the details"),
    "change removed": ([f"DELETE FROM {CHANGE}"], False, "is gone"),
    "checkpoint edited": ([f"UPDATE {CHECKPOINT} SET statement = replace(statement, '20', '19')"], False, "altered"),
    "checkpoint's list": ([f"UPDATE {CHECKPOINT} SET leaves = substr(leaves, 62)"], False, "Checkpoint 1 has been"),
    "checkpoints removed": ([f"DELETE FROM {CHECKPOINT}"], False, "cut off"),
}


def test_each_kind_of_tampering_is_found(run, seal, subtests):
    seal()
    assert findings() == []
    for name, (statements, rehashed, words) in TAMPERINGS.items():
        with subtests.test(name), transaction.atomic():
            for statement in statements:
                sql(statement)
            if rehashed:
                rehash(run.id)
            code, said = command("verify_audit")
            transaction.set_rollback(True)
            assert code == 1
            assert words in said


def test_a_removed_request_is_named(office, run, seal):
    seal()
    office.purchase()
    seal()
    remove(run.id)
    assert f"{run.id} The request has been removed." in findings()


def test_the_command_signs_what_it_found_sound(run):
    assert command("verify_audit")[0] == 0
    remove(run.id)
    assert command("verify_audit")[0] == 1


def test_a_checkpoint_taken_from_the_middle_shows(office, seal):
    for _ in range(3):
        last = office.purchase()
        seal()
    sql(f"DELETE FROM {CHECKPOINT} WHERE number = 2")
    assert findings() == ["What came before checkpoint 3 has been removed or replaced."]
    assert Evidence(Instance.objects.get(pk=last.id)).faults == []


def test_small_batches_cover_everything_once(office, seal, monkeypatch):
    monkeypatch.setattr(sealing, "BATCH", 2)
    monkeypatch.setattr(verification, "_BATCH", 2)
    runs = [approve(office.purchase(), "manager", office.manager) for _ in range(4)]
    seal()
    report = verification.everything(lambda done: None)
    assert (report.faults, report.instances, report.entries, report.unsigned) == (0, 4, 8, 0)
    events = sum(len(engine.audit(each.id, user=engine.SYSTEM)) for each in runs)
    assert TrailRow.objects.filter(echo=False).count() == events + Change.objects.count()


def test_a_migration_is_no_tampering(office, seal):
    early, late = office.purchase(), office.purchase()
    office.publish(xml.example("purchase.xml").replace("P2D", "P3D"))
    engine.migrate(early.id, user=office.admin)
    seal()
    engine.migrate(late.id, user=office.admin)
    assert findings() == []
    Instance.objects.filter(pk=early.id).update(version_hash=early.version_hash)
    assert len(findings()) == 1


@pytest.fixture
def cut(office, run, seal):
    """Takes the second request off the end, with its checkpoint: what an attacker does, and a restore."""
    seal()
    newer = office.purchase()
    seal()

    def cut():
        remove(newer.id)
        sql(f"DELETE FROM {CHECKPOINT} WHERE number = 2")

    return cut


def second_host(settings, tmp_path):
    shutil.copytree(keys.folder(), tmp_path / "second/audit")
    return settings.SIGNOFF_DATA_DIR, tmp_path / "second"


def test_a_cut_off_end_stays_known_on_every_host_while_signing_goes_on(office, cut, seal, settings, tmp_path):
    _first, second = second_host(settings, tmp_path)
    (second / "audit/latest-checkpoint.json").unlink()
    cut()
    assert "cut off" in findings()[0]
    office.purchase()
    seal()
    assert sealing.backlog() == 0
    settings.SIGNOFF_DATA_DIR = second
    assert "Checkpoint 2 of" in findings()[0]


def test_a_restore_is_declared_once_for_all_hosts(cut, seal, settings, tmp_path):
    first, second = second_host(settings, tmp_path)
    cut()
    seal()
    changes.record("audit_restore_accepted", "audit", company_id=None, user=None, reason="Forged")
    seal()
    assert command("verify_audit")[0] == 1
    code, said = command("verify_audit", "--accept-restore", "Disk failure")
    assert (code, "declared a restore" in said) == (0, True)
    for settings.SIGNOFF_DATA_DIR in (second, first):
        seal()
        assert findings() == []
    sql(f"DELETE FROM {CHECKPOINT} WHERE number = {checkpoints.latest().number}")
    assert command("verify_audit")[0] == 1


def test_an_auditor_needs_only_the_public_key_and_a_checkpoint(cut, settings, tmp_path):
    public, kept = tmp_path / "public.pem", tmp_path / "kept.json"
    public.write_bytes(keys.pem(keys.private().public_key()))
    kept.write_bytes(checkpoints.as_file(checkpoints.latest()))
    settings.SIGNOFF_DATA_DIR = tmp_path / "elsewhere"
    assert command("verify_audit", "--public-key", public, "--checkpoint", kept)[0] == 0
    cut()
    assert "would not show" in command("verify_audit", "--public-key", public)[1]
    assert command("verify_audit", "--public-key", public, "--checkpoint", kept)[0] == 1
    assert "not a readable Ed25519 public key" in command("verify_audit", "--public-key", kept)[1]
    assert not settings.SIGNOFF_DATA_DIR.exists()


def test_another_key_signs_nothing_until_it_trusts_the_old_one(office, run, seal, settings, tmp_path):
    seal()
    old = keys.pem(keys.private().public_key())
    settings.SIGNOFF_DATA_DIR = tmp_path / "new"
    office.purchase()
    with refused("conflict", "same key"):
        seal()
    assert "unknown key" in findings()[0]
    keep(keys.folder() / "trusted/old.pem", old, replace=True)
    seal()
    assert (Checkpoint.objects.count(), findings()) == (2, [])


def test_a_row_put_in_a_gap_that_was_given_up_shows(office, seal):
    made = [changes.record("x", "y", company_id=None, user=None) for _ in range(3)]
    Change._base_manager.filter(pk=made[1].pk).delete()
    seal()
    with time_machine.travel(timezone.now() + timedelta(hours=1)), pytest.MonkeyPatch.context() as patch:
        # On PostgreSQL this test's own transaction would keep the gap open.
        patch.setattr(sealing, "_settled", lambda: timezone.now() - timedelta(minutes=10))
        office.purchase()
        seal()
    assert jsontext.loads(checkpoints.latest().statement)["changes"].get("gaps") is None
    made[1].save()
    assert findings() == [f"Change {made[1].pk} was put in among older ones."]


@pytest.mark.only_on("postgresql")
def test_an_entry_that_commits_after_newer_ones_is_signed_however_late(transactional_db, office):
    office.purchase()
    written, done, slow = threading.Event(), threading.Event(), []

    def host_code():
        with transaction.atomic():
            slow.append(engine.start("PurchaseApproval", context={"title": "Late", "amount": 5}, user=office.alice))
            written.set()
            done.wait(60)
        connection.close()

    thread = threading.Thread(target=host_code)
    thread.start()
    try:
        assert written.wait(60)
        office.purchase()
        sealing.seal()
        with time_machine.travel(timezone.now() + timedelta(days=1)):
            office.purchase()
            sealing.seal()
    finally:
        done.set()
        thread.join()
    assert findings() == []
    sealing.seal()
    late = Evidence(Instance.objects.get(pk=slow[0].id))
    assert (late.faults, late.signed, findings()) == ([], 1, [])
    assert TrailRow.objects.filter(type="started", echo=False).count() == Entry.objects.count() == 4
    remove(slow[0].id)
    assert f"{slow[0].id} The request has been removed." in findings()
