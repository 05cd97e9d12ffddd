"""Who gets in where. Each address is about Acme, and each body is one that would do its work there.

A list lets in whoever may see a list of that kind, so staff of Globex too. That it shows them nothing of Acme is
checked for every answer.
"""

from dataclasses import replace

from django.contrib.contenttypes.models import ContentType
from django.utils import timezone

from approvals.accounts import passwords
from approvals.inbox import seen
from approvals.links import addresses
from tests.notifications.test_push import KEYS
from tests.routes.walking import KINDS, OUTSIDERS, Call
from workflows.backoffice.instances.actions import ACTIONS
from workflows.backoffice.stages.versions import starter
from workflows.core import jsontext
from workflows.definitions.access import Right
from workflows.directory.admin.lookup_rows import RowForm
from workflows.directory.lookups import cells

NONE = set()
ROOT = {"root"}
ADMINS = ROOT | {"staff"}
AUDITORS = ADMINS | {"auditor"}
MANAGERS = ADMINS | {"manager"}
OVERSEERS = AUDITORS | MANAGERS
REQUESTER, APPROVER = {"requester"}, {"approver"}
TAKING_PART = MANAGERS | REQUESTER | APPROVER
SEEING = TAKING_PART | AUDITORS
ACME = KINDS - OUTSIDERS
GLOBEX = {"rival", "guest"}
STAFF = OVERSEERS | GLOBEX
SIGNED_IN = ACME | GLOBEX
CALLERS = SIGNED_IN | {"token"}

WHY = {"reason": "Agreed"}
PASSWORD = "a new and long password"


def get(path, who, status=200, **options):
    return Call("get", path, who, status=status, **options)


def ask(path, who, data, status=200):
    """A POST that stores nothing."""
    return Call("post", path, who, data, status=status)


def post(path, who, data=None, method="post", **options):
    return Call(method, path, who, data or {}, writes=True, **options)


def put(path, who, data):
    return post(path, who, data, "put")


def delete(path, who):
    return post(path, who, method="delete")


def pages(a):
    run, task, claimed, failed = (
        f"/requests/{a.run}",
        f"/tasks/{a.task}",
        f"/tasks/{a.claimed}",
        f"/requests/{a.failed}",
    )
    mark, form = seen.mark(a.instances[a.run]), {"f-shown": "1", "f.title": "Desk"}
    approval = {"decision": "Approve", "task": a.task, "seen": f"0.{mark}"}
    person = {"task": a.task, "person": a.newcomer.username}
    yield get("/", SIGNED_IN)
    yield post("/", APPROVER, {"decision": "Approve", "task": f"{a.task}:{mark}"})
    for page in (task, run):
        yield get(page, SEEING)
        yield post(page, APPROVER, approval)
    yield post(task, MANAGERS | APPROVER, approval | {"override_reason": "Away"})
    yield post(run, REQUESTER, {"transition": "Withdraw", "seen": f"0.{mark}"})
    yield post(run, TAKING_PART, {"action": "comment", "comment": "Why?"})
    yield post(task, TAKING_PART, {"action": "ask", "comment": "Why?"})
    yield post(task, APPROVER, {"action": "claim", "task": a.task})
    yield post(claimed, MANAGERS | APPROVER, {"action": "release", "task": a.claimed})
    yield post(task, MANAGERS | APPROVER, {"action": "reassign"} | person)
    yield post(task, MANAGERS | APPROVER, {"action": "add"} | person)
    yield post(run, MANAGERS | REQUESTER, {"action": "cancel"})
    yield post(failed, MANAGERS, {"action": "resume"})
    yield post(failed, MANAGERS, {"action": "retry"})
    yield get("/requests", SIGNED_IN)
    yield get("/new", SIGNED_IN)
    yield get(f"/new/{a.flow.pk}", ACME)
    yield post(f"/new/{a.flow.pk}", ACME, form)
    yield ask(f"/new/{a.flow.pk}/check", ACME, form)
    yield get(f"/companies/{a.company.pk}/people?q=z", ACME)
    yield post(f"/companies/{a.company.pk}/uploads", ACME, {"file": b"A quote"})
    yield get(f"/attachments/{a.file}", SEEING)

    yield get("/notifications", SIGNED_IN)
    yield get("/notifications/count", SIGNED_IN)
    yield post("/notifications/read", TAKING_PART, {"up_to": a.notice.pk})
    yield post(f"/notifications/{a.notice.pk}", ROOT)
    yield get("/notifications/settings", SIGNED_IN)
    yield post("/notifications/settings", SIGNED_IN, {"email": "each", "digest_hour": 7})

    designer = f"/designer/{a.flow.pk}"
    yield get("/designer/-/catalogue.js", KINDS)
    yield get("/designer/-/language", CALLERS)
    yield get(designer, OVERSEERS)
    yield get(f"{designer}/pickers", ADMINS)
    yield get(f"{designer}/people?q=z", ADMINS)
    yield ask(f"{designer}/message", OVERSEERS, {"action": "SendEmail", "parts": []})
    # Without a question, so that whoever gets in is stopped before the model is called.
    yield ask(f"{designer}/assistant", OVERSEERS, {}, 400)


