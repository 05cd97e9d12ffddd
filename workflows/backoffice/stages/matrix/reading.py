"""From a matrix's rows to each department's settled bands. An empty cell that could mean two things is refused."""

import re
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import groupby

from django.utils.translation import gettext as _

from workflows.backoffice.stages.matrix import sheet
from workflows.backoffice.stages.matrix.amounts import Amounts, Span
from workflows.backoffice.stages.matrix.approvers import Approvers
from workflows.backoffice.stages.matrix.sheet import Cell, Line, Use
from workflows.core.errors import Refused
from workflows.core.stages import bands
from workflows.core.stages.bands import Band, Edge
from workflows.core.stages.table import Who
from workflows.directory.names import fold

# The key of the departments that have no rows of their own, and the choice that stands for them in the form.
REST = "Other"
MOST_DEPARTMENTS = 200
_EVERY = "*"
_ALL = re.compile(r"(?:all|any|every)(?: departments?| depts?\.?)?|\*")
_OTHERS = re.compile(r"(?:all |any )?others?(?: departments?| depts?\.?)?|default|rest")
_ANY_AMOUNT: Span = (Edge(Decimal(0)), None)
_MOST_PROBLEMS = 20


@dataclass(frozen=True)
class Matrix:
    chains: dict[str, list[Band]]
    # How edges and empty cells were read.
    notes: list[str]


@dataclass
class _Entry:
    line: Line
    departments: tuple[str, ...]
    span: Span
    # Among the rows that make one band. Only rows with a level, or that carry on the row above, may share a band.
    level: int | None
    carries_on: bool
    steps: list[tuple[int, Who]] = field(default_factory=list)


def read(content: bytes, company_id: int) -> Matrix:
    reader = _Reader(sheet.read(content), Approvers(company_id))
    entries = reader.entries()
    named = list(dict.fromkeys(name for entry in entries for name in entry.departments if name != _EVERY))
    if len(named) > MOST_DEPARTMENTS:
        raise Refused("too_large", _("An approval matrix may name at most %d departments.") % MOST_DEPARTMENTS)
    chains, problems = {}, []
    for department in named or [REST]:
        own = [entry for entry in entries if department in entry.departments or _EVERY in entry.departments]
        scope = (_(" for the other departments") if department == REST else _(" for %s") % department) if named else ""
        try:
            chains[department], notes = bands.settle(_bands(own), scope)
            reader.notes += notes
        except Refused as refusal:
            problems.append(refusal.detail)
    if problems and named and any(_EVERY in entry.departments for entry in entries):
        problems.append(_("A row for “All” counts in every department. For those without own rows, write “Other”."))
    _refuse(problems)
    return Matrix(chains, list(dict.fromkeys(reader.notes)))


def _refuse(problems: list[str]) -> None:
    if problems:
        raise Refused("invalid", "\n".join(list(dict.fromkeys(problems))[:_MOST_PROBLEMS]))


def _bands(entries: list[_Entry]) -> list[Band]:
    """Rows that list one band's approvers under each other make one band."""
    groups: dict[object, list[_Entry]] = {}
    first = 0
    for entry in entries:
        first = first if entry.carries_on else entry.line.row
        groups.setdefault(first if entry.level is None else entry.span, []).append(entry)
    found = []
    for group in groups.values():
        steps: list[tuple[int, Who]] = []
        ranked = sorted(group, key=_turn)
        for _level, together in groupby(ranked, _turn):
            before = max((order for order, _who in steps), default=0)
            steps += sorted(((before + n, who) for entry in together for n, who in entry.steps), key=lambda s: s[0])
        found.append(Band(group[0].line.row, *group[0].span, tuple(steps)))
    return found


def _turn(entry: _Entry) -> int:
    return entry.line.row if entry.level is None else entry.level


