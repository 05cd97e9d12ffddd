"""One WebSocket."""

import asyncio
import logging
import random
from contextlib import suppress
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
        self.urgent = asyncio.Event()
        self.ended = False
        try:
            await super().__call__(scope, receive, send)
        finally:
            for task in (self.delivery, self.renewal):
                if task:
                    task.cancel()
            for group in self.joined:
                await self.channel_layer.group_discard(group, self.channel_name)

    async def connect(self) -> None:
        handshake = Handshake(self.scope)
        if not handshake.origin_is_trusted or self.channel_layer is None:
            return await self._end()
        try:
            self.subscriber = await database_sync_to_async(Subscriber)(handshake)
        except Refused:
            return await self._end()
        await self._join(news.user_group(self.subscriber.user_id))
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
            company = await database_sync_to_async(self.subscriber.subscribe)(slug)
        except Refused as refusal:
            return await self._refuse(refusal)
        await self._join(news.company_group(company.pk))
        return await self._say({"type": "Subscribed", "company": company.slug})

    async def dispatch(self, message: dict[str, Any]) -> None:
        if message["type"] != news.NEWS:
            await super().dispatch(message)
        # Not by way of `super`, which visits the database's thread for every message.
        elif not self.ended:
            items, interest = _items(message["items"]), self.subscriber.interest
            if likely := list(filter(interest.covers, items)):
                self.urgent.set()
            self.waiting += items if interest.outdated else likely
            if len(self.waiting) > MOST_WAITING:
                await self._end(BEHIND)
            elif self.waiting and (self.delivery is None or self.delivery.done()):
                self.delivery = asyncio.create_task(self._deliver())

    async def _deliver(self) -> None:
        try:
            while self.waiting and not self.ended:
                # News that is probably not this user's lets those go first whom it is meant for.
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.urgent.wait(), random.uniform(0.2, 1))
                self.urgent.clear()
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