def accounts(a):
    today = str(timezone.localdate())
    yield get("/sign-in", KINDS)
    yield post("/sign-in", NONE, {"username": "root", "password": "a guess"})
    yield ask("/sign-out", KINDS, {}, 302)
    # They answer only where single sign-on is set up.
    yield get("/sso", NONE)
    yield get("/sso/return", NONE)
    yield get("/password/forgot", KINDS)
    yield post("/password/forgot", KINDS, {"who": "root"})
    new = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    invitation = passwords.link(a.newcomer)
    yield get(invitation, KINDS, told=OUTSIDERS)
    yield post(invitation, KINDS, new, told=OUTSIDERS)
    yield post(f"{invitation}x", NONE, new)
    # A forwarded mail tells whose it was, and decides nothing.
    link = addresses.task_links(a.approver, a.instances[a.run].tasks.get()).approve
    yield get(link, APPROVER, 302, told={"rival"})
    yield post(link, NONE, {"decision": "Approve"}, told={"rival"})
    for page in ("", "/password", "/tokens", "/cover"):
        yield get(f"/account{page}", SIGNED_IN)
    yield post("/account", SIGNED_IN, {"theme": "dark"})
    yield post("/account/password", SIGNED_IN, new | {"old_password": "the old password"})
    yield post("/account/tokens", SIGNED_IN, {"name": "Script", "days": 30})
    yield post(f"/account/tokens/{a.api_token.pk}/revoke", ROOT)
    cover = {"stand_in": a.colleague.username, "starts_on": today, "ends_on": today}
    yield post(f"/account/cover?company={a.company.pk}", ACME, cover)
    yield post(f"/account/cover/{a.cover.pk}/end", ROOT)


