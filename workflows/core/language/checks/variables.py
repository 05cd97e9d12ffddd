"""Every text that reads variables: that it parses and, when fields are declared, that it reads only what exists."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, MutableMapping

from workflows.core.actions import Content
from workflows.core.analysis import atoms
from workflows.core.analysis.samples import ANYTHING
from workflows.core.expressions import (
    Compare,
    Condition,
    Contains,
    Expression,
    Literal,
    Operand,
    Path,
    to_moment,
    to_number,
)
from workflows.core.graph import BUILT_INS, Field, FieldType
from workflows.core.i18n import gettext as _
from workflows.core.language import payloads
from workflows.core.language.builder import Draft
from workflows.core.language.findings import Place, Report
from workflows.core.language.reader import Item
from workflows.core.machine import sources

_HAVE_PARTS = frozenset({FieldType.JSON, FieldType.FILE})


def check(draft: Draft, report: Report) -> None:
    graph = draft.graph
    actions = [(node.key, action) for node in graph.nodes.values() for action in (node.action, node.compensate)]
    known = None
    if graph.fields is not None:
        keys = [name for _key, action in actions for name, _line in payloads.set_keys(action)]
        known = {**dict.fromkeys([*BUILT_INS, *graph.saved_keys, *keys], ANYTHING), **graph.fields}
    scope = _Scope(known, report)
    for section in draft.root.children:
        if section.tag == "Fields":
            scope.fields(section.children, graph.fields or {})
        else:
            for item in section.walk():
                scope.attributes(item)
    for edge in draft.edges():
        if edge.sql and (statement := draft.transitions[id(edge)].first("Sql")):
            scope.text(Content.SQL, edge.sql, statement.place)
    for key, action in actions:
        for content, text, line in sources.texts(action):
            scope.text(content, text, Place(line, key))


def _equalities(condition: Condition) -> Iterator[tuple[Operand, Operand, bool]]:
    """Each two operands that are compared for equality, and whether that is so only if the first is a list."""
    for atom in atoms(condition):
        match atom:
            case Compare("==", left, right):
                yield from ((left, right, False), (right, left, False))
            case Contains(whole, member):
                yield whole, member, True


class _Scope:
    def __init__(self, known: MutableMapping[str, Field] | None, report: Report) -> None:
        self.known = known
        self.report = report
        self._options: dict[int, set[object]] = {}

    def fields(self, items: list[Item], declared: Mapping[str, Field]) -> None:
        for item in items:
            self.attributes(item)
            if item.children and (field := declared.get(item.text("Name"))):
                outer = self.known
                self.known = ChainMap(dict(field.fields), outer or {})
                self.fields(item.children, field.fields)
                self.known = outer

    def attributes(self, item: Item) -> None:
        for name, value in item.values.items():
            if isinstance(value, Expression):
                self.paths(value.paths, item.place)
                self._choices(value, item.place)
                self._orders(value, item.place)
            elif isinstance(value, Path):
                self.paths([value], item.place)
            elif name in ("Fallback", "EscalateTo"):
                self.paths([token.path for token in value if token.path], item.place)

    def text(self, content: Content, text: str, place: Place) -> None:
        try:
            self.paths(sources.read_by(content, text), place)
        except ValueError as error:
            self.report.error(place, "%(cause)s", cause=error)

    def paths(self, paths: Iterable[Path], place: Place) -> None:
        for path in paths:
            known: Mapping[str, Field] | None = self.known
            for depth, part in enumerate(path.parts):
                if known is None:
                    break
                if part not in known:
                    hint = self.report.hint(part, known)
                    if not hint:
                        hint = _("Remove the part after the dot.") if depth else _("Declare it in <Fields>.")
                    self.report.error(place, _("There is no variable %(name)s. %(hint)s"), name=path, hint=hint)
                    break
                known = None if known[part].type in _HAVE_PARTS else known[part].fields

    def _field(self, path: Path) -> Field:
        field = (self.known or {}).get(path.root, ANYTHING)
        for part in path.parts[1:]:
            field = field.fields.get(part, ANYTHING)
        return field

    def _choices(self, expression: Expression, place: Place) -> None:
        for path, other, needs_list in _equalities(expression.tree):
            if not (isinstance(path, Path) and isinstance(other, Literal)) or (needs_list and len(path.parts) == 1):
                continue
            field = self._field(path)
            if field.type is FieldType.CHOICE and field.options and not self._offers(field, other):
                self.report.error(
                    place,
                    _('"%(value)s" is not among the Options of %(name)s, so they are never equal. %(hint)s'),
                    value=other.value,
                    name=path,
                    hint=self.report.hint(str(other.value), field.options) if other.value else _("Use IS NULL."),
                )

    def _orders(self, expression: Expression, place: Place) -> None:
        for atom in atoms(expression.tree):
            for side in (atom.left, atom.right) if isinstance(atom, Compare) and atom.operator != "==" else ():
                if isinstance(side, Literal) and to_number(side.value) is None and to_moment(side.value) is None:
                    message = _(
                        '"%(value)s" is neither a number nor a date such as 2027-03-31, so nothing is above or below '
                        "it. Correct it, or compare with == or IN."
                    )
                    self.report.error(place, message, value=side.value)

    def _offers(self, field: Field, literal: Literal) -> bool:
        if id(field) not in self._options:
            self._options[id(field)] = {key for each in field.options for key in (each.casefold(), to_number(each))}
        value = literal.value
        return (str(value).casefold() if isinstance(value, str | bool) else value) in self._options[id(field)]
