"""What to ask at the start of a workflow without Fields: names and values, beginning with the names that it reads."""

from django.utils.translation import gettext as _

from workflows.core.expressions import Path
from workflows.core.graph import BUILT_INS, Field, FieldType, Graph


def field() -> Field:
    columns = Field(name="name", label=_("Name")), Field(name="value", label=_("Value"))
    return Field(name="details", type=FieldType.LIST, label=_("Details"), fields={each.name: each for each in columns})


def names_read(graph: Graph) -> list[str]:
    """The variables on which the route and its people depend."""
    paths: list[Path] = []
    for node in graph.nodes.values():
        rules = [*(node.gate.rules if node.gate else ()), *([node.assignment] if node.assignment else ())]
        for expression in (*(edge.guard for edge in node.edges), *(rule.when for rule in rules)):
            paths += expression.paths if expression else ()
        paths += [path for rule in rules for path in (rule.path, rule.up_to) if path]
    return [name for name in dict.fromkeys(path.root for path in paths) if name not in BUILT_INS | graph.saved_keys]
