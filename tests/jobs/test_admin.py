from datetime import timedelta

import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission

from workflows.jobs.models import Job, Lane
from workflows.jobs.queue import enqueue
from workflows.jobs.registry import Permanent, handler, service
from workflows.jobs.runner import drain

SERVICES, JOBS = "/admin/signoff_jobs/lane/", "/admin/signoff_jobs/job/"


@pytest.fixture
def dead_job(db):
    @handler("mail", lane="mail")
    def refuse(job):
        raise Permanent("<b>No such mailbox</b>")

    service("monitor", title="Monitor", every=timedelta(minutes=1), backlog=lambda: 4711)(lambda: None)
    service("broken", title="Broken", every=timedelta(minutes=1), backlog=lambda: 1 // 0)(lambda: None)
    job = enqueue("mail", "a secret link")
    drain()
    return job


def test_the_page_shows_backlog_errors_and_jobs_that_nothing_handles(admin_client, dead_job):
    enqueue("orphan", None)
    text = admin_client.get(SERVICES).text
    for expected in ("Monitor", "4711", "Broken", "&lt;b&gt;No such mailbox", "1 job of kind orphan"):
        assert expected in text


def test_a_paused_service_waits_and_runs_when_resumed(admin_client, dead_job):
    for action in ("pause", "run"):
        admin_client.post(SERVICES, {"name": "monitor", "action": action})
    assert drain() == 0
    admin_client.post(SERVICES, {"name": "monitor", "action": "resume"})
    assert drain() == 1


def test_an_unknown_service_is_refused(admin_client, dead_job):
    assert "no such service" in admin_client.post(SERVICES, {"name": "\0", "action": "pause"}, follow=True).text
    assert not Lane.objects.filter(paused=True).exists()


def test_a_dead_job_is_listed_without_its_payload_and_retried(admin_client, dead_job):
    for url in (f"{JOBS}?state=dead", f"{JOBS}{dead_job}/change/"):
        text = admin_client.get(url).text
        assert "No such mailbox" in text
        assert "a secret link" not in text
    admin_client.post(JOBS, {"action": "retry", "_selected_action": dead_job})
    assert Job.objects.get().died_at is None


def test_staff_with_every_permission_are_kept_out(client, django_user_model, dead_job):
    staff = django_user_model.objects.create_user("staff", is_staff=True)
    staff.user_permissions.set(Permission.objects.all())
    client.force_login(staff)
    assert client.get(SERVICES).status_code == 403
    assert client.post(SERVICES, {"name": "mail", "action": "pause"}).status_code == 403
    assert client.post(JOBS, {"action": "retry", "_selected_action": dead_job}).status_code == 403
    assert not [model for model in admin.site._registry if model._meta.app_label == "django_celery_beat"]
