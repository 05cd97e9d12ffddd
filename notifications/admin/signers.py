"""Subscriptions and signing keys: Signoff makes their secret, and shows it once."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from notifications.models import SigningKey, Subscription
from notifications.webhooks import client
from workflows.core.events import EventType
from workflows.directory import history
from workflows.directory.admin.base import DirectoryAdmin


class SignerAdmin(DirectoryAdmin):
    actions = ("renew",)
    list_filter = ("company",)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if not change:
            obj.secret = obj.renew_key()
        super().save_model(request, obj, form, change)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        return self._reveal(request, [obj])

    @admin.action(description=_("Replace the secret of selected %(verbose_name_plural)s"), permissions=["change"])
    @transaction.atomic
    def renew(self, request: HttpRequest, queryset: Any) -> HttpResponse:
        signers = list(queryset)
        for signer in signers:
            signer.secret = signer.renew_key()
            signer.save(update_fields=["sealed_key"])
            history.event(signer, "secret_changed", request.user)
        return self._reveal(request, signers)

    def _reveal(self, request: HttpRequest, signers: list[Any]) -> HttpResponse:
        request.current_app = self.admin_site.name
        context = {"opts": self.opts, "title": _("New signing secret"), "signers": signers}
        return TemplateResponse(
            request, "signoff/notifications/secret.html", self.admin_site.each_context(request) | context
        )


@admin.register(SigningKey)
class SigningKeyAdmin(SignerAdmin):
    fields = ("company",)
    ordering = ("company",)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["company"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class SubscriptionForm(forms.ModelForm):  # type: ignore[type-arg]
    events = forms.MultipleChoiceField(
        label=_("Events"),
        choices=[(each.value, each.value) for each in EventType],
        widget=forms.CheckboxSelectMultiple({"class": "event-choices"}),
        required=False,
        help_text=_("Choose none for all. Only requests that you may see are sent."),
    )

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        try:
            client.check_url(url)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
        return url

    class Media:
        css = {"all": ("signoff/notifications/admin.css",)}


@admin.register(Subscription)
class SubscriptionAdmin(SignerAdmin):
    form = SubscriptionForm
    list_display = ("url", "definition", "user", "is_active", "company")
    list_select_related = ("definition", "user", "company")
    search_fields = ("url",)
    ordering = ("-pk",)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["user"] if obj else []

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["company", "url", "definition", "events", "is_active", *self.get_readonly_fields(request, obj)]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        # Nobody can point another person's view of the requests at a URL of their own, or widen it.
        if not change or {*form.changed_data} - {"is_active"}:
            obj.user = request.user
        super().save_model(request, obj, form, change)
