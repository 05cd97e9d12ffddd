"""The publish checks that `lint` cannot make: whether what a graph names is there in the company's database."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from django.contrib.auth import get_user_model
from django.utils.translation import gettext as _

from workflows.core import actions, recipients, sql
from workflows.core.actions import Content
from workflows.core.graph import Graph, Node, Recipient
from workflows.core.language.findings import Place, Report
from workflows.core.machine.sources import texts
from workflows.definitions import business_tables
from workflows.definitions.grants import roles_in
from workflows.directory import access, references
from workflows.directory.models import Calendar, LookupTable
from workflows.directory.names import fold

_USERS_TO_SUGGEST = 2000

# Role, User, Calendar, Table or Sql; then the name or text, and its line.
_Mention = tuple[str, str, int]


def check(graph: Graph, company_id: int, report: Report) -> None:
    if graph.binding:
        try:
            business_tables.resolve(graph.binding, company_id)
        except business_tables.BindingError as error:
            report.error(Place(graph.binding.line, graph.start), "%(cause)s", cause=error)
    named: dict[str, list[tuple[str, Place]]] = {kind: [] for kind in ("Role", "User", "Calendar", "Table", "Sql")}
    named["Role"] += [(role, Place(graph.nodes[graph.start].line, graph.start)) for role in graph.startable_by_roles]
    for node in graph.nodes.values():
        for kind, name, line in _mentions(node):
            if kind in named and name:
                named[kind].append((name, Place(line, node.key)))
    for text, place in named["Sql"]:
        for table in sql.parse(text).tables & business_tables.account_tables():
            report.error(place, "%(cause)s", cause=sql.off_limits(table))

    def warn(kind: str, message: str, exists: Callable[[str], bool], known: Collection[str]) -> None:
        for name, place in named[kind]:
            if not exists(name):
                report.warning(place, message + " %(hint)s", name=name, hint=report.hint(name, known))

    if named["Role"]:
        held = set(roles_in(company_id).values_list("name", flat=True))
        warn("Role", _('Nobody in the company holds the role "%(name)s".'), held.__contains__, held)
    if names := {name for name, _place in named["User"]}:
        people = access.people(company_id).values_list("pk", get_user_model().USERNAME_FIELD)
        found = references.match(names, people.filter(references.candidates(names)))
        known = [] if len(found) == len(names) else [name for _pk, name in people[:_USERS_TO_SUGGEST]]
        warn("User", _('"%(name)s" is not an active user of the company.'), found.__contains__, known)
    for kind, model, message in (
        ("Calendar", Calendar, _('The company has no calendar "%(name)s".')),
        ("Table", LookupTable, _('The company has no lookup table "%(name)s".')),
    ):
        if named[kind]:
            own = dict(model.objects.filter(company=company_id).values_list("key", "name"))
            warn(kind, message, {name for name, _place in named[kind] if fold(name) in own}.__contains__, own.values())


def _mentions(node: Node) -> Iterator[_Mention]:
    for rule in node.rules:
        yield rule.type, rule.value, rule.line
        yield from _recipients(rule.fallback, rule.line)
    if node.sla:
        yield "Calendar", node.sla.calendar, node.sla.line
        yield from _recipients(node.sla.escalate_to, node.sla.line)
    if node.delay:
        yield "Calendar", node.delay.calendar, node.line
    yield from (("Sql", edge.sql, edge.line) for edge in node.edges)
    for action in filter(None, (node.action, node.compensate)):
        if action.type == actions.LOOKUP.name:
            yield from (("Table", table.text, table.line) for table in action.payload.all("Table"))
        for content, text, line in texts(action):
            if content is Content.SQL:
                yield "Sql", text, line
            elif content is Content.RECIPIENTS and "{{" not in text:
                with suppress(ValueError):
                    yield from _recipients(recipients.parse(text), line)


def _recipients(tokens: tuple[Recipient, ...], line: int) -> Iterator[_Mention]:
    return ((token.type, token.value, line) for token in tokens)
