"""The description of the XML language and of the registered action types, as the property pane reads it."""

import re
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from designer import captions
from workflows.core import actions
from workflows.core.graph import BUILT_INS
from workflows.core.language.description import ELEMENTS, Attribute, Element


def describe() -> dict[str, Any]:
    return {
        "elements": {tag: _element(element) for tag, element in ELEMENTS.items()},
        "actions": [_action(action) for action in actions.declared()],
        "built_ins": sorted(BUILT_INS),
    }


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)


def _element(element: Element) -> dict[str, Any]:
    return {
        "help": _(element.help),
        "body": element.body,
        "default_type": element.default_type,
        "categories": list(_categories(element)),
        "children": [{"tag": each.tag, "repeats": each.repeats, "types": each.types} for each in element.children],
        "list": {key: str(words) for key, words in captions.LISTS.get(element.tag, {}).items()} or None,
        "flag": str(captions.FLAGS.get(element.tag, _spaced(element.tag))),
    }


def _categories(element: Element) -> Iterator[dict[str, Any]]:
    listed = captions.CATEGORIES.get(element.tag, [])
    known = {name for _title, rows in listed for name in rows}.union(captions.HIDDEN.get(element.tag, ()))
    others: dict[str, captions.Words] = {name: _spaced(name) for name in element.attribute if name not in known}
    for title, rows in [*listed, (_("Other") if listed else _spaced(element.tag), others)]:
        if rows:
            attributes = [_attribute(element, element.attribute[name], str(rows[name])) for name in rows]
            yield {"title": str(title), "rows": attributes}


def _attribute(element: Element, attribute: Attribute, caption: str) -> dict[str, Any]:
    return {
        "name": attribute.name,
        "caption": caption,
        "help": _(attribute.help),
        "kind": attribute.kind,
        "required": attribute.required,
        "choices": [{"value": each, "caption": str(captions.CHOICES.get(each, each))} for each in attribute.choices],
        "types": attribute.types,
        "picker": captions.PICKERS.get(f"{element.tag}.{attribute.name}"),
    }


def _action(action: actions.ActionType) -> dict[str, Any]:
    def row(content: actions.Content, help: str, *path: str) -> dict[str, Any]:
        picker = captions.PICKERS.get(".".join([action.name, *path]))
        caption = str(captions.PARTS.get(path[-1], _spaced(path[-1])))
        return {"name": path[-1], "caption": caption, "help": help and _(help), "kind": content, "picker": picker}

    parts = [
        row(part.content, part.help, part.tag)
        | {
            "required": part.required,
            "repeats": part.repeats,
            "attributes": [row(content, part.help, part.tag, name) for name, content in part.attributes.items()],
        }
        for part in action.parts or ()
    ]
    return {
        "name": action.name,
        "help": action.help and _(action.help),
        "has_result": action.mode is not actions.Mode.QUEUED,
        "text": row(action.content, action.help, "Payload"),
        "parts": None if action.parts is None else parts,
    }
