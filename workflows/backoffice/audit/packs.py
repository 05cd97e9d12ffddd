"""An instance's evidence as a signed ZIP file, and checking one without a database."""

import io
import zipfile
import zlib
from base64 import b64decode, b64encode
from pathlib import Path
from typing import Any

import msgspec
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows.audit import checkpoints, keys
from workflows.backoffice.audit.evidence import Decision, Evidence
from workflows.core import jsontext
from workflows.core.errors import Refused

DOCUMENT, SIGNATURE, PUBLIC_KEY = "evidence.json", "evidence.sig", "public-key.pem"
_LARGEST = 256 << 20


def _decision(decision: Decision) -> dict[str, Any]:
    event = decision.event
    return {
        "seq": event.seq,
        "at": event.at,
        "type": event.type,
        "node": event.node,
        "by": event.data.get("user") if event.type == "carried_over" else event.actor,
        "on_behalf_of": event.data.get("on_behalf_of"),
        "role": event.data.get("role"),
        "override": event.data.get("override", False),
        "decision": event.decision or event.data.get("label"),
        "comment": event.comment,
        "version_hash": decision.version.hash,
        "values": decision.values,
        "edits": decision.edits,
    }


def build(evidence: Evidence) -> bytes:
    instance, public = evidence.instance, keys.private().public_key()
    sources = {f"workflow-v{version.number}.xml": version.xml for version in evidence.versions}
    document = keys.statement(
        "evidence",
        format=1,
        made_at=timezone.now(),
        instance=instance.pk,
        company=instance.company.slug,
        workflow=instance.definition.name,
        version_hash=instance.version_hash,
        entity_type=instance.entity_type,
        entity_id=instance.entity_id,
        faults=evidence.faults,
        entries_in_checkpoints=evidence.signed,
        erasures=[{"at": change.at, "type": change.type, "change": change.pk} for change in evidence.erasures],
        decisions=[_decision(decision) for decision in evidence.decisions],
        values=evidence.values,
        sources={name: checkpoints.digest(xml) for name, xml in sources.items()},
        files=list(evidence.files.values("id", "name", "size", "sha256")),
        events=evidence.events,
        # Not the personal parts: they also hold what the engine read about other people.
        entries=[{"number": entry.number, "body": entry.body, "hash": entry.hash} for entry in evidence.entries],
    )
    document = msgspec.json.format(document)
    members = {DOCUMENT: document, SIGNATURE: b64decode(keys.sign(document)), PUBLIC_KEY: keys.pem(public)}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as pack:
        for name, member in (members | {name: xml.encode() for name, xml in sources.items()}).items():
            pack.writestr(name, member)
    return content.getvalue()


def _members(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as pack:
            listed = pack.infolist()
            if sum(member.file_size for member in listed) > _LARGEST:
                raise Refused("too_large", _("The pack holds more than 256 MiB."))
            members = {member.filename: pack.read(member) for member in listed}
    except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise Refused(
            "invalid", _("%(path)s is not a readable ZIP file: %(error)s") % {"path": path, "error": error}
        ) from None
    if len(members) < len(listed):
        raise Refused("invalid", _("The pack holds two files of one name."))
    return members


def check(path: Path, trusted: keys.Keys) -> dict[str, Any]:
    """The pack's document, if the pack is just as one of these keys signed it."""
    members = _members(path)
    if absent := [name for name in (DOCUMENT, SIGNATURE) if name not in members]:
        raise Refused("invalid", _("This is not an evidence pack: it has no %s.") % absent[0])
    signature = b64encode(members[SIGNATURE]).decode()
    if not keys.signed(members[DOCUMENT], signature, trusted):
        raise Refused("invalid", _("%s has been altered, or was signed with another key.") % DOCUMENT)
    document: dict[str, Any] = jsontext.loads(members[DOCUMENT])
    if document["kind"] != "signoff.evidence":
        raise Refused("invalid", _("%s is signed, but is not evidence.") % DOCUMENT)
    for name, digest in document["sources"].items():
        if checkpoints.digest(members.get(name, b"")) != digest:
            raise Refused("invalid", _("%s is missing or has been altered.") % name)
    if added := sorted(members.keys() - {DOCUMENT, SIGNATURE, PUBLIC_KEY, *document["sources"]}):
        raise Refused("invalid", _("%r has been added to the pack, and is not signed.") % added[0])
    return document
