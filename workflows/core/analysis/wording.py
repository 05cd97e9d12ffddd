"""What the analysis has to say, and how it puts values and runs into words."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from workflows.core import jsontext
from workflows.core.analysis.samples import ABSENT
from workflows.core.events import EventType
from workflows.core.graph import Edge, Graph
from workflows.core.i18n import gettext as _
from workflows.core.simulation import ActType, Played

_MOST_VALUES = 5
_MOST_STEPS = 8


@dataclass(frozen=True, slots=True)
class Remark:
    """About a transition, else a line of a node, else a line."""

    blocks: bool
    message: str
    line: int
    node: str = ""
    edge: Edge | None = None
    # A script for the simulator that shows it.
    example: dict[str, Any] | None = None


def short(text: object, most: int = 120) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= most else line[:most] + "…"


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, int | Decimal):
        return short(f"{Decimal(value):,f}")
    return f'"{short(value)}"' if isinstance(value, str) else short(jsontext.dumps(value))


def values(graph: Graph, context: Mapping[str, Any], keys: Collection[str] | None = None) -> str:
    """Such as: Amount is 1,000 and Department is left empty."""
    parts = []
    for key in [key for key in context if keys is None or key in keys][:_MOST_VALUES]:
        name = short(graph.fields[key].title if graph.fields and key in graph.fields else key)
        if context[key] is None or context[key] is ABSENT:
            parts.append(_("%(name)s is left empty") % {"name": name})
        else:
            parts.append(_("%(name)s is %(value)s") % {"name": name, "value": _shown(context[key])})
    return _(" and ").join(parts)


def story(played: Played, keys: Collection[str]) -> str:
    """The run as one sentence. Of its start values, only these keys are named."""
    graph, script = played.run.graph, played.script
    context = {key: script.context.get(key) for key in keys}
    started = values(graph, {key: value for key, value in context.items() if graph.is_start_field(key)})
    steps = []
    for act in played.acts:
        words = {
            ActType.APPROVE: _('%(by)s approves at "%(step)s"'),
            ActType.REJECT: _('%(by)s rejects at "%(step)s"'),
            ActType.TRANSITION: _('%(by)s takes "%(label)s" at "%(step)s"'),
            ActType.WAIT: _('time runs out at "%(step)s"'),
            ActType.REASSIGN: _('the task at "%(step)s" is passed on to %(to)s'),
            ActType.ADD_APPROVER: _('an administrator adds %(to)s at "%(step)s"'),
            ActType.UPDATE: _("an administrator updates the request"),
        }[act.type]
        title = short(graph.nodes[act.node].title) if act.node else ""
        step = words % {"by": short(act.by), "step": title, "label": short(act.label), "to": short(act.to)}
        edited = values(graph, act.data)
        steps.append(_("%(step)s so that %(values)s") % {"step": step, "values": edited} if edited else step)
    if len(steps) > _MOST_STEPS:
        steps[2 : 2 - _MOST_STEPS] = ["…"]
    skipped = dict.fromkeys(event.node for event in played.run.events if event.type is EventType.GATE_SKIPPED)
    steps += [_('"%(step)s" is skipped') % {"step": short(graph.nodes[key].title)} for key in list(skipped)[:3]]
    for key, result in list(script.results.items())[:3]:
        if (action := graph.nodes[key].action) and action.save_as in keys:
            steps.append(
                _('"%(step)s" returns %(value)s') % {"step": short(graph.nodes[key].title), "value": _shown(result)}
            )
    return "; ".join([started, *steps] if started else steps) or _("it is started")
