"""Moving instances to another version: which version is meant, and dry runs. The rules are the core's."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from workflows import conf
from workflows.core.commands import Migrate
from workflows.core.errors import Refused
from workflows.definitions import access
from workflows.definitions.graphs import graph_of
from workflows.definitions.models import Definition, Version
from workflows.runtime import arguments, callers, execution, visibility
from workflows.runtime.models import Instance
from workflows.runtime.snapshots import Migration


def _invalid(name: str, detail: str) -> Refused:
    return Refused("invalid", detail, errors={name: detail})


def read_mapping(given: Any) -> dict[str, str]:
    if given is None:
        return {}
    if not isinstance(given, Mapping) or len(given) > conf.limits().definition_nodes:
        raise _invalid("mapping", _("The mapping must be an object from old node keys to new ones."))
    return {arguments.name("mapping", key): arguments.name("mapping", to) for key, to in given.items()}


def target(definition: Definition, version: Any) -> Version:
    wanted = version.hash if isinstance(version, Version) else arguments.key("version", version)
    if not wanted and definition.live:
        return definition.live
    found = definition.versions.named(wanted)
    if not found.exists() or (isinstance(version, Version) and version.definition_id != definition.pk):
        raise _invalid("version", _("This workflow has no such version."))
    if (published := found.filter(published_at__isnull=False).first()) is None:
        raise _invalid("version", _("That version has never been published. Publish it first."))
    return published


def _command(user: Any, sources: Sequence[Instance], version: Any, mapping: dict[str, str], reason: str) -> Migrate:
    """For instances of one definition."""
    definition = Definition.objects.select_related("live").get(pk=sources[0].definition_id)
    if user and not access.may(user, access.Right.MANAGE, definition.pk):
        raise Refused("forbidden", _("This needs the permission to manage this workflow."))
    goal = target(definition, version)
    # An earlier version may lack a gate or a policy, so choosing it is as much as publishing it again.
    if user and goal.pk != definition.live_id and not access.may(user, access.Right.PUBLISH, definition.pk):
        raise Refused("forbidden", _("Moving to a version that is not live needs the permission to publish as well."))
    nodes = graph_of(goal.pk, goal.hash).nodes
    # Any version will do for an old key, so that one mapping serves all of a workflow's instances, batch by batch.
    unknown = {key for key in mapping if not any(key in each.graph.nodes for each in sources)}
    for older in definition.versions.filter(published_at__isnull=False).values_list("pk", "hash") if unknown else ():
        with suppress(Refused):
            unknown -= graph_of(*older).nodes.keys()
    for key, to in mapping.items():
        if key in unknown:
            raise _invalid("mapping", _("The mapping names '{key}', which no version has.").format(key=key))
        if to not in nodes:
            raise _invalid("mapping", _("The mapping leads to '{key}', which the new version lacks.").format(key=to))
    return Migrate(version=goal.pk, hash=goal.hash, number=goal.number, mapping=mapping, reason=reason)


def migrate(
    keys: Sequence[str], user: Any, version: Any, mapping: dict[str, str], reason: str, *, dry_run: bool
) -> list[Migration | Refused]:
    rows = (visibility.instances(user) if user else Instance.objects).filter(pk__in=keys)
    groups: dict[int, list[Instance]] = {}
    for instance in rows.only("definition", "version", "version_hash"):
        groups.setdefault(instance.definition_id, []).append(instance)
    commands: dict[str, Migrate | Refused] = {}
    for sources in groups.values():
        command: Migrate | Refused
        try:
            command = _command(user, sources, version, mapping, reason)
        except Refused as refusal:
            command = refusal
        commands.update((str(each.pk), command) for each in sources)
    orders = [execution.Order(key, command) for key, command in commands.items() if isinstance(command, Migrate)]
    # A dry run is the real thing, undone. So it also meets what only the database knows, such as a unique index.
    with transaction.atomic() if dry_run else nullcontext():
        outcomes = execution.apply_many(orders, user)
        if dry_run:
            for outcome in outcomes:
                if isinstance(outcome, Migration):
                    outcome.dry_run = True
                    outcome.tasks  # noqa: B018 - read before the rows go back to what they were.
            transaction.set_rollback(True)
    results: dict[str, Any] = commands | {order.instance_id: each for order, each in zip(orders, outcomes, strict=True)}
    return [results.get(key) or callers.not_found() for key in keys]
