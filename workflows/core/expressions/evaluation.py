"""From an expression's tree to a closure. A value of the wrong shape raises Unanswerable; it is never just false."""

import decimal
import operator
from collections.abc import Callable, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from workflows.core.expressions import tree
from workflows.core.expressions.paths import Path, Unanswerable
from workflows.core.expressions.values import to_moment, to_number
from workflows.core.i18n import gettext as _

Variables = Mapping[str, Any]
Test = Callable[[Variables], bool]
Read = Callable[[Variables], Any]

_ORDER: Mapping[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NUMBERS = frozenset({int, Decimal, float})
_SHAPES = (list, dict)
# `+` would round to the precision of the thread's context, which a host may have set.
_add = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN).add


class Settled(dict[str, Any]):
    """Variables whose values no longer change, so that a Check on every row sums a list only once."""

    __slots__ = ("totals",)
    # By the aggregate and the id of its root's value.
    totals: dict[tuple[tree.Aggregate, int], Decimal | int | Unanswerable]


def compile_test(node: tree.Condition) -> Test:
    match node:
        case tree.And(conditions):
            return _until(False, conditions)
        case tree.Or(conditions):
            return _until(True, conditions)
        case tree.Not(condition):
            test = compile_test(condition)
            return lambda variables: not test(variables)
        case tree.IsNull(operand):
            read = operand.get if isinstance(operand, Path) else _reader(operand)
            return lambda variables: read(variables) is None
        case tree.Compare("==", left, right):
            return _one_of(left, (right,))
        case tree.In(operand, options):
            return _one_of(operand, options)
        case tree.Compare():
            return _ordered(node)
        case tree.Contains():
            return _contains(node)
        case tree.Truth(operand):
            return _truth(operand)


def _until(decisive: bool, conditions: tuple[tree.Condition, ...]) -> Test:
    tests = [compile_test(condition) for condition in conditions]

    def run(variables: Variables) -> bool:
        for test in tests:
            if test(variables) is decisive:
                return decisive
        return not decisive

    return run


def _truth(operand: tree.Operand) -> Test:
    read = _reader(operand)

    def run(variables: Variables) -> bool:
        value = read(variables)
        if isinstance(value, bool):
            return value
        raise _unanswerable(operand, value, _("%(variable)s is %(value)s, not true or false."))

    return run


def _one_of(operand: tree.Operand, options: tuple[tree.Operand, ...]) -> Test:
    read = _scalar_reader(operand)
    readers = [_scalar_reader(option) for option in options]

    def run(variables: Variables) -> bool:
        value = read(variables)
        for read_option in readers:  # noqa: SIM110 (a generator would double the cost of `==`)
            if _equal(value, read_option(variables)):
                return True
        return False

    return run


def _equal(left: Any, right: Any) -> bool:
    if left is None or right is None:
        return False
    if type(left) in _NUMBERS or type(right) in _NUMBERS:
        number = to_number(left)
        return number is not None and number == to_number(right)
    return str(left).casefold() == str(right).casefold()


def _contains(node: tree.Contains) -> Test:
    read_whole, read_part = _reader(node.whole), _scalar_reader(node.part)

    def run(variables: Variables) -> bool:
        whole, part = read_whole(variables), read_part(variables)
        if isinstance(whole, list):
            for member in whole:
                if isinstance(member, _SHAPES):
                    raise _unanswerable(node.whole, member, _("%(variable)s holds %(value)s, not single values."))
            return any(_equal(member, part) for member in whole)
        if isinstance(whole, str):
            return part is not None and str(part).casefold() in whole.casefold()
        if whole is None:
            return False
        raise _unanswerable(node.whole, whole, _("%(variable)s is %(value)s, but CONTAINS needs a list or text."))

    return run


