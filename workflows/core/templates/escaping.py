"""Joins the author's text and the printed values so that, at the destination, a value is never more than a value."""

import re
from collections.abc import Callable, Iterator
from enum import StrEnum
from itertools import islice
from urllib.parse import quote, quote_plus, unquote

from workflows.core import recipients
from workflows.core.characters import CONTROLS
from workflows.core.graph import RecipientType
from workflows.core.i18n import gettext as _
from workflows.core.templates.data import LISTS, JsonText, as_json, as_text
from workflows.core.templates.markup import fill_html
from workflows.core.templates.skeleton import HOLE, Printed, fill
from workflows.core.templates.tree import TemplateError


class Escape(StrEnum):
    """Where the rendered text goes."""

    TEXT = "text"
    HTML = "html"
    HEADER = "header"
    ADDRESS = "address"
    URL = "url"
    FORM = "form"
    JSON = "json"


_NAMED = re.compile(r"(?:role|user)\s*:\s*", re.IGNORECASE)
_ORIGIN = re.compile(r"[^/?#]*+//[^/?#]*+")
_JSON_PART = re.compile(rf'"(?:[^"\\]|\\.)*+"?|{HOLE}', re.DOTALL)
_JSON_ESCAPE = re.compile(rf"(\\(?:u[0-9A-Fa-f]{{0,3}})?{HOLE})|\\.", re.DOTALL)


def join(pieces: list[str | Printed], escape: Escape) -> str:
    if escape is Escape.HTML:
        pieces = [p.text.replace(HOLE, "") if isinstance(p, Printed) and p.raw else p for p in pieces]
    skeleton = "".join(piece if isinstance(piece, str) else HOLE for piece in pieces)
    return _DESTINATIONS[escape](skeleton, (piece for piece in pieces if isinstance(piece, Printed)))


def check_origin(skeleton: str) -> None:
    if (origin := _ORIGIN.match(skeleton)) and HOLE in origin[0]:
        raise TemplateError(_("A value cannot stand in a URL's scheme, host or port. Write them out."))


def _text(skeleton: str, values: Iterator[Printed]) -> str:
    return fill(skeleton, values, str)


def _header(skeleton: str, values: Iterator[Printed]) -> str:
    return CONTROLS.sub(" ", _text(skeleton, values)).strip()


def _addresses(skeleton: str, values: Iterator[Printed]) -> str:
    tokens = (token.strip() for token in re.split(r"[,;\r\n]", skeleton))
    return ", ".join(recipient for token in tokens if token for recipient in _recipients(token, values))


def _recipients(token: str, values: Iterator[Printed]) -> list[str]:
    """What one authored token stands for. A bad value is left out, so that it cannot stop the mail to the others."""
    if HOLE not in token:
        return [token]
    own = list(islice(values, token.count(HOLE)))
    prefix = named[0] if (named := _NAMED.match(token)) else ""
    token = token.removeprefix(prefix)
    if not prefix and "<" in token and token.endswith(">"):
        label, _bracket, token = token[:-1].rpartition("<")
        own = own[label.count(HOLE) :]
    if token == HOLE and isinstance(own[0].value, LISTS):
        candidates = [as_text(item).strip() for item in own[0].value]
    else:
        candidates = [_text(token, iter(own)).strip()]
    return [prefix + each for each in candidates if _is_one_recipient(prefix, each)]


def _is_one_recipient(prefix: str, text: str) -> bool:
    if "," in text or ";" in text:
        return False
    try:
        return any(prefix or found.type is RecipientType.ADDRESS for found in recipients.parse(prefix + text))
    except ValueError:
        return False


def _percent(text: str) -> str:
    return quote(text, safe="")


def _url(skeleton: str, values: Iterator[Printed]) -> str:
    check_origin(skeleton)
    path = re.split(r"[?#]", skeleton, maxsplit=1)[0]
    segments = []
    for segment in path.split("/"):
        segments.append(fill(segment, values, _percent))
        # Clients and servers resolve these even when they are percent-encoded: DELETE /accounts/{{id}} would hit
        # the whole collection or its parent.
        if HOLE in segment and unquote(segments[-1]).strip() in ("", ".", ".."):
            raise TemplateError(_("A value in a URL's path cannot be empty, “.” or “..”."))
    return "/".join(segments) + fill(skeleton[len(path) :], values, _percent)


def _json(skeleton: str, values: Iterator[Printed]) -> str:
    def part(found: re.Match[str]) -> str:
        if found[0] == HOLE:
            value = next(values).value
            return value if isinstance(value, JsonText) else as_json(value)
        # A backslash just before a value is made literal, or it would undo the value's own escaping.
        literal = _JSON_ESCAPE.sub(lambda escape: "\\" + escape[0] if escape[1] else escape[0], found[0])
        return fill(literal, values, lambda text: as_json(text)[1:-1])

    return _JSON_PART.sub(part, skeleton)


_DESTINATIONS: dict[Escape, Callable[[str, Iterator[Printed]], str]] = {
    Escape.TEXT: _text,
    Escape.HTML: fill_html,
    Escape.HEADER: _header,
    Escape.ADDRESS: _addresses,
    Escape.URL: _url,
    Escape.FORM: lambda skeleton, values: fill(skeleton, values, quote_plus),
    Escape.JSON: _json,
}
