import pytest

from workflows.jobs import registry


@pytest.fixture(autouse=True)
def own_registry():
    """Each test registers its own handlers and services."""
    saved = [(table, dict(table)) for table in (registry.handlers, registry.services)]
    for table, _ in saved:
        table.clear()
    yield
    for table, entries in saved:
        table.clear()
        table.update(entries)
