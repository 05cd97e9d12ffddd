"""Translation for the core's messages, without importing Django. The runtime plugs Django's gettext in."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

_translate: Callable[[str], str] = str
_site_language: Callable[[], AbstractContextManager[None]] = nullcontext


def use(
    translate: Callable[[str], str], site_language: Callable[[], AbstractContextManager[None]] = nullcontext
) -> None:
    global _translate, _site_language
    _translate, _site_language = translate, site_language


def site_language() -> AbstractContextManager[None]:
    """For text that is stored or sent, which must not depend on who happens to act."""
    return _site_language()


def gettext(message: str) -> str:
    return _translate(message)
