"""JSON in which numbers stay exact: a fraction is read as a Decimal, and a Decimal is written as a number."""

from decimal import Decimal
from typing import Any

import msgspec

from workflows.core.i18n import gettext as _

encode = msgspec.json.Encoder(decimal_format="number").encode
_decode = msgspec.json.Decoder(float_hook=Decimal).decode


def loads(text: str | bytes) -> Any:
    try:
        return _decode(text)
    except RecursionError:
        raise RecursionError(_("The data is nested deeper than the limit (context_depth)")) from None


def dumps(value: Any) -> str:
    return encode(value).decode()
