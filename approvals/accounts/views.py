"""What people set for themselves."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from approvals.accounts import belongings, forms, passwords, preferences
from approvals.accounts.entry import posted
from approvals.pages import page
from notifications.mail.outbox import address_of
from workflows import conf
from workflows.core.errors import Refused
from workflows.directory import access, cover, tenancy, tokens
from workflows.directory.models import Company


def _show(request: HttpRequest, name: str, form: forms.PageForm, **context: Any) -> HttpResponse:
    status = 400 if form.errors else 200
    return render(request, f"signoff/accounts/{name}.html", {"form": form, **context}, status=status)


def _homes(user: Any) -> QuerySet[Company]:
    return Company.objects.filter(pk__in=access.home_companies(user.pk)).order_by("name")


@page
def account(request: HttpRequest) -> HttpResponse:
    user: Any = request.user
    form = forms.PreferencesForm(posted(request), initial=preferences.of(user))
    if form.is_valid():
        preferences.save(user, form.cleaned_data)
        with translation.override(form.cleaned_data["language"] or translation.get_language_from_request(request)):
            messages.success(request, _("Your preferences are saved."))
        return redirect("signoff:account")
    places = [(company, access.roles(user.pk, company.pk).order_by("name")) for company in _homes(user)]
    return _show(request, "profile", form, address=address_of(user), places=places)


@sensitive_post_parameters()
@page
def password(request: HttpRequest) -> HttpResponse:
    user: Any = request.user
    form = forms.ChangePasswordForm(request, user, posted(request))
    if form.is_valid():
        passwords.change(user, form.cleaned_data["new_password1"])
        update_session_auth_hash(request, user)
        messages.success(request, _("Your password is changed, and your other devices are signed out."))
        return redirect("signoff:account")
    return _show(request, "password", form)


@page
def own_tokens(request: HttpRequest) -> HttpResponse:
    user: Any = request.user
    companies = access.companies(user).order_by("name")
    form, secret = forms.TokenForm(posted(request), companies), ""
    if form.is_valid():
        try:
            # Shown in this answer, since a redirect would have to keep it somewhere.
            secret = tokens.issue(user, **form.terms(), by=user)[1]
            form = forms.TokenForm(None, companies)
        except Refused as refusal:
            form.refuse(refusal)
    example = conf.site_url() + reverse("signoff:api:tasks")
    return _show(request, "tokens", form, secret=secret, example=example, tokens=belongings.own_tokens(user))


@page
@require_POST
def revoke_token(request: HttpRequest, id: int) -> HttpResponse:
    if token := belongings.own_tokens(request.user).filter(pk=id).first():
        tokens.revoke(token, by=request.user)
        messages.success(request, _("The token “%s” is revoked.") % token.name)
    return redirect("signoff:account_tokens")


@page
def own_cover(request: HttpRequest) -> HttpResponse:
    user: Any = request.user
    homes = _homes(user)
    company = tenancy.company_for(user, request.GET.get("company") or homes.first())
    form = forms.CoverForm(posted(request), user, company)
    if form.is_valid():
        terms = form.terms()
        try:
            # A double click arranges one.
            if not _arranged(user, company, terms):
                cover.arrange(company=company, user=user, by=user, **terms)
        except Refused as refusal:
            form.refuse(refusal)
        else:
            messages.success(request, _("Your cover is arranged."))
            return redirect(request.get_full_path())
    rows = belongings.with_workflows(belongings.covers(user))
    away, covering = ([row for row in rows if (row[0].user_id == user.pk) == own] for own in (True, False))
    now = timezone.now()
    return _show(request, "cover", form, company=company, homes=homes, away=away, covering=covering, now=now)


def _arranged(user: Any, company: Company, terms: dict[str, Any]) -> bool:
    period = {name: value for name, value in terms.items() if name != "workflows"}
    alike = belongings.covers(user).filter(user=user, company=company, **period)
    return any({row.definition_id for row in each.workflows.all()} == {*(terms["workflows"] or ())} for each in alike)


@page
@require_POST
def end_cover(request: HttpRequest, id: int) -> HttpResponse:
    if found := belongings.covers(request.user).filter(pk=id).first():
        cover.end(found, by=request.user)
        messages.success(request, _("The cover has ended."))
    return redirect("signoff:account_cover")
