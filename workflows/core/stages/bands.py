"""An approval matrix's bands of amounts: where exactly each begins and ends, and the table rows that they make."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from workflows.core.errors import Refused
from workflows.core.i18n import gettext as _
from workflows.core.stages import wording
from workflows.core.stages.table import Condition, Operator, Row, Who
from workflows.core.stages.wording import amount

AMOUNT, DEPARTMENT = "amount", "department"


class Edge(NamedTuple):
    value: Decimal
    # The value itself lies outside the band: "over 1,000", "under 1,000".
    strict: bool = False


@dataclass(frozen=True, slots=True)
class Band:
    # As the spreadsheet numbers it.
    row: int
    # Without a low edge it begins where the band below ends; without a high one it never ends.
    low: Edge | None
    high: Edge | None
    # Each approver with their order.
    steps: tuple[tuple[int, Who], ...]


def settle(bands: Sequence[Band], scope: str = "") -> tuple[list[Band], list[str]]:
    """One department's bands, ascending, with every amount in exactly one; and how their edges were read.

    An amount that the file leaves in doubt goes to the higher band. `scope` ends a message: " for Sales".
    """
    settled = sorted(bands, key=lambda band: (band.high is None, band.high and band.high.value, band.row))
    notes = []
    first, last = settled[0], settled[-1]
    if first.low and first.low.value > 1:
        message = _("Row %(row)d begins at %(low)s, and no row covers smaller amounts%(scope)s. Add one from 0.")
        raise _refusal(message, row=first.row, low=amount(first.low.value), scope=scope)
    if first.low and (first.low.value or first.low.strict):
        notes.append(_("Row %(row)d is the lowest band, so it takes every amount from 0.") % {"row": first.row})
    settled[0] = replace(first, low=None)
    for position, (lower, upper) in enumerate(pairwise(list(settled))):
        edge, note = _edge(lower, upper, scope)
        settled[position] = replace(settled[position], high=edge)
        settled[position + 1] = replace(upper, low=Edge(edge.value, not edge.strict))
        notes.append(note)
    if last.high:
        message = _(
            "Row %(row)d ends at %(high)s, and no row covers larger amounts%(scope)s. "
            "Add one, or write “no limit” as this row's end."
        )
        raise _refusal(message, row=last.row, high=amount(last.high.value), scope=scope)
    return settled, notes


def _refusal(message: str, **facts: object) -> Refused:
    return Refused("invalid", message % facts)


def _edge(lower: Band, upper: Band, scope: str) -> tuple[Edge, str]:
    """The lower band's end, and a sentence about it."""
    facts: dict[str, object] = {"lower": lower.row, "upper": upper.row, "scope": scope}
    end = lower.high
    if end is None or (upper.low and upper.low.value < end.value) or (upper.high and upper.high.value == end.value):
        message = _(
            "Rows %(lower)d and %(upper)d overlap%(scope)s: some amounts are in both. Give each amount one row."
        )
        raise _refusal(message, **facts)
    start = upper.low or Edge(end.value, not end.strict)
    facts |= {"end": amount(end.value), "start": amount(start.value)}
    if start.value == end.value:
        if start.strict and end.strict:
            raise _refusal(_("Rows %(lower)d and %(upper)d leave out exactly %(end)s%(scope)s."), **facts)
        if start.strict:
            return end, _("Exactly %(end)s belongs to row %(lower)d, and anything more to row %(upper)d.") % facts
        note = _(
            "Rows %(lower)d and %(upper)d meet at %(end)s. Exactly %(end)s goes to the higher band, row %(upper)d."
        )
        return Edge(end.value, strict=True), note % facts
    if start.value - end.value > 1 or start.strict or end.strict:
        message = _("Rows %(lower)d and %(upper)d leave a gap%(scope)s: no row covers %(end)s to %(start)s.")
        raise _refusal(message, **facts)
    note = _(
        "Exactly %(end)s belongs to row %(lower)d. Anything between %(end)s and %(start)s goes to the higher band, "
        "row %(upper)d."
    )
    return end, note % facts


def sentence(band: Band) -> str:
    """Of a settled band."""
    low, high, limits = band.low, band.high, []
    if low:
        limits.append((_("over %s") if low.strict else _("from %s")) % amount(low.value))
    if high:
        limits.append((_("under %s") if high.strict else _("up to and including %s")) % amount(high.value))
    orders = dict.fromkeys(order for order, _who in band.steps)
    turns = [_(" together with ").join(wording.approver(who) for at, who in band.steps if at == n) for n in orders]
    text = _("%(amounts)s: %(approvers)s.") % {
        "amounts": _(" and ").join(limits) or _("any amount"),
        "approvers": _(", then ").join(turns),
    }
    return text[0].upper() + text[1:]


def rows(chains: Mapping[str, Sequence[Band]], rest: str = "") -> tuple[Row, ...]:
    """From each department's settled bands. `rest` is the key that stands for all departments without their own.

    An approver whom neighbouring bands or several departments share gets one row.
    """
    departments: defaultdict[tuple[int, Who, int, Edge | None, Edge | None], list[str]] = defaultdict(list)
    for department, chain in chains.items():
        # A role that is named twice at one order is asked twice, so each mention has its number.
        asked = [[(*step, n) for step, count in Counter(band.steps).items() for n in range(count)] for band in chain]
        for first, steps in enumerate(asked):
            for step in steps:
                if first == 0 or step not in asked[first - 1]:
                    last = next((n for n in range(first, len(chain)) if step not in asked[n]), len(chain)) - 1
                    departments[(*step, chain[first].low, chain[last].high)].append(department)
    made = []
    for (order, who, _mention, low, high), names in departments.items():
        conditions = []
        if len(names) < len(chains):
            excludes = rest in names
            named = [name for name in chains if (name in names) != excludes]
            one, several = (Operator.IS_NOT, Operator.NONE_OF) if excludes else (Operator.IS, Operator.ONE_OF)
            conditions.append(Condition(DEPARTMENT, several if named[1:] else one, ", ".join(named)))
        if low:
            conditions.append(Condition(AMOUNT, Operator.OVER if low.strict else Operator.AT_LEAST, f"{low.value:f}"))
        if high:
            conditions.append(Condition(AMOUNT, Operator.UNDER if high.strict else Operator.AT_MOST, f"{high.value:f}"))
        made.append(Row(str(order), who, tuple(conditions)))
    return tuple(sorted(made, key=lambda row: int(row.order)))
