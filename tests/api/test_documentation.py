import pytest
from django.urls import include, path
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.settings import patched_settings
from drf_spectacular.validation import validate_schema
from rest_framework.views import APIView

from workflows.api import openapi


class HostRoute(APIView):
    def get(self, request):
        raise NotImplementedError


urlpatterns = [path("host", HostRoute.as_view()), path("flows/", include("signoff.urls"))]


def test_the_schema_is_valid_and_the_same_in_a_host_with_settings_of_its_own(client, settings):
    openapi.document.cache_clear()
    own = client.get("/api/v1/workflow/schema")
    assert not GENERATOR_STATS, "drf-spectacular has warnings"
    validate_schema(own.json())
    assert own.json()["components"]["schemas"]["StartInput"]["additionalProperties"] is False

    settings.ROOT_URLCONF = __name__
    with patched_settings({"TITLE": "Host", "CAMELIZE_NAMES": True, "SCHEMA_PATH_PREFIX_TRIM": True}):
        hosted = client.get("/flows/api/v1/workflow/schema")
    assert hosted.text.replace('"/flows/api/', '"/api/') == own.text


@pytest.mark.only_on("sqlite")
def test_a_signed_in_person_tries_a_call_from_the_docs(live_server, shop, client, page):
    trouble = []
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith((live_server.url, "data:")) or trouble.append(request.url)
    )
    client.force_login(shop.alice)
    page.context.add_cookies([{"name": "sessionid", "value": client.session.session_key, "url": live_server.url}])
    answer = page.goto(live_server.url + "/api/v1/workflow/docs")
    assert "unsafe" not in answer.headers["content-security-policy"]
    page.get_by_text("Start an instance").click()
    page.get_by_role("button", name="Try it out").click()
    page.locator("textarea").fill('{"workflow": "PurchaseApproval", "context": {"title": "Desk", "amount": 5}}')
    page.get_by_role("button", name="Execute").click()
    assert page.locator(".live-responses-table tbody .response-col_status").inner_text() == "201"
    assert trouble == []
