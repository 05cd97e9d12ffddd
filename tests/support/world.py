"""A company with people and workflows, for tests that go through the database."""

import pytest

from signoff import testing
from signoff.testing import holders, refused  # noqa: F401
from tests.support import xml
from workflows import engine


class Office(testing.Office):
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

    def start(self, source, context=None, *, user=None, **options):
        """Publishes XML text and starts it, by default as alice."""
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


def events(run, *types):
    return [event for event in engine.audit(run.id, user=engine.SYSTEM) if not types or event.type in types]


def current(run):
    return engine.get(run.id, user=engine.SYSTEM)


def approve(run, node, user, **options):
    return engine.decide(run.id, node, decision="Approve", user=user, **options)
