import re
from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from config.server.demo import history
from workflows.runtime.models import Instance


def demo():
    output = StringIO()
    call_command("demo", stdout=output)
    return output.getvalue()


def test_the_demo_loads_once_and_prints_logins_that_work(db, monkeypatch):
    monkeypatch.setattr(history, "_REQUESTS", 12)
    printed = demo()
    password = re.search(r"password (\S+)", printed)[1]
    assert User.objects.get(username="admin", is_superuser=True).check_password(password)
    assert set(Instance.objects.values_list("status", "has_incident")) == {("Active", False), ("Completed", False)}
    assert (demo(), Instance.objects.count()) == (printed, 12)


def test_it_keeps_out_of_a_database_in_use(office):
    with pytest.raises(CommandError, match="real data"):
        demo()
