"""Members of staff, and the steps that they take in the admin."""

from django.test import Client
from django.urls import reverse

from workflows.directory import access


def url(model, view="changelist", *args, **query):
    return reverse(f"admin:signoff_{model}_{view}", args=args, query=query)


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def staff(company, name, *rights, permissions=(), **account):
    user = company.grant(company.hire(name, is_staff=True, **account), *rights)
    user.user_permissions.add(*access.permissions(*permissions))
    return signed_in(user)


def listed(client, **query):
    return [str(row[0].pk) for row in client.get(url("runtime_instance", **query)).context["rows"]]


ACT = "/admin/signoff_runtime/instance/act/"


def preview(client, action, *runs, **fields):
    """Opens an action's form, fills it in with the suggested ticks, and gives the preview."""
    data = {"action": action, "id": [run.id for run in runs]}
    ticked = [target.token for target, suggested in client.get(ACT, data).context["targets"] if suggested]
    answer = client.post(ACT, data := {**data, "target": ticked, "reason": "Agreed", "step": "preview", **fields})
    answer.data = data
    return answer


def confirm(client, previewed):
    targets = [outcome.target.token for outcome in previewed.context["done"]]
    return client.post(ACT, {**previewed.data, "target": targets, "step": "do"}, follow=True)


def act(client, action, *runs, **fields):
    return confirm(client, preview(client, action, *runs, **fields))


def errors(answer):
    return [outcome.error for outcome, _values in answer.context["outcomes"] if outcome.error]
