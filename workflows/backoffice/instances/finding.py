"""Narrowing the list of requests. No query counts them all, and none reads more than an index or a window."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django import forms
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from workflows.backoffice.choosers import workflow_choices
from workflows.backoffice.screens import capped
from workflows.core.state import Status, TaskStatus
from workflows.directory.scoping import MAX_SEARCH
from workflows.runtime import ids, search
from workflows.runtime.models import Instance, Task

# Words are looked for in this many requests at a time, since no index holds the values.
WINDOW = 5000


class View(NamedTuple):
    title: Any
    rule: Q
    # Whether these may be few and old. They are then sorted, lest the database walk down all ids to find them.
    sparse: bool = True


VIEWS = {
    "": View(_("All"), Q(), sparse=False),
    "incident": View(_("Incidents"), Q(has_incident=True)),
    "failed": View(_("Failed"), Q(status=Status.FAILED) & ~Q(state__contains='"retried_as":')),
    "overdue": View(_("Overdue"), Q(ended_at=None)),
    "open": View(_("Open"), Q(ended_at=None), sparse=False),
    "completed": View(_("Completed"), Q(status=Status.COMPLETED), sparse=False),
    "cancelled": View(_("Cancelled"), Q(status=Status.CANCELLED)),
}


def _overdue() -> QuerySet[Task]:
    return Task.objects.filter(closed_at=None, due_at__lt=timezone.now(), status=TaskStatus.PENDING)


def _shown(show: str, workflows: Collection[int]) -> QuerySet[Instance]:
    rows = Instance.objects.filter(VIEWS[show].rule, definition__in=workflows)
    return rows.filter(pk__in=_overdue().values("instance")) if show == "overdue" else rows


def count(show: str, workflows: Collection[int]) -> int:
    rows = _shown(show, workflows)
    return capped(rows.order_by("-pk") if show == "open" else rows)


def _people(username: str) -> list[Any]:
    model = get_user_model()
    named = model._default_manager.filter(**{f"{model.USERNAME_FIELD}__iexact": username})
    return list(named.values_list("pk", flat=True))


def _first_id(day: date) -> UUID:
    return ids.first_at(datetime.combine(day, time.min, timezone.get_current_timezone()))


@dataclass(frozen=True, slots=True)
class Found:
    keys: list[UUID]
    # Where the next page begins, and whether that is because the search went no further.
    next: UUID | None = None
    partial: bool = False


def _day(label: Any) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))


class Filters(forms.Form):
    q = forms.CharField(
        label=_("Search"),
        required=False,
        max_length=MAX_SEARCH,
        widget=forms.SearchInput({"placeholder": _("Id, entity id or words")}),
    )
    workflow = forms.TypedChoiceField(label=_("Workflow"), required=False, coerce=int, empty_value=None)
    requester = forms.CharField(
        label=_("Requested by"), required=False, max_length=255, widget=forms.TextInput({"placeholder": _("Username")})
    )
    holder = forms.CharField(
        label=_("Waiting for"),
        required=False,
        max_length=255,
        widget=forms.TextInput({"placeholder": _("User or role")}),
    )
    since = _day(_("Started from"))
    until = _day(_("Started until"))
    show = forms.ChoiceField(required=False, choices=[(name, name) for name in VIEWS], widget=forms.HiddenInput)
    before = forms.UUIDField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, workflows: Collection[int]) -> None:
        super().__init__(data, label_suffix="")
        self.workflows = workflows
        field: Any = self.fields["workflow"]
        field.choices = [("", _("All")), *workflow_choices(workflows)]

    def _rows(self) -> QuerySet[Instance]:
        data = self.cleaned_data
        rows = _shown(data["show"], [data["workflow"]] if data["workflow"] else self.workflows)
        if data["before"]:
            rows = rows.filter(pk__lt=data["before"])
        if data["since"]:
            rows = rows.filter(pk__gte=_first_id(data["since"]))
        if data["until"] and data["until"] < date.max:
            rows = rows.filter(pk__lt=_first_id(data["until"] + timedelta(days=1)))
        if data["requester"]:
            rows = rows.filter(initiator__in=_people(data["requester"]))
        if holder := data["holder"]:
            roles = [holder, *Group.objects.filter(name__iexact=holder).values_list("name", flat=True)]
            held = Q(user__in=_people(holder)) | Q(user=None, role__in=roles)
            rows = rows.filter(ended_at=None, pk__in=Task.objects.filter(held, closed_at=None).values("instance"))
        return rows.order_by(Coalesce("pk", "pk").desc() if VIEWS[data["show"]].sparse or holder else "-pk")

    def find(self, size: int) -> Found:
        """The newest that match. The form must be valid."""
        rows, text, floor = self._rows(), self.cleaned_data["q"], None
        if text:
            exact = Q(entity_id=text) | (Q(pk=ids.split(key)[0]) if (key := ids.parse(text)) else Q())
            if key or Instance.objects.filter(exact, definition__in=self.workflows).exists():
                rows = rows.filter(exact)
            else:
                floor = rows.values_list("pk", flat=True)[WINDOW - 1 : WINDOW].first()
                window = Instance.objects.filter(pk__in=rows.values("pk")[:WINDOW])
                rows = window.filter(search.mentioning(text)).order_by(Coalesce("pk", "pk").desc())
        keys = list(rows.values_list("pk", flat=True)[: size + 1])
        return Found(keys[:size], keys[size - 1]) if len(keys) > size else Found(keys, floor, floor is not None)