def _ordered(node: tree.Compare) -> Test:
    compare, read_left, read_right = _ORDER[node.operator], _reader(node.left), _reader(node.right)

    def run(variables: Variables) -> bool:
        left, right = read_left(variables), read_right(variables)
        if (first := to_number(left)) is not None and (second := to_number(right)) is not None:
            return compare(first, second)
        start, end = to_moment(left), to_moment(right)
        if isinstance(start, datetime) and isinstance(end, datetime):
            if (start.tzinfo is None) == (end.tzinfo is None):
                return compare(start, end)
        elif start and end:
            return compare(start.toordinal(), end.toordinal())
        raise _unordered(node, left, right)

    return run


def _unordered(node: tree.Compare, left: Any, right: Any) -> Unanswerable:
    sides = [(node.left, left), (node.right, right)]
    # A null is blamed last, so that `empty` means that nothing else is wrong.
    for operand, value in sorted(sides, key=lambda side: side[1] is None):
        if to_number(value) is None and to_moment(value) is None:
            return _unanswerable(operand, value, _("%(variable)s is %(value)s, not a number or an ISO date."))
    (operand, value), (_other, other) = sides[::-1] if isinstance(node.left, tree.Literal) else sides
    message = _("%(variable)s is %(value)s, which cannot be ordered against %(other)s.")
    return _unanswerable(operand, value, message, other=_describe(other))


def _reader(operand: tree.Operand) -> Read:
    if isinstance(operand, Path):
        return operand.read
    if isinstance(operand, tree.Literal):
        value = operand.value
        return lambda variables: value

    def read(variables: Variables) -> Decimal | int:
        return _remembered(operand, variables) if isinstance(variables, Settled) else _total(operand, variables)

    return read


def _total(aggregate: tree.Aggregate, variables: Variables) -> Decimal | int:
    items = aggregate.path.read(variables)
    if not isinstance(items, list):
        message = _("%(variable)s is %(value)s, but %(function)s needs a list.")
        raise _unanswerable(aggregate.path, items, message, function=aggregate.function)
    return len(items) if aggregate.function == "COUNT" else _sum(aggregate.path, items)


def _remembered(aggregate: tree.Aggregate, variables: Settled) -> Decimal | int:
    key = aggregate, id(Path(aggregate.path.parts[:1]).read(variables))
    if key not in variables.totals:
        try:
            variables.totals[key] = _total(aggregate, variables)
        except Unanswerable as error:
            variables.totals[key] = error
    total = variables.totals[key]
    if isinstance(total, Unanswerable):
        raise Unanswerable(*total.args)
    return total


def _scalar_reader(operand: tree.Operand) -> Read:
    if not isinstance(operand, Path):
        return _reader(operand)

    def read(variables: Variables) -> Any:
        value = operand.read(variables)
        if isinstance(value, _SHAPES):
            raise _unanswerable(operand, value, _("%(variable)s is %(value)s, not a single value."))
        return value

    return read


def _sum(path: Path, items: list[Any]) -> Decimal:
    total = Decimal(0)
    for item in items:
        number = to_number(item)
        if number is None:
            culprit = next((other for other in items if other is not None and to_number(other) is None), None)
            raise _unanswerable(path, culprit, _("%(variable)s cannot be summed: one of its values is %(value)s."))
        total = _add(total, number)
    return total


def _unanswerable(operand: tree.Operand, value: Any, message: str, **more: str) -> Unanswerable:
    if isinstance(operand, tree.Literal):
        name = shown = _describe(operand.value)
    elif isinstance(operand, tree.Aggregate):
        name, shown = operand.path.name, f"{operand.function}({operand.path})"
    else:
        name, shown = operand.name, str(operand)
    return Unanswerable(name, message % {"variable": shown, "value": _describe(value), **more}, value is None)


def _describe(value: Any) -> str:
    if value is None:
        return _("empty")
    if isinstance(value, _SHAPES):
        return _("a list") if isinstance(value, list) else _("an object")
    if isinstance(value, str):
        return repr(value if len(value) <= 40 else value[:40] + "…")
    return str(value).lower()
