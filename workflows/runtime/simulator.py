"""Dry runs with a company's real people, calendars and lookup tables. Nothing is written, sent or executed."""

from collections.abc import Iterable, Mapping
from functools import cache, partial
from typing import Any
from zoneinfo import ZoneInfo

from django.contrib.auth import get_user_model
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from msgspec.structs import replace

from workflows import conf
from workflows.core import actions as action_types
from workflows.core import simulation
from workflows.core.commands import Start
from workflows.core.errors import Refused
from workflows.core.graph import Action, Graph
from workflows.core.language import to_scenario
from workflows.core.machine import Turn
from workflows.core.simulation import DryWorld, Played, Route
from workflows.core.state import Audience, Origin, State, Status
from workflows.definitions import access, comparing, publishing
from workflows.definitions.access import Right
from workflows.definitions.graphs import graph_of
from workflows.definitions.models import Definition
from workflows.directory import calendars
from workflows.directory.models import Company
from workflows.runtime import actions, arguments, callers, records
from workflows.runtime.live import Directory
from workflows.runtime.models import Instance
from workflows.runtime.store.database import Database


def world_of(company: Company) -> DryWorld:
    directory = Directory(Database(), company.pk)

    def lookup(action: Action, node: str, variables: Mapping[str, Any]) -> Any:
        call = actions.ActionCall(
            payload=action.payload,
            variables=variables,
            origin=Origin("", company.pk),
            node=node,
            wants_result=True,
            directory=directory,
            assignees=Audience(),
        )
        return actions.functions[action_types.LOOKUP.name](call)

    return DryWorld(
        directory=directory,
        company_id=company.pk,
        zone=ZoneInfo(company.time_zone),
        find_calendar=cache(partial(calendars.find, company.pk)),
        lookup=lookup,
    )


def route(definition: Definition, context: Any, *, user: Any, entity_id: Any = None) -> Route:
    """What would follow if the user started the live version now and everybody approved.

    Raises what the start would for a missing permission or a bad value.
    """
    user = arguments.caller(user)
    if user and not access.visible(user).filter(pk=definition.pk).exists():
        raise Refused("not_found", _("There is no such workflow."))
    if (live := definition.live) is None:
        raise Refused("not_active", _("'{name}' has not been published.").format(name=definition.name))
    graph, world = graph_of(live.pk, live.hash), world_of(definition.company)
    entity = arguments.key("entity_id", entity_id)
    guarded = bool(entity and graph.touches_data)
    person = callers.person_of(user) if user else None
    name = callers.display_name(user) if user else ""
    world.rights = ("start",) if user is None or access.may(user, Right.START, definition.pk) else ()
    if graph.binding and graph.binding.fields and entity and world.rights:
        with transaction.atomic():
            record = records.read(graph.binding, entity, definition.company_id, fields=graph.fields)
        # Without its record, the start is refused as it is without an entity id.
        entity, world.record = entity if record is not None else "", record or {}
    origin = Origin("preview", definition.company_id, graph.entity_type, entity, person, name)
    actor = world.profiles([person.id]).get(person.id) if person else None
    turn = Turn(graph, State(origin), {}, world, timezone.now(), actor, name, conf.limits())
    command = Start(context=arguments.data("context", context), needs_permission=guarded)
    return _named(simulation.forecast_start(turn, command))


def ahead(instance: Instance) -> Route:
    """Where a request waits and what follows if everybody approves. The caller has checked who may see it."""
    if instance.status != Status.ACTIVE:
        return Route(steps=[], stops=[], end=None)
    world = world_of(instance.company)
    world.record = instance.values
    turn = Turn(instance.graph, instance.current, instance.values, world, timezone.now(), limits=conf.limits())
    return _named(simulation.forecast(turn))


def _named(found: Route) -> Route:
    _add_names(holder for step in found["steps"] for holder in step["people"])
    return found


def _add_names(rows: Iterable[Any]) -> None:
    """Gives each row that has a `user` the `name` that people know them by."""
    named = [row for row in rows if row["user"]]
    model = get_user_model()
    users = model._default_manager.filter(**{f"{model.USERNAME_FIELD}__in": {row["user"] for row in named}})
    names = {user.get_username(): callers.display_name(user) for user in users}
    for row in named:
        row["name"] = names.get(row["user"], row["user"])


def graph_for(xml: str | bytes) -> Graph:
    if not isinstance(xml, str | bytes):
        raise Refused("invalid", _("The XML must be text."), errors={"xml": _("The XML must be text.")})
    return comparing.graph(xml)


def simulate(
    source: Definition | Graph, script: Any, *, user: Any, company: Company | None = None, xml: Any = None
) -> dict[str, Any]:
    """Plays a script (see docs/checking.md) and describes where that leaves the request.

    A definition is simulated as `xml`, else as its draft, else as its live version, for a user who may read it.
    XML that is not saved needs a user who may add or edit workflows in the company. So does a graph, with `company`.
    """
    played = _play(source, script, arguments.caller(user), company, xml)
    described = simulation.describe(played)
    if not played.script.people:
        steps = described["open"] + (described["route"]["steps"] if described["route"] else [])
        _add_names(row for step in steps for row in step["people"] + step.get("actors", []))
    return described


def scenario(
    source: Definition | Graph, script: Any, *, name: Any, user: Any, company: Company | None = None, xml: Any = None
) -> str:
    """The run that `simulate` would give, as a `<Scenario>` that expects it and holds the people whom it met."""
    played = _play(source, script, arguments.caller(user), company, xml)
    return to_scenario(played, arguments.name("name", name), conf.limits())


def _play(source: Definition | Graph, data: Any, user: Any, company: Company | None, xml: Any) -> Played:
    if isinstance(source, Definition):
        publishing.require_trial(user, source, xml)
        if xml is None and source.head is None:
            raise Refused("not_active", _("'{name}' has no version to simulate.").format(name=source.name))
        company, graph = source.company, graph_for(source.head.xml if xml is None and source.head else xml)
    else:
        if company is None:
            raise Refused("invalid", _("Name the company whose people take part."))
        access.require_author(user, company)
        graph = source
    script, world = simulation.read_script(data, conf.limits()), world_of(company)
    if not (script.initiator or script.people):
        if user is None:
            raise Refused("invalid", _("Name the initiator."), errors={"initiator": _("Name the initiator.")})
        script = replace(script, initiator=user.get_username())
    if script.people:
        # A script with its own people, such as a counter-example, is played exactly as a Scenario is.
        return simulation.play(graph, script, limits=conf.limits())
    script = replace(script, at=script.at or timezone.now().astimezone(world.zone).replace(microsecond=0))
    return simulation.play(graph, script, world, conf.limits())
