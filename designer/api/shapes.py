"""What the definition routes take and give. The functions build the JSON; the serializers describe it to OpenAPI."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from rest_framework import serializers

from workflows.api.inputs import Input, Key, Object, Text
from workflows.api.serializers import Shape
from workflows.core.language import Finding
from workflows.definitions import access, keys, starter
from workflows.definitions.models import Definition, State, Version


def _xml(**options: Any) -> serializers.CharField:
    # Trimming would move the lines that findings name, and change the hash.
    return serializers.CharField(trim_whitespace=False, allow_blank=True, **options)


class DetailsInput(Input):
    name = Text()
    slug = Text()
    label = Text()  # type: ignore[assignment]
    entity_type = Text()
    category = Text()


class NewDefinitionInput(DetailsInput):
    xml = _xml(required=False, allow_null=True, help_text="The first draft. The details default to what it says.")
    notes = Text()
    publish = serializers.BooleanField(default=False)


class ChangeDefinitionInput(DetailsInput):
    is_active = serializers.BooleanField(required=False)


class BaseHashInput(Input):
    base_hash = Text(help_text="The `hash` that you loaded. If it is no longer the latest, the answer is 409 `stale`.")


class SaveInput(BaseHashInput):
    xml = _xml()
    notes = Text()
    publish = serializers.BooleanField(default=False)


class RestoreInput(BaseHashInput):
    publish = serializers.BooleanField(default=False)


class ValidateInput(Input):
    xml = _xml()
    workflow = Key(required=False, allow_null=True, help_text="The definition that the XML is meant for, if it exists.")


class FindingSerializer(Shape):
    line = serializers.IntegerField()
    level = serializers.CharField(help_text="`error`, which stops publishing, or `warning`.")
    message = serializers.CharField()
    node = serializers.CharField(allow_blank=True, help_text="A node's key; for a transition, the node that it leaves.")
    transition = serializers.IntegerField(allow_null=True, help_text="Its position in the document, from 0.")
    example = Object(help_text="A script that shows it in the simulator.")


class ValidationSerializer(Shape):
    valid = serializers.BooleanField()
    findings = FindingSerializer(many=True)


class VersionSerializer(Shape):
    number = serializers.IntegerField()
    hash = serializers.CharField()
    notes = serializers.CharField(allow_blank=True)
    author = serializers.CharField(allow_null=True, help_text="A username; null for a command or host code.")
    created_at = serializers.DateTimeField()
    published_at = serializers.DateTimeField(allow_null=True)
    is_live = serializers.BooleanField()
    is_draft = serializers.BooleanField()


class VersionXmlSerializer(VersionSerializer):
    xml = serializers.CharField(allow_blank=True)


class DefinitionSummarySerializer(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField()
    slug = serializers.CharField()
    label = serializers.CharField(allow_blank=True)  # type: ignore[assignment]
    entity_type = serializers.CharField(allow_blank=True)
    category = serializers.CharField(allow_blank=True)
    company = serializers.CharField(help_text="The company's slug.")
    is_active = serializers.BooleanField()
    state = serializers.ChoiceField(State.values)


class DefinitionSerializer(DefinitionSummarySerializer):
    xml = serializers.CharField(allow_blank=True, help_text="The draft, else the live version, else one to begin with.")
    hash = serializers.CharField(allow_blank=True, help_text="Send it as `base_hash`. Empty before the first version.")
    draft = VersionSerializer(allow_null=True)
    live = VersionSerializer(allow_null=True)
    findings = FindingSerializer(many=True)
    rights = serializers.ListField(child=serializers.CharField(), help_text="The caller's, such as `change`.")


class SavedDefinitionSerializer(DefinitionSerializer):
    changed = serializers.BooleanField(help_text="False when there was nothing new to save or publish.")


def findings_json(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    return [asdict(finding) for finding in findings]


def version_json(definition: Definition, version: Version) -> dict[str, Any]:
    return {
        "number": version.number,
        "hash": version.hash,
        "notes": version.notes,
        "author": version.author_name or None,
        "created_at": version.created_at,
        "published_at": version.published_at,
        "is_live": version.pk == definition.live_id,
        "is_draft": version.pk == definition.draft_id,
    }


def summary_json(definition: Definition) -> dict[str, Any]:
    return {
        "id": definition.pk,
        **{name: getattr(definition, name) for name in keys.DETAILS},
        "company": definition.company.slug,
        "is_active": definition.is_active,
        "state": definition.state.value,
    }


def definition_json(definition: Definition, findings: Iterable[Finding], user: Any) -> dict[str, Any]:
    head, draft, live = definition.head, definition.draft, definition.live
    return summary_json(definition) | {
        "xml": starter.xml_to_edit(definition),
        "hash": head.hash if head else "",
        "draft": draft and version_json(definition, draft),
        "live": live and version_json(definition, live),
        "findings": findings_json(findings),
        "rights": sorted(right.verb for right in access.held(user, definition)),
    }
