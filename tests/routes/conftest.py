"""Acme, with one of everything that has an address, and each kind of user who might ask for it."""

from datetime import timedelta
from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.contrib.auth.models import Group, Permission
from django.core.files.base import ContentFile
from django.test import Client
from django.utils import timezone

from notifications.models import Connection, Device, Mail, Notification, SigningKey, Subscription, WebhookCall
from signoff.testing import Office
from tests.routes.walking import KINDS, NAME, SECRET
from tests.support import xml
from tests.support.supplier import act
from workflows import engine
from workflows.attachments import uploads
from workflows.audit.models import Operation
from workflows.backoffice.audit import sealing
from workflows.backoffice.stages.versions import starter
from workflows.core.stages import writing
from workflows.definitions import grants, publishing
from workflows.definitions.access import Right
from workflows.directory import cover, tokens
from workflows.directory.lookups.importing import import_table
from workflows.directory.models import Calendar, LookupTable, Membership, Token
from workflows.jobs.models import Job
from workflows.jobs.runner import drain
from workflows.runtime import backtests
from workflows.runtime.models import FailedStart, Instance

BUYERS = f"{NAME} buyers"


def _people(a, acme, globex):
    def hire(kind, *roles, **account):
        setattr(a, kind, acme.hire(f"zebra-{kind}", *roles, first_name=NAME, password="!", **account))

    Group.objects.create(name="Globex admins").permissions.set(Permission.objects.all())
    hire("colleague", BUYERS)
    hire("newcomer", f"{NAME} newcomers", manager=a.colleague)
    hire("stranger")
    hire("requester")
    hire("approver", BUYERS)
    hire("auditor", "Auditor", is_staff=True)
    hire("manager", is_staff=True)
    hire("staff", is_staff=True)
    a.rival = globex.hire("gloria", is_staff=True)
    a.guest = globex.hire("gus", "Globex admins", is_staff=True)
    Membership.objects.create(user=a.guest, company=acme.company)
    a.root = acme.hire("root", is_staff=True, is_superuser=True)
    for each in (a.staff, a.rival):
        each.user_permissions.set(Permission.objects.all())
    for kind in KINDS - {"nobody", "token"}:
        getattr(a, kind).set_password("the old password")
        getattr(a, kind).save()
    a.membership = Membership.objects.get(user=a.newcomer)


def _source(label):
    gate = xml.approval("gate", xml.role(BUYERS), Type="Any").replace("<Node ", f'<Node Label="{label}" ')
    edges = [xml.edge("start", "gate"), xml.edge("gate", "order", "Approve"), xml.edge("order", "approved")]
    edges += [xml.edge("gate", "rejected", "Reject"), xml.edge("gate", "rejected", "Withdraw", By="Initiator")]
    fields = xml.element("Field", Name="title", Type="Text", Label=NAME) + '<Field Name="quote" Type="File"/>'
    nodes, start = [gate, act("order", "Order")], '<Trigger Event="Needed"/>'
    return xml.workflow(nodes, edges, name="ZebraFlow", Label=NAME, Category=NAME, fields=fields, start=start)


