"""One command for many instances, in short transactions, so that people's calls get their turn in between."""

import logging
from collections.abc import Iterable
from typing import Any

from workflows.core.commands import Command
from workflows.core.errors import Refused
from workflows.runtime import execution
from workflows.runtime.execution import Order

logger = logging.getLogger(__name__)

_SIZE = 64


def apply_to(instance_ids: Iterable[Any], command: Command) -> None:
    """One instance that fails does not hold up the rest. The first error is raised at the end."""
    orders = [Order(str(key), command) for key in instance_ids]
    errors = [error for start in range(0, len(orders), _SIZE) for error in _attempt(orders[start : start + _SIZE])]
    if errors:
        raise errors[0]


def _attempt(orders: list[Order]) -> list[Exception]:
    try:
        return [result for result in execution.apply_many(orders, None) if isinstance(result, Refused)]
    except Exception as error:
        if len(orders) > 1:
            return [found for order in orders for found in _attempt([order])]
        logger.exception("%s failed on instance %s", type(orders[0].command).__name__, orders[0].instance_id)
        return [error]
