"""`signoff simulate WORKFLOW`: a dry run, on the terminal."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils.translation import gettext as _
from msgspec import DecodeError

from workflows import conf
from workflows.core import jsontext, simulation
from workflows.core.errors import Refused
from workflows.core.fields.normalising import too_deep
from workflows.core.language import to_scenario
from workflows.definitions import publishing
from workflows.definitions.management import sources
from workflows.directory import tenancy
from workflows.runtime import simulator
from workflows.runtime.arguments import SYSTEM


def _object(name: str, text: str | bytes) -> dict[str, Any]:
    try:
        if isinstance(found := jsontext.loads(text), dict):
            return found
        cause = ""
    except RecursionError:
        raise CommandError(f"{name}: {too_deep(conf.limits()).detail}") from None
    except (DecodeError, UnicodeError, ArithmeticError) as error:
        cause = f" {error}."
    raise CommandError(_("%(name)s must be a JSON object.") % {"name": name} + cause)


def _act(text: str) -> dict[str, Any]:
    try:
        kind, *pairs = shlex.split(text)
        act: dict[str, Any] = dict(pair.split("=", 1) for pair in pairs)
    except ValueError:
        raise CommandError(_('Write an act as its type and key=value pairs: "Approve by=ann node=manager".')) from None
    if "data" in act:
        act["data"] = _object("data", act["data"])
    return {"type": next((known.value for known in simulation.ActType if known.lower() == kind.lower()), kind), **act}


def _step(step: dict[str, Any]) -> Iterator[str]:
    people = ", ".join(each["user"] or each["role"] or _("nobody") for each in step["people"])
    kind = step["gate"] or step["type"]
    yield f"  {step['title']} ({kind}){': ' * bool(people)}{people}"
    yield from (f"    ! {problem}" for problem in step["problems"])
    alike: dict[str, list[str]] = {}
    for actor in step.get("actors", ()):
        alike.setdefault(", ".join(choice["label"] for choice in actor["choices"]), []).append(actor["user"])
    for choices, users in alike.items():
        yield f"    {', '.join(users[:3])}{', …' * (len(users) > 3)}: {choices}"


def _lines(run: dict[str, Any]) -> Iterator[str]:
    if run["status"] is None:
        return
    yield _("Path: %(path)s") % {"path": " > ".join(run["path"])}
    for guard in run["guards"]:
        yield f"  {guard['node']}: {guard['expression']}: {_('yes') if guard['result'] else _('no')}"
    yield _("Status: %(status)s") % {"status": ", ".join(filter(None, (run["status"], run["flow_status"])))}
    if not run["open"]:
        return
    yield _("Waiting at:")
    for step in run["open"]:
        yield from _step(step)
    route = run["route"]
    yield _("If everybody approves:")
    for step in route["steps"]:
        yield from () if step["current"] else _step(step)
    yield from (f"  {stop['title']}: {stop['message']}" for stop in route["stops"])
    if route["end"]:
        yield f"  {route['end']['title']} (End)"


class Command(BaseCommand):
    help = "Shows what a workflow would do with given values and acts. It changes nothing, and runs no SQL or webhook."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("workflow", help="an XML file, or the name of a stored workflow")
        add("--context", metavar="JSON", help="the values at the start")
        add("--initiator", metavar="USER", help="who starts it, with the company's real people; else all are made up")
        add("--company", metavar="SLUG", help="needed when there are several companies")
        add("--act", action="append", default=[], help='such as "Approve by=ann" or "Wait duration=P2D"; repeatable')
        add("--script", metavar="FILE", help="a JSON file with the whole run; the other options add to it")
        output = parser.add_mutually_exclusive_group().add_argument
        output("--json", action="store_true", help="print everything as JSON")
        output("--scenario", metavar="NAME", help="print the run as a <Scenario> of this name")

    def handle(self, *args: Any, **options: Any) -> None:
        script = _object(options["script"], sources.read(options["script"])) if options["script"] else {}
        if options["context"]:
            script["context"] = _object("--context", options["context"])
        if options["initiator"]:
            script["initiator"] = options["initiator"]
        if isinstance(acts := script.setdefault("acts", []), list):
            acts += map(_act, options["act"])
        try:
            result = self._simulate(options["workflow"], script, options["company"], options["scenario"])
        except Refused as refusal:
            raise CommandError(refusal.detail) from None
        if isinstance(result, str):
            self.stdout.write(result)
            return
        for line in [jsontext.dumps(result)] if options["json"] else _lines(result):
            self.stdout.write(line)
        if refused := result["refusal"]:
            where = _("The start") if refused["act"] is None else _("Act %(number)d") % {"number": refused["act"] + 1}
            raise CommandError(_("%(what)s is refused. %(cause)s") % {"what": where, "cause": refused["detail"]})

    def _simulate(self, workflow: str, script: dict[str, Any], slug: str | None, name: str | None) -> Any:
        limits = conf.limits()
        if workflow.lower().endswith(".xml") or Path(workflow[:255]).is_file():
            xml: str | bytes = sources.read(workflow)
        else:
            head = publishing.find(key=workflow, user=None, company=tenancy.company_for(None, slug)).head
            xml = head.xml if head else ""
        graph = simulator.graph_for(xml)
        if script.get("initiator") and not script.get("people"):
            real: dict[str, Any] = {"user": SYSTEM, "company": tenancy.company_for(None, slug)}
            if name is None:
                return simulator.simulate(graph, script, **real)
            return simulator.scenario(graph, script, name=name, **real)
        played = simulation.play(graph, simulation.read_script(script, limits), limits=limits)
        return simulation.describe(played) if name is None else to_scenario(played, name, limits)