def api(a):
    flow, run, failed = f"definitions/{a.flow.pk}", f"instances/{a.run}", f"instances/{a.failed}"
    start, approval = {"workflow": a.flow.pk, "context": {"title": "Desk"}}, {"task": a.task, "decision": "Approve"}
    today, push = str(timezone.localdate()), {"endpoint": "https://push.invalid/1"}
    in_acme = {"X-Company": str(a.company.pk)}
    yield get("schema", KINDS)
    yield get("docs", KINDS)
    yield get("no/such/route", NONE)

    yield get("definitions", CALLERS)
    yield post("definitions", ADMINS, {"name": "New"}, headers=in_acme)
    yield ask("definitions/validate", OVERSEERS, {"workflow": a.flow.pk, "xml": a.draft.xml})
    for read in ("", "/versions", f"/versions/{a.first}", f"/backtests/{a.backtest.pk}"):
        yield get(flow + read, OVERSEERS)
    yield put(flow, ADMINS, {"is_active": False})
    yield delete(f"definitions/{a.empty.pk}", ADMINS)
    yield post(f"{flow}/save", ADMINS, {"xml": a.xml, "publish": True})
    for command in ("publish", "discard", f"versions/{a.first}/restore"):
        yield post(f"{flow}/{command}", ADMINS)
    yield ask(f"{flow}/diff", OVERSEERS, {})
    yield ask(f"{flow}/simulate", OVERSEERS, {})
    yield ask(f"{flow}/simulate", ADMINS, {"xml": a.xml})
    yield post(f"{flow}/backtest", OVERSEERS)

    for listing in ("tasks", "instances", "instances/active", "instances/history", "instances/failed-starts"):
        yield get(listing, CALLERS)
    for read in ("", "/audit", "/transitions", "/status", "/preview"):
        yield get(run + read, SEEING)
    yield ask("instances/preview", ACME, start)
    yield post("instances/start", ACME, start)
    yield post("instances/start", MANAGERS, start | {"initiator": a.newcomer.pk})
    yield post("instances/start-many", ACME, {"workflow": a.flow.pk, "items": [{}]})
    yield post("events", ACME, {"event": "Needed"}, headers=in_acme)
    yield post("instances/retry", MANAGERS | REQUESTER, {"failed_start": str(a.failed_start.pk)})
    yield post(f"{run}/approve", APPROVER, approval)
    yield post(f"{run}/approve", MANAGERS | APPROVER, approval | {"override_reason": "Away"})
    yield post(f"{run}/transition", REQUESTER, {"label": "Withdraw"})
    yield post(f"{run}/transition", NONE, {"label": "Approve", "override_reason": "Away"})
    yield post(f"{run}/cancel", MANAGERS | REQUESTER, WHY)
    yield post(f"{run}/update", MANAGERS, WHY | {"data": {"title": "Chair"}})
    yield post(f"{run}/comments", TAKING_PART, {"text": "Why?"})
    yield post(f"{run}/approvers", MANAGERS | APPROVER, {"node": "gate", "approver": a.newcomer.pk})
    yield post(f"{run}/migrate", MANAGERS, WHY)
    yield post("instances/migrate", MANAGERS, WHY | {"instances": [a.run]})
    yield post(f"{failed}/resume", MANAGERS)
    yield post(f"{failed}/retry", MANAGERS)
    yield post("tasks/decide", APPROVER, {"items": [approval]})
    yield post(f"tasks/{a.task}/claim", APPROVER)
    yield post(f"tasks/{a.claimed}/release", MANAGERS | APPROVER)
    yield post(f"tasks/{a.task}/reassign", MANAGERS | APPROVER, {"to": a.newcomer.pk})
    yield post("attachments", ACME, {"file": b"A quote"}, headers=in_acme)
    yield get(f"attachments/{a.file}", SEEING)

    for own in ("account", "account/tokens", "cover", "notifications", "notifications/preferences", "subscriptions"):
        yield get(own, CALLERS)
    yield put("account", CALLERS, {"theme": "dark"})
    yield put("account/password", CALLERS, {"old_password": "the old password", "new_password": PASSWORD})
    yield post("account/tokens", ACME, {"name": "Script"}, headers=in_acme)
    yield delete(f"account/tokens/{a.api_token.pk}", ROOT)
    cover = {"user": a.approver.pk, "stand_in": a.newcomer.pk, "starts_on": today, "ends_on": today}
    yield post("cover", ADMINS | APPROVER, cover)
    yield delete(f"cover/{a.cover.pk}", ADMINS)
    yield post("invitations", ADMINS, {"user": a.newcomer.pk})
    yield post("notifications/read", ROOT, {"ids": [a.notice.pk]})
    yield put("notifications/preferences", CALLERS, {"bell": False})
    # A device gets the news of all of a person's companies.
    yield post("notifications/devices", SIGNED_IN, push | {"keys": KEYS})
    yield post("notifications/devices/remove", APPROVER, {"endpoint": a.device.endpoint})
    yield post("subscriptions", ADMINS, {"url": "https://hooks.invalid/", "workflow": a.flow.pk})
    yield get(f"subscriptions/{a.subscription.pk}", ROOT)
    yield delete(f"subscriptions/{a.subscription.pk}", ROOT)


def model(row, form, *, adding=None, others=GLOBEX, **who):
    """A model's stock screens, and its actions. `others` get its list and its blank form, for their own company."""
    see, add, change, remove = (who.pop(verb, ADMINS) for verb in ("see", "add", "change", "remove"))
    base = f"{row._meta.app_label}/{row._meta.model_name}/"
    one, ticked = f"{base}{row.pk}/", {"_selected_action": row.pk, "post": "yes"}
    yield get(base, see | others)
    yield get(f"{base}add/", who.pop("blank", add and add | others))
    yield get(one, STAFF, 302)
    yield get(f"{one}change/", see)
    yield get(f"{one}history/", see)
    yield get(f"{one}delete/", remove)
    yield post(f"{base}add/", add, form | (adding or {}))
    yield post(f"{one}change/", change, form)
    yield post(f"{one}delete/", who.pop("removes", remove), ticked)
    for action, allowed in ({"delete_selected": remove} | who).items():
        yield post(base, allowed, ticked | {"action": action})


