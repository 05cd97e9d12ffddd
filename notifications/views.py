"""The notifications page and its settings."""

from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from notifications import bell, push, wording
from notifications.mail import outbox
from notifications.models import Device, Kind, Preferences, Topic

_PAGE = 30
_LOOKS: dict[str, tuple[str, str]] = {
    Kind.TASK: ("inbox", "accent"),
    Kind.REMINDER: ("clock", "warn"),
    Kind.BREACH: ("clock", "bad"),
    Kind.QUESTION: ("comment", "accent"),
    Kind.ANSWER: ("comment", "accent"),
    Kind.RETURNED: ("again", "warn"),
    Kind.COMPLETED: ("flag", ""),
    Kind.CANCELLED: ("cross", ""),
    Kind.MESSAGE: ("bell", "accent"),
}


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 19 else 0


@login_required
@never_cache
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    everything = bell.listed(request.user)
    before = _number(request.GET.get("before", ""))
    found = list((everything.filter(pk__lt=before) if before else everything).order_by("-pk")[: _PAGE + 1])
    rows = [
        (each, wording.headline(each), wording.detail(each), *_LOOKS.get(each.kind, ("warning", "bad")))
        for each in found[:_PAGE]
    ]
    older = found[_PAGE - 1].pk if len(found) > _PAGE else None
    context = {"rows": rows, "older": older, "before": before, "any_unread": bell.unread(everything)}
    return render(request, "signoff/notifications/page.html", context)


@login_required
@require_POST
def open_one(request: HttpRequest, id: int) -> HttpResponse:
    notification = get_object_or_404(bell.listed(request.user), pk=id)
    bell.mark_read(request.user, bell.listed(request.user).filter(pk=id))
    return redirect(urlsplit(wording.url(notification)).path or "signoff:notifications")


@login_required
@require_POST
def read_all(request: HttpRequest) -> HttpResponse:
    """Only up to the newest that the page showed: one that has arrived since stays unread."""
    shown = bell.listed(request.user).filter(pk__lte=_number(request.POST.get("up_to", "")))
    bell.mark_read(request.user, shown)
    return redirect("signoff:notifications")


@never_cache
@require_safe
def count(request: HttpRequest) -> HttpResponse:
    if not request.user.is_authenticated:
        return HttpResponse(status=401)
    return JsonResponse({"unread": bell.unread(bell.listed(request.user))})


class PreferencesForm(forms.ModelForm):  # type: ignore[type-arg]
    topics = forms.MultipleChoiceField(
        label=gettext_lazy("Tell me when"), choices=Topic.choices, widget=forms.CheckboxSelectMultiple, required=False
    )

    class Meta:
        model = Preferences
        fields = ("email", "digest_hour", "bell")
        widgets = {"email": forms.RadioSelect}

    def save(self, commit: bool = True) -> Any:
        self.instance.topics = self.cleaned_data["topics"]
        return super().save(commit)


@login_required
@never_cache
def preferences(request: HttpRequest) -> HttpResponse:
    own = Preferences.of(request.user.pk)
    data = request.POST if request.method == "POST" else None
    form = PreferencesForm(data, instance=own, initial={"topics": own.topics})
    if form.is_valid():
        form.save()
        messages.success(request, _("Your notification settings are saved."))
        return redirect("signoff:notification_settings")
    context = {
        "form": form,
        "address": outbox.address_of(request.user),
        "mail_works": outbox.configured(),
        "push_key": push.public_key(),
        "endpoints": list(Device.objects.filter(user=own.user_id).values_list("endpoint", flat=True)),
    }
    return render(request, "signoff/notifications/settings.html", context)
