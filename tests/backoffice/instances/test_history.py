"""Not even a superuser can edit or lose history through the admin."""

from django.contrib import admin
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.urls import reverse

from tests.backoffice.staff import staff, url
from tests.support.world import approve, events
from workflows.audit import journal
from workflows.jobs.runner import drain
from workflows.runtime.models import Instance, Task


def test_no_runtime_row_can_be_edited_or_deleted(office, rf):
    run, root = office.purchase(), staff(office, "root", is_superuser=True)
    request, before = rf.get("/"), list(Instance.objects.values())
    request.user = office.root
    for model, screens in admin.site._registry.items():
        if model._meta.app_label == "signoff_runtime":
            assert not any(getattr(screens, f"has_{verb}_permission")(request) for verb in ("add", "change", "delete"))
    base = url("runtime_instance")
    root.post(f"{base}{run.id}/change/", {"status": "Completed", "_save": "1"})
    root.post(base, {"action": "delete_selected", "_selected_action": run.id, "post": "yes"})
    assert [root.post(base + rest, {"post": "yes"}).status_code for rest in (f"{run.id}/delete/", "add/")] == [404] * 2
    assert list(Instance.objects.values()) == before


def test_removing_people_roles_workflows_or_the_company_leaves_the_history(office):
    run = approve(approve(office.purchase(), "manager", office.manager), "finance", office.finance)
    drain()
    root, before = staff(office, "root", is_superuser=True), (events(run), list(Task.objects.values()))
    for user in (office.alice, office.manager, office.finance):
        root.post(reverse("admin:auth_user_delete", args=[user.pk]), {"post": "yes"})
    root.post(reverse("admin:auth_group_delete", args=[Group.objects.get(name="Finance").pk]), {"post": "yes"})
    assert not get_user_model().objects.filter(username__in=["alice", "manager", "finance"])
    assert not Group.objects.filter(name="Finance")

    instance, workflows = Instance.objects.get(), url("definitions_definition")
    root.post(f"{workflows}{instance.definition_id}/delete/", {"post": "yes"})
    root.post(workflows, {"action": "delete_selected", "_selected_action": instance.definition_id, "post": "yes"})
    root.post(url("directory_company", "delete", office.company.pk), {"post": "yes"})

    assert (events(run), list(Task.objects.values())) == before
    assert journal.verify(run.id, instance.head) is None
    assert "manager approved at “Manager”" in root.get(url("runtime_instance", "change", run.id)).text
    assert "A removed account" in root.get(url("backoffice_insight", "change", instance.definition_id)).text
