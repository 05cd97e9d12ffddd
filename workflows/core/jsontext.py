"""JSON in which numbers stay exact: a fraction is read as a Decimal, and a Decimal is written as a number."""

from decimal import Decimal
from typing import Any

import msgspec

encode = msgspec.json.Encoder(decimal_format="number").encode
loads = msgspec.json.Decoder(float_hook=Decimal).decode


def dumps(value: Any) -> str:
    return encode(value).decode()
