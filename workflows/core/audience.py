"""Turns recipient tokens into people, roles and addresses."""

from collections.abc import Iterable, Mapping
from typing import Any

from workflows.core.expressions import Unanswerable
from workflows.core.graph import Recipient, RecipientType
from workflows.core.state import Audience, Person
from workflows.core.world import People


def references(value: Any) -> list[str]:
    """The users or addresses that a context value names: one, or each item of a list."""
    items = value if isinstance(value, list) else [value]
    return list(dict.fromkeys("" if item is None else str(item).strip() for item in items))


def managers(people: Iterable[Person | None], directory: People) -> list[Person]:
    """The active managers of these people."""
    reports = directory.profiles([person.id for person in people if person])
    above = directory.profiles([p.manager for p in reports.values() if p.manager is not None])
    return [profile.person for profile in above.values() if profile.active]


def resolve(
    tokens: Iterable[Recipient],
    *,
    variables: Mapping[str, Any],
    initiator: Person | None,
    assignees: Audience,
    directory: People,
) -> Audience:
    """A token that finds nobody adds nobody. Each person, role and address comes once."""
    people: list[Person] = []
    roles: list[str] = []
    addresses: list[str] = []
    for token in tokens:
        match token.type:
            case RecipientType.ROLE:
                roles.append(token.value)
            case RecipientType.ADDRESS:
                addresses.append(token.value)
            case RecipientType.USER:
                people += directory.find([token.value]).values()
            case RecipientType.INITIATOR if initiator:
                people += [p.person for p in directory.profiles([initiator.id]).values() if p.active]
            case RecipientType.MANAGER:
                people += managers([initiator], directory)
            case RecipientType.ASSIGNEE:
                people += assignees.people
                roles += assignees.roles
            case RecipientType.ASSIGNEE_MANAGER:
                queues = [user for role in assignees.roles for user in directory.holders(role, _QUEUE_MANAGERS)]
                holders = [profile.person for profile in directory.profiles(queues).values()]
                people += managers(assignees.people + holders, directory)
            case RecipientType.VARIABLE if token.path:
                try:
                    named = references(token.path.read(variables))
                except Unanswerable:
                    continue
                found = directory.find(named)
                people += found.values()
                addresses += [text for text in named if text not in found and "@" in text]
    return Audience(list(dict.fromkeys(people)), list(dict.fromkeys(roles)), list(dict.fromkeys(addresses)))


# For a task in a role's queue, AssigneeManager is the managers of the role's holders, up to this many holders.
_QUEUE_MANAGERS = 200
