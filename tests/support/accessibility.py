"""axe-core, run on a Playwright page."""

from functools import cache
from pathlib import Path

from tests.support.programs import missing

AXE = Path(__file__).parents[2] / "designer/frontend/node_modules/axe-core/axe.min.js"


@cache
def _source():
    if not AXE.exists():
        missing("axe-core (npm installs it)")
    return AXE.read_text()


def violations(page):
    """What is serious or critical on the page as it stands, in light and in dark, as lines of text."""
    # Evaluated rather than added as a script, which the Content-Security-Policy would refuse.
    if not page.evaluate("'axe' in window"):
        page.evaluate(_source())
    found = []
    # Only colours differ between the two, so the dark pass checks those alone.
    colours = {"runOnly": {"type": "rule", "values": ["color-contrast", "link-in-text-block"]}}
    for scheme, only in (("dark", colours), ("light", {})):
        page.emulate_media(color_scheme=scheme)
        options = {"resultTypes": ["violations"], "preload": False, **only}
        found += [
            f"{scheme}: {rule['id']} at {node['target']}: {node['failureSummary']}"
            for rule in page.evaluate("options => axe.run(options).then(result => result.violations)", options)
            if rule["impact"] in ("serious", "critical")
            for node in rule["nodes"]
        ]
    return found


def assert_accessible(page):
    """Also that nothing makes the page scroll sideways."""
    found = violations(page)
    assert not found, "\n".join(found)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "The page is wider than the window."
