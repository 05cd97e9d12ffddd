"""Reads an XML tree against the description of the language, giving each attribute its typed value."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, cast

from lxml import etree

from workflows.core import calendars, expressions, recipients
from workflows.core.actions import Payload
from workflows.core.i18n import gettext as _
from workflows.core.language.description import ELEMENTS, ROOT, Attribute, Body, Element, Kind
from workflows.core.language.findings import Place, Report
from workflows.core.limits import Limits

# The XSD uses these too, so they keep to the syntax that both dialects share.
INTEGER = r"[+\-]?[0-9]{1,9}"
NUMBER = r"[+\-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+\-]?[0-9]+)?"
_SCHEMA_HINT = "{http://www.w3.org/2001/XMLSchema-instance}"
# lxml finds each attribute's value by a search, so reading thousands would take quadratic time.
_MOST_ATTRIBUTES = 100
_DEEPEST = 32


@dataclass(slots=True)
class Item:
    """An element of the language, as written."""

    tag: str
    place: Place
    # Each known attribute that is not empty, as text; and, of those that could be read, the typed value.
    given: dict[str, str] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    children: list[Item] = field(default_factory=list)
    # For the elements whose body is not part of the language: Sql and Payload.
    body: Payload | None = None

    def get(self, name: str, default: Any = None) -> Any:
        return self.values.get(name, default)

    def text(self, name: str) -> str:
        return self.given.get(name, "")

    def all(self, tag: str) -> list[Item]:
        return [child for child in self.children if child.tag == tag]

    def first(self, tag: str) -> Item | None:
        return next((child for child in self.children if child.tag == tag), None)

    def within(self, section: str) -> list[Item]:
        return [item for each in self.all(section) for item in each.children]

    def walk(self) -> Iterator[Item]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def type(self) -> str:
        """Its Type, or "" when that is missing or unreadable."""
        return str(self.get("Type", "") if "Type" in self.given else ELEMENTS[self.tag].default_type)


def _choose(text: str, choices: tuple[str, ...], report: Report) -> str:
    for choice in choices:
        if choice.casefold() == text.casefold():
            return choice
    raise ValueError(report.hint(text, choices))


def _convert(attribute: Attribute, text: str, limits: Limits, report: Report) -> Any:
    match attribute.kind:
        case Kind.NAMES:
            return tuple(dict.fromkeys(name for part in text.split(",") if (name := part.strip())))
        case Kind.BOOLEAN:
            return _choose(text, ("true", "false"), report) == "true"
        case Kind.CHOICE:
            return _choose(text, attribute.choices, report)
        case Kind.INTEGER:
            if not re.fullmatch(INTEGER, text):
                raise ValueError(_("Write a whole number of at most nine digits."))
            return int(text)
        case Kind.NUMBER if not re.fullmatch(NUMBER, text):
            raise ValueError(_("Write a number, such as 120 or 87.5."))
        case Kind.EXPRESSION:
            return expressions.parse(text, limits)
        case Kind.PATH:
            return expressions.parse_path(text)
        case Kind.DURATION:
            return calendars.Duration.parse(text)
        case Kind.CRON:
            calendars.check_cron(text)
        case Kind.RECIPIENTS:
            return recipients.parse(text)
    return text


def unreadable(report: Report, item: Item, name: str, cause: object) -> None:
    text = item.text(name)
    report.error(
        item.place,
        _('%(name)s="%(text)s" cannot be used. %(cause)s'),
        name=name,
        text=text if len(text) <= 60 else text[:60] + "…",
        cause=cause,
    )


def loose_text(element: etree._Element) -> str:
    return "".join([element.text or "", *(child.tail or "" for child in element)]).strip()


class _Reader:
    def __init__(self, limits: Limits, report: Report) -> None:
        self.limits = limits
        self.report = report
        self.transitions = 0

    def item(self, element: etree._Element, described: Element, outer: Place, depth: int) -> Item:
        item = Item(described.tag, self._place(element, outer))
        for name, text in self._attributes(element, item.place, depth).items():
            # Pasted text may spell an accent as two characters, and would then equal no name that people type.
            self._attribute(item, described, name, unicodedata.normalize("NFC", text))
        if depth > _DEEPEST:
            return item
        if described.body is not Body.ELEMENTS:
            item.body = self._payload(element, item.place, depth)
            return item
        if text := loose_text(element):
            message = _('<%(tag)s> holds no text. Remove "%(text)s", or make it a comment.')
            self.report.error(item.place, message, tag=item.tag, text=text[:40])
        for child in element:
            if child.tag in described.child:
                item.children.append(self.item(child, ELEMENTS[child.tag], item.place, depth + 1))
            else:
                self.report.error(
                    item.place._replace(line=_line(child)),
                    _("<%(tag)s> is not an element of <%(parent)s>. %(hint)s"),
                    tag=child.tag,
                    parent=item.tag,
                    hint=self.report.hint(child.tag, described.child) or _("Remove it."),
                )
        return item

    def _place(self, element: etree._Element, outer: Place) -> Place:
        if element.tag == "Node":
            return Place(_line(element), element.get("Key", "").strip())
        if element.tag == "Transition":
            self.transitions += 1
            return Place(_line(element), element.get("From", "").strip(), self.transitions - 1)
        return outer._replace(line=_line(element))

    def _attributes(self, element: etree._Element, place: Place, depth: int) -> dict[str, str]:
        if len(element.attrib) > _MOST_ATTRIBUTES or depth > _DEEPEST:
            self.report.error(
                place,
                _("An element may have %(most)s attributes and lie %(deepest)s levels deep at most. Simplify it."),
                most=_MOST_ATTRIBUTES,
                deepest=_DEEPEST,
            )
            return {}
        return {str(name): str(text).strip() for name, text in element.items()}

    def _attribute(self, item: Item, described: Element, name: str, text: str) -> None:
        attribute = described.attribute.get(name)
        if attribute is None:
            if not name.startswith(_SCHEMA_HINT):
                hint = self.report.hint(name, described.attribute) or _("Remove it.")
                message = _("%(name)s is not an attribute of <%(tag)s>. %(hint)s")
                self.report.error(item.place, message, name=name, tag=item.tag, hint=hint)
        elif text:
            item.given[name] = text
            try:
                item.values[name] = _convert(attribute, text, self.limits, self.report)
            except ValueError as error:
                unreadable(self.report, item, name, error)

    def _payload(self, element: etree._Element, outer: Place, depth: int) -> Payload:
        place = outer._replace(line=_line(element))
        children = tuple(self._payload(child, place, depth + 1) for child in element if depth <= _DEEPEST)
        return Payload(element.tag, loose_text(element), self._attributes(element, place, depth), children, place.line)


def _line(element: etree._Element) -> int:
    return cast(int, element.sourceline)


def read(root: etree._Element, limits: Limits, report: Report) -> Item | None:
    """Reports only what cannot be understood. What is understood but not allowed is for the publish checks."""
    if root.tag != ROOT.tag:
        message = _("The outermost element is <%(tag)s>. It must be <Workflow>, without a namespace.")
        report.error(Place(_line(root)), message, tag=root.tag)
        return None
    return _Reader(limits, report).item(root, ROOT, Place(1), 1)
