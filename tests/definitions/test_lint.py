"""No test here may use the database, which shows that the command needs none."""

import io
from functools import partial

import pytest

from tests.core.language.drawing import SAMPLES, changed
from tests.support import xml


@pytest.fixture
def lint(command):
    return partial(command, "lint")


def test_a_clean_file_prints_nothing(lint):
    assert lint(invoice=SAMPLES["invoice"]) == (0, [])


def test_a_warning_does_not_fail(lint):
    ordered = xml.edge("pick", "approved", Expression="@a > 1", Order=1)
    ways = [xml.edge("start", "pick"), ordered, xml.edge("pick", "rejected", Expression="@a <= 1")]
    code, (line,) = lint(flow=xml.workflow([xml.node("pick", "Decision")], ways))
    assert (code, line.startswith("flow:1: warning: ")) == (0, True)


def test_every_file_is_checked_even_after_one_that_cannot_be_read(lint):
    assert lint(missing=None, typo=changed("invoice", "Help=", "Hlp=")) == (
        1,
        [
            "missing:1: error: The file cannot be read: No such file or directory.",
            'typo:42: error: Hlp is not an attribute of <Field>. Did you mean "Help"?',
        ],
    )


def test_no_file_is_a_usage_error(lint):
    assert lint() == (2, [])


def test_the_configured_limits_apply(lint, settings):
    settings.SIGNOFF_LIMITS = {"definition_bytes": 100}
    code, (line,) = lint(invoice=SAMPLES["invoice"])
    assert (code, "100 bytes" in line) == (1, True)


def test_a_terminal_without_the_files_characters_still_gets_the_finding(lint, monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", terminal)
    lint(typo=changed("invoice", "Help=", "Hélp="))
    assert rb"H\xe9lp is not an attribute" in terminal.buffer.getvalue()
