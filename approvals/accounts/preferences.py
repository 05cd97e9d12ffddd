"""A person's language, time zone and theme, and the middleware that applies them."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.utils import timezone, translation
from django.utils.cache import patch_vary_headers

from approvals.models import Profile
from notifications.hooks import Locale
from workflows.api.login import bearer
from workflows.directory import access
from workflows.directory.models import Company
from workflows.prepared import Query, user_field

NAMES = ("language", "time_zone", "theme")
View = Callable[[HttpRequest], HttpResponse]


@Query
def _chosen(at: Any) -> Any:
    return Profile.objects.filter(user=at(0, user_field())).values_list(*NAMES)


def of(user: Any) -> dict[str, str]:
    return dict(zip(NAMES, next(iter(_chosen.fetch([user.pk])), [""] * len(NAMES)), strict=True))


def save(user: Any, chosen: dict[str, str]) -> None:
    Profile.objects.update_or_create(user=user, defaults=chosen)


def _offered(language: str | None) -> str:
    """The operator may have taken a language away since it was chosen."""
    return language if language and language in dict(settings.LANGUAGES) else ""


def locale_of(user: Any) -> Locale:
    own = of(user)
    return Locale(_offered(own["language"]), own["time_zone"])


@Query
def _with_home(at: Any) -> Any:
    user = at(0, user_field())
    home = Company.objects.filter(access.belongs(user, OuterRef("pk"))).order_by("pk").values("time_zone")
    row = get_user_model()._base_manager.filter(pk=user)
    return row.values_list(*(f"signoff_profile__{name}" for name in NAMES), Subquery(home[:1]))


def _in_force(user: Any) -> tuple[str, str, str]:
    """Without a time zone of their own, people get their first company's, as in their mail."""
    ((language, zone, theme, usual),) = _with_home.fetch([user.pk])
    return _offered(language), zone or usual or "", theme or ""


def middleware(get_response: View) -> View:
    """Stands in for Django's LocaleMiddleware, after AuthenticationMiddleware. A call with a token pays nothing."""

    def answer(request: HttpRequest) -> HttpResponse:
        if bearer(request.META.get("HTTP_AUTHORIZATION", "")) is not None:
            return get_response(request)
        language, zone, theme = _in_force(request.user) if request.user.is_authenticated else ("", "", "")
        request.LANGUAGE_CODE = language = language or translation.get_language_from_request(request)
        # Undone afterwards, because the thread goes on to serve others.
        with translation.override(language), timezone.override(zone or None):
            response = get_response(request)
        response.headers.setdefault("Content-Language", language)
        patch_vary_headers(response, ["Accept-Language"])
        if theme and not response.streaming and response.get("Content-Type", "").startswith("text/html"):
            # The pages, the admin and the designer share no template, but all of them use tokens.css.
            response.content = response.content.replace(b"<html ", f'<html data-theme="{theme}" '.encode(), 1)
        return response

    return answer
