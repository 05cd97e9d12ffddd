"""Live events over a WebSocket. docs/live-events.md describes the protocol.

A host routes `ws/workflow/`, under Signoff's prefix, to `application`. It does its own origin check and login.
"""

from workflows.api.live.consumer import LiveConsumer
from workflows.api.live.news import notify
from workflows.jobs.broadcast import listening

__all__ = ["application", "notify"]

application = listening(LiveConsumer.as_asgi())
