"""The SLA monitor. SIGNOFF_SLA_POLICY, the dotted path of a function without arguments, replaces `sweep`."""

from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from django.utils.translation import gettext_lazy

from workflows.core.commands import Tick
from workflows.jobs.registry import service
from workflows.runtime import sweeps
from workflows.runtime.models import Instance


def due() -> QuerySet[Instance]:
    """The instances with a reminder or a breach that is due."""
    return Instance.objects.filter(sla_at__lte=timezone.now()).order_by("sla_at")


def sweep(instances: QuerySet[Instance] | None = None) -> None:
    """Fires the due timers of these instances; by default, of all."""
    sweeps.apply_to((due() if instances is None else instances).values_list("pk", flat=True), Tick())


@service("signoff.sla", title=gettext_lazy("SLA monitor"), every=timedelta(minutes=1), backlog=lambda: due().count())
def monitor() -> None:
    policy = getattr(settings, "SIGNOFF_SLA_POLICY", "")
    (import_string(policy) if policy else sweep)()
