"""Who may download an attachment, and the answer that delivers it."""

from typing import Any

from django.http import FileResponse
from django.utils.translation import gettext as _

from workflows.attachments.models import Attachment, Link
from workflows.core.errors import Refused
from workflows.directory.models import Company
from workflows.runtime import visibility


def find(user: Any, key: Any, company: Company | None = None) -> Attachment:
    """A file that an instance which the user may see holds, or held."""
    holders = Link.objects.filter(attachment=key).values("instance_id")
    seen = visibility.instances(user).filter(pk__in=holders)
    if not (seen.filter(company=company) if company else seen).exists():
        raise Refused("not_found", _("There is no such file, or it is not yours to see."))
    return Attachment.objects.get(pk=key)


def download(attachment: Attachment) -> FileResponse:
    """Always to be saved, whatever it holds: a browser that showed it would run its scripts as Signoff's."""
    try:
        content = attachment.file.open("rb")
    except FileNotFoundError:
        raise Refused("not_found", _("The file is missing from the storage. Tell an administrator.")) from None
    headers = {
        "X-Content-Type-Options": "nosniff",
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Cache-Control": "private, no-store",
    }
    return FileResponse(
        content, as_attachment=True, filename=attachment.name, content_type="application/octet-stream", headers=headers
    )
