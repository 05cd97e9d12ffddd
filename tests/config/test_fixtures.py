"""The fixtures that other tests lean on work together."""

import asyncio

import redis
from django.contrib.auth.models import User
from django.core.mail import send_mail
from django.db import connection


def test_the_database_is_the_one_asked_for(db, request):
    assert connection.vendor == request.config.getoption("database")


def test_a_browser_leaves_the_orm_and_asyncio_usable(page, live_server):
    with page.expect_response("**/admin/login/") as response:
        page.goto(f"{live_server.url}/admin/login/")
    assert response.value.ok
    assert User.objects.count() == 0
    assert asyncio.run(asyncio.sleep(0, "ran")) == "ran"
    assert page.locator("input[name=username]").is_visible()


def test_mail_reaches_the_smtp_server(smtp_server):
    send_mail("Hello", "Text", None, ["ann@example.com"])
    assert [message["Subject"] for message in smtp_server.messages] == ["Hello"]


def test_redis_answers(redis_url):
    with redis.Redis.from_url(redis_url) as client:
        assert client.ping()
