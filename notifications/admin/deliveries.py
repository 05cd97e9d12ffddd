"""What was sent, kept or refused. Read-only."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from notifications.models import Mail, WebhookCall
from workflows.directory.admin.base import DirectoryAdmin
from workflows.runtime import ids

_OUTCOME = ("status", "reason", "tries", "created_at", "sent_at", "company", "instance_id")


class DeliveryAdmin(DirectoryAdmin):
    list_filter = ("status", "company")
    ordering = ("-created_at",)
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Never here. A host's screen for users asks too, and must be able to delete one together with their mail."""
        screen = getattr(request.resolver_match, "url_name", "") or ""
        return obj is not None and not screen.startswith(self.url_name(""))

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        if instance := ids.parse(search_term.strip()):
            return queryset.filter(instance_id=instance), False
        return super().get_search_results(request, queryset, search_term)


@admin.register(Mail)
class MailAdmin(DeliveryAdmin):
    list_display = ("subject", "address", "status", "created_at")
    search_fields = ("subject", "address")
    search_help_text = _("By subject, address or the id of a request.")
    fields = ("subject", "address", "body", *_OUTCOME, "message")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).defer("text", "html", "sealed")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.html_view)
        return [path("<object_id>/html/", view, name=self.url_name("html")), *super().get_urls()]

    @admin.display(description=_("text"))
    def body(self, mail: Mail) -> str:
        link = self.url("html", mail.pk), _("Show the HTML version")
        return format_html('<pre class="mail-text">{}</pre><a href="{}">{}</a>', mail.text, *link)

    def html_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        # A workflow's author wrote it, so it may run, load and submit nothing.
        policy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; form-action 'none'"
        return HttpResponse(self.fetch(request, object_id).html, headers={"Content-Security-Policy": policy})

    class Media:
        css = {"all": ("signoff/notifications/admin.css",)}


@admin.register(WebhookCall)
class WebhookCallAdmin(DeliveryAdmin):
    list_display = ("__str__", "status", "reply_status", "tries", "created_at")
    search_fields = ("url", "source")
    search_help_text = _("By URL, step or the id of a request.")
    fields = ("method", "url", "source", "reply_status", *_OUTCOME, "id")
