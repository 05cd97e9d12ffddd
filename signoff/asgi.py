"""Live events beside a project's own ASGI application."""

from typing import Any

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIHandler
from django.urls import Resolver404, resolve
from django.utils import translation

from workflows.jobs.broadcast import Application

_SOCKET = "ws/workflow"


def with_live_events(application: Application) -> Application:
    """Answers `ws/workflow/` under Signoff's prefix, and passes all else on. Call it once Django is set up."""
    from workflows.api import live  # It imports models.

    async def route(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "websocket":
            await application(scope, receive, send)
        elif await sync_to_async(_is_ours)(scope["path"].removeprefix(scope.get("root_path", "")).rstrip("/")):
            await live.application(scope, receive, send)
        elif isinstance(application, ASGIHandler):  # It would raise.
            await send({"type": "websocket.close"})
        else:
            await application(scope, receive, send)

    return route


def _is_ours(path: str) -> bool:
    try:
        # The prefix may lie inside i18n_patterns.
        with translation.override(translation.get_language_from_path(path) or translation.get_language()):
            return path.endswith(_SOCKET) and resolve(path.removesuffix(_SOCKET)).view_name == "signoff:inbox"
    except Resolver404:
        return False
