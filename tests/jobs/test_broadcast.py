import asyncio

import pytest
from channels.layers import get_channel_layer

from tests.support.programs import free_port
from workflows.jobs import broadcast


def use_redis(settings, url):
    layer = {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": {"hosts": [url]}}
    settings.CHANNEL_LAYERS = {"default": layer}


@pytest.mark.parametrize("layer", ["memory", "redis"])
def test_messages_from_another_thread_arrive_in_order(layer, settings, request):
    if layer == "redis":
        use_redis(settings, request.getfixturevalue("redis_url"))
    received = []

    async def consumer(scope, receive, send):
        layer = get_channel_layer()
        channel = await layer.new_channel()
        await layer.group_add("room", channel)
        await asyncio.sleep(0.1)  # Redis does not confirm a subscription.
        sending = asyncio.create_task(asyncio.to_thread(broadcast.send_many, [("room", {"n": n}) for n in range(150)]))
        async with asyncio.timeout(20):
            received.extend([(await layer.receive(channel))["n"] for _ in range(150)])
        await sending
        await layer.flush()

    asyncio.run(broadcast.listening(consumer)({}, None, None))
    assert received == list(range(150))


def test_with_redis_down_a_message_is_dropped_and_logged(settings, caplog):
    use_redis(settings, f"redis://127.0.0.1:{free_port()}")
    broadcast.send("room", {"type": "hint"})
    assert "Live updates were not sent" in caplog.text
