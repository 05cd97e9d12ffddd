"""What stays the shop's own, and what the system checks say when a line is left out."""

from types import ModuleType

import pytest
from django.core import checks
from django.urls import include, path, reverse


def found():
    return {message.id: message.hint for message in checks.run_checks(tags=["signoff"])}


def test_nothing_is_left_out(db):
    assert [message for message in checks.run_checks() if not message.is_silenced()] == []


@pytest.mark.parametrize(
    ("setting", "value", "check"),
    [
        ("TEMPLATES", [{"BACKEND": "django.template.backends.django.DjangoTemplates"}], "E005"),
        ("TEMPLATES", [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}], "E006"),
        ("LOGIN_URL", "/accounts/login/", "W002"),
        ("LOGIN_URL", "nowhere", "W002"),
        ("SIGNOFF_URL", "", "W004"),
        ("SIGNOFF_URL", "https://example.com/tools/signoff", "W004"),
        ("SIGNOFF_DATA_DIR", None, "W005"),
    ],
)
def test_a_check_names_the_setting(settings, setting, value, check):
    setattr(settings, setting, value)
    assert list(found()) == [f"signoff.{check}"]
    assert setting in found()[f"signoff.{check}"]


@pytest.mark.parametrize(("patterns", "check"), [([], "W001"), ([path("", include("signoff.urls"))], "W003")])
def test_a_check_names_the_missing_urls(settings, patterns, check):
    urls = ModuleType("urls")
    urls.urlpatterns = patterns
    settings.ROOT_URLCONF, settings.LOGIN_URL = urls, "signoff:login"
    assert list(found()) == [f"signoff.{check}"]


def test_the_shops_login_page_is_the_only_way_in(office, client, settings):
    for name in ("inbox", "login", "password_forgot", "password_set", "sso"):
        for call in (client.get, client.post):
            assert call(reverse(f"signoff:{name}")).url == "/login/?next=/tools/signoff/"
    settings.LOGIN_URL = "signoff:login"
    assert client.get(reverse("signoff:login")).status_code == 200


def test_the_shop_keeps_its_error_pages_and_its_list_of_users(office, client):
    client.force_login(office.alice)
    assert "signoff" not in client.get("/nowhere").text.lower()
    assert type(office.alice).objects.count() == 4
