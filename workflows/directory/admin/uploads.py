"""The page on which a file is chosen, previewed and then imported."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from workflows.core.errors import Refused
from workflows.directory import grids
from workflows.directory.models import Upload

KEPT_FOR = timedelta(hours=4)
SHOWN_ROWS = 200


class FileForm(forms.Form):
    file = forms.FileField(
        label=gettext_lazy("CSV or XLSX file"),
        max_length=255,
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx"}),
    )


class ConfirmForm(forms.Form):
    upload = forms.UUIDField(widget=forms.HiddenInput)
    fingerprint = forms.CharField(widget=forms.HiddenInput)


def import_page(
    request: HttpRequest, run: Callable[..., Any], render: Callable[..., HttpResponse], done_url: str
) -> HttpResponse:
    """`run` is an import function that takes the file's content. `render` takes the page's context."""
    user: Any = request.user
    if request.method != "POST":
        return render(form=FileForm())
    Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
    form, confirmed = FileForm(), ConfirmForm(request.POST)
    try:
        if confirmed.is_valid():
            upload = Upload.objects.filter(pk=confirmed.cleaned_data["upload"], user=user).first()
            if upload is None:
                raise Refused(
                    "not_found", _("This preview has expired or was already imported. Choose the file again.")
                )
            try:
                report = run(bytes(upload.content), by=user, fingerprint=confirmed.cleaned_data["fingerprint"])
            except Refused as refusal:
                if refusal.code != "stale":
                    raise
                messages.warning(request, refusal.detail)
            else:
                upload.delete()
                messages.success(request, report.summary)
                return redirect(done_url)
        else:
            form = FileForm(request.POST, request.FILES)
            if not form.is_valid():
                return render(form=form)
            file = form.cleaned_data["file"]
            grids.check_size(file.size)
            upload = Upload(user=user, name=file.name, content=file.read())
        report = run(bytes(upload.content), by=user, preview=True)
    except Refused as refusal:
        return render(form=FileForm(), problems=refusal.detail.splitlines())
    if report.changes_something:
        upload.save()
    confirm = ConfirmForm(initial={"upload": upload.pk, "fingerprint": report.fingerprint})
    return render(form=FileForm(), report=report, upload=upload, confirm=confirm, shown_rows=SHOWN_ROWS)
