"""XML as numbered lines: with its findings under the lines that they are about, or against other XML."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

from workflows.core import jsontext
from workflows.core.language import Finding

MOST_ROWS = 3000
_AROUND = 2
# Matching takes time in proportion to the product of the two lengths, and worse for lines that repeat.
_MOST_PAIRS = 10_000_000


class Note(NamedTuple):
    """A finding. `script` is its example as JSON, for the simulator."""

    level: str
    message: str
    script: str


@dataclass(frozen=True, slots=True)
class Row:
    """`kind` is same, added, removed, error, warning, or gap for lines that are left out."""

    kind: str
    text: str = ""
    line: int | None = None
    findings: Sequence[Note] = ()


@dataclass(frozen=True, slots=True)
class Listing:
    rows: list[Row]
    cut_short: bool

    def __bool__(self) -> bool:
        return bool(self.rows)


def _listing(rows: Iterable[Row]) -> Listing:
    kept = list(islice(rows, MOST_ROWS + 1))
    return Listing(kept[:MOST_ROWS], len(kept) > MOST_ROWS)


def _lines(text: str) -> list[str]:
    # Not splitlines, which breaks at more characters than XML does.
    return text.removesuffix("\n").split("\n") if text else []


def whole(text: str) -> Listing:
    return _listing(Row("same", line, number) for number, line in enumerate(_lines(text), 1))


def with_findings(text: str, findings: Iterable[Finding]) -> Listing:
    lines = _lines(text) or [""]
    at: dict[int, list[Note]] = defaultdict(list)
    for finding in findings:
        script = jsontext.dumps(finding.example) if finding.example is not None else ""
        at[max(1, min(finding.line, len(lines)))].append(Note(finding.level, finding.message, script))

    def rows() -> Iterator[Row]:
        shown = sorted({near for line in at for near in (line - 1, line, line + 1) if 0 < near <= len(lines)})
        for previous, number in zip([None, *shown], shown, strict=False):
            if previous not in (None, number - 1):
                yield Row("gap")
            found = at.get(number, [])
            kind = min((finding.level for finding in found), default="same")
            yield Row(kind, lines[number - 1], number, findings=found)

    return _listing(rows())


def difference(old: str, new: str) -> Listing:
    """Empty when no line differs."""
    return _listing(_changes(_lines(old), _lines(new)))


def _changes(old: list[str], new: list[str]) -> Iterator[Row]:
    blocks = _blocks(old, new)
    for index, (old_start, old_end, start, end) in enumerate(blocks):
        shown_to = blocks[index - 1][3] + _AROUND if index else 0
        if index and start - _AROUND > shown_to:
            yield Row("gap")
        for at in range(max(shown_to, start - _AROUND), start):
            yield Row("same", new[at], at + 1)
        yield from (Row("removed", old[at]) for at in range(old_start, old_end))
        yield from (Row("added", new[at], at + 1) for at in range(start, end))
        following = blocks[index + 1][2] if index + 1 < len(blocks) else len(new)
        for at in range(end, min(end + _AROUND, following)):
            yield Row("same", new[at], at + 1)


def _blocks(old: list[str], new: list[str]) -> list[tuple[int, int, int, int]]:
    """The ranges of old and new lines that differ. Too many to match are one block, which hides nothing."""
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old) * len(new) > _MOST_PAIRS:
        return [(head, head + len(old), head, head + len(new))]
    steps = SequenceMatcher(None, old, new).get_opcodes()
    return [(head + a, head + b, head + c, head + d) for tag, a, b, c, d in steps if tag != "equal"]


def _common(old: list[str], new: list[str]) -> int:
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
