import sys

import pytest
from django.core.exceptions import ImproperlyConfigured

from signoff.settings import APPS, configure
from workflows.runtime import checks


def configured(**settings):
    configure(settings)
    return settings


def test_the_projects_apps_stay_first_and_none_is_installed_twice():
    own = ["shop", "shop.apps.ShopAdminConfig", "django.contrib.auth.apps.AuthConfig", "rest_framework"]
    apps = configured(INSTALLED_APPS=tuple(own))["INSTALLED_APPS"]
    assert apps[:4] == own
    assert set(APPS) - set(apps) == {"django.contrib.admin", "django.contrib.auth"}
    assert apps.count("rest_framework") == 1


def test_what_a_project_has_set_stands():
    settings = configured(
        INSTALLED_APPS=["guardian"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "OPTIONS": {"timeout": 3}}},
        DATA_UPLOAD_MAX_NUMBER_FIELDS=10,
        STORAGES={"default": {"BACKEND": "storages.backends.s3.S3Storage"}},
        SIGNOFF_DATA_DIR="data",
    )
    options = settings["DATABASES"]["default"]["OPTIONS"]
    assert (options["timeout"], options["transaction_mode"]) == (3, "IMMEDIATE")
    assert settings["DATA_UPLOAD_MAX_NUMBER_FIELDS"] == 10
    assert "ANONYMOUS_USER_NAME" not in settings
    assert list(settings["STORAGES"]) == ["default"]


def test_uploads_stay_out_of_the_projects_media_folder(tmp_path):
    storages = configured(SIGNOFF_DATA_DIR=tmp_path, MEDIA_ROOT="media")["STORAGES"]
    assert storages["signoff"]["OPTIONS"]["location"] == tmp_path / "uploads"
    assert {"default", "staticfiles"} < set(storages)


@pytest.fixture
def hide(tmp_path, monkeypatch):
    def hide(name):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").touch()
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, name)

    return hide


@pytest.mark.parametrize("name", ["workflows", "approvals", "notifications", "designer"])
def test_a_package_that_hides_one_of_ours_is_named_before_django_imports_it(hide, name):
    hide(name)
    with pytest.raises(ImproperlyConfigured, match=f"__init__.py hides Signoff's package '{name}'"):
        configure({})


def test_a_system_check_finds_a_package_that_hides_the_settings_helper(hide):
    assert checks.shadows() == []
    hide("signoff")
    assert [message.id for message in checks.shadows()] == ["signoff.E003"]
