from datetime import timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import authenticate
from django.contrib.auth import forms as stock
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import get_language_info
from django.utils.translation import gettext_lazy as _

from approvals.models import Profile
from approvals.requests import people
from workflows.core.errors import Refused
from workflows.definitions import access
from workflows.definitions.models import Definition
from workflows.directory.models import Company
from workflows.directory.models.companies import time_zones
from workflows.runtime import visibility


class PageForm(forms.Form):
    def refuse(self, refusal: Refused) -> None:
        for name, message in refusal.extra.get("errors", {None: refusal.detail}).items():
            self.add_error(name if name in self.fields else None, message)


class SignInForm(stock.AuthenticationForm):
    error_messages = {
        **stock.AuthenticationForm.error_messages,
        "invalid_login": _("That username and password do not match. Mind the capitals."),
    }


class ResetForm(PageForm):
    who = forms.CharField(
        label=_("E-mail address or username"),
        max_length=254,
        widget=forms.TextInput({"autofocus": True, "autocapitalize": "none", "autocomplete": "username"}),
    )


class NewPasswordForm(PageForm, stock.SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password2"].label = _("New password again")
        self.fields["new_password2"].help_text = ""


class ChangePasswordForm(NewPasswordForm):
    old_password = forms.CharField(
        label=_("Current password"), strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )
    field_order = ["old_password"]

    def __init__(self, request: HttpRequest, user: Any, data: Any) -> None:
        super().__init__(user, data)
        self.request = request

    def clean_old_password(self) -> None:
        # As a sign-in, so that guessing from someone's open session is throttled too.
        given = self.cleaned_data["old_password"]
        if authenticate(self.request, username=self.user.get_username(), password=given) != self.user:
            raise forms.ValidationError(_("This is not your current password."))


def _languages() -> list[tuple[str, Any]]:
    own_names = [(code, get_language_info(code)["name_local"]) for code, _name in settings.LANGUAGES]
    return [("", _("As my browser")), *own_names]


def _zones() -> list[tuple[str, Any]]:
    return [("", _("As my company")), *((name, name.replace("_", " ")) for name in sorted(time_zones()))]


class PreferencesForm(PageForm):
    language = forms.ChoiceField(label=_("Language"), choices=_languages, required=False)
    time_zone = forms.ChoiceField(
        label=_("Time zone"), choices=_zones, required=False, help_text=_("For the times on pages and in e-mail.")
    )
    theme = forms.ChoiceField(
        label=_("Appearance"), choices=Profile.Theme.choices, required=False, widget=forms.RadioSelect
    )


class TokenForm(PageForm):
    name = forms.CharField(label=_("Name"), max_length=200, help_text=_("What uses this token."))
    company = forms.ModelChoiceField(
        Company.objects.none(), label=_("Company"), required=False, empty_label=_("All of my companies")
    )
    days = forms.TypedChoiceField(
        label=_("Expires"),
        choices=[(30, _("In 30 days")), (90, _("In 90 days")), (365, _("In a year")), (0, _("Never"))],
        coerce=int,
        initial=90,
    )

    def __init__(self, data: Any, companies: QuerySet[Company]) -> None:
        super().__init__(data)
        self.only = companies[0] if len(companies) == 1 else None
        if len(companies) > 1:
            self.fields["company"].queryset = companies  # type: ignore[attr-defined]
        else:
            del self.fields["company"]

    def terms(self) -> dict[str, Any]:
        data = self.cleaned_data
        expires_at = timezone.now() + timedelta(days=data["days"]) if data["days"] else None
        return {"name": data["name"], "company": data.get("company", self.only), "expires_at": expires_at}


def coverable(user: Any, company: Company) -> QuerySet[Definition]:
    """The workflows that a person may know of, or has had to do with."""
    met = Exists(visibility.instances(user).filter(definition=OuterRef("pk")))
    return company.definitions.filter(Q(pk__in=access.visible(user)) | met, live__isnull=False).order_by("name")


def _day(label: Any) -> forms.DateField:
    # What a date input sends. Any other spelling could be read with day and month swapped.
    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
    return forms.DateField(label=label, input_formats=["%Y-%m-%d"], widget=widget)


class CoverForm(PageForm):
    stand_in = forms.CharField(
        label=_("Who stands in for you"),
        max_length=500,
        widget=forms.TextInput({"data-person": True, "autocomplete": "off", "placeholder": _("Search by name")}),
    )
    starts_on = _day(_("First day"))
    ends_on = _day(_("Last day"))
    workflows = forms.ModelMultipleChoiceField(
        Definition.objects.none(),
        label=_("Only these workflows"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Tick none to cover all, including those added later."),
    )

    def __init__(self, data: Any, user: Any, company: Company) -> None:
        super().__init__(data, initial={"starts_on": timezone.localdate()})
        self.company = company
        self.fields["workflows"].queryset = coverable(user, company)  # type: ignore[attr-defined]

    def clean_stand_in(self) -> Any:
        typed = self.cleaned_data["stand_in"]
        try:
            finder = people.Finder(self.company.pk, [typed])
            return finder.people.get(**{finder.people.model.USERNAME_FIELD: finder.username(typed)})
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None

    def terms(self) -> dict[str, Any]:
        return self.cleaned_data | {"workflows": [each.pk for each in self.cleaned_data["workflows"]] or None}
