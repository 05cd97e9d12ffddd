"""The jobs that carry an instance's background steps. Each checks its visit again under the instance's lock."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import msgspec
from django.db import transaction
from django.utils.translation import gettext as _

from workflows import conf
from workflows.core import actions as action_types
from workflows.core import fields
from workflows.core.actions import ActionType, Mode
from workflows.core.commands import Fail, Report
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.graph import Action
from workflows.core.machine import Duplicate
from workflows.core.state import Audience, Status
from workflows.core.templates import TemplateError
from workflows.definitions.graphs import graph_of
from workflows.jobs import registry
from workflows.jobs.registry import Passing, Permanent, Run, handler
from workflows.runtime import actions, execution, ids
from workflows.runtime.actions import ActionCall, Skipped
from workflows.runtime.live import Directory
from workflows.runtime.models import Instance
from workflows.runtime.store.database import Database


def describe(error: BaseException | str) -> str:
    known = isinstance(error, str | Passing | Permanent | Refused | TemplateError)
    text = str(error) if known else f"{type(error).__name__}: {error}"
    return text[:2000].replace("\0", "").encode(errors="replace").decode()


def tell(job: Run, **facts: Any) -> None:
    instance_id, number = ids.split(job.id)
    facts = {"node": job.payload["node"], "step": job.payload["step"], "tries": job.attempt} | facts
    execution.apply(instance_id, Report(job=number, **facts))


def _give_up(job: Run, error: str) -> bool:
    instance_id, number = ids.split(job.id)
    execution.apply(instance_id, Fail(job=number, error=describe(error), tries=job.attempt))
    return True


def _ask(job: Run, **facts: Any) -> bool:
    """False if the job has lapsed. Any other refusal is a failed try."""
    try:
        tell(job, **facts)
    except Refused as refusal:
        if refusal.code == "stale" and "begins" in facts:
            return False
        tell(job, event=EventType.TRY_FAILED, error=describe(refusal))
        raise Passing(refusal.detail) from refusal
    return True


@handler("signoff.proceed", lane="steps", on_dead=_give_up)
def proceed(job: Run) -> None:
    _ask(job, proceed=True)


def call_for(instance: Instance, action: Action, node: str, job: Run, id: str, variables: dict[str, Any]) -> ActionCall:
    return ActionCall(
        payload=action.payload,
        variables=variables,
        origin=instance.current.origin,
        node=node,
        wants_result=bool(action.save_as),
        directory=Directory(Database(), instance.company_id),
        assignees=msgspec.convert(job.payload["assignees"], Audience),
        id=id,
        attempt=job.attempt,
    )


def perform(action: Action, call: ActionCall, report: Callable[..., None], done: EventType) -> None:
    """Runs an action and records how that went. A failure is raised on, for the job to be tried again or die."""
    kind = action_types.find(action.type)
    try:
        # Database work and its record commit together, so it happens once. Nothing else may hold a transaction open.
        with transaction.atomic() if kind and kind.mode is Mode.INLINE else nullcontext():
            result = fields.plain(actions.functions[action.type](call), conf.limits())
            report(event=done, input=call.input, result=result)
    except Skipped as reason:
        report(event=EventType.ACTION_SKIPPED, input=call.input, error=describe(str(reason)))
    except Duplicate:
        return
    except Exception as error:
        report(event=EventType.TRY_FAILED, input=call.input, error=describe(error))
        if isinstance(error, TemplateError) or (isinstance(error, Refused) and error.code != "step_failed"):
            raise Permanent(describe(error)) from error
        raise


def _is_queued(job: Run) -> bool:
    """The step of an awaited action is its visit. A queued one has none, and goes by its job's number."""
    return bool(job.payload["step"] == ids.split(job.id)[1])


def _run_action(job: Run) -> None:
    instance_id, number = ids.split(job.id)
    instance = Instance.objects.get(pk=instance_id)
    queued = _is_queued(job)
    visit = next((visit for visit in instance.current.visits if visit.job == number), None)
    # A step that the flow has left behind is done as the version that queued it says.
    node = (instance.graph if visit else graph_of(*job.payload["version"])).nodes[job.payload["node"]]
    assert node.action
    call = call_for(
        instance, node.action, node.key, job, ids.part(instance_id, job.payload["step"]), job.payload["variables"]
    )
    if queued and instance.status == Status.CANCELLED:
        tell(job, event=EventType.ACTION_SKIPPED, error=_("The request was cancelled."))
    elif queued and instance.current.retried_as:
        tell(job, event=EventType.ACTION_SKIPPED, error=_("The request was retried as a new one."))
    elif queued:
        perform(node.action, call, partial(tell, job), EventType.ACTION_DONE)
    elif instance.status == Status.ACTIVE and visit:
        # The result is committed before the flow moves on, so that a failure further on does not repeat the action.
        if not visit.done:
            if (binding := instance.graph.binding) and binding.fields and not _ask(job, begins=True):
                return
            perform(node.action, call, partial(tell, job), EventType.ACTION_DONE)
        proceed(job)


def _action_died(job: Run, error: str) -> bool:
    if not _is_queued(job):
        return _give_up(job, error)
    # The flow has moved on long ago, so it cannot fail. The job stays, to be retried from the admin.
    tell(job, event=EventType.ACTION_FAILED, error=describe(error))
    return False


def serve(action_type: ActionType, lane: str, tries: int) -> None:
    kind = f"signoff.action.{action_type.name.casefold()}"
    registry.handlers.pop(kind, None)
    handler(kind, lane=lane, tries=tries, on_dead=_action_died)(_run_action)
