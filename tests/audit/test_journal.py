import pytest
from django.db import connection

from tests.support.world import approve
from workflows.audit import journal
from workflows.audit.models import Entry
from workflows.runtime.models import Instance


@pytest.fixture
def run(office):
    run = approve(office.purchase(), "manager", office.manager, comment="Looks right")
    return approve(run, "finance", office.finance)


def fault(run):
    return journal.verify(run.id, Instance.objects.get().head)


def test_each_call_is_one_entry_of_a_sound_chain(run):
    assert (Entry.objects.count(), fault(run)) == (3, None)


def test_names_values_and_comments_lie_outside_the_hashed_body(run):
    bodies = "".join(Entry.objects.values_list("body", flat=True))
    assert [text for text in ("alice", "Desk", "Looks right") if text in bodies] == []


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ("UPDATE {} SET body = replace(body, 'Approve', 'Reject') WHERE number = 2", "Entry 2 does not follow"),
        ("UPDATE {} SET personal = replace(personal, 'Looks right', 'No')", "content of entry 2"),
        ("DELETE FROM {} WHERE number = 2", "Entry 3 does not follow"),
        ("DELETE FROM {} WHERE number = 3", "last entries are missing"),
        ("UPDATE {} SET number = 9 WHERE number = 1", "Entry 2 does not follow"),
    ],
)
def test_a_change_breaks_the_chain(run, change, found):
    with connection.cursor() as cursor:
        cursor.execute(change.format(Entry._meta.db_table))
    assert found in fault(run)


def test_the_orm_cannot_change_it(run):
    for change in (Entry.objects.all().delete, Entry.objects.first().delete, lambda: Entry.objects.update(hash="")):
        with pytest.raises(TypeError):
            change()
