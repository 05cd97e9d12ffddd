from datetime import timedelta
from uuid import uuid4

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from tests.support import xml
from tests.support.races import together
from tests.support.world import refused
from workflows.attachments import claims, cleanup, uploads
from workflows.attachments.models import Attachment, Link


def upload(office, user, content=b"bytes"):
    return uploads.store(ContentFile(content, "a.txt"), company_id=office.company.pk, user=user)


def attach(office, user, instance, *ids):
    claims.attach(ids, instance_id=instance, company_id=office.company.pk, user=user)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("../../etc/passwd", "passwd"),
        ("C:\\Users\\a\\bill.pdf", "bill.pdf"),
        ("bill\u202efdp.exe", "billfdp.exe"),
        ('a"\r\nb: c\0\ud800.txt', "a_ b_ c.txt"),
        ("..", "file"),
        ("é" * 300 + ".pdf", "é" * 146 + ".pdf"),
    ],
    ids=range(6),
)
def test_names_are_made_safe(given, kept):
    assert uploads.safe_name(given) == kept


def test_a_file_goes_only_where_its_uploader_or_host_code_puts_it(office, rival):
    mine, theirs, foreign = upload(office, office.alice), upload(office, office.finance), upload(rival, office.alice)
    first, second = uuid4(), uuid4()
    for wrong in (theirs.pk, foreign.pk, uuid4(), "nonsense"):
        with refused("invalid", "not a file that you uploaded"):
            attach(office, office.alice, first, mine.pk, wrong)
    assert not Link.objects.exists()

    attach(office, office.alice, first, str(mine.pk))
    attach(office, office.manager, first, mine.pk)
    with refused("invalid"):
        attach(office, office.manager, second, mine.pk)
    with refused("invalid"):
        attach(office, None, second, foreign.pk)
    attach(office, None, second, mine.pk)
    assert set(Link.objects.values_list("attachment", "instance_id")) == {(mine.pk, first), (mine.pk, second)}


def test_a_request_cannot_name_anothers_file(office):
    theirs = upload(office, office.finance)
    flow = xml.gate(xml.user("manager"), fields='<Field Name="rows" Type="List"><Field Name="f" Type="File"/></Field>')
    with refused("invalid") as caught:
        office.start(flow, {"rows": [{}, {"f": str(theirs.pk)}]})
    assert list(caught.value.extra["errors"]) == ["rows.2.f"]


def test_a_file_cannot_change_and_unused_ones_are_limited(office, settings, monkeypatch):
    settings.SIGNOFF_LIMITS = {"upload_bytes": 5}
    monkeypatch.setattr(uploads, "UNUSED_FILES", 1)
    file = upload(office, office.alice)
    with pytest.raises(TypeError):
        file.save()
    with refused("too_large", "no request uses"):
        upload(office, office.alice)
    attach(office, office.alice, uuid4(), file.pk)
    assert upload(office, office.alice).size == 5


def test_only_old_unused_uploads_are_removed(office):
    used, unused = upload(office, office.alice), upload(office, office.alice)
    attach(office, office.alice, uuid4(), used.pk)
    Attachment.objects.update(created_at=timezone.now() - timedelta(days=8))
    fresh = upload(office, office.alice)
    cleanup.remove_unused()
    assert set(Attachment.objects.all()) == {used, fresh}
    assert [each.file.storage.exists(each.file.name) for each in (used, unused, fresh)] == [True, False, True]


def test_a_file_that_is_attached_while_it_expires_is_kept_whole_or_refused(office, transactional_db):
    file = upload(office, office.alice)
    Attachment.objects.update(created_at=timezone.now() - timedelta(days=8))
    outcome, _ = together(lambda: attach(office, office.alice, uuid4(), file.pk), cleanup.remove_unused)
    kept = Link.objects.exists(), file.file.storage.exists(file.file.name)
    assert (outcome, kept) in [(None, (True, True)), ("invalid", (False, False))]
