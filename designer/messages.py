"""An action's texts, rendered over sample values as the action itself would render them. Nothing is sent."""

from collections.abc import Mapping
from typing import Any

from django.utils import timezone

from notifications.mail import action as mail
from notifications.webhooks import action as webhooks
from workflows import conf
from workflows.core import actions, templates
from workflows.core.actions import Content, Payload
from workflows.core.templates import Escape, TemplateError
from workflows.definitions.models import Definition
from workflows.runtime import links
from workflows.runtime.callers import display_name

_SAMPLE_ID = "00000000-0000-7000-8000-000000000000"
_FIXED = {
    ("SendEmail", "Subject"): Escape.HEADER,
    ("Webhook", "Url"): Escape.URL,
    ("Webhook", "Header"): Escape.HEADER,
}


def sample_built_ins(definition: Definition, user: Any) -> dict[str, Any]:
    """As if the author had started the request and acted on it."""
    return {
        "InstanceId": _SAMPLE_ID,
        "InstanceUrl": links.instance_url(_SAMPLE_ID),
        "EntityType": definition.entity_type,
        "Today": timezone.localdate().isoformat(),
        "IsRetry": False,
        **dict.fromkeys(["EntityId", "RecordId"], "42"),
        **dict.fromkeys(["CompanyId", "SessionCompanyId"], definition.company_id),
        **dict.fromkeys(["InitiatorId", "SessionUserId"], str(user.pk)),
        **dict.fromkeys(["InitiatorName", "ActorName"], display_name(user)),
    }


def _escape(action: str, part: Payload, payload: Payload) -> Escape:
    if (action, part.tag) == ("SendEmail", "MailBody") and mail.MARKUP.search(part.text):
        return Escape.HTML
    if (action, part.tag) == ("Webhook", "Body"):
        types = (h.text for h in payload.all("Header") if h.attributes.get("Name", "").lower() == "content-type")
        media = next(types, "json" if part.text.startswith(("{", "[")) else "").partition(";")[0].strip().lower()
        return next((escape for ending, escape in webhooks.ESCAPES.items() if media.endswith(ending)), Escape.TEXT)
    return _FIXED.get((action, part.tag), Escape.TEXT)


def render(action: actions.ActionType, payload: Payload, variables: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each template in the payload, with its text or with why it has none."""
    declared = {part.tag: part for part in action.parts or ()}
    sources = [(payload.tag, action.content, payload.text, Escape.TEXT)]
    for child in payload.children:
        if part := declared.get(child.tag):
            name = child.attributes.get("Name") or child.tag
            escape = Escape.ADDRESS if part.content is Content.RECIPIENTS else _escape(action.name, child, payload)
            sources.append((name, part.content, child.text, escape))
            sources += [
                (name, kind, child.attributes.get(key, ""), Escape.TEXT) for key, kind in part.attributes.items()
            ]
    rendered, room = [], conf.limits().rendered_bytes
    for name, content, source, escape in sources:
        if source and content in (Content.TEMPLATE, Content.RECIPIENTS):
            try:
                text, error = templates.parse(source).render(variables, escape, room), ""
            except TemplateError as problem:
                text, error = "", str(problem)
            room -= len(text.encode())
            rendered.append({"name": name, "text": text, "html": escape is Escape.HTML, "error": error})
    return rendered
