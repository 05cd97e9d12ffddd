"""What is wrong with a definition, and where."""

from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, Literal, NamedTuple

from workflows.core.i18n import gettext as _

MOST_FINDINGS = 5000
# A suggestion compares a name with every known one, so a file full of mistakes gets only so many.
_MOST_COMPARISONS = 20_000
_SHOWN = 80


@dataclass(frozen=True, slots=True)
class Finding:
    line: int
    level: Literal["error", "warning"]
    message: str
    # The key of the node that it is about; for a transition, of the node that it leaves.
    node: str = ""
    # The position of the `<Transition>` that it is about, from 0, in document order.
    transition: int | None = None
    # A script that shows it in the simulator.
    example: dict[str, Any] | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.line}: {self.level}: {self.message}"


class Place(NamedTuple):
    line: int
    node: str = ""
    transition: int | None = None


def _short(value: object) -> str:
    text = str(value)
    return " ".join((text if len(text) <= 5 * _SHOWN else text[: 5 * _SHOWN] + "…").splitlines())


class Report:
    """Collects findings. A message's `%(name)s` marks are filled from the keywords, each cut to one short line."""

    def __init__(self) -> None:
        self._errors: dict[Finding, None] = {}
        self._warnings: dict[Finding, None] = {}
        self._comparisons = 0

    def error(self, place: Place, message: str, /, **values: object) -> None:
        self.add(place, "error", message % {name: _short(value) for name, value in values.items()})

    def warning(self, place: Place, message: str, /, **values: object) -> None:
        self.add(place, "warning", message % {name: _short(value) for name, value in values.items()})

    def add(
        self, place: Place, level: Literal["error", "warning"], message: str, example: dict[str, Any] | None = None
    ) -> None:
        """For a message that is complete."""
        found = self._errors if level == "error" else self._warnings
        if level == "error" and len(found) == MOST_FINDINGS:
            message, example = _("There are more errors from here on. Correct these first."), None
        elif len(found) >= MOST_FINDINGS:
            return
        found[Finding(place.line, level, message.strip(), place.node, place.transition, example)] = None

    def hint(self, name: str, known: Collection[str]) -> str:
        """A sentence that offers the nearest known name, or all of them when they are few and none is near."""
        if not known or self._comparisons > _MOST_COMPARISONS:
            return ""
        self._comparisons += len(known)
        spelled = {each[:_SHOWN].casefold(): each for each in sorted(known)}
        if nearest := get_close_matches(name[:_SHOWN].casefold(), spelled, n=1):
            return _('Did you mean "%(name)s"?') % {"name": spelled[nearest[0]]}
        return _("Use one of: %(names)s.") % {"names": ", ".join(known)} if len(known) <= 20 else ""

    @property
    def failed(self) -> bool:
        return bool(self._errors)

    def findings(self) -> tuple[Finding, ...]:
        return tuple(sorted([*self._errors, *self._warnings], key=lambda finding: finding.line))
