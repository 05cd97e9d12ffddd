"""What somebody with the database's password, and without the key, can do."""

import io
from hashlib import sha256

import msgspec
from django.core.management import CommandError, call_command
from django.db import connection

from workflows.audit import journal
from workflows.audit.models import Entry
from workflows.backoffice.audit import verification
from workflows.core import jsontext
from workflows.runtime.models import Instance, Task


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)


def rehash(instance_id):
    """Makes numbers, digests, chain and head agree again."""
    last, rows = "", list(Entry.objects.filter(instance_id=instance_id).order_by("number"))
    for number, entry in enumerate(rows, 1):
        parts = msgspec.json.decode(entry.personal, type=dict[str, msgspec.Raw])
        body = jsontext.encode(
            jsontext.loads(entry.body) | {"digests": {k: sha256(p).hexdigest() for k, p in parts.items()}}
        )
        last = journal.link(last, instance_id, body)
        Entry._base_manager.filter(pk=entry.pk).update(number=number, body=body.decode(), hash=last)
    Instance.objects.filter(pk=instance_id).update(entry_count=len(rows), last_hash=last)
    assert journal.verify(instance_id, Instance.objects.get(pk=instance_id).head) is None


def remove(instance_id):
    Entry._base_manager.filter(instance_id=instance_id).delete()
    Task.objects.filter(instance=instance_id).delete()
    Instance.objects.filter(pk=instance_id).delete()


def findings():
    return [" ".join(finding).strip() for finding in verification.everything(lambda done: None).findings]


def command(*arguments):
    """Its exit code, and all that it said."""
    out = io.StringIO()
    try:
        call_command(*map(str, arguments), stdout=out, stderr=out)
    except CommandError as error:
        return error.returncode, out.getvalue() + str(error)
    return 0, out.getvalue()
