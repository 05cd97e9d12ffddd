from collections.abc import Collection
from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from workflows.directory import access, tokens
from workflows.directory.admin.base import DirectoryAdmin
from workflows.directory.models import Company, Token
from workflows.directory.scoping import is_superuser


@admin.register(Token)
class TokenAdmin(DirectoryAdmin):
    """A token is issued and revoked, never edited or deleted."""

    change_form_template = "signoff/directory/token_form.html"
    people_fields = ("user",)
    list_display = ("name", "user", "company", "prefix", "state", "last_used_at", "expires_at")
    list_filter = ("company",)
    list_select_related = ("user", "company")
    search_fields = ("name", "prefix")
    ordering = ("-pk",)
    actions = ("revoke",)

    def permission_names(self, action: str) -> tuple[str, ...]:
        return super().permission_names("change" if action == "revoke" else action)

    def within(self, objects: QuerySet[Any], companies: Collection[int]) -> QuerySet[Any]:
        """A token for all of a person's companies shows to those who have all of these."""
        theirs = Company.objects.filter(access.belongs(OuterRef(OuterRef("user")), OuterRef("pk")))
        only_here = Exists(theirs.filter(pk__in=companies)) & ~Exists(theirs.exclude(pk__in=companies))
        return objects.filter(Q(company__in=companies) | Q(only_here, company=None, user__is_superuser=False))

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_revoke_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may(request, obj, "revoke")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        details = ["prefix", "state", "created_at", "last_used_at", "revoked_at"] if obj else []
        return ["name", "user", "company", "expires_at", *details]

    @admin.display(description=_("state"))
    def state(self, token: Token) -> str:
        return gettext("Live") if token.is_live else gettext("Revoked") if token.revoked_at else gettext("Expired")

    def scope_choices(self, request: HttpRequest, fields: dict[str, Any], obj: Any) -> None:
        super().scope_choices(request, fields, obj)
        if "company" in fields:
            fields["company"].required = not is_superuser(request)
            if is_superuser(request):
                fields["company"].empty_label = _("All of the person's companies")

    def check_form(self, request: HttpRequest, form: Any) -> None:
        data = form.cleaned_data
        tokens.check(data["user"], data["name"], data["expires_at"], request.user)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        token, obj.secret = tokens.issue(obj.user, obj.company, obj.name, expires_at=obj.expires_at, by=request.user)
        obj.pk, obj.prefix = token.pk, token.prefix

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        # Not a redirect with a message, which would put the secret in a cookie or the session.
        return self.page(request, "token_secret", _("Your new API token"), token=obj)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        token = context["original"]
        context["may_revoke"] = token and not token.revoked_at and self.has_revoke_permission(request, token)
        return super().render_change_form(request, context, *args, **kwargs)

    @admin.action(description=_("Revoke selected API tokens"), permissions=["revoke"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Token]) -> None:
        chosen = list(queryset.filter(revoked_at=None))
        for token in chosen:
            tokens.revoke(token, by=request.user)
        self.message_user(request, ngettext("%d token revoked.", "%d tokens revoked.", len(chosen)) % len(chosen))
