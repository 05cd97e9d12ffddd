"""Whom a matrix's cell means: the requester's manager, a role, or a person by username, address or full name."""

import re
from collections import defaultdict

from django.utils.translation import gettext as _

from workflows.backoffice.stages.matrix.sheet import Cell
from workflows.core.language.findings import Report
from workflows.core.stages.table import Kind, Who
from workflows.definitions.grants import roles_in
from workflows.directory import access
from workflows.directory.names import fold

_NOBODY = re.compile("[-\u2010-\u2015]*|n/a|none")
_IN_TURN = re.compile(r"-?>|→|\bthen\b|[,;|\n]", re.IGNORECASE)
_TOGETHER = re.compile(r"[+&]|\band\b", re.IGNORECASE)
_MANAGERS = {
    Kind.MANAGER: ("manager", "line manager", "direct manager", "requester's manager", "supervisor"),
    Kind.SECOND_MANAGER: ("manager's manager", "second line manager"),
}


def _key(text: str) -> str:
    return re.sub(" ?: ?", ":", fold(text).replace("\u2019", "'"))


class Approvers:
    def __init__(self, company_id: int) -> None:
        self._company, self._hints = company_id, Report()
        self._known: defaultdict[str, set[Who]] = defaultdict(set)
        self._names = {"manager": "Manager"}
        self._settled: dict[str, set[Who]] = {}
        for kind, words in _MANAGERS.items():
            for word in words:
                self._known[word].add(Who(kind))
        for role in roles_in(company_id).values_list("name", flat=True):
            self._add(Who(Kind.ROLE, role), role, f"role:{role}")
        for user in access.people(company_id).iterator():
            name = user.get_username()
            full_name = user.get_full_name() if hasattr(user, "get_full_name") else ""
            address = getattr(user, user.get_email_field_name(), "") or ""
            self._add(Who(Kind.USER, name), name, f"user:{name}", address, full_name)

    def _add(self, who: Who, *names: str) -> None:
        self._names.setdefault(fold(who.name), who.name)
        for name in filter(None, names):
            self._known[_key(name)].add(who)

    def turns(self, cell: Cell) -> list[list[Who]]:
        """The cell's approvers: those who are asked together, for each turn."""
        if _NOBODY.fullmatch(fold(cell.text)):
            return []
        turns = (self._parts(turn, _TOGETHER) for turn in self._parts(cell.text, _IN_TURN))
        return [[self._one(cell, name) for name in names] for names in turns if names]

    def _parts(self, text: str, separator: re.Pattern[str]) -> list[str]:
        # A role may be called "Risk and Compliance".
        parts = [text] if _key(text) in self._known else separator.split(text)
        return [part.strip() for part in parts if part.strip()]

    def _one(self, cell: Cell, name: str) -> Who:
        if (key := _key(name)) not in self._settled:
            self._settled[key] = self._meant(self._known.get(key, set()))
        if len(meant := self._settled[key]) == 1:
            return next(iter(meant))
        if meant:
            clear = {Kind.MANAGER: "Line manager", Kind.SECOND_MANAGER: "Second line manager"}
            spellings = sorted(clear.get(who.kind) or f"{who.kind.capitalize()}:{who.name}" for who in meant)
            raise cell.refusal(_("can mean several approvers. Write %s.") % _(" or ").join(spellings[:5]))
        if re.search(r"(?i)/|\bor\b", name):
            raise cell.refusal(_("offers a choice of approvers. Give them a role, and name the role."))
        problem = _("is no person or role of this company, nor “manager”.")
        if name != cell.text:
            problem = _("names “%s”, which is no person or role of this company, nor “manager”.") % name[:60]
        raise cell.refusal(f"{problem} {self._hints.hint(name, self._names.values())}".strip())

    def _meant(self, found: set[Who]) -> set[Who]:
        """An account that is named after its job, `manager` or `finance`, does not make the job's name doubtful."""
        jobs = {who for who in found if who.kind is not Kind.USER}
        if len(jobs) != 1 or jobs == found:
            return found
        (job,) = jobs
        holders = (user.get_username() for user in access.holders(job.name, self._company))
        return jobs if job.kind is not Kind.ROLE or {who.name for who in found - jobs} <= set(holders) else found
