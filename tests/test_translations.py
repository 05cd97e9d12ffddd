import gettext
import subprocess
import sys

import pytest
from babel.messages import Catalog
from django.urls import reverse

from approvals.accounts import preferences
from scripts import messages
from scripts.messages import Source
from workflows.jobs.runner import drain


def run_script(*arguments):
    """In a process of its own, where no test has declared an action type."""
    command = [sys.executable, "-m", "scripts.messages", *map(str, arguments)]
    return subprocess.run(command, cwd=messages.ROOT, capture_output=True, text=True, check=False)


def catalogue_of(*entries):
    catalogue = Catalog("nl")
    for text, translation in entries:
        catalogue.add(text, translation)
    return catalogue


def test_every_text_in_the_source_is_translated_and_compiled():
    checked = run_script("--check")
    assert (checked.stdout, checked.stderr, checked.returncode) == ("Every text is translated.\n", "", 0)


def test_a_new_language_starts_empty_with_its_own_plural_forms(tmp_path):
    started = run_script("pl", "--folder", tmp_path)
    assert started.returncode == 1
    assert "pl/django.po: not translated: 'Approve'" in started.stdout
    assert messages.read(tmp_path / "pl/LC_MESSAGES/djangojs.po")["%(count)s day"].string == ("", "", "")
    assert gettext.translation("django", tmp_path, ["pl"]).gettext("Approve") == "Approve"


@pytest.mark.parametrize(
    ("suffix", "code", "found"),
    [
        (".py", 'from x import gettext_lazy as _lazy\n_lazy("One " "text")', Source("One text")),
        (".py", "from x import gettext as _\nf'{_(\"Inner\")}' + _(variable)", Source("Inner")),
        (".py", 'translation.npgettext("bank", "a row", "rows", 2)', Source("a row", "rows", "bank")),
        (".html", '  {% translate "Cover" context "away" %}', Source("Cover", context="away")),
        (".html", "{% blocktranslate trimmed %}\n {{ a }}% of\n it{% endblocktranslate %}", Source("%(a)s%% of it")),
        (".txt", "{% blocktranslate count n=n %}one{% plural %}more{% endblocktranslate %}", Source("one", "more")),
        (".html", '{% include "x.html" with title=_("Title") %}', Source("Title")),
        (".tsx", "<p>It's {gettext(\n  'Say \"yes\"',\n)}</p>", Source('Say "yes"')),
        (".ts", 'ngettext("A day", "%(count)s days", n)', Source("A day", "%(count)s days")),
    ],
)
def test_each_way_of_marking_a_text_is_found(suffix, code, found):
    readers = messages.READERS["django"] | messages.READERS["djangojs"]
    assert list(readers[suffix](code)) == [found]


@pytest.mark.parametrize(
    ("text", "translation", "fault"),
    [
        ("Save", "", "not translated"),
        (("%d row", "%d rows"), ("%d rij", ""), "not translated"),
        ("For {user}", "Voor {gebruiker}", "placeholders differ"),
        ("Row %(row)d", "Rij %(row)s", "placeholders differ"),
        ("%(part)s%% done", "%(part)s% klaar", "placeholders differ"),
        ("For <b>you</b>", "Voor <b>jou", "placeholders differ"),
        (("%d row", "%d rows"), ("%d rij", "rijen"), "placeholders differ"),
    ],
)
def test_a_translation_that_would_break_a_page_is_reported(text, translation, fault):
    [reported] = messages.faults(catalogue_of((text, translation)))
    assert reported.startswith(fault)


def test_an_update_keeps_translations_and_drops_texts_that_are_gone():
    old = catalogue_of(("Save", "Opslaan"), ("Gone", "Weg"))
    new = messages.merged(old, {Source("Save"), Source("New")})
    assert [(message.id, message.string) for message in new][1:] == [("New", ""), ("Save", "Opslaan")]


@pytest.fixture
def dutch_manager(office, client):
    preferences.save(office.manager, {"language": "nl"})
    client.force_login(office.manager)


def test_a_dutch_approver_gets_dutch_pages_and_the_requester_english_ones(office, client, dutch_manager):
    address = reverse("signoff:request", args=[office.purchase().id])
    assert "Mijn verzoeken" in client.get(reverse("signoff:inbox")).text
    page = client.get(address).text
    assert '<html lang="nl"' in page
    assert "Goedkeuren" in page
    assert "Alice Example heeft het verzoek ingediend" in page

    client.force_login(office.alice)
    assert "Alice Example submitted the request" in client.get(address).text


def test_the_designer_gets_dutch_texts_and_help(client, dutch_manager):
    assert '"Tidy up": "Ordenen"' in client.get(reverse("signoff:designer_catalogue")).text
    assert client.get(reverse("signoff:designer_language")).json()["elements"]["Node"]["help"] == "Eén stap."


def test_mail_is_in_the_language_of_its_reader(office, dutch_manager, smtp_server):
    office.purchase()
    drain()
    [mail] = [mail for mail in smtp_server.messages if mail["To"] == office.manager.email]
    assert mail["Subject"].startswith("Je goedkeuring is nodig: ")
    for kind in ("plain", "html"):
        body = mail.get_body([kind]).get_content()
        assert "Alice Example vraagt je dit verzoek goed te keuren of af te wijzen." in body
        assert "Waarom je dit krijgt:" in body
