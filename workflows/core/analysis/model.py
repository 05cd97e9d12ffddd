"""What the analysis knows of one workflow's values: its conditions, and who can change which key."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from typing import Any

from workflows.core import fields
from workflows.core.analysis.diagrams import EVERYTHING, Diagrams
from workflows.core.analysis.logic import Logic, filled
from workflows.core.analysis.regions import Regions, assignments
from workflows.core.expressions import Expression, Path
from workflows.core.graph import BUILT_INS, Field, FieldType, Graph, Node
from workflows.core.limits import Limits

# All analysis of one workflow may take this many steps for each node that a workflow may have: some seconds in all.
_STEPS_PER_NODE = 1500


def conditions(node: Node) -> Iterator[Expression]:
    yield from (rule.when for rule in (node.gate.rules if node.gate else ()) if rule.when)
    yield from (edge.guard for edge in node.edges if edge.guard)


def paths_read(node: Node) -> Iterator[Path]:
    """All that decides the route or the people at a node."""
    yield from (path for condition in conditions(node) for path in condition.paths)
    for rule in node.rules:
        yield from filter(None, (rule.path, rule.up_to))
    if node.delay and node.delay.until:
        yield node.delay.until


class Model:
    def __init__(self, graph: Graph, limits: Limits) -> None:
        self.graph, self.limits = graph, limits
        self.fields = dict(graph.fields or {})
        self.sets = sets = Diagrams(_STEPS_PER_NODE * limits.definition_nodes)
        self.regions = Regions(graph, sets)
        found = [policy.when for policy in graph.policies if policy.when]
        found += [condition for key in self.regions.scope for condition in conditions(graph.nodes[key])]
        checked = [field for field in self.fields.values() if field.check and field.type is not FieldType.JSON]
        found += [field.check for field in checked if field.check]
        # Every key that some condition reads.
        self.keys = frozenset(path.root for each in found for path in each.paths) | {field.name for field in checked}
        emptiness = [filled(field) for name, field in self.fields.items() if name in self.keys]
        self.logic = logic = Logic(self.fields, [*(each.tree for each in found), *emptiness], sets)
        self.later = frozenset(name for name in self.keys if name in self.fields and not self.fields[name].at_start)
        self.starting = frozenset(name for name in self.keys - BUILT_INS if graph.is_start_field(name))
        # A Check that reads a built-in or a result held when it was made, but need not hold now.
        self._lasting: dict[str, list[int]] = {}
        self._checks: dict[str, int] = {}
        for field in checked:
            broken = sets.both(self.filled(field), logic.of(field.check).false)
            self._checks[field.name] = holds = sets.without(EVERYTHING, broken)
            roots = {field.name, *(path.root for path in (field.check.paths if field.check else ()))}
            for root in roots if roots <= self.fields.keys() else ():
                self._lasting.setdefault(root, []).append(holds)
        self._valid: dict[frozenset[str], int] = {}
        self._constants: dict[tuple[str, str], int] = {}

    def all_of(self, parts: Iterable[int]) -> int:
        return reduce(self.sets.both, parts, EVERYTHING)

    def filled(self, field: Field) -> int:
        return self.logic.outcome(filled(field)).true if field.name in self.keys else EVERYTHING

    def valid(self, keys: frozenset[str]) -> int:
        """The values that meet the Checks which read these keys."""
        if keys not in self._valid:
            self._valid[keys] = self.all_of(sorted({each for key in keys for each in self._lasting.get(key, ())}))
        return self._valid[keys]

    def acceptable(self, keys: Iterable[str]) -> int:
        """The values that these fields' own Checks would let in now."""
        return self.all_of(self._checks[key] for key in keys if key in self._checks)

    def change(self, values: int, keys: frozenset[str]) -> int:
        return self.sets.both(self.logic.free(values, keys), self.valid(keys))

    def blank(self) -> dict[str, Any]:
        """What a start leaves in the fields that later steps fill."""
        return {name: [] if self.fields[name].type is FieldType.LIST else None for name in self.later}

    def initial(self) -> int:
        unset = [key for key in self.logic.reading if key in self.later or key in self.graph.saved_keys]
        blank = self.blank()
        return self.all_of([*(self.logic.facts(key, blank, ()) for key in unset), self.valid(self.keys)])

    def constants(self, node: Node) -> dict[str, Any]:
        """The values of a SetVariables that are the same in every run."""
        found = {}
        bound = self.graph.binding.fields if self.graph.binding else ()
        for key, template in assignments(node).items():
            if key in self.keys and key not in bound and not {"{", "\\"}.intersection(template):
                with suppress(ValueError):
                    found[key] = fields.coerce(self.fields[key], template) if key in self.fields else template
        return found

    def being(self, key: str, value: Any) -> int:
        if (key, repr(value)) not in self._constants:
            self._constants[key, repr(value)] = self.logic.facts(key, {key: value}, ())
        return self._constants[key, repr(value)]
