"""One WebSocket."""

import asyncio
import logging
from typing import Any

import msgspec
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.utils.translation import gettext as _

from workflows.api.live import news
from workflows.api.live.handshake import Handshake
from workflows.api.live.subscriber import Subscriber
from workflows.api.media import encode
from workflows.core.errors import Refused

logger = logging.getLogger(__name__)

# Close codes. A client that meets one reconnects and fetches what it has missed.
LOGIN_ENDED, BEHIND, BROKEN = 4401, 4408, 4500
MOST_WAITING = 5000
# News that comes sooner than this after other news waits, and shares its queries with what follows.
_GAP_SECONDS = 0.03

_items = msgspec.json.Decoder(list[news.Item]).decode


class _Request(msgspec.Struct, forbid_unknown_fields=True):
    subscribe: str


class LiveConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self.joined: set[str] = set()
        self.waiting: list[news.Item] = []
        self.delivery: asyncio.Task[None] | None = None
        self.renewal: asyncio.Task[None] | None = None
        self.ended = False
        try:
            await super().__call__(scope, receive, send)
        finally:
            for task in filter(None, (self.delivery, self.renewal)):
                task.cancel()
            for group in self.joined:
                await self.channel_layer.group_discard(group, self.channel_name)

    async def connect(self) -> None:
        handshake = Handshake(self.scope)
        user = None
        if handshake.origin_is_trusted and self.channel_layer is not None:
            user, _confined = await database_sync_to_async(handshake.login)()
        if user is None:
            return await self._end()
        self.subscriber = Subscriber(handshake)
        await self._join(news.user_group(user.pk))
        await self.accept()
        self.renewal = asyncio.create_task(self._stay_joined())
        return None

    async def _stay_joined(self) -> None:
        """A layer forgets a group's members after a day."""
        while True:
            await asyncio.sleep(3600)
            for group in list(self.joined):
                await self._join(group)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            slug = msgspec.json.decode(text_data or bytes_data or "", type=_Request).subscribe
        except (ValueError, RecursionError):
            return await self._refuse(Refused("invalid", _('Send {"subscribe": "company-slug"}.')))
        try:
            company = await database_sync_to_async(self.subscriber.find)(slug)
        except Refused as refusal:
            return await self._refuse(refusal)
        self.subscriber.companies[company.pk] = company.slug
        await self._join(news.company_group(company.pk))
        return await self._say({"type": "Subscribed", "company": company.slug})

    async def dispatch(self, message: dict[str, Any]) -> None:
        if message["type"] != news.NEWS:
            await super().dispatch(message)
        # Not by way of `super`, which visits the database's thread for every message.
        elif not self.ended:
            self.waiting += filter(self.subscriber.may_concern, _items(message["items"]))
            if len(self.waiting) > MOST_WAITING:
                await self._end(BEHIND)
            elif self.waiting and (self.delivery is None or self.delivery.done()):
                self.delivery = asyncio.create_task(self._deliver())

    async def _deliver(self) -> None:
        try:
            while self.waiting and not self.ended:
                items, self.waiting = self.waiting, []
                for message in await database_sync_to_async(self.subscriber.messages)(items):
                    await self._say(message)
                await asyncio.sleep(_GAP_SECONDS)
        except Refused as refusal:
            await self._refuse(refusal)
        except OSError:
            self.ended = True  # The client has gone.
        except Exception:
            logger.exception("Live events could not be delivered")
            await self._end(BROKEN)

    async def _join(self, group: str) -> None:
        self.joined.add(group)
        await self.channel_layer.group_add(group, self.channel_name)

    async def _say(self, message: dict[str, Any]) -> None:
        if not self.ended:
            await self.send(encode(message).decode())

    async def _refuse(self, refusal: Refused) -> None:
        await self._say({"type": "Refused", "code": refusal.code, "detail": refusal.detail})
        if refusal.code == "unauthenticated":
            await self._end(LOGIN_ENDED)

    async def _end(self, code: int | None = None) -> None:
        if not self.ended:
            self.ended = True
            await self.close(code)
