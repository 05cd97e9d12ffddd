"""A company with people and workflows, for tests that go through the database."""

from contextlib import contextmanager

import pytest
from django.contrib.auth import get_user_model

from tests.support import xml


class Office:
    """People are attributes: `office.alice`."""

    def __init__(self, name):
        from workflows.directory.models import Company

        self.company = Company.objects.create(name=name)

    @classmethod
    def acme(cls):
        """alice reports to manager, who like finance (role Finance) reports to director (role Directors).

        admin holds the manage permission.
        """
        acme = cls("Acme")
        director = acme.hire("director", "Directors")
        acme.hire("alice", manager=acme.hire("manager", manager=director), first_name="Alice", last_name="Example")
        acme.hire("finance", "Finance", manager=director)
        acme.grant(acme.hire("admin"), "manage")
        return acme

    def hire(self, username, *roles, manager=None, limit=None, **account):
        from django.contrib.auth.models import Group

        from workflows.directory.models import Membership

        account.setdefault("email", f"{username}@example.com")
        user = get_user_model().objects.create(username=username, **account)
        defaults = {"manager": manager, "approval_limit": limit}
        membership, _ = Membership.objects.update_or_create(user=user, company=self.company, defaults=defaults)
        membership.roles.set(Group.objects.get_or_create(name=role)[0] for role in roles)
        setattr(self, username, user)
        return user

    def grant(self, user, *rights):
        """Company-wide rights, by their short names: view, start, change, publish, manage, audit."""
        from workflows.definitions.access import Right
        from workflows.directory import access

        user.user_permissions.add(*access.permissions(*(Right[right.upper()] for right in rights)))
        return user

    def publish(self, source):
        """Creates or updates a definition from XML text."""
        from workflows.core.language import compile_xml
        from workflows.definitions import publishing

        known = self.company.definitions.filter(name=compile_xml(source).name).first()
        if known is None:
            return publishing.create(company=self.company, user=None, xml=source, publish=True)
        publishing.save(definition=known, xml=source, user=None, publish=True)
        return known

    def start(self, source, context=None, *, user=None, **options):
        """Publishes XML text and starts it, by default as alice."""
        from workflows import engine

        name = self.publish(source).name
        return engine.start(name, context=context, user=user or self.alice, company=self.company, **options)

    def purchase(self, amount=5000, **options):
        return self.start(xml.example("purchase.xml"), {"title": "Desk", "amount": amount}, **options)


@pytest.fixture
def office(db):
    """For threads or other processes, ask for `transactional_db` as well."""
    return Office.acme()


@pytest.fixture
def rival(office):
    """A second company, Globex, whose only person is gloria (role Finance)."""
    globex = Office("Globex")
    globex.hire("gloria", "Finance")
    return globex


@contextmanager
def refused(code, match=None):
    from workflows.core.errors import Refused

    with pytest.raises(Refused, match=match) as caught:
        yield caught
    assert caught.value.code == code, caught.value.detail


def holders(run):
    """Who has each open task: a username, else a role."""
    return [task.user or task.role for task in run.open_tasks]


def events(run, *types):
    from workflows import engine

    return [event for event in engine.audit(run.id, user=engine.SYSTEM) if not types or event.type in types]


def current(run):
    from workflows import engine

    return engine.get(run.id, user=engine.SYSTEM)


def approve(run, node, user, **options):
    from workflows import engine

    return engine.decide(run.id, node, decision="Approve", user=user, **options)
