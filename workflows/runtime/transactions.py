"""Transactions in which a refusal always means that nothing was committed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import IntegrityError, connection, transaction

from workflows.runtime import sql_values

logger = logging.getLogger(__name__)

_ours = ContextVar("ours", default=False)


@contextmanager
def final() -> Iterator[None]:
    """`transaction.atomic`, but an `on_commit` callback that fails is only logged: the call has been done by then."""
    committed: list[bool] = []
    try:
        with transaction.atomic():
            transaction.on_commit(lambda: committed.append(True))
            yield
    except Exception:
        if not committed:
            raise
        logger.exception("A callback failed after the commit")


@contextmanager
def around_calls() -> Iterator[None]:
    """For Signoff's own pages and routes. A foreign key that is found broken only at the commit is a refusal too."""
    committing, outermost = False, connection.get_autocommit()
    try:
        with final():
            token = _ours.set(outermost or _ours.get())
            try:
                yield
            finally:
                _ours.reset(token)
            committing = True
    except IntegrityError as error:
        if committing:
            raise sql_values.failure(error) from error
        raise


def check_deferred() -> None:
    """Within `around_calls`, raises now what the commit would, so that only the call at fault is refused.

    Not in a host's transaction, which may yet mend its own keys. Nor on SQLite, which would read whole tables.
    """
    if _ours.get() and connection.vendor == "postgresql":
        connection.check_constraints()
