"""What every page view shares: sign-in, no caching, and a refusal shown as a helpful page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_protect

from workflows.core.errors import Refused
from workflows.core.fields import problems
from workflows.runtime.authored_sql import TransactionLost

View = Callable[..., HttpResponseBase]


def refusal_page(request: HttpRequest, refusal: Refused) -> HttpResponse:
    headings = {403: _("You cannot do this"), 404: _("Nothing to see here"), 409: _("This has moved on")}
    context = {"heading": headings.get(refusal.status, _("That did not work")), "refusal": refusal}
    return render(request, "signoff/inbox/refused.html", context, status=refusal.status)


def cleaned(form: BaseForm, **keys: str) -> dict[str, Any]:
    """For a form that nobody sees, whose errors are a refusal. `keys` gives the caller's own name for a field."""
    if not form.is_valid():
        raise problems.refusal({(keys.get(name, name),): " ".join(map(str, e)) for name, e in form.errors.items()})
    return form.cleaned_data


def page(view: View) -> View:
    """Decorates a view (for a class, its `as_view()`) that needs a signed-in user and may raise `Refused`."""

    @wraps(view)
    def answer(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, *args, **kwargs)
        except Refused as refusal:
            return refusal_page(request, refusal)
        except TransactionLost as lost:
            return refusal_page(request, lost.refusal)

    signed_in = login_required(answer)

    @wraps(view)
    def admit(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_authenticated and request.POST.get("comment"):
            # The redirect to the sign-in page would lose what they wrote.
            return render(request, "signoff/inbox/signed_out.html", status=403)
        return signed_in(request, *args, **kwargs)

    # Under a host's ATOMIC_REQUESTS, merely showing a page would take SQLite's write lock.
    return transaction.non_atomic_requests(never_cache(csrf_protect(admit)))
