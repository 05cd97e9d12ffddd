"""What is typed on the audit screens."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workflows.audit.models import TrailRow
from workflows.backoffice import choosers
from workflows.backoffice.audit import meanings, subjects
from workflows.backoffice.audit.labels import type_label
from workflows.backoffice.audit.search import Filters, Scope, distinct
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.directory.models import Company
from workflows.directory.names import storable
from workflows.directory.scoping import MAX_SEARCH

# No account has this key, so a name that means nobody finds nothing and gives nothing away.
_NOBODY = "?"


def change_types() -> list[str]:
    """The kinds of change that there have been."""
    return [each for each in distinct(TrailRow.objects.filter(echo=False), "type") if each not in set(EventType)]


def _day(label: Any) -> forms.DateField:
    bounds = [MinValueValidator(date(1970, 1, 1)), MaxValueValidator(date(9000, 1, 1))]
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}), validators=bounds)


def _midnight(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time()))


class FilterForm(forms.Form):
    q = forms.CharField(
        label=_("Search"),
        required=False,
        max_length=MAX_SEARCH,
        widget=forms.SearchInput({"placeholder": _("A person, workflow, event, request id or entity id")}),
    )
    company = forms.TypedChoiceField(label=_("Company"), required=False, coerce=int, empty_value=None)
    workflow = forms.TypedChoiceField(label=_("Workflow"), required=False, coerce=int, empty_value=None)
    person = forms.CharField(label=_("Person"), required=False, max_length=255)
    type = forms.ChoiceField(label=_("Event"), required=False)
    since = _day(_("From"))
    until = _day(_("To"))

    def __init__(self, data: Any, scope: Scope) -> None:
        super().__init__(data, label_suffix="")
        fields: dict[str, Any] = self.fields
        self.scope, keys = scope, {*scope.companies, *scope.granted.values()}
        self.meanings: list[meanings.Meaning] = []
        anything = ("", gettext("All"))
        fields["company"].choices = [
            anything,
            *Company.objects.filter(pk__in=keys).order_by("name").values_list("pk", "name"),
        ]
        if len(keys) < 2:
            fields["company"].widget = forms.HiddenInput()
        self.workflows = dict(choosers.workflow_choices(scope.workflows))
        fields["workflow"].choices = [anything, *self.workflows.items()]
        fields["person"].widget = choosers.PersonInput(scope.companies, active=False)
        groups = {gettext("In requests"): [*map(str, EventType)], gettext("Changes"): change_types()}
        self.types = {type: type_label(type) for types in groups.values() for type in types}
        fields["type"].choices = [
            anything,
            *((name, [(t, self.types[t]) for t in sorted(ts, key=type_label)]) for name, ts in groups.items() if ts),
        ]

    def clean(self) -> Any:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", gettext("The last day lies before the first."))
        if not self.errors and self.cleaned_data["q"]:
            self._resolve(self.cleaned_data["q"])

    def _resolve(self, text: str) -> None:
        """The best meaning that the other filters leave open becomes one more filter."""
        given = self.cleaned_data
        found = meanings.find(text, self.scope, self.workflows, self.types) if storable(text) else []
        self.meanings = [each for each in found if given.get(each.field) in (None, "", each.value)]
        if self.meanings:
            given[self.meanings[0].field] = self.meanings[0].value
        elif found:
            self.add_error("q", gettext("This means %s, but a filter below names another.") % found[0].label)
        else:
            unknown = gettext(
                "No person, workflow, event, request id or entity id fits this. "
                "Comments and values are not searched here: look for the request under Requests."
            )
            self.add_error("q", unknown)

    def filters(self) -> Filters:
        given = self.cleaned_data
        return Filters(
            company=given["company"],
            definition=given["workflow"],
            person=given["person"] and (subjects.known_key(given["person"]) or _NOBODY),
            type=given["type"],
            request=given.get("request", ""),
            since=given["since"] and _midnight(given["since"]),
            before=given["until"] and _midnight(given["until"] + timedelta(days=1)),
        )


class RetentionForm(forms.Form):
    days = forms.IntegerField(
        label=_("Days after a request's last event"),
        required=False,
        min_value=1,
        max_value=36500,
        help_text=_("Leave it empty to keep everything for ever."),
    )


class PersonForm(forms.Form):
    person = forms.CharField(label=_("Username"), max_length=255, help_text=_("That of a deleted account works too."))

    def clean_person(self) -> str:
        try:
            return subjects.key_of(self.cleaned_data["person"])
        except Refused as refusal:
            raise forms.ValidationError(refusal.detail) from None


class ErasureForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"), max_length=500, help_text=_("It is kept on the trail. Give a case number and no name.")
    )
    sure = forms.BooleanField(label=_("I understand that this cannot be undone"), label_suffix="")
