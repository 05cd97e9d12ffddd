"""Each element on its own: what the description requires of it, and the attributes that go together."""

import re
from collections import Counter
from collections.abc import Callable

from workflows.core.characters import CONTROLS
from workflows.core.graph import NodeType
from workflows.core.i18n import gettext as _
from workflows.core.language.builder import Draft
from workflows.core.language.description import ELEMENTS, NAME_LENGTH, Attribute, Child, Kind
from workflows.core.language.findings import Report
from workflows.core.language.reader import Item, unreadable


def check(draft: Draft, report: Report) -> None:
    for item in draft.root.walk():
        described = ELEMENTS[item.tag]
        for attribute in described.attributes:
            if attribute.required or attribute.name in item.given:
                _attribute(item, attribute, report)
        seen: Counter[str] = Counter()
        for child in item.children:
            seen[child.tag] += 1
            part = described.child[child.tag]
            if _allowed(item, part, child, report) and seen[child.tag] > 1 and not part.repeats:
                report.error(child.place, _("<%(tag)s> may appear only once here. Merge the two."), tag=child.tag)
        if extra := _FURTHER.get(item.tag):
            extra(item, report)


def _allowed(owner: Item, part: Attribute | Child, at: Item, report: Report) -> bool:
    if not (part.types and owner.type) or owner.type in part.types:
        return True
    report.error(
        at.place,
        _("%(name)s goes with Type %(types)s, not %(type)s. Remove it, or change the Type."),
        name=part.name if isinstance(part, Attribute) else f"<{part.tag}>",
        types=" / ".join(part.types),
        type=owner.type,
    )
    return False


def _attribute(item: Item, attribute: Attribute, report: Report) -> None:
    text = item.text(attribute.name)
    if text and item.get(attribute.name) != ():
        _allowed(item, attribute, item, report)
    elif attribute.required and (not attribute.types or item.type in attribute.types):
        hint = report.hint("", attribute.choices) or attribute.help
        report.error(item.place, _("<%(tag)s> needs %(name)s. %(hint)s"), tag=item.tag, name=attribute.name, hint=hint)
    if attribute.kind is Kind.NAME:
        check_name(item, attribute.name, text, report)
    elif attribute.kind is Kind.RECIPIENTS:
        for token in item.get(attribute.name, ()):
            if token.type in ("Role", "User"):
                check_name(item, attribute.name, token.value, report)
    elif attribute.minimum is not None and item.get(attribute.name, attribute.minimum) < attribute.minimum:
        unreadable(report, item, attribute.name, _("It must be at least %(least)d.") % {"least": attribute.minimum})


def check_name(item: Item, attribute: str, name: str, report: Report) -> None:
    if len(name) > NAME_LENGTH or CONTROLS.search(name):
        cause = _("A name is one line of at most %(most)d characters.") % {"most": NAME_LENGTH}
        unreadable(report, item, attribute, cause)


def _one_of(item: Item, first: str, second: str, report: Report) -> None:
    if (first in item.given) == (second in item.given):
        message = _("Give either %(first)s or %(second)s here, and not both.")
        report.error(item.place, message, first=first, second=second)


def _only_with(item: Item, names: tuple[str, ...], needed: str, report: Report) -> None:
    for name in names:
        if name in item.given and needed not in item.given:
            report.error(
                item.place, _("%(name)s goes with %(needed)s. Add that, or remove it."), name=name, needed=needed
            )


def _positive(item: Item, names: tuple[str, ...], report: Report) -> None:
    for name in names:
        if (duration := item.get(name)) and (duration.negative or duration.zero):
            unreadable(report, item, name, _("It must be longer than zero."))


def _workflow(item: Item, report: Report) -> None:
    if not re.fullmatch(r"[-\w]*", item.text("Slug")):
        unreadable(report, item, "Slug", _("Use only letters, digits, hyphens and underscores."))


def _node(item: Item, report: Report) -> None:
    if item.type == NodeType.DELAY:
        _one_of(item, "Duration", "Until", report)
        _only_with(item, ("Offset",), "Until", report)
        if (duration := item.get("Duration")) and duration.negative:
            unreadable(report, item, "Duration", _("To wait until some time before a date, use Until with Offset."))


def _binding(item: Item, report: Report) -> None:
    _one_of(item, "Table", "Model", report)
    if item.given.keys() & {"Table", "Model"}:
        _only_with(item, ("PrimaryKey", "StatusColumn", "TenantColumn"), "Table", report)
        _only_with(item, ("StatusField", "TenantField"), "Model", report)
    if not item.given.keys() & {"StatusColumn", "StatusField", "Fields"}:
        report.error(item.place, _("This binding does nothing. Give it a StatusColumn, a StatusField or Fields."))
    elif "CancelStatus" in item.given and not item.given.keys() & {"StatusColumn", "StatusField"}:
        report.error(item.place, _("CancelStatus needs a StatusColumn or a StatusField."))
    if item.get("Shared") and item.given.keys() & {"TenantColumn", "TenantField"}:
        report.error(item.place, _("Shared records have no tenant. Remove either Shared or the tenant."))


def _trigger(item: Item, report: Report) -> None:
    _one_of(item, "Event", "Cron", report)
    _only_with(item, ("When",), "Event", report)


def _sql(item: Item, report: Report) -> None:
    if item.body and item.body.children:
        report.error(item.place, _("<%(tag)s> holds no elements. Wrap markup in <![CDATA[ … ]]>."), tag=item.tag)


_FURTHER: dict[str, Callable[[Item, Report], None]] = {
    "Workflow": _workflow,
    "Field": lambda item, report: _only_with(item, ("Message",), "Check", report),
    "Node": _node,
    "Binding": _binding,
    "Trigger": _trigger,
    "Sla": lambda item, report: _positive(item, ("Duration", "RemindAfter", "RemindEvery"), report),
    "Sql": _sql,
}
