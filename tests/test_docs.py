"""Runs the manual's examples, and follows its links."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import xml
from workflows.core.language import compile_xml

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_code_is_well_formed(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        found = page.parent / target if target else page
        assert found.exists(), target
        assert not anchor or anchor in anchors(found), f"{target}#{anchor}"
    for code in blocks(page, "python"):
        compile(code, page.name, "exec")


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"docs/{page.name}" not in readme] == []


def test_whole_workflows_in_the_reference_and_the_examples_are_clean():
    sources = [*blocks("docs/authoring.md", "xml")[:1], *(file.read_text() for file in xml.EXAMPLES.glob("*.xml"))]
    assert [finding.message for source in sources for finding in compile_xml(source).findings] == []


def test_the_python_example_runs(office):
    office.publish(xml.example("purchase.xml"))
    names = dict(vars(office))
    exec(blocks("docs/python-api.md", "python")[0], names)
    assert names["run"].status == "Completed"


@pytest.mark.only_on("sqlite")
def test_the_tutorial_runs(office, database_url, signoff):
    server = signoff.serve()
    (signoff.folder / "expense.xml").write_text(blocks("docs/tutorial.md", "xml")[0])
    env = signoff.env | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "no_proxy": "*"}

    def shell(script):
        command = ["sh", "-ec", script.replace("http://127.0.0.1:8000", server.url)]
        return subprocess.run(command, env=env, cwd=signoff.folder, capture_output=True, text=True, timeout=120)

    check, mend, call = map(shell, blocks("docs/tutorial.md", "sh"))
    assert (check.returncode, mend.returncode, call.returncode) == (1, 0, 0), mend.stderr + call.stderr
    assert re.search(r"can be broken.* 500\b", check.stdout)
    assert '"self_approval"' in call.stdout
    assert '"flow_status":"Approved"' in call.stdout
