"""Taking a file in. It is nobody's to download until `claims.attach` gives it to an instance."""

import re
from hashlib import sha256
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any

from django.core.files import File
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.db.models import Sum
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from workflows import conf
from workflows.attachments.models import Attachment
from workflows.core.errors import Refused

# What one person may have uploaded without using it, in files of the largest size.
UNUSED_FILES = 40


def too_large() -> Refused:
    message = _("The file is larger than the limit of %(limit)s (upload_bytes).")
    return Refused("too_large", message % {"limit": filesizeformat(conf.limits().upload_bytes)})


def store(file: "File[Any]", *, company_id: int, user: Any) -> Attachment:
    """Keeps a file, whose id a File field can then hold. `user` is None for host code."""
    most = conf.limits().upload_bytes
    if file.size > most:
        raise too_large()
    if not file.size:
        raise Refused("invalid", _("The file is empty."))
    if user is not None:
        unused = Attachment.objects.filter(uploader=user, attached=False).aggregate(total=Sum("size", default=0))
        if unused["total"] + file.size > UNUSED_FILES * most:
            message = _("Your uploads that no request uses are at the limit of %(limit)s. They expire in a few days.")
            raise Refused("too_large", message % {"limit": filesizeformat(UNUSED_FILES * most)})
    digest = sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    attachment = Attachment(
        company_id=company_id, uploader=user, name=safe_name(file.name or ""), size=file.size, sha256=digest.hexdigest()
    )
    # The sender has no say in the stored name, and it has no extension that a web server might act on.
    attachment.file.save(f"signoff/attachments/{attachment.id.hex[:2]}/{attachment.id.hex}", file)
    return attachment


def safe_name(name: str) -> str:
    """Without folders, what a file system refuses, or invisible marks (one of which shows `fdp.exe` as `exe.pdf`)."""
    name = "".join(filter(str.isprintable, re.sub(r"\s", " ", re.split(r"[/\\]", name)[-1])))
    name = " ".join(re.sub(r'[<>:"|?*]', "_", name).split()).strip(". ")
    suffix = PurePosixPath(name).suffix[:20]
    return (name if len(name) <= 150 else name[: 150 - len(suffix)] + suffix) or "file"


class CappedHandler(FileUploadHandler):
    """First in FILE_UPLOAD_HANDLERS, it keeps a file past the limit off the disk, and the rest of its form whole."""

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes | None:
        return raw_data if start + len(raw_data) <= conf.limits().upload_bytes else None

    def file_complete(self, file_size: int) -> "UploadedFile[bytes] | None":
        return (
            UploadedFile(BytesIO(), self.file_name, size=file_size) if file_size > conf.limits().upload_bytes else None
        )
