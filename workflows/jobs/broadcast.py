"""Sending to the channel layer from any thread or process. Messages are hints, so a failure is only logged."""

import asyncio
import logging
import os
import threading
from collections.abc import Awaitable, Callable, Iterable
from functools import cache
from typing import Any

from asgiref.sync import async_to_sync
from channels.layers import InMemoryChannelLayer, get_channel_layer

logger = logging.getLogger(__name__)

Message = dict[str, Any]
Application = Callable[[Any, Any, Any], Awaitable[None]]

_TIMEOUT_SECONDS = 2
_server_loop: asyncio.AbstractEventLoop | None = None


def listening(application: Application) -> Application:
    """Wraps the WebSocket application to learn its event loop: the in-memory layer works on no other."""

    async def remember_loop(scope: Any, receive: Any, send: Any) -> None:
        global _server_loop
        _server_loop = asyncio.get_running_loop()
        await application(scope, receive, send)

    return remember_loop


@cache
def _own_loop(pid: int) -> asyncio.AbstractEventLoop:
    """One lasting loop a process, because the Redis layer connects anew for each loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="signoff-broadcast", daemon=True).start()
    return loop


def send(group: str, message: Message) -> None:
    send_many([(group, message)])


def send_many(messages: Iterable[tuple[str, Message]]) -> None:
    """Sends (group, message) pairs in order. Call it from synchronous code, after commit."""
    layer, pairs = get_channel_layer(), list(messages)
    if layer is None or not pairs:
        return

    async def deliver() -> None:
        for group, message in pairs:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await layer.group_send(group, message)
            await asyncio.sleep(0)  # Lets consumers empty their queues, which drop what does not fit.

    try:
        loop = _server_loop if isinstance(layer, InMemoryChannelLayer) else _own_loop(os.getpid())
        if loop is None or (loop is _server_loop and not loop.is_running()):
            async_to_sync(deliver)()
        else:
            asyncio.run_coroutine_threadsafe(deliver(), loop).result(5 * _TIMEOUT_SECONDS)
    except Exception as error:
        logger.warning("Live updates were not sent: %r", error)
