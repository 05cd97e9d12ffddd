"""JSON in and out, with exact decimals."""

import gc
import re
from collections.abc import Iterable, Mapping
from typing import IO, Any

import msgspec
from django.conf import settings
from django.utils.functional import Promise
from django.utils.translation import gettext as _
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from workflows import conf
from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.core.fields.normalising import too_deep
from workflows.core.limits import MIB

# A value of two bytes can take a hundred once it is read, so a body's size alone does not bound its memory.
_BYTES_FOR_A_VALUE = 16
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_uncollected = 0


def body_bytes() -> int:
    return getattr(settings, "SIGNOFF_API_BODY_BYTES", 8 * MIB)


def _make_room(body: bytes) -> None:
    global _uncollected
    most = body_bytes() // _BYTES_FOR_A_VALUE
    values = sum(map(body.count, b",[{"))
    if values > most and (values := sum(map(_STRING.sub(b"", body).count, b",[{"))) > most:
        message = _("The body holds more than the limit of %(most)d values. A context may have %(bytes)d bytes.")
        raise Refused("too_large", message % {"most": most, "bytes": conf.limits().context_bytes})
    # An answered request lies in reference cycles with its data, and Python does not count numbers toward a collection.
    _uncollected += values
    if _uncollected > most:
        _uncollected = values
        gc.collect()


def _text(value: Any) -> str:
    """Django's lazy and marked-safe text."""
    if not isinstance(value, str | Promise):
        raise NotImplementedError(f"{type(value).__name__} is not JSON data")
    return str.__str__(str(value))


encode = msgspec.json.Encoder(decimal_format="number", enc_hook=_text).encode


class ExactJsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        _make_room(body := stream.read())
        try:
            return jsontext.loads(body)
        except RecursionError:
            raise too_deep(conf.limits()) from None
        except ArithmeticError:
            raise Refused("invalid", _("The body holds a number that is out of range.")) from None
        except ValueError as error:
            raise Refused("invalid", _("The body is not valid JSON: %s") % error) from None


class ExactJsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, media_type: str | None = None, context: Mapping[str, Any] | None = None) -> bytes:
        return b"" if data is None else encode(data)


class Negotiation(DefaultContentNegotiation):
    """A route has one format, whatever Accept says."""

    def select_renderer(self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: Any = None) -> Any:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
