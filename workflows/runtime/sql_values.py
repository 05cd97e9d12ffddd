"""Context values as SQL parameters, and the database's errors as refusals."""

import re
import sqlite3
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

import psycopg
from django.db import Error, OperationalError, connection
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows.core import jsontext
from workflows.core.errors import Refused

# What a statement can raise, be it for its text or for a value that the driver cannot send or read.
FAILURES = (Error, psycopg.Error, sqlite3.Error, ValueError, TypeError, ArithmeticError, RecursionError)

_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d")
_OUTAGES = ("08", "40", "53", "57P")
_INTEGERS = range(-(2**63), 2**63)


def failure(error: BaseException) -> Refused:
    """Gives the first line only: PostgreSQL's further lines quote the statement and whole rows."""
    cause = str(error).strip().partition("\n")[0][:300]
    return Refused("step_failed", _("The database refused the step: %(cause)s") % {"cause": cause})


def raise_outage(refusal: Refused) -> None:
    """A step is not at fault when the database has gone, is full or broke a deadlock: the same call may yet succeed."""
    cause: BaseException | None = refusal
    while cause := cause and cause.__cause__:
        # Without a state, the connection is lost.
        if isinstance(cause, psycopg.OperationalError) and (cause.sqlstate or "08").startswith(_OUTAGES):
            raise OperationalError(*cause.args) from cause


def for_postgresql(value: Any) -> Any:
    """Text goes untyped, so the server reads it as the type of the column that it meets."""
    return jsontext.dumps(value) if isinstance(value, (list, tuple, dict)) else value


def depends_on_column(value: Any) -> bool:
    """Whether `for_sqlite` can make use of the column's type."""
    if isinstance(value, str):
        return bool(_UUID.fullmatch(value) or _MOMENT.match(value))
    return isinstance(value, (Decimal, UUID)) or (isinstance(value, int) and value not in _INTEGERS)


def for_sqlite(value: Any, column_type: str = "") -> Any:
    """SQLite has no decimal, UUID or time type. This spells them as Django does for a column of the declared type."""
    if isinstance(value, UUID):
        value = str(value)
    if isinstance(value, str):
        if column_type == "char(32)" and _UUID.fullmatch(value):
            return UUID(value).hex
        if column_type in ("datetime", "timestamp") and _MOMENT.match(value):
            with suppress(ValueError):
                return for_sqlite(datetime.fromisoformat(value))
        return value
    if isinstance(value, Decimal) or (isinstance(value, int) and value not in _INTEGERS):
        return _number(Decimal(value), column_type)
    if isinstance(value, datetime):
        return str(timezone.make_naive(value, connection.timezone) if timezone.is_aware(value) else value)
    return value.isoformat() if isinstance(value, date) else for_postgresql(value)


def _number(value: Decimal, column_type: str) -> int | float | str:
    if "char" in column_type or "text" in column_type:
        return str(value)
    # As text it would sort above every number. 10.00 stays a fraction where it can, so that dividing does not round.
    nearest = float(value)
    whole = value.adjusted() < 19 and value == int(value) and int(value) in _INTEGERS
    return int(value) if whole and ("." not in str(value) or nearest != value) else nearest


def from_database(value: Any) -> Any:
    """A value that was read, with no binary float and no time without a zone."""
    if isinstance(value, float):
        return Decimal(repr(value))
    if isinstance(value, datetime) and timezone.is_naive(value):
        return timezone.make_aware(value, connection.timezone)
    return str(value) if isinstance(value, UUID) else value
