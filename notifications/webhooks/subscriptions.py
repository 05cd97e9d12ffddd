"""Sends instance events to the URLs that integrators have subscribed."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from notifications.models import Subscription, WebhookCall
from notifications.sealing import unseal
from notifications.webhooks import calls
from workflows.audit.journal import AuditEvent
from workflows.core import jsontext
from workflows.directory import history
from workflows.jobs.queue import enqueue_many, new_job
from workflows.jobs.registry import Passing, Run, handler
from workflows.runtime import links, visibility
from workflows.runtime.announcements import Announcement, listener
from workflows.runtime.models import Instance

# With the back-off of jobs, this outlasts a receiver that is down for a day.
TRIES = 48

_JOB = "signoff.subscription"
_GONE = 410


@listener
def fan_out(announcements: Sequence[Announcement]) -> None:
    companies = {each.instance.company_id for each in announcements}

    @cache
    def seen_by(user: Any) -> set[Any]:
        keys = {each.instance.pk for each in announcements}
        return set(visibility.instances(user).filter(pk__in=keys).values_list("pk", flat=True))

    enqueue_many(
        [
            new_job(_JOB, [subscription.pk, _message(each.instance, event)], company_id=subscription.company_id)
            for subscription in Subscription.objects.filter(company__in=companies, is_active=True).select_related(
                "user"
            )
            for each in announcements
            if each.instance.company_id == subscription.company_id
            and subscription.definition_id in (None, each.instance.definition_id)
            for event in each.events
            if (not subscription.events or event.type in subscription.events)
            and each.instance.pk in seen_by(subscription.user)
        ]
    )


def _message(instance: Instance, event: AuditEvent) -> dict[str, Any]:
    data = {
        "instance": str(instance.pk),
        "seq": event.seq,
        "node": event.node,
        "actor": event.actor,
        "decision": event.decision,
        "comment": event.comment,
        "workflow": instance.graph.name,
        "company": instance.company.slug,
        "entity_type": instance.entity_type,
        "entity_id": instance.entity_id,
        "status": instance.status,
        "flow_status": instance.flow_status,
        "url": links.instance_url(instance.pk),
    }
    return {"type": event.type, "timestamp": event.at, "data": data}


# A lane of its own, so that a slow subscriber does not hold up the Webhook steps for which instances wait.
@handler(_JOB, lane="subscriptions", tries=TRIES)
def deliver(job: Run) -> None:
    key, message = job.payload
    instance_id = message["data"]["instance"]
    subscription = Subscription.objects.select_related("user").filter(pk=key, is_active=True).first()
    # Asked again, because a try may come long after the subscriber has lost their access.
    if not (subscription and visibility.instances(subscription.user).filter(pk=instance_id).exists()):
        WebhookCall.objects.filter(pk=job.id, sent_at=None).update(status=WebhookCall.Status.SKIPPED)
        return
    about = {
        "company_id": job.company_id,
        "instance_id": instance_id,
        "source": f"subscription {key}: {message['type']}",
    }
    call = WebhookCall(id=job.id, method="POST", url=subscription.url, **about)
    with calls.recording(call, last_try=job.attempt >= TRIES):
        headers = {"content-type": "application/json"}
        reply = calls.send(call, headers, jsontext.dumps(message), unseal(subscription.sealed_key))
        if reply.status == _GONE:
            with history.recording(subscription, None):
                Subscription.objects.filter(pk=key, url=call.url).update(is_active=False)
        if not reply.ok:
            raise Passing(calls.answered(reply), reply.retry_after)
