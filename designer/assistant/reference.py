"""The language in brief, for the model. Elements and actions come from the description that the checks read."""

from collections.abc import Iterator

from workflows.core import actions
from workflows.core.graph import BUILT_INS
from workflows.core.language.description import ELEMENTS, Attribute, Element
from workflows.core.templates.helpers import HELPERS

_RULES = """\
Conditions: @field, 'text', 1500, true; == != < <= > >=; IN (a, b); NOT IN; CONTAINS; IS NULL; IS NOT NULL; \
SUM(@lines.amount); COUNT(@lines); NOT, AND, OR. There is no arithmetic. Test an optional field with IS NOT NULL \
before ordering it. In XML, write < as &lt;.
Templates are Handlebars: {{field}}. SQL takes values as @field parameters. Durations are ISO 8601: P2D, PT4H.
Recipients, separated by commas: Role:Name, User:name, Initiator, Manager, Assignee, AssigneeManager, @field.
There is exactly one Start. A Decision takes the first transition that holds, so give it one without an Expression.
An Approval has an <ApprovalConfig> with an <Approver>, and transitions labelled Approve and Reject.
A Standard node is a task for a person. After an Approval it needs its own <Assignment>.
Once a start field is edited after an approval, every path to an End must enter an Approval again.
Each Fork has one Join, and its branches share no node.
Policies are proved over every path, and Scenarios are run."""


def _only(types: tuple[str, ...]) -> str:
    return f", only for Type {'/'.join(types)}" if types else ""


def _attribute(each: Attribute) -> str:
    kind = "|".join(each.choices) or each.kind
    return f"  {each.name} ({kind}{', required' * each.required}{_only(each.types)}): {each.help}"


def _element(element: Element) -> Iterator[str]:
    yield f"<{element.tag}> {element.help}"
    yield from map(_attribute, element.attributes)
    for child in element.children:
        yield f"  holds {'many' if child.repeats else 'one'} <{child.tag}>{_only(child.types)}"


def _action(action: actions.ActionType) -> Iterator[str]:
    own = "" if action.content is actions.Content.NONE else f" Its <Payload> holds {action.content}."
    yield f'ActionType="{action.name}" {action.help}{own}'
    for part in action.parts or ():
        opening = " ".join([part.tag, *(f'{name}="{content}"' for name, content in part.attributes.items())])
        notes = f"{part.content}{', required' * part.required}{', repeats' * part.repeats}"
        yield f"  <{opening}> in <Payload> ({notes}): {part.help}"


def text() -> str:
    elements = (line for element in ELEMENTS.values() for line in _element(element))
    payloads = (line for action in actions.declared() for line in _action(action))
    names = f"Built-in variables: {', '.join(sorted(BUILT_INS))}.\nTemplate helpers: {', '.join(HELPERS)}."
    return "\n".join([*elements, *payloads, names, _RULES])
