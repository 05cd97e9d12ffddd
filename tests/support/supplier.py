"""A host's own action types, for tests of background steps."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support import xml
from workflows import engine
from workflows.core import actions as action_types
from workflows.jobs import registry
from workflows.jobs.runner import drain
from workflows.runtime import actions


class Supplier:
    """Stands behind the action types Order (awaited), Tell (queued) and Book (inline)."""

    def __init__(self):
        self.calls, self.errors, self.meanwhile = [], [], lambda: None

    def __call__(self, call):
        self.calls.append((call.render(call.payload.text), call.id))
        self.meanwhile()
        if self.errors:
            raise self.errors.pop(0)
        return {"number": len(self.calls)}

    @property
    def texts(self):
        return [text for text, _id in self.calls]


@pytest.fixture
def supplier():
    supplier = Supplier()
    modes = {"Order": engine.Mode.AWAITED, "Tell": engine.Mode.QUEUED, "Book": engine.Mode.INLINE}
    for name, mode in modes.items():
        engine.action(name, mode=mode, content=engine.Content.TEMPLATE, tries=2)(supplier)
    yield supplier
    for name in modes:
        del actions.functions[name], action_types._types[name.lower()]
        registry.handlers.pop(f"signoff.action.{name.lower()}", None)


@pytest.fixture
def wait(time_machine):
    def wait(**time):
        time_machine.move_to(timezone.now() + timedelta(**time))
        drain()

    return wait


def act(key, type, text="", undo=None, **attributes):
    compensate = xml.element("Compensate", f"<Payload>{undo}</Payload>", ActionType="Order") if undo else ""
    return xml.node(key, "Action", f"<Payload>{text or key}</Payload>", compensate, ActionType=type, **attributes)
