"""Finding what to start, for whom, and keeping a start that failed."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth import get_user_model
from django.utils.translation import gettext as _

from workflows.core import jsontext
from workflows.core.commands import Start
from workflows.core.errors import Refused
from workflows.core.state import Origin
from workflows.definitions.graphs import graph_of
from workflows.directory import tenancy
from workflows.directory.models import Company
from workflows.runtime import arguments, callers, execution, ids
from workflows.runtime.batch import Result
from workflows.runtime.execution import Launch
from workflows.runtime.models import FailedStart
from workflows.runtime.store import reads
from workflows.runtime.store.database import Database
from workflows.runtime.store.reads import Place


def company_key(company: Any) -> str | int | None:
    if isinstance(company, Company):
        return company.pk
    return (
        company if type(company) is int and 0 <= company < 2**63 else arguments.name("company", company).lower() or None
    )


def place_of(database: Database, workflow: Any, company: Any, user: Any) -> Place:
    """The live version of a workflow: in the company named, else in the user's, else wherever there is one."""
    name = arguments.key("workflow", workflow)
    found = reads.definitions(database, name, company_key(company), user)
    if len(found) > 1:
        found = [(place, active) for place, active in found if place.member] or found
    if len(found) > 1:
        raise Refused("ambiguous", _("Several companies have the workflow '{name}'. Name one.").format(name=name))
    if not found:
        raise Refused("not_found", _("There is no workflow '{name}'.").format(name=name))
    place, active = found[0]
    if not active or place.version_id is None:
        why = _("The workflow '{name}' is not active.") if place.version_id else _("'{name}' has not been published.")
        raise Refused("not_active", why.format(name=name))
    return place


def prepare(
    place: Place,
    user: Any,
    command: Start,
    *,
    entity_type: Any = None,
    entity_id: Any = None,
    initiator: Any = None,
    **facts: Any,
) -> Launch:
    """`initiator` is a user or a reference to one, by default the caller. `facts` are further parts of the Origin."""
    graph = graph_of(place.version_id, place.version_hash)
    kind = arguments.name("entity_type", entity_type)
    if not kind or kind.casefold() == graph.entity_type.casefold():
        kind = graph.entity_type
    elif graph.entity_type and graph.touches_data:
        detail = _("This workflow is for the entity type '{name}'.").format(name=graph.entity_type)
        raise Refused("invalid", detail, errors={"entity_type": detail})
    if initiator is not None:
        reference = initiator if isinstance(initiator, get_user_model()) else arguments.key("initiator", initiator)
        if (user := tenancy.find_user(reference, place.company_id)) is None:
            detail = _("The initiator is not an active user of this company.")
            raise Refused("invalid", detail, errors={"initiator": detail})
    if user:
        facts |= {"initiator": callers.person_of(user), "initiator_name": callers.display_name(user)}
    return Launch(
        place, Origin(ids.new(), place.company_id, kind, arguments.key("entity_id", entity_id), **facts), command
    )


def launch(launches: Sequence[Launch], user: Any, database: Database) -> list[Result]:
    """Starts each, and keeps those that failed through no fault that their sender could see and mend."""
    results = execution.launch(launches, user, database)
    for item, result in zip(launches, results, strict=True):
        if not isinstance(result, Refused):
            continue
        if result.code == "step_failed" or (item.origin.trigger and result.code in ("invalid", "too_large")):
            result.extra["failed_start"] = str(keep(item, user, result).pk)
    return results


def keep(item: Launch, user: Any, refusal: Refused) -> FailedStart:
    origin = item.origin
    return FailedStart.objects.create(
        definition_id=item.place.definition_id,
        entity_type=origin.entity_type,
        entity_id=origin.entity_id,
        initiator_id=origin.initiator.id if origin.initiator else None,
        submitted_by=user,
        trigger=origin.trigger,
        context=jsontext.dumps(item.command.context),
        changes=jsontext.dumps(origin.changes),
        error=refusal.detail,
    )