def _requests(a, acme, supplier):
    def start(**more):
        run = engine.start("ZebraFlow", user=a.requester, entity_id=f"{SECRET}{uuid4()}", context=values | more)
        return run.id, run.tasks[0].id

    a.first, values = acme.publish(_source("First")).live.hash, {"title": SECRET}
    a.file = uploads.store(ContentFile(SECRET.encode(), f"{SECRET}.txt"), company_id=a.company.pk, user=a.requester).pk
    (a.run, a.task), (_run, a.claimed), (a.failed, last) = start(quote=str(a.file)), start(), start()
    engine.claim(a.claimed, user=a.approver)
    engine.comment(a.run, SECRET, user=a.requester)
    engine.decide(task=last, decision="Approve", comment=SECRET, user=a.approver)
    supplier.errors = [engine.Permanent(SECRET)]
    drain()
    a.instances = {str(each.pk): each for each in Instance.objects.all()}
    a.flow = acme.publish(_source("Second"))
    a.xml = _source("Fourth")
    a.draft = publishing.save(definition=a.flow, xml=_source("Third"), notes=SECRET, user=None).version
    grants.set_rights(definition=a.flow, holder=a.manager, rights=[Right.MANAGE], user=None)
    a.backtest = backtests.start(a.flow, user=None)
    stored = {"initiator": a.requester, "submitted_by": a.requester, "context": "{}", "changes": "null"}
    a.failed_start = FailedStart.objects.create(definition=a.flow, error=SECRET, **stored)
    a.empty = publishing.create(company=a.company, name="OkapiEmpty", user=None)
    a.stages = publishing.create(company=a.company, xml=writing.write(starter(), "OkapiStages").xml, user=None)
    a.inactive = acme.publish(xml.chain(xml.standard("step"), name="ZebraInactive"))
    publishing.update(definition=a.inactive, user=None, is_active=False)


def _settings(a):
    """The personal things are the superuser's, so that only its company stands between them and the token."""
    own, today = {"company": a.company}, timezone.localdate()
    a.calendar = Calendar.objects.create(name=SECRET, **own)
    a.table = LookupTable.objects.create(name=SECRET, **own)
    import_table(a.table, f"code\n{SECRET}\n".encode())
    a.row, a.column = a.table.rows.get(), a.table.columns.get()
    a.connection = Connection.objects.create(name=SECRET, origin="https://okapi.invalid", login="none", **own)
    a.key = SigningKey.objects.get_or_create(**own)[0]
    a.subscription = Subscription.objects.create(user=a.root, url="https://okapi.invalid/", is_active=False, **own)
    a.mail = Mail.objects.create(message=uuid4(), subject=SECRET, text=SECRET, html="okapi", instance_id=a.run, **own)
    a.call = WebhookCall.objects.create(id=uuid4(), source=SECRET, url=SECRET, instance_id=a.run, **own)
    a.api_token = tokens.issue(a.root, a.company, SECRET)[0]
    a.cover = cover.arrange(user=a.root, stand_in=a.newcomer, starts_on=today, ends_on=today, by=None, **own)
    a.notice = Notification.objects.filter(user=a.approver).first()
    a.notice.pk, a.notice.user = None, a.root
    a.notice.save()
    a.device = Device.objects.create(user=a.approver, endpoint="https://push.invalid/0")
    a.job = Job.objects.create(kind="okapi", payload="{}", error=SECRET, died_at=timezone.now())
    outcome = {"blocked": [], "counts": {}}
    a.preview = Operation.objects.create(kind="preview", person=a.newcomer.pk, ended_at=timezone.now(), outcome=outcome)


@pytest.fixture
def acme(db, supplier, settings, tmp_path):
    settings.SIGNOFF_DATA_DIR, settings.SIGNOFF_EMAIL_CONFIGURED = tmp_path, True
    settings.SIGNOFF_ASSISTANT_URL, settings.SIGNOFF_ASSISTANT_MODEL = "https://assistant.invalid", "any"
    ours, theirs = Office(NAME), Office("Globex")
    a = SimpleNamespace(company=ours.company)
    _people(a, ours, theirs)
    _requests(a, ours, supplier)
    _settings(a)
    sealing.seal()
    secret = tokens.issue(a.root, theirs.company, "Confined")[1]
    # Or using it would be a write.
    Token.objects.update(last_used_at=timezone.now() + timedelta(days=1))
    a.clients = {kind: Client(raise_request_exception=False) for kind in sorted(KINDS)}
    a.clients["token"].defaults["HTTP_AUTHORIZATION"] = f"Bearer {secret}"
    for kind in KINDS - {"nobody", "token"}:
        a.clients[kind].force_login(getattr(a, kind), "django.contrib.auth.backends.ModelBackend")
    return a
