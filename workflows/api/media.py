"""JSON in and out, with exact decimals."""

from collections.abc import Iterable, Mapping
from typing import IO, Any

import msgspec
from django.utils.functional import Promise
from django.utils.translation import gettext as _
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from workflows.core import jsontext
from workflows.core.errors import Refused


def _text(value: Any) -> str:
    """Django's lazy and marked-safe text."""
    if not isinstance(value, str | Promise):
        raise NotImplementedError(f"{type(value).__name__} is not JSON data")
    return str.__str__(str(value))


encode = msgspec.json.Encoder(decimal_format="number", enc_hook=_text).encode


class ExactJsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            return jsontext.loads(stream.read())
        except RecursionError:
            raise Refused("too_large", _("The body is nested too deeply.")) from None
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