class _Reader:
    def __init__(self, lines: list[Line], approvers: Approvers) -> None:
        self.lines, self.approvers, self.amounts = lines, approvers, Amounts()
        self.notes: list[str] = []
        self.spellings: dict[str, str] = {}
        self.mentions = Counter(fold(cell.text) for line in lines for cell in line.all(Use.DEPARTMENT))

    def entries(self) -> list[_Entry]:
        entries: list[_Entry] = []
        problems = []
        for line in self.lines:
            above = entries[-1] if entries else None
            try:
                entries.append(self.entry(line, above))
            except Refused as refusal:
                # The rows below may lean on this one, so what they would say cannot be trusted.
                problems.append(refusal.detail)
                break
            try:
                entries[-1].steps = self.steps(entries[-1], above)
            except Refused as refusal:
                problems.append(refusal.detail)
        _refuse(problems)
        if cell := self.amounts.grouped:
            note = _("In amounts such as “%(text)s”, the mark before three digits separates thousands.")
            self.notes.append(note % {"text": cell.text})
        return entries

    def entry(self, line: Line, above: _Entry | None) -> _Entry:
        span = self.amounts.span(line)
        departments = self.departments(line, span, above)
        amount_cells = line.all(Use.FROM, Use.TO, Use.RANGE)
        carries_on = bool(above and not span and amount_cells and departments == above.departments)
        if above and not span and above.span != _ANY_AMOUNT:
            # A department's only row could as well be meant for any amount.
            if not carries_on and self.mentions[fold(line.all(Use.DEPARTMENT)[0].text)] < 2:
                raise amount_cells[0].refusal(_("This is empty. Repeat the amounts from above, or write “any”."))
            span = above.span
            self.notes.append(_("Row %d has no amounts, so it takes those of the row above.") % line.row)
        return _Entry(line, departments, span or _ANY_AMOUNT, self.level(line), carries_on)

    def level(self, line: Line) -> int | None:
        for cell in line.all(Use.ORDER):
            if not (found := re.fullmatch(r"[a-z ]*(\d{1,4})\.?", fold(cell.text))):
                raise cell.refusal(_("is not a number for the order, such as 1."))
            return int(found[1])
        return None

    def departments(self, line: Line, span: Span | None, above: _Entry | None) -> tuple[str, ...]:
        for cell in line.all(Use.DEPARTMENT):
            if names := [name for part in re.split("[,;|\n]", cell.text) if (name := " ".join(part.split()))]:
                return tuple(dict.fromkeys(self.department(cell, name) for name in names))
            if above is None or above.departments == (_EVERY,):
                break
            if span and not _follows(span, above.span) and not (span == above.span and above.level is not None):
                raise cell.refusal(_("This is empty. Name the department, or write “All” or “Other”."))
            self.notes.append(_("Row %d has no department, so it takes that of the row above.") % line.row)
            return above.departments
        return (_EVERY,)

    def department(self, cell: Cell, name: str) -> str:
        if _ALL.fullmatch(key := fold(name)):
            return _EVERY
        if len(name) > 100 or name.startswith("#") or not name.isprintable() or re.match(r"all\b|.*\bexcept\b", key):
            raise cell.refusal(_("is not a department's name. Write one name, several with commas, “All” or “Other”."))
        return REST if _OTHERS.fullmatch(key) else self.spellings.setdefault(key, name)

    def steps(self, entry: _Entry, above: _Entry | None) -> list[tuple[int, Who]]:
        cells = entry.line.all(Use.APPROVER)
        over = above.line.all(Use.APPROVER) if above and not entry.carries_on else cells
        rises = above is not None and above.departments == entry.departments and _follows(entry.span, above.span)
        steps: list[tuple[int, Who]] = []
        order = 0
        for column, cell in enumerate(cells):
            # A merged cell is saved as a value with empty cells under it.
            if not cell.text and over[column].text:
                if any(later.text for later in cells[column:]):
                    raise cell.refusal(_("This is empty. Repeat the approver from above, or write “-” for nobody."))
                if rises:
                    note = _("%(cell)s is empty, so this band does not ask “%(name)s”, though the one below it does.")
                    self.notes.append(note % {"cell": cell.place, "name": over[column].text})
            for together in self.approvers.turns(cell):
                order = max(order, column) + 1
                steps += [(order, who) for who in together]
        if not steps:
            raise Cell(cells[0].row, cells[0].column, "").refusal(_("This row names no approver, and needs one."))
        return steps


def _follows(span: Span, before: Span) -> bool:
    (low, high), end = span, before[1]
    return end is not None and (low.value >= end.value if low else high is None or high.value > end.value)
