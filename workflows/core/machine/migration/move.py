"""The Migrate command: plans where each open visit goes, checks that this is safe, and then does it."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import NoReturn, cast

from workflows.core.commands import Migrate
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.graph import Edge, Graph
from workflows.core.i18n import gettext as _
from workflows.core.machine import holds, lifecycle, values, visits
from workflows.core.machine.migration import carrying, contexts
from workflows.core.machine.migration.carrying import Passage
from workflows.core.machine.migration.past import Past, renames
from workflows.core.machine.migration.safety import Safety
from workflows.core.machine.migration.ways import Place, Ways
from workflows.core.machine.turn import Token, Turn
from workflows.core.meaning import same
from workflows.core.state import Branch, Scope
from workflows.core.world import Archive


def _refuse(obstacles: Sequence[str]) -> NoReturn:
    obstacles = list(dict.fromkeys(obstacles))
    raise Refused("conflict", " ".join(obstacles), obstacles=obstacles)


def migrate(turn: Turn, command: Migrate) -> None:
    lifecycle.require_manager(turn)
    visits.require_active(turn)
    archive, old, state = cast(Archive, turn.world), turn.graph, turn.state
    source = archive.pinned
    if source[1] == command.hash:
        return
    past = Past(archive, old)
    new = turn.graph = archive.pin(command.version, command.hash)
    mapping = {key: to for key, to in command.mapping.items() if key in old.nodes and key != to}
    past.carry(new, mapping)
    state.migrated = True
    state.approved_at = {
        key: sorted(users, key=str)
        for key, users in past.approved_at.items()
        if users and key in new.nodes and (gate := new.nodes[key].gate) and gate.distinct_from
    }
    dropped, changes = contexts.fit(turn, old)
    notes = list(contexts.notes(turn, old, dropped))
    again = bool(changes) or any(mapping.get(visit.node) == new.start for visit in state.visits)
    passages, heads = ([], []) if again else _plan(turn, old, past, mapping)
    if again:
        notes.insert(0, _("It starts again, so no earlier approval counts."))
        if changes:
            notes.insert(0, _("Its record has other values for {keys}.").format(keys=", ".join(changes)))
    notes[:0] = [passage.note() for passage in passages]
    notes += [_("A parallel branch opens at “{step}”.").format(step=new.nodes[t.edge.target].title) for t in heads]

    # What closes is told in the old version's keys, before the event that changes them.
    votes = sum(Passage(visit, old.nodes[visit.node], old.nodes[visit.node], False).votes for visit in state.visits)
    kept = sum(passage.votes for passage in passages if passage.kept)
    for visit in state.visits:
        if not any(passage.kept and passage.visit is visit for passage in passages):
            carrying.close(turn, visit)
    turn.emit(
        EventType.MIGRATED,
        content={"comment": command.reason, "notes": notes, "dropped": dropped},
        source=source,
        version=command.number,
        hash=command.hash,
        mapping=mapping,
        moves=[(passage.source.key, passage.target.key) for passage in passages],
        kept=[passage.target.key for passage in passages if passage.kept],
        votes_kept=kept,
        votes_dropped=votes - kept,
    )
    if again:
        values.record(turn, "", changes, "record")
        lifecycle.restart(turn)
    for passage in passages:
        passage.visit.node = passage.target.key if passage.kept else passage.visit.node
    turn.queue.extend(heads)
    for passage in passages:
        carrying.carry(turn, passage)
    # The new version may judge the record otherwise. The next job or call will see.
    holds.lift(turn)


def _plan(turn: Turn, old: Graph, past: Past, mapping: dict[str, str]) -> tuple[list[Passage], list[Token]]:
    """Where each visit goes, and the parallel branches that have yet to begin. Sets the branches and scopes."""
    new, ways = turn.graph, Ways(turn.graph)
    names = renames(old, new, mapping)
    passages, obstacles = [], []
    for visit in turn.state.visits:
        source = old.nodes[visit.node]
        if (key := mapping.get(visit.node, visit.node)) not in ways.place:
            why = _("The new version has no step “{step}”. Map it to another one.")
            obstacles.append(why.format(step=source.title))
            continue
        passages.append(passage := carrying.plan(visit, source, new.nodes[key], names))
        obstacles += filter(None, [passage.obstacle()])
    for first, second in combinations((passage.target for passage in passages), 2):
        if not _parallel(ways.place[first.key], ways.place[second.key]):
            why = _("It would wait at both “{first}” and “{second}”, which do not run side by side in the new version.")
            obstacles.append(why.format(first=first.title, second=second.title))
    if obstacles:
        _refuse(obstacles)
    jumped = any(passage.target.key != names.get(passage.source.key, passage.source.key) for passage in passages)
    past.enter(passage.target.key for passage in passages)
    safety = Safety(turn, ways, past, jumped=jumped)
    heads = _Forks(turn, old, names, safety).open_(passages)
    keys = [passage.target.key for passage in passages] + [token.edge.target for token in heads]
    if obstacles := list(safety.obstacles(keys)):
        _refuse(obstacles)
    return passages, heads


def _parallel(first: Place, second: Place) -> bool:
    return next((a[0] == b[0] for a, b in zip(first, second, strict=False) if a != b), False)


class _Forks:
    """Makes the open branches anew from where the visits will be, since a Fork may have gained or lost some."""

    def __init__(self, turn: Turn, old: Graph, names: dict[str, str], safety: Safety) -> None:
        self.turn, self.safety, self.place = turn, safety, safety.ways.place
        self.passes: dict[str, int] = {}
        self.scopes: dict[Place, Scope] = {(): ()}
        # For each Fork that is open: all of its transitions by their first node, and the branches that were taken.
        self.known: dict[str, dict[str, Edge]] = {}
        self.taken: dict[tuple[str, str], Branch] = {}
        for branch in turn.state.branches.values():
            fork, edges = names.get(branch.node, branch.node), old.nodes[branch.node].edges
            self.known[fork] = {names.get(edge.target, edge.target): edge for edge in edges}
            self.taken[fork, names.get(edges[branch.edge].target, edges[branch.edge].target)] = branch
        # Steps may have moved between branches, so each new one counts as having had the strongest effect of any.
        noted = [branch.effect for branch in turn.state.branches.values() if branch.effect]
        self.effect = max(noted, key=lambda effect: effect.lasting, default=None)
        turn.state.branches = {}

    def _branch(self, place: Place) -> Branch:
        fork, index = place[-1]
        if fork not in self.passes:
            self.passes[fork] = self.turn.next_number()
        number = self.turn.next_number()
        self.scopes[place] = (*self.scopes[place[:-1]], number)
        branch = self.turn.state.branches[number] = Branch(self.passes[fork], fork, index, self.scopes[place])
        branch.effect = self.effect
        return branch

    def open_(self, passages: Collection[Passage]) -> list[Token]:
        for passage in passages:
            place = self.place[passage.target.key]
            for depth in range(1, len(place) + 1):
                if place[:depth] not in self.scopes:
                    self._branch(place[:depth])
            passage.visit.scope = self.scopes[place]
        heads = []
        for fork in list(self.passes):
            for index, edge in enumerate(self.turn.graph.nodes[fork].edges):
                if (place := (*self.place[fork], (fork, index))) not in self.scopes and self._takes(edge):
                    branch = self._branch(place)
                    branch.arrived = self._finished(edge)
                    heads += [] if branch.arrived else [Token(edge, branch.scope)]
        approved = [key for key, left in self.safety.past.exits.items() if left.people and key in self.place]
        approved += [passage.target.key for passage in passages if passage.kept and passage.votes]
        for key in approved:
            for depth in range(1, len(self.place[key]) + 1):
                if scope := self.scopes.get(self.place[key][:depth]):
                    self.turn.state.branches[scope[-1]].approved = True
        return heads

    def _takes(self, edge: Edge) -> bool:
        """A Fork does not choose again where it has chosen by the same guard."""
        before = self.known.get(edge.source, {}).get(edge.target)
        if before and same(before.guard, edge.guard):
            return (edge.source, edge.target) in self.taken
        return self.turn.holds(edge.guard, self.turn.graph.nodes[edge.source])

    def _finished(self, edge: Edge) -> bool:
        safety, fork = self.safety, edge.source
        if edge.target == safety.ways.join[fork]:
            return True
        before = self.taken.get((fork, edge.target))
        done = before.arrived if before else edge.target in safety.past.exits
        return done and safety.earned.arrives(edge.target, fork)
