"""Where a host has a login page of its own, Signoff's ways in would go round its second factor or single sign-on."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest
from django.urls import URLPattern, path, reverse

from approvals.accounts import passwords, urls

_WAYS_IN = ("login", "sso", "sso_return", "password_forgot", "password_set")


def _guarded(view: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(view)
    def answer(request: HttpRequest) -> Any:
        if passwords.signs_in_here():
            return view(request)
        return redirect_to_login(request.GET.get("next") or reverse("signoff:inbox"))

    return answer


urlpatterns: list[URLPattern] = [
    path(str(way.pattern), _guarded(way.callback), name=way.name) for way in urls.urlpatterns if way.name in _WAYS_IN
]
