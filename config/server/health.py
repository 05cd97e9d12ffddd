"""`/health`. It is middleware, and the first, because a load balancer asks under a host name of its own."""

from collections.abc import Callable

from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from workflows.jobs.readiness import migrated

View = Callable[[HttpRequest], HttpResponse]


def _status() -> str:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return "database unavailable"
    return "ok" if migrated() else "migrations pending"


def middleware(get_response: View) -> View:
    def answer(request: HttpRequest) -> HttpResponse:
        if request.path_info not in ("/health", "/health/"):
            return get_response(request)
        status = _status()
        code = 200 if status == "ok" else 503
        return JsonResponse({"status": status}, status=code, headers={"Cache-Control": "no-store"})

    return answer
