"""Recipient tokens: who is told, escalated to or fallen back on."""

import re

from workflows.core.expressions import ExpressionError, parse_path
from workflows.core.graph import Recipient, RecipientType
from workflows.core.i18n import gettext as _

_NAMED = {"role": RecipientType.ROLE, "user": RecipientType.USER}
_KEYWORDS = {
    "initiator": RecipientType.INITIATOR,
    "manager": RecipientType.MANAGER,
    "assignee": RecipientType.ASSIGNEE,
    "assigneemanager": RecipientType.ASSIGNEE_MANAGER,
}
_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+"
_ADDRESS = re.compile(rf"{_ATOM}(?:\.{_ATOM})*@\w[\w-]*(?:\.\w[\w-]*)*")


def is_address(text: str) -> bool:
    """Whether this is one bare e-mail address, with nothing that could end a header or add a recipient."""
    return len(text) <= 254 and _ADDRESS.fullmatch(text) is not None


def parse(text: str) -> tuple[Recipient, ...]:
    tokens = (token.strip() for token in re.split("[,;]", text))
    found: dict[object, Recipient] = {}
    for recipient in map(_recipient, filter(None, tokens)):
        found.setdefault(recipient.value.lower() if recipient.type is RecipientType.ADDRESS else recipient, recipient)
    return tuple(found.values())


def _recipient(token: str) -> Recipient:
    keyword, _colon, name = (part.strip() for part in token.partition(":"))
    if name and name.isprintable() and keyword.lower() in _NAMED:
        return Recipient(_NAMED[keyword.lower()], name)
    if token.lower() in _KEYWORDS:
        return Recipient(_KEYWORDS[token.lower()])
    # A template is not rendered here, so `{{name}}@example.com` would be mailed as it stands.
    if is_address(token) and "{{" not in token:
        return Recipient(RecipientType.ADDRESS, token)
    if token.startswith("@"):
        try:
            return Recipient(RecipientType.VARIABLE, path=parse_path(token))
        except ExpressionError as error:
            raise ValueError(error.problem) from None
    raise ValueError(
        _(
            "%(token)r is not a recipient. Write Role:Name, User:name, Initiator, Manager, Assignee, AssigneeManager, "
            "@variable or an e-mail address."
        )
        % {"token": token[:80]}
    )
