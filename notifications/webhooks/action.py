"""The Webhook action."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from notifications.models import WebhookCall
from notifications.webhooks import addresses, calls, client, credentials
from notifications.webhooks.client import Reply
from notifications.webhooks.credentials import Credentials
from workflows.core import jsontext, templates
from workflows.core.actions import WEBHOOK, Payload
from workflows.core.templates import Escape, TemplateError
from workflows.jobs.registry import Passing, Permanent
from workflows.runtime.actions import ActionCall, register

TRIES = 8

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
ESCAPES = {"json": Escape.JSON, "x-www-form-urlencoded": Escape.FORM, "xml": Escape.HTML, "html": Escape.HTML}
_EXCERPT = 1000
_NOT_JSON = (ValueError, ArithmeticError, RecursionError)


def _method(payload: Payload) -> str:
    return payload.get("Method").upper() or "POST"


def _check(payload: Payload) -> Iterator[tuple[Payload, str]]:
    for element in payload.children:
        try:
            if element.tag == "Header" and element.attributes.get("Name"):
                client.check_header_name(element.attributes["Name"])
            elif element.tag == "Method" and _method(payload) not in _METHODS:
                raise ValueError(_("The method must be one of %s.") % ", ".join(_METHODS))
            elif element.tag == "Url" and element.text:
                _check_url(element.text)
        except ValueError as error:
            yield element, str(error)


def _check_url(source: str) -> None:
    try:
        template = templates.parse(source)
    except TemplateError:
        return  # The check of all templates reports it.
    template.check(Escape.URL)
    written, tag, _rest = source.partition("{{")
    # A tag before the path can only be a block that chooses between hosts.
    if not tag or written.count("/") > 2:
        addresses.parse(written)


@register(replace(WEBHOOK, check=_check), lane="webhooks", tries=TRIES)
def webhook(call: ActionCall) -> Any:
    payload, company = call.payload, call.origin.company_id
    url = call.render(payload.get("Url"), Escape.URL).strip()
    headers = {h.attributes["Name"].lower(): call.render(h.text, Escape.HEADER) for h in payload.all("Header")}
    body = _body(call, headers)
    target, method = calls.target_of(url), _method(payload)
    # Header values stay out: an author may have passed a token on from an earlier step.
    call.input |= {"method": method, "url": url, "headers": list(headers), "body": body[:_EXCERPT]}
    record = WebhookCall(
        id=call.id, company_id=company, instance_id=call.origin.id, source=call.node, method=method, url=url
    )
    with calls.recording(record, last_try=call.attempt >= TRIES):
        login = credentials.for_call(company, payload.get("Connection"), target)
        reply = calls.send(record, headers | login.headers, body, login.key)
        if not reply.ok:
            message = f"{calls.answered(reply)} {_excerpt(reply, login)}".strip()
            raise Passing(message, reply.retry_after) if reply.may_pass else Permanent(message)
        if call.wants_result:
            return _value(reply, login, strict=True)
        return {"status": reply.status, "reply": _excerpt(reply, login)}


def _body(call: ActionCall, headers: dict[str, str]) -> str:
    """Renders the body as its Content-Type needs, and adds that header if the author left it out."""
    if not (source := call.payload.get("Body")):
        return ""
    usual = "application/json" if source.startswith(("{", "[")) else "text/plain; charset=utf-8"
    media = headers.setdefault("content-type", usual).partition(";")[0].strip().lower()
    escape = next((escape for ending, escape in ESCAPES.items() if media.endswith(ending)), Escape.TEXT)
    body = call.render(source, escape)
    if escape is Escape.JSON and not media.endswith("ndjson"):
        try:
            jsontext.loads(body)
        except _NOT_JSON as error:
            raise Permanent(_("The body is not JSON (%s). Correct it, or set a Content-Type header.") % error) from None
    return body


def _value(reply: Reply, login: Credentials, *, strict: bool = False) -> Any:
    """The reply's JSON value, or else its text. With `strict`, one that claims to be JSON has to be."""
    # NULs go first: removed any later, they could close up into a secret.
    text = reply.body.decode("utf-8-sig", "replace").replace("\0", "")
    try:
        return login.scrub(jsontext.loads(text)) if text.strip() else None
    except _NOT_JSON:
        if strict and reply.headers.get_content_subtype().endswith("json"):
            raise Permanent(_("The reply is not valid JSON, so it cannot be saved.")) from None
        return login.scrub(text)


def _excerpt(reply: Reply, login: Credentials) -> str:
    value = _value(reply, login)
    text = value if isinstance(value, str) else "" if value is None else jsontext.dumps(value)
    return text[:_EXCERPT].replace("\0", "\ufffd")
