"""A workflow's figures over a period. It reads tallies only, so the number of requests does not matter."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from django.db.models import Sum
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from workflows.backoffice.insight.measures import ROLE, USER, Measure
from workflows.backoffice.models import Tally
from workflows.runtime import timeline

_BY_DAY = (Measure.STARTED, Measure.CANCELLED, Measure.COMPLETED, Measure.REJECTED, Measure.REWORKED)
_BY_KEY = (Measure.WAITED, Measure.SLA_MET, Measure.SLA_MISSED, Measure.DONE, Measure.HELD)
MOST_PEOPLE = 25


@dataclass(slots=True)
class Total:
    count: int = 0
    seconds: float = 0

    @property
    def mean(self) -> float | None:
        return self.seconds / self.count if self.count else None


@dataclass(slots=True)
class Figures:
    label: str = ""
    totals: dict[str, dict[str, Total]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(Total)))

    def add(self, measure: str, key: str, count: int, seconds: float) -> None:
        total = self.totals[measure][key]
        total.count += count
        total.seconds += seconds

    def count(self, measure: Measure, key: str | None = None) -> int:
        totals = self.totals[measure]
        return sum(total.count for total in totals.values()) if key is None else totals.get(key, Total()).count

    def cycle(self, share: float) -> float | None:
        """The mean of the bucket that holds the request of that rank."""
        rank = math.ceil(share * self.count(Measure.COMPLETED))
        for _bucket, total in sorted(self.totals[Measure.COMPLETED].items(), key=lambda item: int(item[0])):
            if (rank := rank - total.count) <= 0:
                return total.mean
        return None

    def sla(self, node: str | None = None) -> float | None:
        met = self.count(Measure.SLA_MET, node)
        return _percent(met, met + self.count(Measure.SLA_MISSED, node))

    @property
    def summary(self) -> dict[str, Any]:
        counts = {measure.value: self.count(measure) for measure in _BY_DAY}
        return counts | {
            "label": self.label,
            "median": self.cycle(0.5),
            "p90": self.cycle(0.9),
            "sla": self.sla(),
            "rejection": _percent(counts[Measure.REJECTED], counts[Measure.COMPLETED]),
            "rework": _percent(counts[Measure.REWORKED], counts[Measure.COMPLETED]),
        }


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None


def spans(period: str, today: date) -> list[date]:
    """The first day of each of the period's bars."""
    if period == "days":
        return [today - timedelta(days=back) for back in range(29, -1, -1)]
    if period == "weeks":
        return [today - timedelta(days=today.weekday(), weeks=back) for back in range(12, -1, -1)]
    months = (divmod(today.year * 12 + today.month - 1 - back, 12) for back in range(11, -1, -1))
    return [date(year, month + 1, 1) for year, month in months]


def _sums(definitions: Collection[int], measures: Collection[str], since: date) -> Iterator[tuple[Any, ...]]:
    rows = Tally.objects.filter(definition__in=definitions, measure__in=measures, day__gte=since)
    return iter(rows.values_list("definition", "measure", "key").annotate(Sum("count"), Sum("seconds")))


def overview(definitions: Collection[int], since: date) -> dict[int, Figures]:
    found: dict[int, Figures] = {key: Figures() for key in definitions}
    for definition, *row in _sums(definitions, (*_BY_DAY, Measure.SLA_MET, Measure.SLA_MISSED), since):
        found[definition].add(*row)
    return found


def of_workflow(definition: int, period: str, today: date) -> tuple[Figures, list[Figures]]:
    """For the whole period, and for each day, week or month of it."""
    firsts, whole = spans(period, today), Figures()
    parts = [Figures(date_format(first, "M Y" if period == "months" else "j M")) for first in firsts]
    rows = Tally.objects.filter(definition=definition, measure__in=_BY_DAY, day__gte=firsts[0])
    for day, *row in rows.values_list("day", "measure", "key", "count", "seconds"):
        parts[bisect_right(firsts, day) - 1].add(*row)  # type: ignore[arg-type]
    for _definition, *row in _sums([definition], (*_BY_DAY, *_BY_KEY), firsts[0]):
        whole.add(*row)  # type: ignore[arg-type]
    return whole, parts


def workload(figures: Figures) -> list[dict[str, Any]]:
    """The busiest people and roles' queues."""
    done, held = figures.totals[Measure.DONE], figures.totals[Measure.HELD]
    loads = {key: done[key].count + held[key].count for key in sorted({*done, *held})}
    busiest = sorted(filter(loads.get, loads), key=lambda key: -loads[key])[:MOST_PEOPLE]
    names = timeline.names(key.removeprefix(USER) for key in busiest if key.startswith(USER))

    def name(key: str) -> str:
        if key.startswith(ROLE):
            return _("Queue of %s") % key.removeprefix(ROLE)
        return names.get(key.removeprefix(USER), _("A removed account"))

    most = max((done[key].count for key in busiest), default=0)
    return [
        {"name": name(key), "done": done[key], "held": held[key].count, "share": _percent(done[key].count, most) or 0}
        for key in busiest
    ]
