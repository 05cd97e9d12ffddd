"""Gives each request an id, counts it and logs it. With Redis, the counts are those of all web processes together."""

import logging
import os
import re
import threading
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.encoding import escape_uri_path
from redis import Redis, RedisError

from config.server.logs import request_id

View = Callable[[HttpRequest], HttpResponse]

logger = logging.getLogger("signoff.requests")

BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, float("inf"))
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_GIVEN_ID = re.compile(r"[A-Za-z0-9._=-]{8,64}")
_HASH = "signoff:requests"

_lock = threading.Lock()
# What has not gone to Redis. A key is "METHOD STATUS BUCKET ROUTE" for a count, and "seconds ROUTE" for a sum.
_unshared: defaultdict[str, float] = defaultdict(float)


def middleware(get_response: View) -> View:
    def answer(request: HttpRequest) -> HttpResponse:
        given = request.META.get("HTTP_X_REQUEST_ID", "")
        request_id.set(key := given if _GIVEN_ID.fullmatch(given) else os.urandom(12).hex())
        started = time.perf_counter()
        response = get_response(request)
        seconds = time.perf_counter() - started
        response["X-Request-ID"] = key
        # Only names from the code become labels, so callers cannot make the number of series grow.
        route = request.resolver_match.view_name if request.resolver_match else "other"
        method = request.method if request.method in _METHODS else "other"
        with _lock:
            _unshared[f"{method} {response.status_code} {bisect_left(BUCKETS, seconds)} {route}"] += 1
            _unshared[f"seconds {route}"] += seconds
        if logger.isEnabledFor(logging.INFO):
            facts = {"method": method, "path": escape_uri_path(request.path), "status": response.status_code}
            facts |= {"ms": round(seconds * 1000, 1), "route": route, "client": request.META.get("REMOTE_ADDR")}
            logger.info("%(method)s %(path)s %(status)d %(ms)s ms", facts, extra={"facts": facts})
        return response

    if settings.SIGNOFF_METRICS_TOKEN and settings.SIGNOFF_REDIS_URL:
        threading.Thread(target=_share_for_ever, name="signoff-metrics", daemon=True).start()
    return answer


@cache
def _redis() -> Any:
    return Redis.from_url(settings.SIGNOFF_REDIS_URL, socket_timeout=2, socket_connect_timeout=2, decode_responses=True)


def _share() -> None:
    with _lock:
        amounts = dict(_unshared)
        _unshared.clear()
    together = _redis().pipeline()
    for key, amount in amounts.items():
        together.hincrbyfloat(_HASH, key, amount)
    try:
        together.execute()
    except RedisError:
        with _lock:
            for key, amount in amounts.items():
                _unshared[key] += amount
        raise


def _share_for_ever() -> None:
    while True:
        time.sleep(1)
        with suppress(RedisError):  # The scrape reports it.
            _share()


def totals() -> dict[str, float]:
    """Raises RedisError rather than give one process's part, which would read as a drop."""
    if not settings.SIGNOFF_REDIS_URL:
        with _lock:
            return dict(_unshared)
    _share()
    return {key: float(amount) for key, amount in _redis().hgetall(_HASH).items()}
