import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from zipfile import ZipFile

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command
from django.db import connection

from tests.support import xml
from tests.support.world import Office, approve, current
from tests.upgrades.restoring import restore_and_finish
from workflows.attachments import uploads
from workflows.audit import keys
from workflows.backoffice.audit import sealing
from workflows.runtime.models import Instance


@pytest.fixture
def use_folder(transactional_db, settings, tmp_path):
    def use(name):
        settings.SIGNOFF_DATA_DIR = tmp_path / name
        settings.MEDIA_ROOT = tmp_path / name / "uploads"
        settings.SIGNOFF_DATA_DIR.mkdir(exist_ok=True)
        (tmp_path / name / "secret-key").write_text(settings.SECRET_KEY)

    use("first")
    return use


def command(*args):
    output = StringIO()
    call_command(*args, stdout=output, stderr=output)
    return output.getvalue()


def lose_the_database():
    call_command("flush", interactive=False, verbosity=0)


def contents(backup):
    with ZipFile(backup) as archive:
        return {
            name: archive.read(name) if name.startswith("files/") else sorted(map(_row, archive.open(name)))
            for name in archive.namelist()
            if name != "manifest.json"
        }


def _row(line):
    return json.dumps(json.loads(line), sort_keys=True)


def rewritten(backup, change):
    with ZipFile(backup) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with ZipFile(other := backup.with_name("rewritten.zip"), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return other


@pytest.mark.only_on("postgresql")
def test_work_that_began_on_sqlite_ends_on_postgresql(signoff, empty_database_url):
    before, after = signoff.folder / "sqlite.zip", signoff.folder / "postgresql.zip"
    subprocess.run([sys.executable, "-m", "tests.upgrades.store", before], env=signoff.env, check=True)
    restore_and_finish(signoff, before, after)
    assert contents(after) == contents(before)


def test_a_backup_that_is_made_under_load_is_of_one_moment(use_folder, office, tmp_path):
    def back_up():
        try:
            return command("backup", tmp_path / "backup.zip")
        finally:
            connection.close()

    office.hire("lawyer", "Legal"), office.hire("guard", "Security")

    def work():
        file = uploads.store(ContentFile(b"Terms", "draft.txt"), company_id=office.company.pk, user=office.alice)
        run = office.start(xml.example("contract.xml"), {"party": "Globex", "value": 1, "document": str(file.pk)})
        approve(run, "legal", office.lawyer)
        sealing.seal()

    work()
    with ThreadPoolExecutor(1) as pool:
        backup = pool.submit(back_up)
        while not backup.done():
            work()
    assert "Keep it as safe" in backup.result()
    assert (tmp_path / "backup.zip").stat().st_mode & 0o777 == 0o600

    lose_the_database()
    use_folder("second")
    command("restore", tmp_path / "backup.zip")
    assert "The trail is intact." in command("verify_audit")
    assert {attachment.file.read() for attachment in uploads.Attachment.objects.all()} == {b"Terms"}
    for run in map(current, Instance.objects.all()):
        for task in run.open_tasks:
            ended = approve(run, task.node, office.lawyer if task.node == "legal" else office.guard)
        assert ended.status == "Completed"
    assert "The trail is intact." in command("verify_audit")


def test_a_restore_is_refused_until_all_is_right_and_then_shows_what_it_lost(use_folder, tmp_path):
    office, backup = Office.acme(), tmp_path / "backup.zip"
    run = office.purchase()
    sealing.seal()
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE invoices (id integer)")
        told = command("backup", backup)
        cursor.execute("DROP TABLE invoices")
    assert "not in the backup: invoices" in told
    approve(run, "manager", office.manager)
    sealing.seal()

    def refuses(words, *args):
        with pytest.raises(CommandError, match=words):
            command(*args)

    refuses("exists already", "backup", backup)
    refuses("is not empty", "restore", backup)
    assert current(run).nodes == ["finance"]

    lose_the_database()
    (cut := tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-100])
    refuses("is damaged", "restore", cut)
    refuses("No such file", "restore", tmp_path / "missing.zip")

    def from_a_later_release(members):
        members["manifest.json"] = members["manifest.json"].replace(b'"migrations":[', b'"migrations":[["auth","99"],')

    refuses("newer Signoff", "restore", rewritten(backup, from_a_later_release))
    tasks = "tables/signoff_runtime_task.jsonl"
    refuses(
        "signoff_runtime_task .* 1 rows", "restore", rewritten(backup, lambda members: members.update({tasks: b""}))
    )
    assert not User.objects.exists()

    use_folder("another install's")
    keys.private()
    refuses("is not the backup's key", "restore", backup)

    # The folder that has outlived the database remembers a later checkpoint.
    use_folder("first")
    command("restore", backup)
    assert current(run).nodes == ["manager"]
    refuses("does not verify", "verify_audit")
    assert "The trail is intact." in command("verify_audit", "--accept-restore", "The disk failed")
