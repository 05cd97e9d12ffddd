"""The simulator's page. It keeps nothing: each form carries the whole script, which is played again from the start."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.utils.translation import gettext as _

from workflows import conf
from workflows.audit.journal import AuditEvent
from workflows.backoffice.definitions.page import Page
from workflows.backoffice.definitions.simulator_forms import ValuesForm, from_json
from workflows.core import jsontext, simulation
from workflows.core.diff.words import Words
from workflows.core.errors import Refused
from workflows.core.expressions import parse
from workflows.core.graph import Graph
from workflows.core.language import scenario_text
from workflows.definitions import comparing, publishing
from workflows.definitions.access import Right
from workflows.runtime import simulator, timeline


def simulate(page: Page) -> HttpResponse:
    if (head := page.definition.head) is None:
        return page.render("simulator", _("Simulator"), obstacle=_("There is nothing to simulate. Save a draft first."))
    try:
        graph = comparing.graph(head)
    except Refused as refusal:
        return page.render("simulator", _("Simulator"), obstacle=refusal.detail)
    session = _Session(page, graph)
    try:
        if page.posted and (saved := session.act()):
            return page.redirect("publish", saved)
    except Refused as refusal:
        messages.error(page.request, refusal.detail)
    return page.render("simulator", _("Simulator"), version=head, **session.shown())


class _Session:
    def __init__(self, page: Page, graph: Graph) -> None:
        self.page, self.graph, self.posted = page, graph, page.request.POST
        self.script: dict[str, Any] = {}
        self.run: dict[str, Any] | None = None
        self.form = self._start_form()
        self.initiator = page.user.get_username()

    def _start_form(self) -> ValuesForm:
        names = filter(self.graph.is_start_field, self.graph.fields or ())
        return ValuesForm(self.graph, names, self.script.get("context", {}), "start")

    def _play(self, script: dict[str, Any]) -> None:
        """Takes the script on only if all of it can be played."""
        run = simulator.simulate(self.page.definition, script, user=self.page.user)
        # A counter-example may end in a refusal, and that is what it is there to show.
        if run["refusal"] and self.run and len(script.get("acts", ())) > len(self.script.get("acts", ())):
            raise Refused("invalid", run["refusal"]["detail"])
        self.run, self.script = run, script | {"at": run["at"]}

    def act(self) -> str:
        """Does what the button asks. Says so if a scenario was saved."""
        posted = self.posted
        if "script" not in posted:
            self.initiator = posted.get("initiator", "").strip()
            context = self.form.read(posted)
            self._play({"context": context, "initiator": self.initiator})
            return ""
        script = simulation.plain(simulation.read_script(from_json("script", posted["script"]), conf.limits()))
        acts = script.get("acts", [])
        self._play(script | {"acts": acts[:-1]} if "undo" in posted else script)
        self.form = self._start_form()
        if not script.get("people"):
            self.initiator = script.get("initiator", self.initiator)
        if "save" in posted:
            return self._save()
        if "result_of" in posted:
            result = {posted["result_of"]: from_json(_("The result"), posted.get("result", ""))}
            self._play(self.script | {"results": script.get("results", {}) | result})
        elif "type" in posted:
            self._play(self.script | {"acts": [*acts, self._act()]})
        return ""

    def _act(self) -> dict[str, Any]:
        posted = self.posted
        act: dict[str, Any] = {
            key: posted[key] for key in ("type", "by", "node", "label", "comment", "duration") if posted.get(key)
        }
        if edits := posted.getlist("edits"):
            act["data"] = ValuesForm(self.graph, edits, {}, posted.get("prefix", "")).read(posted)
        return act

    def _save(self) -> str:
        page, definition, name = self.page, self.page.definition, self.posted.get("name", "")
        page.require(Right.CHANGE)
        assert definition.head
        scenario = simulator.scenario(definition, self.script, name=name, user=page.user)
        saved = publishing.save(
            definition=definition,
            xml=scenario_text.add(definition.head.xml, scenario),
            notes=_("Added the scenario “%s”") % name.strip(),
            base_hash=self.posted.get("base_hash", ""),
            user=page.user,
        )
        return _("The scenario is saved in version %s. It runs at every publish.") % saved.version.number

    def shown(self) -> dict[str, Any]:
        context = {"form": self.form, "initiator": self.initiator, "run": self.run}
        if not (run := self.run):
            return context
        graph, say = self.graph, Words(self.graph)
        for number, step in enumerate(run["open"]):
            step["due"] = step["due_at"] and datetime.fromisoformat(step["due_at"])
            step["forms"] = list(self._choices(step, run["context"], f"step{number}"))
            for guard in step["guards"]:
                guard["words"] = say.condition(parse(guard["expression"], conf.limits()))
        guards = [
            (graph.nodes[each["node"]].title, say.condition(parse(each["expression"], conf.limits())), each["result"])
            for each in run["guards"]
        ]
        return context | {
            "script": jsontext.dumps(self.script),
            "made_up": bool(self.script.get("people")),
            "can_undo": bool(self.script.get("acts")),
            "now": datetime.fromisoformat(run["now"]),
            "path": [graph.nodes[key].title for key in run["path"]],
            "ahead": [step for step in (run["route"] or {}).get("steps", ()) if not step["current"]],
            "guards": guards,
            "lines": [line for line in timeline.lines(graph, list(_events(run))) if not line.routine],
        }

    def _choices(self, step: dict[str, Any], values: dict[str, Any], prefix: str) -> Iterator[dict[str, Any]]:
        """A form for each choice, with the people who have it."""
        people: dict[str, tuple[dict[str, Any], list[dict[str, Any]]]] = {}
        for actor in step["actors"]:
            for choice in actor["choices"]:
                people.setdefault(choice["label"], (choice, []))[1].append(actor)
        for number, (choice, actors) in enumerate(people.values()):
            edits = {key: values.get(key) for key in choice["edits"]}
            form = ValuesForm(self.graph, edits, edits, f"{prefix}-{number}") if edits else None
            yield choice | {"actors": actors, "form": form}


def _events(run: dict[str, Any]) -> Iterator[AuditEvent]:
    for seq, event in enumerate(run["events"], 1):
        at, decision = datetime.fromisoformat(event["at"]), event.get("decision")
        yield AuditEvent(
            seq, event["type"], at, event["actor"], event["node"], decision, event.get("comment", ""), event, {}
        )
