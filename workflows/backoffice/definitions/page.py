"""What the admin pages of one definition share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import NoReverseMatch, reverse

from workflows.core.errors import Refused
from workflows.definitions import access
from workflows.definitions.access import Right
from workflows.definitions.models import Definition


@dataclass
class Page:
    request: HttpRequest
    site: admin.AdminSite
    definition: Definition

    @property
    def user(self) -> Any:
        return self.request.user

    @property
    def posted(self) -> bool:
        return self.request.method == "POST"

    @cached_property
    def rights(self) -> set[Right]:
        return access.held(self.user, self.definition)

    def require(self, *rights: Right) -> None:
        if self.rights.isdisjoint(rights):
            raise PermissionDenied

    def redirect(self, name: str, success: str = "") -> HttpResponse:
        if success:
            messages.success(self.request, success)
        return HttpResponseRedirect(url(self.site, name, self.definition.pk))

    def render(self, template: str, title: str, *, status: int = 200, **context: Any) -> HttpResponse:
        shared = {
            "definition": self.definition,
            "may": {right.verb: True for right in self.rights},
            "designer_url": self._designer_url(),
        }
        return render(self.request, self.site, template, title, status=status, **shared, **context)

    def _designer_url(self) -> str:
        try:
            return reverse("signoff:designer", args=[self.definition.pk])
        except NoReverseMatch:
            return ""


def url(site: admin.AdminSite, name: str, *args: Any) -> str:
    return reverse(f"admin:signoff_definitions_definition_{name}", args=args, current_app=site.name)


def render(
    request: HttpRequest, site: admin.AdminSite, template: str, title: str, *, status: int = 200, **context: Any
) -> HttpResponse:
    request.current_app = site.name
    context = {**site.each_context(request), "opts": Definition._meta, "title": title, **context}
    return TemplateResponse(request, f"signoff/definitions/{template}.html", context, status=status)


def show_refusal(form: forms.Form, refusal: Refused) -> None:
    """Puts each message by its field, if the form has it."""
    for field, message in (refusal.extra.get("errors") or {None: refusal.detail}).items():
        form.add_error(field if field in form.fields else None, message)
