import pytest
from django.db import connection
from django.test import Client

from tests.api.conftest import ROOT
from tests.support import xml
from workflows.runtime.models import FailedStart


@pytest.mark.only_on("postgresql")
def test_a_connection_lost_inside_a_step_is_no_refusal(transactional_db, office, api):
    with connection.cursor() as cursor:
        body = "SELECT pg_terminate_backend(pg_backend_pid())"
        cursor.execute(f"CREATE OR REPLACE FUNCTION hang_up() RETURNS boolean LANGUAGE sql AS '{body}'")
    step = xml.node("sql", "Action", "<Payload>SELECT hang_up()</Payload>", ActionType="ExecuteSql")
    office.publish(xml.chain(step, name="AtOnce"))
    run = office.start(xml.chain(xml.approval("gate", xml.user("manager")), step))

    for key in ({}, {"Idempotency-Key": "key"}):
        for user, route, body in (
            (office.alice, "instances/start", {"workflow": "AtOnce"}),
            (office.manager, f"instances/{run.id}/approve", {"node": "gate", "decision": "Approve"}),
        ):
            client = Client(raise_request_exception=False, headers=api(user).headers | key)
            assert client.post(ROOT + route, body, "application/json").json()["code"] == "try_later"
            connection.close()  # As at the end of a real request.
    assert not FailedStart.objects.exists()
