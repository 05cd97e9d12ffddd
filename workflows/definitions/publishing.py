"""Making, saving and publishing definitions. `user` is None for a command or host code, which may do everything.

Each service is one transaction, and leaves the `definition` that it was given up to date. XML is compiled before
the transaction begins, since a large definition takes long and SQLite has one lock for all writers.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows import conf
from workflows.audit import changes
from workflows.core.errors import Refused
from workflows.core.language import Compiled, Finding, document
from workflows.definitions import access, checking, data_access, grants, keys, starter, starts
from workflows.definitions.access import Right
from workflows.definitions.graphs import graph_of, live_graph
from workflows.definitions.models import Definition, Version
from workflows.directory.models import Company
from workflows.directory.names import storable


@dataclass(frozen=True, slots=True)
class Saved:
    version: Version
    findings: tuple[Finding, ...]
    # False when there was nothing new to save or publish.
    changed: bool


def hash_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def find(*, key: str | int, user: Any, company: Company | None = None) -> Definition:
    """By id, name or slug, among those that the user may know of. Check the right that you need on the result."""
    known = Definition.objects.all() if user is None else access.visible(user)
    text = str(key)
    named = known.filter(keys.named(text)) if storable(text) else known.none()
    found = list((named.filter(company=company) if company else named).select_related("company")[:2])
    if len(found) > 1:
        raise Refused("ambiguous", _("Several companies have a workflow %(key)r. Name the company.") % {"key": text})
    if not found:
        raise Refused("not_found", _("There is no workflow %(key)r.") % {"key": text[:200]})
    return found[0]


def require_trial(user: Any, definition: Definition, xml: Any) -> None:
    """A reader may try what is saved. XML of their own could read any of the company's lookup tables and people."""
    access.require(user, definition, *access.READING)
    if user is None or not isinstance(xml, str | bytes):
        return
    text = document.to_text(xml)
    if text != starter.xml_to_edit(definition) and not definition.versions.filter(hash=hash_of(text)).exists():
        access.require_author(user, definition.company)


def validate(*, xml: str | bytes, company: Company, user: Any = None, definition: Definition | None = None) -> Compiled:
    """Every finding, those that need the database included. With `definition`, also whether the XML fits that one."""
    if definition:
        require_trial(user, definition, xml)
    else:
        access.require_author(user, company)
    return checking.in_company(checking.compile_source(xml), company.pk, definition)


def create(
    *,
    company: Company,
    user: Any,
    xml: str | bytes | None = None,
    notes: str = "",
    publish: bool = False,
    **details: str,
) -> Definition:
    """`details` are name, slug, label, entity_type and category. With `xml`, they default to what it says."""
    if not access.may_add(user, company):
        raise Refused("forbidden", _("You need the permission to add a workflow."))
    if compiled := None if xml is None else _compile(xml, notes):
        if not (compiled.name or details.get("name")):
            raise compiled.refusal()
        given = {field: value for field, value in details.items() if value != ""}
        details = {field: getattr(compiled, field) for field in keys.DETAILS} | given
    name = details.get("name", "")
    slug = details.get("slug") or (keys.slug_of(name) if isinstance(name, str) else "")
    with transaction.atomic():
        _lock_keys(company.pk)
        definition = Definition(company=company)
        _assign(definition, details | {"name": name, "slug": slug})
        definition.save()
        _record("definition_created", definition, user, name=definition.name)
        if user is not None and not user.is_superuser:
            grants.give_to_author(definition, user)
        if publish:
            access.require(user, definition, Right.PUBLISH)
            if compiled is None:
                raise _invalid({"xml": _("There is nothing to publish. Give the XML.")})
        if compiled:
            _store(definition, compiled, user, notes, publish, None)
    return definition


