"""Pairs the parts of two graphs, and lists what was added, removed and changed."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

from workflows.core.diff import aspects
from workflows.core.diff.aspects import Aspect
from workflows.core.diff.words import Words
from workflows.core.graph import Edge, Field, Graph, Node, NodeType
from workflows.core.i18n import gettext as _
from workflows.core.meaning import meaning, same

T = TypeVar("T")
Kind = Literal["added", "removed", "changed"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    kind: Kind = "changed"
    # workflow, field, node, gate, approver, sla, action, transition, guard, sql, binding, trigger, policy or wording.
    subject: str = ""
    # The part that it is in, as a heading, and what happened there.
    place: str
    text: str = ""
    before: str = ""
    after: str = ""
    # The node's key; for a transition, of the node that it leaves, with its `from`, `to` and `label` in `edge`.
    node: str | None = None
    edge: dict[str, str] | None = None
    # Whether the node or transition as a whole is what was added or removed.
    whole: bool = False


def _pair(old: Iterable[T], new: Iterable[T], *keys: Callable[[T], Hashable]) -> list[tuple[T | None, T | None]]:
    """Matches by each key in turn what the keys before it have left. In the new order, and then what is gone."""
    left, right = dict(enumerate(old)), list(new)
    partners: dict[int, T] = {}
    for key in keys:
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for position, item in left.items():
            waiting[key(item)].append(position)
        for position, item in enumerate(right):
            if position not in partners and (queue := waiting[key(item)]):
                partners[position] = left.pop(queue.popleft())
    return [*((partners.get(n), item) for n, item in enumerate(right)), *((item, None) for item in left.values())]


def _flat(fields: Mapping[str, Field] | None, above: str = "", title: str = "") -> Iterator[tuple[str, str, Field]]:
    for field in (fields or {}).values():
        yield above + field.name, title + field.title, field
        yield from _flat(field.fields, f"{above}{field.name}.", f"{title}{field.title} / ")


class _Comparison:
    def __init__(self, old: Graph, new: Graph) -> None:
        self.old, self.new = Words(old), Words(new)

    def part(
        self, at: Change, old: T | None, new: T | None, of: Callable[[Words, T], Iterable[Aspect]]
    ) -> Iterator[Change]:
        before = {each.name: each for each in of(self.old, old)} if old else {}
        after = {each.name: each for each in of(self.new, new)} if new else {}
        if old and new:
            for name in before | after:
                unset = Aspect("", name, None, "")
                was, now = before.get(name, unset), after.get(name, unset)
                if (was.text or now.text) and not same(was.value, now.value):
                    yield _changed(at, was, now)
            return
        shown = [each for each in (before or after).values() if each.text and each.subject != "wording"]
        details = "; ".join(f"{each.name}: {each.text}" for each in shown if each.subject != "sql")
        text = " ".join(filter(None, [_("Added.") if new else _("Removed."), details and f"{_capital(details)}."]))
        yield replace(at, kind="added" if new else "removed", text=text, whole=at.subject in ("node", "transition"))
        for each in shown:
            if each.subject == "sql":
                nothing = each._replace(text="")
                yield _changed(at, nothing, each) if new else _changed(at, each, nothing)

    def all(self) -> Iterator[Change]:
        old, new = self.old.graph, self.new.graph
        yield from self.part(Change(place=_("The workflow")), old, new, aspects.of_workflow)
        for was, now in _pair(_flat(old.fields), _flat(new.fields), lambda field: field[0]):
            at = Change(subject="field", place=_("Field “{name}”").format(name=_either(was, now)[1]))
            yield from self.part(at, was and was[2], now and now[2], aspects.of_field)
        for before, after in _pair(old.nodes.values(), new.nodes.values(), lambda node: node.key):
            yield from self.node(before, after)
        for policy, twin in _pair(old.policies, new.policies, lambda each: each.name):
            at = Change(subject="policy", place=_("Policy “{name}”").format(name=_either(policy, twin).name))
            yield from self.part(at, policy, twin, aspects.of_policy)

    def node(self, old: Node | None, new: Node | None) -> Iterator[Change]:
        node = _either(old, new)
        at = Change(subject="node", place=_("Step “{name}”").format(name=node.title), node=node.key)
        yield from self.part(at, old, new, aspects.of_node)
        rules = (each.gate.rules if each and each.gate else () for each in (old, new))
        for was, now in _pair(next(rules), next(rules), meaning, lambda r: (r.type, r.path or r.value, r.level)):
            say = self.new if now else self.old
            if was and now:
                for change in self.part(at, was, now, aspects.of_rule):
                    yield replace(change, text=_("For {who}: {change}").format(who=say.who(now), change=change.text))
            elif now:
                text = _("Now asks {who}.").format(who=say.rule(now))
                yield replace(at, kind="added", subject="approver", text=text, after=say.rule(now))
            else:
                text = _("No longer asks {who}.").format(who=say.rule(was))
                yield replace(at, kind="removed", subject="approver", text=text, before=say.rule(was))
        edges = (each.edges if each else () for each in (old, new))
        pairs = _pair(
            next(edges),
            next(edges),
            lambda edge: meaning(edge, "exits"),
            lambda edge: (edge.label, edge.target),
            lambda edge: edge.label or meaning(edge.guard),
        )
        for before, after in pairs:
            yield from self.edge(before, after)
        if old and new and new.type is NodeType.DECISION:
            yield from self.order(at, old, [(was, now) for was, now in pairs if was and now])

    def edge(self, old: Edge | None, new: Edge | None) -> Iterator[Change]:
        edge, say = _either(old, new), self.new if new else self.old
        words = _("Way “{label}” from {source}") if edge.label else _("Way from {source} to {target}")
        at = Change(
            subject="transition",
            place=words.format(label=edge.label, source=say.steps([edge.source]), target=say.steps([edge.target])),
            node=edge.source,
            edge={"from": edge.source, "to": edge.target, "label": edge.label},
        )
        return self.part(at, old, new, aspects.of_edge)

    def order(self, at: Change, old: Node, pairs: Sequence[tuple[Edge, Edge]]) -> Iterator[Change]:
        """A Decision takes the first transition that applies."""
        place = {id(edge): position for position, edge in enumerate(old.edges)}
        now = [was for was, edge in pairs if was.guard and edge.guard]
        if now != (before := sorted(now, key=lambda edge: place[id(edge)])):
            texts = (self.old.steps(edge.target for edge in edges) for edges in (before, now))
            yield _changed(at, *(Aspect("guard", _("order in which the ways are tried"), None, text) for text in texts))


def _either(old: T | None, new: T | None) -> T:
    found = new or old
    assert found
    return found


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _changed(at: Change, was: Aspect, now: Aspect) -> Change:
    if "sql" in (was.subject, now.subject) or "\n" in was.text + now.text:
        # Text of several lines is for a listing, not for a sentence.
        words = (
            _("{name}: changed.")
            if was.text and now.text
            else _("{name}: added.")
            if now.text
            else _("{name}: removed.")
        )
    elif was.text and now.text:
        words = _("{name}: {new} (before: {old}).")
    else:
        words = _("{name}: {new} (new).") if now.text else _("{name}: no longer applies (before: {old}).")
    text = words.format(name=_capital(now.name), old=was.text, new=now.text)
    subject = "sql" if was.subject == "sql" else now.subject or was.subject
    return replace(at, subject=subject, text=text, before=was.text, after=now.text)


def changes(old: Graph, new: Graph) -> list[Change]:
    return list(_Comparison(old, new).all())


def marks(found: Iterable[Change]) -> dict[str, Any]:
    """What to mark on a canvas: each node's key with its kind of change, and each transition likewise."""
    nodes: dict[str, Kind] = {}
    edges: dict[tuple[str, ...], dict[str, str]] = {}
    for change in found:
        kind = change.kind if change.whole else "changed"
        if change.edge:
            edges.setdefault(tuple(change.edge.values()), change.edge | {"kind": kind})
        elif change.node:
            nodes.setdefault(change.node, kind)
    return {"nodes": nodes, "edges": list(edges.values())}
