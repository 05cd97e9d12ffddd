"""What an instance has been through, read from its history and put in the keys of the version that it moves to."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from workflows.core.commands import APPROVE
from workflows.core.events import EventType
from workflows.core.graph import Graph, Node
from workflows.core.machine import effects
from workflows.core.meaning import same
from workflows.core.state import UserId
from workflows.core.world import Archive, Happening

# Stands for the keys of a change whose content has been erased.
_ANY_KEY = ""


@dataclass(slots=True)
class Exit:
    """How a node, as it was then, was last left."""

    node: Node
    name: str
    target: str
    # At a gate that approved: who did, and with them those for whom they stood in.
    people: set[UserId] = field(default_factory=set)
    voters: set[UserId] = field(default_factory=set)
    # The keys that have changed since, and whether a start field is among them.
    changed: set[str] = field(default_factory=set)
    outdated: bool = False

    def stands(self, graph: Graph, watched: Collection[str] = ()) -> bool:
        """Whether this is an approval of the values as they are now."""
        changed = any(key in watched or graph.is_start_field(key) for key in self.changed)
        return bool(self.people) and not self.outdated and not changed


def renames(old: Graph, new: Graph, mapping: Mapping[str, str]) -> dict[str, str]:
    """The part of a mapping that gives a node a new key. The rest sends a request from one node to another."""
    return {key: to for key, to in mapping.items() if key in old.nodes and key not in new.nodes and to not in old.nodes}


class Past:
    def __init__(self, archive: Archive, graph: Graph) -> None:
        """`graph` is the version that the instance is on."""
        self.exits: dict[str, Exit] = {}
        # Who has approved at each gate, in any round.
        self.approved_at: defaultdict[str, set[UserId]] = defaultdict(set)
        # A start field has changed after an approval, and no gate has been through since.
        self.unreviewed = False
        # The actions of this round that may have had an effect.
        self.acted: set[str] = set()
        self._votes: defaultdict[str, list[list[UserId]]] = defaultdict(list)
        history = list(archive.history())
        moves = [each.data for each in history if each.type == EventType.MIGRATED]
        graphs = iter([*(archive.version(*move["source"]) for move in moves), graph])
        self.graph = next(graphs)
        for each in history:
            if each.type == EventType.MIGRATED:
                self.carry(next(graphs), each.data["mapping"])
                self.enter(target for _source, target in each.data["moves"])
            else:
                self._read(each)

    def carry(self, new: Graph, mapping: Mapping[str, str]) -> None:
        names = renames(self.graph, new, mapping)
        exits = {}
        for key, left in self.exits.items():
            left.target = names.get(left.target, left.target)
            # A mapping cannot pass one gate's approval off as that of another.
            if key not in names or same(left.node.gate, new.nodes[names[key]].gate, "distinct_from"):
                exits[names.get(key, key)] = left
        self.exits, self.graph = exits, new
        self.acted = {names.get(key, key) for key in self.acted}
        for key, name in names.items():
            self.approved_at[name] |= self.approved_at.pop(key, set())
            self._votes[name] += self._votes.pop(key, [])

    def enter(self, keys: Iterable[str]) -> None:
        """At a node that is open again, it no longer counts how it was left before."""
        for key in keys:
            self.exits.pop(key, None)

    def _read(self, event: Happening) -> None:
        key, data = event.node or "", event.data
        node = self.graph.nodes.get(key)
        match event.type:
            case EventType.RESTARTED:
                self.exits.clear()
                self.acted.clear()
                self.unreviewed = False
            case EventType.VALUES_CHANGED:
                self._change(data.get("changes", [_ANY_KEY]))
            case EventType.ACTION_DONE if node and node.action and node.action.save_as:
                self._change([node.action.save_as])
            case EventType.DECIDED if event.decision == APPROVE:
                self._vote(key, (event.keys.get(part) for part in ("actor", "on_behalf_of")))
            case EventType.CARRIED_OVER:
                self._vote(key, [event.keys["user"]])
            case EventType.REOPENED | EventType.WITHDRAWN:
                self._votes.pop(key, None)
                self.exits.pop(key, None)
            case EventType.MOVED if node:
                self.exits[key] = left = Exit(node, data.get("label") or data["to"], data["to"])
                votes = self._votes.pop(key, [])
                if node.gate and left.name == node.gate.on_approve:
                    left.people, left.voters = {vote[0] for vote in votes}, {user for vote in votes for user in vote}
                self.unreviewed &= node.gate is None
                if node.action and effects.of_action(node):
                    self.acted.add(key)
                self._go_round(left.target)
                self.enter([left.target])

    def _go_round(self, target: str) -> None:
        """Back at a node that it has left before, what was approved since then for other values counts no longer."""
        keys = list(self.exits)
        for key in keys[keys.index(target) :] if target in self.exits else ():
            if self.exits[key].people and self.exits[key].outdated:
                del self.exits[key]

    def _vote(self, key: str, users: Iterable[UserId | None]) -> None:
        self._votes[key].append(vote := [user for user in users if user is not None])
        self.approved_at[key].update(vote)

    def _change(self, keys: Collection[str]) -> None:
        of_request = any(key == _ANY_KEY or self.graph.is_start_field(key) for key in keys)
        for left in self.exits.values():
            left.changed.update(keys)
            left.outdated |= of_request
            self.unreviewed |= of_request and bool(left.people)
