"""The pages by which people get in: signing in, single sign-on, and setting a password from a mailed link."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth import views as stock
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_protect
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_http_methods

from approvals.accounts import identities, passwords
from approvals.accounts.forms import NewPasswordForm, ResetForm, SignInForm
from notifications.mail import outbox
from workflows.core.errors import Refused

_NEXT = "signoff_sso_next"


def open_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """A page that needs no sign-in, and whose address may hold a secret."""

    @wraps(view)
    def answer(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = view(request, *args, **kwargs)
        # With no-referrer a browser would also blank the Origin of a POST, which the CSRF check needs.
        response["Referrer-Policy"] = "strict-origin"
        response["X-Robots-Tag"] = "noindex"
        return response

    return login_not_required(never_cache(csrf_protect(require_http_methods(["GET", "HEAD", "POST"])(answer))))


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


class SignIn(stock.LoginView):
    template_name = "signoff/accounts/sign_in.html"
    authentication_form = SignInForm
    next_page = "signoff:inbox"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        nobody = not auth.get_user_model()._default_manager.exists()
        return context | {"sso": identities.provider(), "nobody": nobody}


def _admit(request: HttpRequest, user: Any) -> None:
    """Signs in someone who has proved who they are by other means than their password."""
    keeps_users = (path for path in settings.AUTHENTICATION_BACKENDS if hasattr(auth.load_backend(path), "get_user"))
    auth.login(request, user, next(keeps_users))


@open_page
def forgot_password(request: HttpRequest) -> HttpResponse:
    form = ResetForm(posted(request))
    if outbox.configured() and form.is_valid():
        passwords.ask_reset(form.cleaned_data["who"])
        return redirect(f"{request.path}?sent")
    context = {"form": form, "mail_works": outbox.configured(), "sent": "sent" in request.GET}
    return render(request, "signoff/accounts/forgot.html", context | {"hours": passwords.RESET_HOURS})


@sensitive_post_parameters()
@open_page
def set_password(request: HttpRequest) -> HttpResponse:
    if (found := passwords.check(request.GET.get("to", ""), request.GET.get("key", ""))) is None:
        return render(request, "signoff/accounts/spent.html", status=410)
    form = NewPasswordForm(found.user, posted(request))
    if not form.is_valid():
        context = {"form": form, "invitation": found.invitation, "username": found.user.get_username()}
        return render(request, "signoff/accounts/set_password.html", context)
    passwords.change(found.user, form.cleaned_data["new_password1"])
    _admit(request, found.user)
    messages.success(request, _("Your password is set, and you are signed in."))
    return redirect("signoff:inbox")


def _oidc() -> Any:
    if not identities.provider():
        raise Http404
    from approvals.accounts import oidc  # Its library is an extra.

    return oidc


def _turned_away(request: HttpRequest, refusal: Refused) -> HttpResponse:
    messages.error(request, refusal.detail)
    return redirect(reverse("signoff:login", query={"next": request.session.pop(_NEXT, "")}))


@require_GET
@open_page
def sso(request: HttpRequest) -> HttpResponse:
    oidc, wanted = _oidc(), request.GET.get("next", "")
    request.session[_NEXT] = wanted if wanted[:1] == "/" and url_has_allowed_host_and_scheme(wanted, None) else ""
    try:
        response: HttpResponse = oidc.begin(request)
    except Refused as refusal:
        return _turned_away(request, refusal)
    return response


@require_GET
@open_page
def sso_return(request: HttpRequest) -> HttpResponse:
    try:
        user = identities.account(_oidc().finish(request))
    except Refused as refusal:
        return _turned_away(request, refusal)
    wanted = request.session.pop(_NEXT, "")
    _admit(request, user)
    return redirect(wanted or "signoff:inbox")
