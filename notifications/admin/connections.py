"""Stored credentials. A secret can be typed in, and never read back."""

import re
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from notifications.models import Connection
from notifications.sealing import seal
from notifications.webhooks import client
from workflows.directory import history
from workflows.directory.admin.base import DirectoryAdmin

_KEY = re.compile(r"whsec_(?:[A-Za-z0-9+/]{4}){8,}(?:[A-Za-z0-9+/]{2}(?:==)?|[A-Za-z0-9+/]{3}=?)?")


def _secret(label: Any, help_text: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"})
    return forms.CharField(label=label, help_text=help_text, widget=widget, required=False, max_length=8000)


class ConnectionForm(forms.ModelForm):  # type: ignore[type-arg]
    secret = _secret(_("Secret"), _("The token, password or key. Leave it empty to keep the stored one."))
    signing_secret = _secret(
        _("Signing secret"),
        _("Optional: whsec_… Without one, the company's signing key signs. Leave it empty to keep the stored one."),
    )

    def clean_origin(self) -> str:
        typed = self.cleaned_data["origin"]
        try:
            target = client.check_url(typed if "://" in typed else f"https://{typed}")
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
        if target.path != "/":
            raise forms.ValidationError(gettext("Leave the path out: %s") % target.origin)
        return target.origin

    def clean_signing_secret(self) -> str:
        key: str = self.cleaned_data["signing_secret"]
        if key and not _KEY.fullmatch(key):
            raise forms.ValidationError(gettext("Write whsec_ and then at least 24 random bytes in Base64."))
        return key

    def clean(self) -> Any:
        super().clean()
        if not self.errors:
            for field, message in self._problems(self.cleaned_data).items():
                self.add_error(field, message)
        return self.cleaned_data

    def _problems(self, data: dict[str, Any]) -> dict[str, str]:
        found, stored, login = {}, self.instance, data["login"]
        # Otherwise whoever may edit a connection could have its secret sent to a host of their own.
        moved = stored.pk and data["origin"] != stored.origin
        again = gettext("The host has changed, so type this again.")
        if login != Connection.Login.NONE and not data["secret"] and (moved or not stored.sealed_secret):
            found["secret"] = again if stored.sealed_secret else gettext("This field is required.")
        if moved and stored.sealed_key and not data["signing_secret"]:
            found["signing_secret"] = again
        if not data["secret"].isprintable():
            found["secret"] = gettext("A secret is one line, without control characters.")
        if login == Connection.Login.BASIC and ":" in data["username"]:
            found["username"] = gettext("A username cannot hold a colon.")
        if login == Connection.Login.HEADER:
            try:
                client.check_header_name(data["header"])
            except ValueError as error:
                found["header"] = str(error)
        return found


@admin.register(Connection)
class ConnectionAdmin(DirectoryAdmin):
    form = ConnectionForm
    list_display = ("name", "origin", "login", "company")
    list_filter = ("company",)
    search_fields = ("name", "origin")
    ordering = ("name",)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        secrets = ["secret", "signing_secret"] if obj is None or self.has_change_permission(request, obj) else []
        return ["company", "name", "origin", "login", "username", "header", *secrets]

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return sensitive_post_parameters()(super().changeform_view)(request, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Connection, form: Any, change: bool) -> None:
        secret, key = form.cleaned_data["secret"], form.cleaned_data["signing_secret"]
        obj.sealed_secret = "" if obj.login == Connection.Login.NONE else seal(secret) or obj.sealed_secret
        obj.sealed_key = seal(key) or obj.sealed_key
        super().save_model(request, obj, form, change)
        if change and (secret or key):
            history.event(obj, "secret_changed", request.user)
