"""Adds a `<Scenario>` to a definition's text, and leaves every other line as its author wrote it."""

import re
from textwrap import dedent

# Comments and CDATA are matched too, so that a tag inside one is passed over.
_ENDS = re.compile(
    r"<!--.*?-->|<!\[CDATA\[.*?]]>|<\?.*?\?>|(</Scenarios\s*>)|(<Scenarios\s*/>)|(</Workflow\s*>)", re.DOTALL
)


def add(xml: str, scenario: str) -> str:
    """`xml` is a definition that can be read."""
    tags = [found for found in _ENDS.finditer(xml) if found.lastindex]
    end = next((tag for tag in tags if not tag[3]), tags[-1])
    # Not textwrap.indent, which also breaks lines at characters that may stand inside a value.
    lines = "".join(f"    {line}\n" for line in dedent(scenario).strip().split("\n"))
    if end[1]:
        return f"{xml[: end.start()].rstrip()}\n{lines}  {xml[end.start() :]}"
    rest = xml[end.end() :] if end[2] else f"\n{xml[end.start() :]}"
    return f"{xml[: end.start()].rstrip()}\n  <Scenarios>\n{lines}  </Scenarios>{rest}"
