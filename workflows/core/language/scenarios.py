"""`<Scenario>`: a simulated run with what must come of it. Reading one, running it, and writing a run as one."""

from collections.abc import Iterator
from typing import Any
from xml.sax.saxutils import quoteattr

import msgspec
from lxml import etree

from workflows.core import jsontext, simulation
from workflows.core.errors import Refused
from workflows.core.graph import Graph
from workflows.core.i18n import gettext as _
from workflows.core.language.description import ELEMENTS
from workflows.core.language.findings import Report
from workflows.core.language.reader import Item, read, unreadable
from workflows.core.limits import DEFAULT_LIMITS, Limits
from workflows.core.simulation import Act, ActType, Played, Script, StandIns
from workflows.core.simulation.run import most_events
from workflows.core.simulation.script import DEFAULT_START, portable

# The attributes that go into a script, by element, with their keys there.
_KEYS = {
    "Scenario": {"Initiator": "initiator", "EntityId": "entity_id", "At": "at", "Context": "context"},
    "Person": {name: name.lower() for name in ELEMENTS["Person"].attribute},
    "Act": {name: name.lower() for name in ELEMENTS["Act"].attribute},
}
_JSON = ("Context", "Data", "Value")


def _value(item: Item, name: str, report: Report) -> Any:
    if name not in _JSON:
        return item.text(name) if name == "Duration" else item.get(name)
    try:
        return jsontext.loads(item.text(name) or "null")
    except (msgspec.DecodeError, RecursionError, ArithmeticError) as error:
        unreadable(
            report, item, name, _("Write JSON, such as %(json)s. %(cause)s.") % {"json": '{"a": 1}', "cause": error}
        )
        raise ValueError from None


def _script(item: Item, limits: Limits, report: Report) -> Script:
    def data(each: Item) -> dict[str, Any]:
        return {key: _value(each, name, report) for name, key in _KEYS[each.tag].items() if name in each.given}

    results = {each.text("Node"): _value(each, "Value", report) for each in item.all("Result")}
    parts = {
        "people": list(map(data, item.all("Person"))),
        "acts": list(map(data, item.all("Act"))),
        "results": results,
    }
    return simulation.read_script(data(item) | parts, limits)


def _outcome(played: Played) -> dict[str, str]:
    state = played.run.state
    if not played.run.history:
        return {"Refused": played.refusal.code if played.refusal else ""}
    return {
        "Path": ", ".join(played.run.path),
        "Open": ", ".join(sorted(visit.node for visit in state.visits)),
        "Status": state.status.value,
        "FlowStatus": state.flow_status,
    }


def _differences(item: Item, played: Played) -> Iterator[tuple[Item, str]]:
    outcome, refusal = _outcome(played), played.refusal
    if refusal and played.run.history:
        act = item.all("Act")[len(played.acts)] if len(played.acts) < len(played.script.acts) else item
        yield act, refusal.detail
        return
    if refusal and item.text("Refused") != refusal.code:
        yield item, _("Its start is refused as %(code)s. %(cause)s") % {"code": refusal.code, "cause": refusal}
        return
    for name in ("Refused", "Path", "Open", "Status", "FlowStatus"):
        expected, found = _parts(name, item.get(name, "")), _parts(name, outcome.get(name, ""))
        if name in item.given and expected != found:
            # A long path is shown from just before it goes wrong.
            same = max(0, next((n for n, (a, b) in enumerate(zip(expected, found, strict=False)) if a != b), 0) - 3)
            wanted, got = ("…, " * bool(same) + ", ".join(each[same:])[:150] for each in (expected, found))
            message = _('%(name)s should be "%(wanted)s", but is "%(got)s".')
            problems = [problem for visit in played.run.state.visits for problem in played.run.problems(visit)]
            yield item, " ".join([message % {"name": name, "wanted": wanted, "got": got}, *problems[:1]])
            return


def _parts(name: str, text: str) -> list[str]:
    parts = [part.strip() for part in text.split(",")]
    return sorted(parts) if name == "Open" else parts