def update(*, definition: Definition, user: Any, is_active: bool | None = None, **details: str) -> Definition:
    """Changes the details that the live XML leaves open, and switches starting on or off."""
    with _locked(definition):
        access.require(user, definition, Right.CHANGE, Right.PUBLISH)
        new = {field: value for field, value in details.items() if value != getattr(definition, field, None)}
        if new:
            access.require(user, definition, Right.CHANGE)
            stated = live_graph(definition)
            if fixed := [field for field in keys.DETAILS if field in new and stated and getattr(stated, field)]:
                message = _("The published XML sets the %(field)s, so it cannot be changed here.")
                raise _invalid({field: message % {"field": field.replace("_", " ")} for field in fixed})
            old = {field: getattr(definition, field, None) for field in new}
            _assign(definition, new)
            definition.save()
            _record("definition_changed", definition, user, old=old, new=new)
        if is_active is not None and is_active is not definition.is_active:
            access.require(user, definition, Right.PUBLISH)
            if not isinstance(is_active, bool):
                raise _invalid({"is_active": _("is_active must be true or false.")})
            definition.is_active = is_active
            definition.save()
            if is_active and (live := definition.live):
                starts.follow(definition, graph_of(live.pk, live.hash))
            else:
                starts.stop(definition)
            _record("definition_activated" if is_active else "definition_deactivated", definition, user)
    return definition


def save(
    *,
    definition: Definition,
    xml: str | bytes,
    user: Any,
    notes: str = "",
    publish: bool = False,
    base_hash: str | None = None,
) -> Saved:
    """Makes the XML the draft, errors or not, or the live version. A refused publish saves nothing.

    `base_hash` is the hash of the version that was edited ("" for none). None saves over whatever is there.
    """
    access.require(user, definition, Right.CHANGE)
    if publish:
        access.require(user, definition, Right.PUBLISH)
    compiled = _compile(xml, notes)
    with _locked(definition):
        return _store(definition, compiled, user, notes, publish, base_hash)


def publish(*, definition: Definition, user: Any, base_hash: str | None = None) -> Saved:
    """Makes the draft live. Give the hash of the draft that was reviewed, lest a later one be published unseen."""
    access.require(user, definition, Right.PUBLISH)
    _refresh(definition, Definition.objects.all())
    _check_base(definition, base_hash)
    if (head := definition.head) is None:
        raise Refused("conflict", _("There is nothing to publish. Save a draft first."))
    compiled = _compile(head.xml)
    with _locked(definition):
        return _store(definition, compiled, user, "", True, head.hash)


def restore(
    *, definition: Definition, version: Version, user: Any, publish: bool = False, base_hash: str | None = None
) -> Saved:
    """Saves an earlier version's XML under a new number."""
    if version.definition_id != definition.pk:
        raise Refused("not_found", _("The workflow has no such version."))
    notes = _("Restored from version %(number)s.") % {"number": version.number}
    return save(definition=definition, xml=version.xml, notes=notes, publish=publish, base_hash=base_hash, user=user)


def discard(*, definition: Definition, user: Any, base_hash: str | None = None) -> None:
    """Goes back to the live version. The draft stays in the history."""
    with _locked(definition):
        access.require(user, definition, Right.CHANGE)
        _check_base(definition, base_hash)
        if definition.live is None:
            raise Refused("conflict", _("The workflow has no live version to go back to."))
        if draft := definition.draft:
            definition.draft = None
            definition.save()
            _record("definition_draft_discarded", definition, user, number=draft.number, hash=draft.hash)


def delete(*, definition: Definition, user: Any) -> None:
    """Deletes a definition that has no version yet."""
    with _locked(definition):
        access.require(user, definition, Right.CHANGE)
        if definition.head:
            raise Refused("conflict", _("A workflow with a history cannot be deleted. Deactivate it."))
        _record("definition_deleted", definition, user, name=definition.name)
        definition.delete()


def _compile(xml: Any, notes: Any = "") -> Compiled:
    _check_notes(notes)
    compiled = checking.compile_source(xml)
    if compiled.too_large:
        raise compiled.refusal()
    return compiled


def _store(
    definition: Definition, compiled: Compiled, user: Any, notes: str, publish: bool, base_hash: str | None
) -> Saved:
    compiled = checking.in_company(compiled, definition.company_id, definition)
    version, digest = definition.head, hash_of(compiled.text)
    changed = version is None or version.hash != digest
    if version is None or changed:
        _check_base(definition, base_hash)
        version = definition.draft = Version.objects.create(
            definition=definition,
            number=(definition.versions.aggregate(last=Max("number"))["last"] or 0) + 1,
            hash=digest,
            xml=compiled.text,
            notes=notes,
            author=user,
            author_name=user.get_username()[:200] if user else "",
        )
        definition.save()
    if publish and definition.draft:
        _make_live(definition, version, compiled, user)
        changed = True
    return Saved(version, compiled.findings, changed)


