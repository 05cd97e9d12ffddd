"""Which variables an action reads, and so where the values that it sets come from."""

import re
from collections.abc import Iterator

from workflows.core import actions, recipients, sql, templates
from workflows.core.actions import Content
from workflows.core.expressions import Path, parse_path
from workflows.core.graph import Action


def texts(action: Action | None) -> Iterator[tuple[Content, str, int]]:
    """Each text in the payload that its type gives a meaning, with that meaning and its line."""
    if action is None or (declared := actions.find(action.type)) is None:
        return
    found = [(declared.content, action.payload.text, action.payload.line)]
    for part in declared.parts or ():
        for child in action.payload.all(part.tag):
            found.append((part.content, child.text, child.line))
            found += [
                (content, child.attributes.get(name, ""), child.line) for name, content in part.attributes.items()
            ]
    yield from (each for each in found if each[1])


def read_by(content: Content, text: str) -> list[Path]:
    """Raises ValueError when the text does not parse."""
    if content is Content.SQL:
        return [Path(parts) for statement in sql.parse(text).statements for parts in statement.paths]
    if content is Content.VALUE:
        return [parse_path(text)] if text.startswith("@") else []
    paths = []
    if content in (Content.TEMPLATE, Content.RECIPIENTS):
        paths += [Path((name,)) for name in sorted(templates.parse(text).names)]
    if content is Content.RECIPIENTS:
        # What a template will print is not known yet. The tokens before and after the templated ones are.
        before, tag, rest = text.partition("{{")
        if tag:
            text = ",".join(re.split("[,;]", before)[:-1] + re.split("[,;]", rest.rpartition("}}")[2])[1:])
        paths += [token.path for token in recipients.parse(text) if token.path]
    return paths


def sources(action: Action) -> dict[str, set[str]]:
    """Each key that the action sets, with the variables from before the action that its value is made of."""
    if action.type != actions.SET_VARIABLES.name:
        read = (path.root for content, text, _line in texts(action) for path in read_by(content, text))
        return {action.save_as: set(read)} if action.save_as else {}
    found: dict[str, set[str]] = {}
    for item in action.payload.all("Set"):
        names = templates.parse(item.attributes["Value"]).names
        found[item.attributes["Name"]] = {source for name in names for source in found.get(name, (name,))}
    return found
