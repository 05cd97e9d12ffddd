"""An action's `<Payload>`, held against the shape that its type declares."""

from collections import Counter

from workflows.core import actions
from workflows.core.actions import ActionType, Content, Part, Payload
from workflows.core.graph import Action
from workflows.core.i18n import gettext as _
from workflows.core.language.findings import Place, Report
from workflows.core.machine.sources import texts


def set_keys(action: Action | None) -> list[tuple[str, int]]:
    """The context keys that the action sets, with their lines."""
    return [(text, line) for content, text, line in texts(action) if content is Content.KEY]


def check_shape(action: Action, node: str, report: Report) -> None:
    declared = actions.find(action.type)
    if declared is None:
        if action.type:
            hint = report.hint(action.type, [each.name for each in actions.declared()])
            message = _('There is no action type "%(name)s". %(hint)s')
            report.error(Place(action.line, node), message, name=action.type, hint=hint)
        return
    payload, place = action.payload, Place(action.payload.line, node)
    if declared.content is Content.SQL and not payload.text:
        report.error(place, _("%(type)s needs a <Payload> that holds its SQL."), type=declared.name)
    if declared.parts is not None:
        if declared.content is Content.NONE and payload.text:
            message = _("The <Payload> of %(type)s holds no text of its own. Put it in an element, or remove it.")
            report.error(place, message, type=declared.name)
        _check_parts(payload, declared, node, report)
    for element, message in declared.check(payload) if declared.check else ():
        report.error(Place(element.line, node), "%(message)s", message=message)


def _check_parts(payload: Payload, declared: ActionType, node: str, report: Report) -> None:
    parts = {part.tag: part for part in declared.parts or ()}
    seen: Counter[str] = Counter()
    for child in payload.children:
        place = Place(child.line, node)
        seen[child.tag] += 1
        if (part := parts.get(child.tag)) is None:
            hint = report.hint(child.tag, parts) or _("Remove it.")
            message = _("<%(tag)s> is not part of a %(type)s payload. %(hint)s")
            report.error(place, message, tag=child.tag, type=declared.name, hint=hint)
            continue
        if seen[child.tag] > 1 and not part.repeats:
            report.error(place, _("<%(tag)s> may appear only once here. Merge the two."), tag=child.tag)
        _check_part(child, part, place, report)
    for part in parts.values():
        if part.required and not seen[part.tag]:
            message = _("%(type)s needs <%(tag)s> in its <Payload>. %(help)s")
            report.error(Place(payload.line, node), message, type=declared.name, tag=part.tag, help=part.help)


def _check_part(child: Payload, part: Part, place: Place, report: Report) -> None:
    if child.children:
        report.error(place, _("<%(tag)s> holds no elements. Wrap markup in <![CDATA[ … ]]>."), tag=part.tag)
    elif part.content is Content.NONE and child.text:
        report.error(place, _("<%(tag)s> holds no text. Use its attributes."), tag=part.tag)
    elif part.content is not Content.NONE and part.required and not child.text:
        report.error(place, _("<%(tag)s> is empty. Fill it in."), tag=part.tag)
    for name in child.attributes:
        if name not in part.attributes:
            hint = report.hint(name, part.attributes) or _("Remove it.")
            report.error(
                place, _("%(name)s is not an attribute of <%(tag)s>. %(hint)s"), name=name, tag=part.tag, hint=hint
            )
    for name, content in part.attributes.items():
        # An empty template is a value: it clears a variable.
        if name not in child.attributes or not (child.attributes[name] or content is Content.TEMPLATE):
            report.error(place, _("<%(tag)s> needs the attribute %(name)s."), tag=part.tag, name=name)
