"""Playwright on the system's Chromium."""

import asyncio
import inspect
from contextlib import contextmanager

import pytest

from tests.support.programs import require

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def _marked_running(loop):
    outer = asyncio._get_running_loop()
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(outer)


def _confine(loop, patch):
    """Playwright leaves its loop marked as running, which stops the ORM and `asyncio.run`. Confine that to calls."""
    from playwright._impl._sync_base import EventContextManager, EventInfo
    from playwright.sync_api import _generated

    within = _marked_running(loop)
    for _, kind in inspect.getmembers(_generated, inspect.isclass):
        if issubclass(kind, _generated.SyncBase):
            for name, member in list(vars(kind).items()):
                if inspect.isfunction(member) and not name.startswith("_"):
                    patch.setattr(kind, name, within(member))
    patch.setattr(EventContextManager, "__enter__", within(EventContextManager.__enter__))
    patch.setattr(EventInfo, "value", property(within(EventInfo.value.fget)))


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = require("chromium")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        _confine(asyncio.get_running_loop(), patch)
        with _marked_running(None):
            browser = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
            yield browser
            browser.close()


@pytest.fixture
def page(browser):
    context = browser.new_context()
    context.set_default_timeout(20_000)
    yield context.new_page()
    context.close()