def _make_live(definition: Definition, version: Version, compiled: Compiled, user: Any) -> None:
    if compiled.graph is None:
        raise compiled.refusal()
    new_data_access = data_access.is_new(definition, compiled)
    if new_data_access and user is not None and not access.may(user, Right.PUBLISH_SQL, definition.pk):
        message = _("This version has new or changed SQL or a binding, which needs the publish_sql permission.")
        raise Refused("forbidden", message)
    _assign(definition, _details(definition, compiled))
    version.published_at = timezone.now()
    definition.versions.filter(pk=version.pk).update(published_at=version.published_at)
    replaced = definition.live.hash if definition.live else None
    definition.live, definition.draft = version, None
    definition.save()
    starts.follow(definition, compiled.graph)
    detail = {"number": version.number, "hash": version.hash, "replaced": replaced, "new_data_access": new_data_access}
    _record("definition_published", definition, user, **detail)


def _details(definition: Definition, compiled: Compiled) -> dict[str, str]:
    """What the XML states, or has ceased to state. A detail that it never stated stays as it was entered."""
    before = live_graph(definition)
    stated = {field: getattr(compiled, field) for field in keys.DETAILS}
    details = {field: value for field, value in stated.items() if value or getattr(before, field, "")}
    if details.get("slug") == "":
        details["slug"] = keys.slug_of(definition.name)
    return details


def _lock_keys(company_id: int) -> None:
    """A name may not be another definition's slug, which no constraint can say. Rows that refer to it do not wait."""
    list(Company.objects.select_for_update(no_key=True).filter(pk=company_id).values_list("pk"))


@contextmanager
def _locked(definition: Definition) -> Iterator[None]:
    before = dict(definition.__dict__)
    try:
        with transaction.atomic():
            _lock_keys(definition.company_id)
            _refresh(definition, Definition.objects.select_for_update(no_key=True))
            yield
    except Refused:
        # The object must not go on showing what was rolled back.
        definition.__dict__.update(before)
        definition._state.fields_cache.clear()
        raise


def _refresh(definition: Definition, rows: QuerySet[Definition]) -> None:
    try:
        definition.refresh_from_db(from_queryset=rows)
    except Definition.DoesNotExist:
        raise Refused("not_found", _("There is no such workflow.")) from None


def _assign(definition: Definition, details: dict[str, Any]) -> None:
    unknown = {
        field: _("A workflow has no %(field)r.") % {"field": field} for field in details if field not in keys.DETAILS
    }
    details = {field: value.strip() if isinstance(value, str) else value for field, value in details.items()}
    if problems := unknown or keys.problems(definition, details):
        raise _invalid(problems)
    for field, value in details.items():
        setattr(definition, field, value)


def _check_notes(notes: Any) -> None:
    most = conf.limits().comment_length
    if not isinstance(notes, str) or not storable(notes):
        raise _invalid({"notes": _("The notes must be text.")})
    if len(notes) > most:
        raise Refused("too_large", _("The notes are over the limit of %(most)s characters.") % {"most": most})


def _check_base(definition: Definition, base_hash: str | None) -> None:
    head = definition.head
    if base_hash is None or base_hash == (head.hash if head else ""):
        return
    if head is None:
        raise Refused("stale", _("The workflow has no version yet. Save without a base hash."), hash="")
    message = _("The workflow has changed since you began: it is now at version %(number)s, saved by %(author)s.")
    raise Refused(
        "stale",
        message % {"author": head.author_name or _("a command"), "number": head.number},
        hash=head.hash,
        number=head.number,
        author=head.author_name or None,
        notes=head.notes,
        created_at=head.created_at.isoformat(),
    )


def _invalid(problems: dict[str, str]) -> Refused:
    return Refused("invalid", next(iter(problems.values())), errors=problems)


def _record(type: str, definition: Definition, user: Any, **detail: Any) -> None:
    changes.record(type, definition.subject, company_id=definition.company_id, user=user, **detail)
