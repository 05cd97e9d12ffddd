"""What runs each kind of job, and the periodic services. Import a module that registers one in `AppConfig.ready`."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from django.core.exceptions import ImproperlyConfigured

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

F = TypeVar("F", bound=Callable[..., object])


@dataclass(frozen=True, slots=True)
class Run:
    """One try at a job."""

    id: str
    payload: Any
    company_id: int | None
    attempt: int
    run_at: datetime


class Permanent(Exception):
    """Trying again cannot help: the job dies at once."""


class Passing(Exception):
    """Try again later, and not before `retry_after` (seconds or a timedelta) has passed."""

    def __init__(self, message: str, retry_after: float | timedelta | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after.total_seconds() if isinstance(retry_after, timedelta) else retry_after


@dataclass(frozen=True, slots=True)
class Handler:
    kind: str
    function: Callable[..., object]
    lane: str
    tries: int
    on_dead: Callable[[Run, str], bool] | None
    atomic: bool
    batch: int | None


@dataclass(frozen=True, slots=True)
class Service:
    name: str
    title: "StrOrPromise"
    every: timedelta
    backlog: Callable[[], int] | None


handlers: dict[str, Handler] = {}
services: dict[str, Service] = {}


def handler(
    kind: str,
    *,
    lane: str = "default",
    tries: int = 8,
    on_dead: Callable[[Run, str], bool] | None = None,
    atomic: bool = False,
    batch: int | None = None,
) -> Callable[[F], F]:
    """Registers `function(job: Run)` or, with `batch`, `function(jobs: list[Run])`.

    A job may run more than once, unless it is `atomic` (as a batch always is): then the handler's writes and the job's
    deletion share a transaction. `on_dead` returns true if it has recorded the failure, and the job is then deleted.
    """

    def register(function: F) -> F:
        if kind in handlers:
            raise ImproperlyConfigured(f"Jobs of kind {kind!r} already have a handler.")
        handlers[kind] = Handler(kind, function, lane, tries, on_dead, atomic or bool(batch), batch)
        return function

    return register


def service(
    name: str, *, title: "StrOrPromise", every: timedelta, backlog: Callable[[], int] | None = None
) -> Callable[[F], F]:
    """Registers `function()` to run periodically."""

    def register(function: F) -> F:
        # A run is a job in a lane of its own, which gives it a lease, retries and a pause switch. It leaves no dead
        # job: the lane keeps the error, and the next period starts afresh.
        handler(name, lane=name, on_dead=lambda job, error: True)(lambda job: function())
        services[name] = Service(name, title, every, backlog)
        return function

    return register