def check(root: Item, graph: Graph, limits: Limits, report: Report) -> None:
    names, room = set(), 2 * most_events(limits)
    for item in root.within("Scenarios"):
        name = item.text("Name")
        if name in names:
            report.error(item.place, _('Two scenarios are named "%(name)s". Rename one.'), name=name)
        names.add(name)
        if room < 0:
            report.error(item.place, _("The scenarios take too many steps. Remove some, or shorten them."))
            return
        try:
            played = simulation.play(graph, _script(item, limits, report), limits=limits)
            failures = list(_differences(item, played))
            room -= played.run.effort + 10
        except Refused as refusal:
            failures = [(item, refusal.detail)]
            room -= most_events(limits) if refusal.code == "too_large" else 10
        except ValueError:
            continue
        for where, cause in failures:
            report.error(where.place, _('The scenario "%(name)s" fails. %(cause)s'), name=name, cause=cause)


def _tag(tag: str, attributes: dict[str, Any]) -> str:
    def spelled(name: str, value: Any) -> str:
        if name in _JSON:
            # What XML cannot hold, JSON has escaped, but for these two.
            return jsontext.dumps(value).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
        return ", ".join(value) if isinstance(value, list) else str(value).lower() if value is False else str(value)

    given = (
        f" {name}={quoteattr(spelled(name, value))}"
        for name, value in attributes.items()
        if value != "" or name in _JSON
    )
    return f"<{tag}{''.join(given)}"


def _attributes(tag: str, part: msgspec.Struct) -> dict[str, Any]:
    data = simulation.plain(part)
    return {name: data[key] for name, key in _KEYS[tag].items() if key in data}


def _write(name: str, script: Script, outcome: dict[str, str]) -> str:
    children = [_tag("Person", _attributes("Person", member)) for member in script.people]
    children += [_tag("Result", {"Node": node, "Value": value}) for node, value in script.results.items()]
    children += [_tag("Act", _attributes("Act", act)) for act in script.acts]
    head = _tag("Scenario", {"Name": name, **_attributes("Scenario", script), **outcome})
    return "\n".join([f"{head}>", *(f"  {child}/>" for child in children), "</Scenario>"])


def _by_timers(played: Played) -> Iterator[Act]:
    """The acts, with each wait as the deadlines and delays that ran out in it, which hold in any calendar."""
    for act, expired in zip(played.acts, played.expired, strict=True):
        yield from [Act(type=ActType.WAIT, node=key) for key in expired] if act.type is ActType.WAIT else [act]


def to_scenario(played: Played, name: str, limits: Limits = DEFAULT_LIMITS) -> str:
    """A `<Scenario>` that expects what this run did, and that has been seen to pass without a database."""
    if not name.strip():
        raise Refused("invalid", _("Give the scenario a name."), errors={"name": _("Give the scenario a name.")})
    world, refusal = played.run.world, played.refusal
    script = played.script if type(world.directory) is StandIns else portable(played.script, world)
    if script.at == DEFAULT_START:
        script = msgspec.structs.replace(script, at=None)
    last = []
    if refusal and played.run.history:
        last = [msgspec.structs.replace(act, refused=refusal.code) for act in script.acts[len(played.acts) :][:1]]
    for acts in (played.acts, _by_timers(played)):
        xml = _write(name.strip(), msgspec.structs.replace(script, acts=(*acts, *last)), _outcome(played))
        report = Report()
        try:
            tree = etree.fromstring(f"<Workflow><Scenarios>{xml}</Scenarios></Workflow>")
        except etree.XMLSyntaxError:
            raise Refused("invalid", _("A name or comment holds a character that XML cannot.")) from None
        if root := read(tree, limits, report):
            check(root, played.run.graph, limits, report)
        if not report.failed:
            return xml
    detail = _("This run depends on something that a scenario cannot hold. %(cause)s")
    raise Refused("invalid", detail % {"cause": report.findings()[0].message})
