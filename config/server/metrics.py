"""`/metrics`, for Prometheus. Every query stays on a partial index, so a long history costs a scrape nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import accumulate

from django.conf import settings
from django.db import Error
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString
from redis import RedisError

from config.server import traffic
from workflows.api.login import bearer
from workflows.core.state import TaskStatus
from workflows.jobs import leases
from workflows.jobs.models import Job, Lane
from workflows.jobs.overview import lane_names
from workflows.jobs.registry import handlers, services
from workflows.runtime import sla
from workflows.runtime.models import Instance, Task


def view(request: HttpRequest) -> HttpResponse:
    if not constant_time_compare(
        bearer(request.headers.get("Authorization", "")) or "", settings.SIGNOFF_METRICS_TOKEN
    ):
        advice = "Send 'Authorization: Bearer' and the value of SIGNOFF_METRICS_TOKEN.\n"
        return HttpResponse(advice, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(_Scrape()), CONTENT_TYPE_PLAIN_0_0_4, headers={"Cache-Control": "no-store"})


class _Scrape(Collector):
    def collect(self) -> Iterator[Metric]:
        up, now = {"database": 1} | ({"redis": 1} if settings.SIGNOFF_REDIS_URL else {}), timezone.now()
        try:
            yield from (*_jobs(now), *_work(now))
        except Error:
            up["database"] = 0
        try:
            yield from _requests(traffic.totals())
        except RedisError:
            up["redis"] = 0
        yield _by("part", "signoff_up", "Whether it answered this scrape.", up)


def _by(label: str, name: str, meaning: str, values: dict[str, float] | dict[str, int]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in sorted(values.items()):
        family.add_metric([key], value)
    return family


def _jobs(now: datetime) -> Iterator[Metric]:
    def lane(kind: str) -> str:
        return handlers[kind].lane if kind in handlers else "unknown"

    waiting, age, dead = (defaultdict(float, dict.fromkeys(lane_names(), 0.0)) for _each in range(3))
    due = leases.unheld(now).filter(died_at=None, run_at__lte=now)
    for kind, count, oldest in due.values_list("kind").annotate(Count("id"), Min("run_at")):
        waiting[lane(kind)] += count
        age[lane(kind)] = max(age[lane(kind)], (now - oldest).total_seconds())
    for kind, count in Job.objects.filter(died_at__isnull=False).values_list("kind").annotate(Count("id")):
        dead[lane(kind)] += count
    yield _by("lane", "signoff_jobs_waiting", "Jobs that are due and that no worker holds.", waiting)
    yield _by("lane", "signoff_jobs_oldest_seconds", "How long the oldest of those has been due.", age)
    yield _by("lane", "signoff_jobs_dead", "Jobs that are out of tries.", dead)
    last = dict(Lane.objects.filter(pk__in=services).values_list("pk", "last_run_at"))
    ran = {name: at.timestamp() if (at := last.get(name)) else 0.0 for name in services}
    yield _by("service", "signoff_service_last_run_timestamp_seconds", "When it last ran; 0 for never.", ran)


def _work(now: datetime) -> Iterator[Metric]:
    late = Task.objects.filter(closed_at=None, status=TaskStatus.PENDING, due_at__lt=now)
    for name, meaning, count in (
        ("instances_open", "Instances that have not ended.", Instance.objects.filter(ended_at=None).count()),
        ("incidents", "Instances that wait for an administrator.", Instance.objects.filter(has_incident=True).count()),
        # In two parts, as the indexes of open tasks are.
        (
            "tasks_overdue",
            "Pending tasks past their SLA.",
            late.filter(user=None).count() + late.filter(user__isnull=False).count(),
        ),
        ("sla_timers_due", "Instances whose reminder or breach has not fired yet.", sla.due().count()),
    ):
        yield GaugeMetricFamily(f"signoff_{name}", meaning, count)


def _requests(totals: dict[str, float]) -> Iterator[Metric]:
    answers: Counter[tuple[str, str, str]] = Counter()
    buckets: dict[str, list[int]] = defaultdict(lambda: [0] * len(traffic.BUCKETS))
    for key, amount in totals.items():
        if not key.startswith("seconds "):
            method, status, bucket, route = key.split(" ", 3)
            answers[route, method, status] += int(amount)
            buckets[route][int(bucket)] += int(amount)
    counts = CounterMetricFamily("signoff_http_requests", "Requests answered.", labels=["route", "method", "status"])
    for labels, count in sorted(answers.items()):
        counts.add_metric(labels, count)
    times = HistogramMetricFamily("signoff_http_request_seconds", "Time until an answer starts.", labels=["route"])
    for route, each in sorted(buckets.items()):
        steps = zip(map(floatToGoString, traffic.BUCKETS), accumulate(each), strict=True)
        times.add_metric([route], list(steps), totals[f"seconds {route}"])
    yield from (counts, times)
