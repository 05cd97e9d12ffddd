import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ImproperlyConfigured

from config.address import settings_for
from workflows.kept import kept_secret


def read_settings(signoff, **env):
    code = "import json, config.settings as s; print(json.dumps(vars(s), default=str))"
    return json.loads(subprocess.check_output([sys.executable, "-c", code], env=signoff.env | env))


def test_the_defaults_need_nothing_installed(signoff):
    found = read_settings(signoff)
    assert found["DATABASES"]["default"]["NAME"] == str(signoff.folder / "data" / "signoff.sqlite3")
    assert found["CELERY_BROKER_URL"] == "memory://localhost"
    assert not (found["DEBUG"] or found["SIGNOFF_EMAIL_CONFIGURED"] or found["SESSION_COOKIE_SECURE"])
    assert not (found["SIGNOFF_OIDC"] or found["SIGNOFF_SIGNED_LINK_HOURS"] or found["SECURE_HSTS_SECONDS"])
    assert found["SECRET_KEY"] == read_settings(signoff)["SECRET_KEY"]


def test_the_environment_is_read(signoff):
    found = read_settings(
        signoff,
        SIGNOFF_URL="https://Signoff.example.com:443/",
        EMAIL_URL="smtp+tls://me:p%40ss@mail.example.com",
        REDIS_URL="redis://127.0.0.1:1/2",
        SIGNOFF_WEBHOOK_ALLOWED_HOSTS="ERP.internal, hr.internal,",
    )
    assert found["CSRF_TRUSTED_ORIGINS"] == ["https://signoff.example.com"]
    assert found["SESSION_COOKIE_SECURE"] and found["CSRF_COOKIE_SECURE"] and found["SIGNOFF_EMAIL_CONFIGURED"]
    assert (found["EMAIL_PORT"], found["EMAIL_HOST_PASSWORD"], found["EMAIL_USE_TLS"]) == (587, "p@ss", True)
    assert found["DEFAULT_FROM_EMAIL"] == "Signoff <signoff@signoff.example.com>"
    assert found["SIGNOFF_WEBHOOK_ALLOWED_HOSTS"] == ["erp.internal", "hr.internal"]
    assert "PubSub" in found["CHANNEL_LAYERS"]["default"]["BACKEND"]


def test_with_an_https_address_djangos_deployment_check_is_clean(signoff):
    result = signoff.run("check", "--deploy", "--fail-level", "WARNING", SIGNOFF_URL="https://signoff.example.com")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("name", ["DATABASE_URL", "REDIS_URL", "EMAIL_URL"])
def test_a_wrong_url_is_named_without_its_password(signoff, name):
    result = signoff.run("check", **{name: "mysql://me:hunter2@localhost"})
    assert result.returncode == 1
    assert result.stderr.startswith(f"signoff: {name} must be")
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize("url", ["example.com", "ftp://example.com", "http://", "http://a:b", "http://a/b", "http://["])
def test_a_wrong_address_is_refused(url):
    with pytest.raises(ImproperlyConfigured, match="SIGNOFF_URL"):
        settings_for(url)


def test_racers_agree_on_one_private_key(tmp_path):
    with ThreadPoolExecutor(16) as pool:
        [key] = set(pool.map(kept_secret, [tmp_path / "key"] * 16))
    [file] = tmp_path.iterdir()
    assert len(key) >= 50
    assert file.stat().st_mode & 0o777 == 0o600


def test_single_sign_on_and_signed_links_are_switched_on_by_the_environment(signoff):
    sso = {"ISSUER": "https://id.example.com", "CLIENT_ID": "signoff", "TRUST_EMAIL": "True"}
    env = {f"SIGNOFF_OIDC_{name}": value for name, value in sso.items()}
    found = read_settings(signoff, **env, SIGNOFF_SIGNED_LINK_HOURS="72", LANGUAGE_CODE="NL")
    assert found["SIGNOFF_OIDC"].items() >= {"client_id": "signoff", "trust_email": True, "new_accounts_in": ""}.items()
    assert (found["SIGNOFF_SIGNED_LINK_HOURS"], found["LANGUAGE_CODE"]) == (72, "nl")


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("SIGNOFF_OIDC_ISSUER", "http://id.example.com", "must start with https"),
        ("SIGNOFF_OIDC_ISSUER", "https://id.example.com", "SIGNOFF_OIDC_CLIENT_ID must be set"),
        ("SIGNOFF_SIGNED_LINK_HOURS", "yes", "from 0 to 720"),
        ("SIGNOFF_METRICS_TOKEN", "short", "at least 16"),
        ("LANGUAGE_CODE", "xx", "one of en, nl"),
    ],
)
def test_a_wrong_setting_is_named(signoff, name, value, words):
    result = signoff.run("check", **{name: value})
    assert result.returncode == 1
    assert words in result.stderr
