"""What a form's inputs and a request's links call: people to pick from, an upload, a download."""

from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.http import FileResponse, HttpRequest, JsonResponse
from django.template.defaultfilters import filesizeformat
from django.views.decorators.http import require_POST, require_safe

from approvals.pages import page
from approvals.requests import files, people
from workflows.attachments import uploads
from workflows.core.errors import Refused
from workflows.directory import tenancy
from workflows.runtime.callers import display_name


@page
@require_safe
def suggest_people(request: HttpRequest, company: int) -> JsonResponse:
    found = people.search(tenancy.company_for(request.user, company).pk, request.GET.get("q", ""))
    names = {user.get_username(): display_name(user) for user in found}
    return JsonResponse(
        {"results": [{"username": key, "name": name, "label": people.label(key, name)} for key, name in names.items()]}
    )


@page
@require_POST
def upload(request: HttpRequest, company: int) -> JsonResponse:
    file = request.FILES.get("file") or UploadedFile(size=0)
    try:
        kept = uploads.store(file, company_id=tenancy.company_for(request.user, company).pk, user=request.user)
    except Refused as refusal:
        return JsonResponse({"detail": refusal.detail}, status=refusal.status)
    return JsonResponse({"id": kept.pk, "name": kept.name, "size": filesizeformat(kept.size)}, status=201)


@page
@require_safe
def attachment(request: HttpRequest, key: UUID) -> FileResponse:
    return files.download(files.find(request.user, key))
