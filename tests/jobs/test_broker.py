import runpy
import tempfile

import pytest
from kombu import Connection

from tests.support.processes import ROOT
from tests.support.programs import free_port
from tests.support.servers import redis_server


def test_a_worker_that_loses_redis_while_it_holds_a_message_can_let_go(monkeypatch, tmp_path):
    """Celery's consumer collects and closes its connection before it makes another. An error there ends the worker."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("SIGNOFF_DATA_DIR", str(tmp_path))
    with redis_server(free_port()) as url:
        monkeypatch.setenv("REDIS_URL", url)
        options = runpy.run_path(str(ROOT / "config/settings.py"))["CELERY_BROKER_TRANSPORT_OPTIONS"]
        connection = Connection(url, transport_options=options)
        queue = connection.SimpleQueue("signoff")
        queue.put("sweep")
        assert queue.get(timeout=10).payload == "sweep"
        connection.SimpleQueue("control", channel=connection.channel()).consumer.consume()
        with pytest.raises(TimeoutError):
            connection.drain_events(timeout=0.01)
    connection.collect()
    connection.close()
    assert not connection.connected
