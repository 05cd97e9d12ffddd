"""`/health` and `/metrics`. This is the first middleware: monitors ask in plain HTTP, under names of their own."""

from collections.abc import Callable

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from config.server import metrics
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
        if request.path_info == "/metrics" and settings.SIGNOFF_METRICS_TOKEN:
            return metrics.view(request)
        if request.path_info not in ("/health", "/health/"):
            return get_response(request)
        status = _status()
        code = 200 if status == "ok" else 503
        return JsonResponse({"status": status}, status=code, headers={"Cache-Control": "no-store"})

    return answer
