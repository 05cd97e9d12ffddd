"""Helpers for a project's tests. In conftest.py: `pytest_plugins = ["signoff.testing"]`. It needs pytest-django."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import pytest
import time_machine
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.utils import timezone

from signoff.worker import start_due_services
from workflows import engine
from workflows.core.language import compile_xml
from workflows.definitions import publishing
from workflows.definitions.access import Right
from workflows.definitions.models import Definition
from workflows.directory import access, tenancy
from workflows.directory.models import Company, Membership
from workflows.jobs.models import Job
from workflows.jobs.runner import drain


class Office:
    """A company with people and workflows. Without a name it is the first company. People become attributes."""

    def __init__(self, name: str = "") -> None:
        self.company = Company.objects.create(name=name) if name else tenancy.first_company()

    def hire(self, name: str, /, *roles: str, manager: Any = None, limit: Any = None, **account: Any) -> Any:
        """`account` holds fields of the user model. The address is NAME@example.com, and may be the username too."""
        model = get_user_model()
        given = {model.USERNAME_FIELD: name}
        if hasattr(model, email := model.get_email_field_name()):
            given[email] = f"{name}@example.com"
        user = model._default_manager.create(**given | account)
        place = {"manager": manager, "approval_limit": limit}
        membership, _new = Membership.objects.update_or_create(user=user, company=self.company, defaults=place)
        membership.roles.set(Group.objects.get_or_create(name=role)[0] for role in roles)
        setattr(self, name, user)
        return user

    def grant(self, user: Any, *rights: str) -> Any:
        """Signoff's company-wide rights (view, start, change, publish, manage, audit), or any `app.codename`."""
        for name in (right if "." in right else Right[right.upper()] for right in rights):
            user.user_permissions.add(access.permissions(name).get())
        return user

    def publish(self, source: str | Path) -> Definition:
        """Creates or updates a workflow from XML text, or from the file at a Path."""
        xml = compile_xml(source.read_bytes() if isinstance(source, Path) else source)
        if (known := self.company.definitions.filter(name=xml.name).first()) is None:
            return publishing.create(company=self.company, user=None, xml=xml.text, publish=True)
        publishing.save(definition=known, xml=xml.text, user=None, publish=True)
        return known


def run_jobs(*, may_fail: bool = False) -> None:
    """Runs what a worker would by now: mail, signals, actions, timers and SLAs. A job's failure fails the test."""
    start_due_services()
    drain()
    if not may_fail and (failures := Job.objects.exclude(error="").values_list("kind", "error")):
        pytest.fail("\n".join(f"The job {kind} failed: {error}" for kind, error in failures))


class Clock:
    def __init__(self, travels: ExitStack) -> None:
        self._travels = travels

    def advance(self, *, may_fail: bool = False, **duration: float) -> None:
        """Takes the arguments of timedelta. It runs the jobs that are due before the leap, and those due after it."""
        run_jobs(may_fail=may_fail)
        self._travels.enter_context(time_machine.travel(timezone.now() + timedelta(**duration)))
        run_jobs(may_fail=may_fail)


@contextmanager
def refused(code: str, match: str | None = None) -> Iterator[pytest.ExceptionInfo[engine.Refused]]:
    with pytest.raises(engine.Refused, match=match) as caught:
        yield caught
    assert caught.value.code == code, caught.value.detail


def holders(run: engine.Snapshot) -> list[str | None]:
    """Who has each open task: a username, else a role."""
    return [task.user or task.role for task in run.open_tasks]


@pytest.fixture
def signoff_office(db: None, settings: Any, tmp_path: Path) -> Office:
    # Keys and audit checkpoints of a test must not land among the real ones.
    settings.SIGNOFF_DATA_DIR = tmp_path
    return Office()


@pytest.fixture
def signoff_clock(signoff_office: Office) -> Iterator[Clock]:
    with ExitStack() as travels:
        yield Clock(travels)