def directory(a):
    own, today = {"company": a.company.pk}, str(timezone.localdate())
    password = {"usable_password": "true", "password1": PASSWORD, "password2": PASSWORD}
    yield from model(a.newcomer, {"username": "new", "signoff_company": a.company.pk} | password, invite=ADMINS)
    yield get(f"auth/user/{a.newcomer.pk}/password/", ADMINS)
    for account, who in ((a.newcomer, ADMINS), (a.root, ROOT), (a.guest, ROOT)):
        yield post(f"auth/user/{account.pk}/password/", who, password)
    yield from model(a.membership.roles.get(), {"name": "New"}, add=ADMINS | GLOBEX, change=ROOT, remove=ROOT)
    place = own | {"user": a.rival.pk, "approval_limit": 5}
    yield from model(a.membership, place, add=ROOT, blank=ADMINS | GLOBEX, invite=ADMINS)
    people = f"username,company,roles\n{a.newcomer.username},zebrakbd-x,Buyers\n".encode()
    yield get("signoff_directory/membership/import/", ADMINS | GLOBEX)
    yield post("signoff_directory/membership/import/", ADMINS, {"file": people}, told={"rival"})
    company = {"name": "New", "time_zone": "UTC"}
    # A company with requests is protected from deletion.
    yield from model(a.company, company, add=ROOT, blank=ROOT, remove=ROOT, removes=NONE, delete_selected=NONE)
    cover = own | {"user": a.approver.pk, "stand_in": a.newcomer.pk, "starts_on": today, "ends_on": today}
    yield from model(a.cover, cover, change=NONE)
    yield from model(a.api_token, own | {"name": "New", "user": a.approver.pk}, change=NONE, remove=NONE, revoke=ADMINS)
    yield from model(a.calendar, own | {"name": "New", "monday": "09:00-17:00"})
    yield from model(a.table, own | {"name": "New", "columns-TOTAL_FORMS": 0, "columns-INITIAL_FORMS": 0})
    table = f"signoff_directory/lookuptable/{a.table.pk}/"
    row = {f"column_{a.column.pk}": "New", "seen": RowForm([], cells.decode(a.row.data), None).version}
    yield get(f"{table}rows/", ADMINS)
    for page, form in (("rows/add/", row), (f"rows/{a.row.pk}/", row), ("import/", {"file": b"code\nNew\n"})):
        yield get(table + page, ADMINS)
        yield post(table + page, ADMINS, form)


def deliveries(a):
    own, fixed = {"company": a.company.pk}, {"add": NONE, "change": NONE, "remove": NONE}
    yield from model(a.connection, own | {"name": "New", "origin": "https://api.invalid", "login": "none"})
    yield from model(a.subscription, own | {"url": "https://hooks.invalid/"}, renew=ADMINS)
    # A company has one key, which Acme has already.
    yield from model(a.key, own, add=NONE, blank=ADMINS | GLOBEX, remove=NONE, renew=ADMINS)
    yield from model(a.mail, {}, **fixed)
    yield get(f"signoff_notifications/mail/{a.mail.pk}/html/", ADMINS)
    yield from model(a.call, {}, **fixed)
    yield from model(a.job, {}, see=ROOT, others=NONE, **fixed | {"remove": ROOT}, retry=ROOT)
    yield get("signoff_jobs/lane/", ROOT)
    yield post("signoff_jobs/lane/", ROOT, {"name": "signoff.cron", "action": "pause"})


def workflows(a):
    base = "signoff_definitions/definition/"
    flow, stages, reviewed = f"{base}{a.flow.pk}/", f"{base}{a.stages.pk}/", {"base_hash": a.draft.hash}
    yield get(base, STAFF)
    yield post(base, ADMINS, {"action": "deactivate", "_selected_action": a.flow.pk})
    yield post(base, ADMINS, {"action": "activate", "_selected_action": a.inactive.pk})
    for page in ("add/", "add/stages/"):
        yield get(base + page, ADMINS | GLOBEX)
        yield post(base + page, ADMINS, {"company": a.company.pk, "name": "New"})
    for page in ("change", "publish", "simulator", "history", "history/1", "history/1/download", "settings", "stages"):
        yield get(f"{flow}{page}/", OVERSEERS)
    yield post(f"{flow}change/", ADMINS, reviewed | {"xml": a.xml})
    yield post(f"{flow}publish/", ADMINS, reviewed)
    yield post(f"{flow}history/1/", ADMINS, reviewed)
    yield post(f"{flow}publish/backtests/", OVERSEERS)
    yield get(f"{flow}publish/backtests/{a.backtest.pk}/", OVERSEERS)
    yield ask(f"{flow}simulator/", OVERSEERS, {"script": "{}"})
    yield post(f"{flow}simulator/", ADMINS, reviewed | {"script": "{}", "save": "", "name": "New"})
    yield get(f"{flow}permissions/", MANAGERS)
    for right, who in ((Right.MANAGE, MANAGERS), (Right.PUBLISH, ADMINS)):
        yield post(f"{flow}permissions/", who, {"person": a.newcomer.username, "rights": right.value})
    yield post(f"{flow}settings/", ADMINS, {"slug": "new"})
    for action, of in (("deactivate", a.flow), ("discard", a.flow), ("activate", a.inactive), ("delete", a.empty)):
        yield post(f"{base}{of.pk}/settings/", ADMINS, reviewed | {"action": action})
    table = {"table": jsontext.dumps(starter()), "t-fields-0-label": "New", "t-fields-0-name": "title"}
    yield get(f"{stages}stages/", AUDITORS)
    yield post(f"{stages}stages/", ADMINS, table | {"do": "save", "base_hash": a.stages.head.hash})
    yield get(f"{stages}stages/import/", ADMINS)
    yield post(f"{stages}stages/import/", ADMINS, {"file": b"From,To,Approver\n0,9,Manager\n9,and above,Auditor\n"})


