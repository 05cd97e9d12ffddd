import pytest
from playwright.sync_api import expect

from tests.designer.driver import sign_in
from tests.designer.scripted_model import ScriptedModel


@pytest.fixture
def tab(browser, live_server, office):
    """Opens a signed-in tab, by default the author's. A script error or a refusal by the policy fails the test."""
    office.grant(office.hire("author"), "change", "publish")
    contexts, faults = [], []

    def open_(user=office.author):
        contexts.append(context := browser.new_context(viewport={"width": 1600, "height": 1100}))
        sign_in(context, user, live_server.url)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        return page

    expect.set_options(timeout=20_000)
    yield open_
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def model(settings):
    """Turns the assistant on, with an endpoint on loopback."""
    with ScriptedModel() as scripted:
        settings.SIGNOFF_ASSISTANT_URL = scripted.url
        settings.SIGNOFF_ASSISTANT_MODEL = "scripted"
        settings.SIGNOFF_ASSISTANT_KEY = "the-operators-key"
        yield scripted
