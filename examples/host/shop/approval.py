"""The shop's own code that the workflow sets off."""

from typing import Any

from django.dispatch import receiver
from signoff import signals
from workflows import engine

from shop.models import PurchaseOrder


@engine.action("NumberOrder", parts=[engine.Part("Prefix", required=True)], help="Gives the order its number.")
def number_order(call: engine.ActionCall) -> str:
    """Runs in the transaction of the last approval, so no order is approved without a number."""
    key = int(call.variables["EntityId"])
    number = f"{call.render(call.payload.get('Prefix'))}-{key:05}"
    PurchaseOrder.objects.filter(pk=key).update(number=number)
    return number


@receiver(signals.ended, sender=PurchaseOrder)
def close_order(run: engine.Snapshot, event: engine.AuditEvent, **kwargs: Any) -> None:
    """Runs in the worker, after commit."""
    if event.type == "completed":
        PurchaseOrder.objects.filter(pk=run.entity_id).update(closed_at=event.at)
