"""What a Connection adds to a call, and keeping that out of whatever comes back."""

import html
import json
import re
from base64 import b64encode
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, quote_plus

from django.utils.translation import gettext as _

from notifications.models import Connection, SigningKey
from notifications.sealing import unseal
from notifications.webhooks.addresses import Target
from workflows.directory.names import fold
from workflows.jobs.registry import Permanent

HIDDEN = "[secret]"


@dataclass(frozen=True, slots=True, repr=False)
class Credentials:
    key: str
    headers: dict[str, str] = field(default_factory=dict)
    echo: re.Pattern[str] | None = None

    def scrub(self, value: Any) -> Any:
        """A text or JSON value with the secrets taken out."""
        if self.echo is None or value is None or isinstance(value, bool):
            return value
        if isinstance(value, dict):
            return {self.scrub(key): self.scrub(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.scrub(item) for item in value]
        text, count = self.echo.subn(HIDDEN, str(value))
        return text if count else value


def for_call(company_id: int, name: str, target: Target) -> Credentials:
    if not name:
        return Credentials(_company_key(company_id))
    connection = Connection.objects.filter(company=company_id, key=fold(name)).first()
    if connection is None:
        raise Permanent(_("The company has no Connection named %r. Add it in the admin.") % name)
    if target.origin != connection.origin:
        message = _("The Connection %(name)r is for %(own)s, so it is not sent to %(other)s.")
        raise Permanent(message % {"name": name, "own": connection.origin, "other": target.origin})
    key = unseal(connection.sealed_key) or _company_key(company_id)
    secret = unseal(connection.sealed_secret)
    pair = b64encode(f"{connection.username}:{secret}".encode()).decode()
    headers: dict[str, dict[str, str]] = {
        Connection.Login.BEARER: {"authorization": f"Bearer {secret}"},
        Connection.Login.BASIC: {"authorization": f"Basic {pair}"},
        Connection.Login.HEADER: {connection.header.lower(): secret},
    }
    secrets = [key.removeprefix("whsec_"), *([secret, pair.rstrip("=")] if secret else [])]
    return Credentials(key, headers.get(connection.login, {}), _spellings(secrets))


def _company_key(company_id: int) -> str:
    fresh = SigningKey()
    fresh.renew_key()
    stored, _new = SigningKey.objects.get_or_create(company_id=company_id, defaults={"sealed_key": fresh.sealed_key})
    return unseal(stored.sealed_key)


def _spellings(secrets: list[str]) -> re.Pattern[str]:
    """Matches each secret as it is, and as JSON, URLs, HTML or Base64 would write it."""
    forms: set[str] = set()
    for secret in secrets:
        quoted = json.dumps(secret)[1:-1]
        forms |= {secret, quoted, quoted.replace("/", r"\/"), quote(secret), quote(secret, safe=""), quote_plus(secret)}
        forms |= {html.escape(secret), b64encode(secret.encode()).decode().rstrip("=")}
    return re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))), re.IGNORECASE)