def operations(a):
    yield get("", STAFF)
    yield get("signoff_runtime/", STAFF)
    yield get("jsi18n/", STAFF)
    yield get("login/", KINDS)
    yield ask("logout/", KINDS, {}, 302)
    yield get("password_change/", KINDS, 302)
    yield get("password_change/done/", STAFF)
    yield get("autocomplete/?app_label=signoff_directory&model_name=cover&field_name=user", ADMINS | GLOBEX)
    yield get(f"r/{ContentType.objects.get_for_model(a.flow).pk}/{a.flow.pk}/", NONE, 302)
    yield get("no/such/page/", NONE)

    base = "signoff_runtime/instance/"
    yield get(base, STAFF)
    yield get(f"{base}{a.run}/change/", OVERSEERS)
    yield get(f"{base}act/?id={a.run}&action=cancel", MANAGERS)
    answers = WHY | {"person": a.newcomer.pk, "outcome": "decide:Approve", "key": "title", "version": a.flow.live_id}
    for name, action in ACTIONS.items():
        run = a.failed if name in ("resume", "retry") else a.run
        target = next(action.parts(a.instances[run])).token
        yield post(f"{base}act/", MANAGERS, answers | {"action": name, "id": run, "target": target, "step": "do"})
    yield ask(f"{base}act/", MANAGERS, answers | {"action": name, "id": run, "target": target, "step": "preview"})
    base = "signoff_runtime/failedstart/"
    yield get(base, MANAGERS | GLOBEX)
    yield post(base, MANAGERS, WHY | {"action": "retry", "_selected_action": a.failed_start.pk})
    yield get(f"{base}{a.failed_start.pk}/change/", MANAGERS)
    yield post(f"{base}{a.failed_start.pk}/change/", MANAGERS, WHY)
    yield get("signoff_backoffice/insight/", STAFF)
    yield get(f"signoff_backoffice/insight/{a.flow.pk}/", OVERSEERS)
    handover = f"signoff_backoffice/handover/?company={a.company.pk}&person={a.approver.username}"
    yield get(handover, ADMINS | GLOBEX, told=OUTSIDERS)
    yield post(handover, ADMINS, WHY | {"successor": a.colleague.pk}, told=OUTSIDERS)


def audit(a):
    for page in ("", "export.csv", "export.xlsx", "export.xes"):
        yield get(f"signoff_audit/trailrow/{page}", AUDITORS | GLOBEX)
    yield post("signoff_audit/trailrow/progress", AUDITORS | GLOBEX)
    for page in ("", "pack.zip"):
        yield get(f"signoff_audit/trailrow/evidence/{a.run}/{page}", AUDITORS)
    for page in ("checkpoint/", "checkpoint/public-key.pem", "retention/"):
        yield get(f"signoff_audit/{page}", AUDITORS | GLOBEX)
    yield get("signoff_audit/checkpoint/latest.json", ROOT)
    for page, who, form in (
        (f"retention/{a.flow.pk}/", ADMINS, {"days": 9, "confirm": 9}),
        ("operation/", ROOT, {"person": a.newcomer.username}),
        (f"operation/{a.preview.pk}/", ROOT, WHY | {"sure": "on"}),
    ):
        yield get(f"signoff_audit/{page}", who)
        yield post(f"signoff_audit/{page}", who, form)
    yield post("signoff_audit/checkpoint/", ROOT)


def table(a):
    admin = [directory, deliveries, workflows, operations, audit]
    for prefix, parts in {"": [pages, accounts], "/api/v1/workflow/": [api], "/admin/": admin}.items():
        yield from (replace(call, path=prefix + call.path) for part in parts for call in part(a))
