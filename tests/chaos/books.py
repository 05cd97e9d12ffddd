"""What runs inside Django, in a process of its own: setting the company up, and reading the database afterwards."""

import io
import json
import time
from collections import defaultdict
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection

from notifications.models import Preferences
from tests.support.world import Office
from workflows.audit import journal
from workflows.audit.models import Entry
from workflows.directory import tokens
from workflows.jobs.models import Job
from workflows.jobs.registry import services
from workflows.runtime.models import Instance, Task


def _hand_back(value):
    (settings.SIGNOFF_DATA_DIR / "result.json").write_text(json.dumps(value, default=str))


def prepare(bank_url):
    call_command("migrate", verbosity=0)
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE ledger (instance text NOT NULL, step text NOT NULL, made_by text NOT NULL)")
    office = Office("Acme")
    approvers = [office.hire("manager"), *(office.hire(f"finance{number}", "Finance") for number in (1, 2, 3))]
    # Mail about a task is dropped once the task is done, so nobody could say how much of it is owed.
    Preferences.objects.bulk_create(Preferences(user=user, email="off") for user in approvers)
    office.grant(office.hire("alice", manager=office.manager), "start")
    office.publish(Path(__file__).with_name("payment.xml").read_text().replace("https://bank.example.com", bank_url))
    _hand_back({user.username: tokens.issue(user, None, "Chaos")[1] for user in (office.alice, *approvers)})


def _jobs():
    return Job.objects.exclude(kind__in=services)


def _settle(patience):
    """Waits until no job is left, or nothing has moved for `patience` seconds."""
    last, since = None, time.monotonic()
    while (waiting := _jobs().filter(died_at=None).count()) and time.monotonic() - since < patience:
        if (now := (waiting, Entry.objects.order_by("-pk").values_list("pk").first())) != last:
            last, since = now, time.monotonic()
        time.sleep(0.5)


def _audit_faults():
    output = io.StringIO()
    try:
        call_command("verify_audit", stdout=output, stderr=io.StringIO())
    except CommandError as error:
        return [*output.getvalue().splitlines(), str(error)]
    return []


def read(patience):
    _settle(patience)
    events, ledger, votes = defaultdict(list), defaultdict(list), defaultdict(list)
    for entry in Entry.objects.order_by("number").iterator():
        events[entry.instance_id] += [
            {key: getattr(event, key) for key in ("type", "node", "actor", "decision", "comment")}
            | {"to": event.data.get("to")}
            for event in journal.events_of(entry)
        ]
    with connection.cursor() as cursor:
        cursor.execute("SELECT instance, step, made_by FROM ledger")
        for instance, *row in cursor.fetchall():
            ledger[instance].append(row)
    voted = Task.objects.filter(status__in=["Approved", "Rejected"])
    for instance, name in voted.values_list("instance", "filled_by_name"):
        votes[instance].append(name)
    instances = {
        str(row["id"]): row | {"events": events[row["id"]], "voters": votes[row["id"]]}
        for row in Instance.objects.values("id", "entity_id", "status", "flow_status")
    }
    jobs = list(_jobs().values("id", "kind", "attempts", "error"))
    _hand_back({"instances": instances, "ledger": ledger, "jobs": jobs, "audit": _audit_faults()})
