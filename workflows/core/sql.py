"""Authored SQL: its statements, its `@Name` parameters, and what it may not touch.

The databases disagree about comments and quotes, so what runs is the text as the scanner read it: comments and line
breaks are gone, and a dollar quote has become an ordinary one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from workflows.core.characters import UNSTORABLE
from workflows.core.i18n import gettext as _

_LETTER = r"(?:[A-Za-z_]|[^\x00-\x7f\s])"
_TOKEN = re.compile(
    rf"""(?P<space>\s+|--[^\r\n]*)
    |(?P<comment>/\*)
    |(?P<escaped>[eE]'(?:[^'\\]|\\.|'')*+')
    |(?P<text>'(?:[^']|'')*+')
    |(?P<quoted>"(?:[^"]|"")*+"|`[^`'"]*`)
    |(?P<dollar>\$(?:{_LETTER}(?:{_LETTER}|[0-9])*+)?\$)
    |(?P<unclosed>[eE]?'|["`])
    |(?P<foreign>[uU]&['"]|\$[0-9]*)
    |(?P<parameter>@[^\W\d]\w*(?:\.\w+)*)
    |(?P<word>{_LETTER}(?:{_LETTER}|[0-9$])*+)
    |(?P<other>[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?|@@+|.)""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")

_DATA_STATEMENTS = frozenset({"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "VALUES", "WITH"})
_WRITING = frozenset({"INTO", "UPDATE", "DELETE"})
_PROTECTED_PREFIXES = ("auth_", "authtoken_", "axes_", "django_", "guardian_", "signoff_")
# The catalogues, and functions that change the session, reach files or other servers, or run text as SQL.
_SYSTEM = re.compile(
    r"(pg|sqlite|pragma|dblink)_.*|information_schema|dbstat|set_config|current_setting|setval|load_extension"
    r"|fts3_tokenizer|dblink|ts_stat|ts_rewrite|crosstab\d?|connectby|xpath_table|loread|lowrite"
    r"|lo_(import|export|creat|create|open|unlink|get|put|from_bytea|truncate|truncate64)"
    r"|(query|cursor|table|schema|database)_to_xml.*"
)
# Reserved words only: any other could be an alias in the middle of the list of tables.
_AFTER_TABLES = frozenset({"SELECT", "WHERE", "GROUP", "ORDER", "RETURNING"})


class SqlError(ValueError):
    """The text is not SQL that a workflow may run."""


@dataclass(frozen=True, slots=True)
class Statement:
    """One parameter stands between each two `pieces`. Its path is a name and the keys below that."""

    pieces: tuple[str, ...]
    paths: tuple[tuple[str, ...], ...]
    # Each name, in lower case, that stands where a table can.
    tables: frozenset[str]
    # False only when it certainly changes nothing.
    writes: bool


@dataclass(frozen=True, slots=True)
class Script:
    statements: tuple[Statement, ...]
    # The first name of each parameter's path.
    parameters: frozenset[str]
    tables: frozenset[str]


class _Token(NamedTuple):
    kind: str
    text: str


@dataclass(slots=True)
class _Level:
    """What has been seen so far inside one pair of parentheses."""

    in_tables: bool = False
    # FROM starts a list of tables only in a statement, not in EXTRACT(year FROM day).
    is_statement: bool = False
    selects: bool = False


def is_protected(table: str) -> bool:
    """Whether a table belongs to Django, Signoff or the database itself."""
    name = table.lower()
    return name.startswith(_PROTECTED_PREFIXES) or bool(_SYSTEM.fullmatch(name))


def off_limits(name: str) -> str:
    return _("%(name)s is off limits: a workflow may use business tables only.") % {"name": name}


@lru_cache(maxsize=1024)
def parse(text: str) -> Script:
    if UNSTORABLE.search(text):
        raise SqlError(_("The SQL holds a character that is not text."))
    groups: list[list[_Token]] = [[]]
    for token in _scan(text):
        if token.text == ";":
            groups.append([])
        else:
            groups[-1].append(token)
    statements = tuple(_statement(group) for group in groups if any(token.kind != "space" for token in group))
    if not statements:
        raise SqlError(_("The SQL holds no statement."))
    parameters = frozenset(path[0] for statement in statements for path in statement.paths)
    return Script(statements, parameters, frozenset(table for statement in statements for table in statement.tables))


@lru_cache(maxsize=1024)
def columns_met(statement: Statement) -> tuple[str, ...]:
    """For each parameter, the column (in lower case) that it is compared with or written to. Empty if none is plain."""
    tokens = [token for token in _scan(" @p ".join(statement.pieces)) if token.kind != "space"]
    words = [(text if kind != "quoted" else re.sub(r"\W", "", text)).lower() for kind, text in tokens] + ["", ""]
    inserted: list[str] = []
    if "into" in words and "(" in (head := words[words.index("into") :][:5]):
        start = words.index("into") + head.index("(") + 1
        inserted = words[start : words.index(")", start) : 2]
    # For each open parenthesis: the word before it, the column of its IN, and its commas so far.
    openers, listed, commas, met = ["values"], [""], [0], []
    for at, word in enumerate(words):
        if word == "(":
            openers.append(words[at - 1])
            listed.append(words[at - 3 if words[at - 2] == "not" else at - 2] if words[at - 1] == "in" else "")
            commas.append(0)
        elif word == ")":
            del openers[-1], listed[-1], commas[-1]
        elif word in (",", "select"):
            commas[-1] = commas[-1] + 1 if word == "," else 0
        elif word == "@p":
            in_row = words[at - 1] in ("(", ",", "select") and openers[-1] in ("values", ",")
            column = inserted[commas[-1]] if in_row and commas[-1] < len(inserted) else listed[-1]
            met.append(_compared(words, at, -1) or _compared(words, at, 1) or column)
    return tuple(met)


def _compared(words: list[str], at: int, step: int) -> str:
    other = at + step
    while words[other] in ("=", "<", ">", "!"):
        other += step
    if other == at + step:
        return ""
    while step > 0 and words[other + 1] == ".":
        other += 2
    return words[other]


def _scan(text: str) -> Iterator[_Token]:
    at = 0
    while match := _TOKEN.match(text, at):
        kind, found, at = str(match.lastgroup), match.group(), match.end()
        if kind == "comment":
            at = _comment_end(text, at)
            yield _Token("space", " ")
        elif kind == "space":
            yield _Token(kind, " ")
        elif kind == "escaped":
            yield _Token("text", " " + re.sub(r"\\.", lambda m: "''" if m[0] == r"\'" else m[0], found, flags=re.S))
        elif kind == "dollar" and (end := text.find(found, at)) >= 0:
            yield _Token("text", " '" + text[at:end].replace("'", "''") + "' ")
            at = end + len(found)
        elif kind in ("dollar", "unclosed"):
            raise SqlError(_("The quote at %(text)s is never closed.") % {"text": text[match.start() :][:30]})
        elif kind == "foreign":
            raise SqlError(_("%(text)s is not supported. Write a parameter as @Name.") % {"text": found[:30]})
        else:
            yield _Token(kind, found)


def _comment_end(text: str, start: int) -> int:
    depth = 1
    for mark in _COMMENT_MARK.finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    raise SqlError(_("A /* comment is never closed."))


def _check_kind(tokens: list[_Token]) -> None:
    first = next((token.text for token in tokens if token.text != "("), "(")
    if first.upper() not in _DATA_STATEMENTS:
        raise SqlError(
            _("A statement cannot begin with %(word)s. Use SELECT, INSERT, UPDATE or DELETE.") % {"word": first[:30]}
        )


def _tables(tokens: list[_Token]) -> Iterator[str]:
    """Checks one statement, and gives the names that stand for tables. A column may be called signoff_date."""
    levels = [_Level()]
    # The keywords and marks so far. A word after a dot is a name, whatever it spells.
    seen = ["", "", ""]
    expected = False
    for index, (kind, text) in enumerate(tokens):
        key = text.upper() if kind == "other" or (kind == "word" and seen[-1] != ".") else ""
        level, before = levels[-1], (seen[-2], seen[-1])
        seen.append(key)
        if kind in ("word", "quoted", "text"):
            name = text.strip("\"'` ").lower()
            if (expected and is_protected(name)) or (kind != "text" and _SYSTEM.fullmatch(name)):
                raise SqlError(off_limits(name[:70]))
            if expected:
                yield name
        if key == "INTO" and level.selects:
            raise SqlError(_("SELECT INTO makes a table. Use INSERT INTO … SELECT."))
        if key == "ROLLBACK" and before in (("INSERT", "OR"), ("UPDATE", "OR")):
            raise SqlError(_("OR ROLLBACK would end the workflow's transaction."))
        level.selects |= key == "SELECT"
        level.is_statement |= key in _DATA_STATEMENTS

        if key == "(":
            levels.append(_Level(in_tables=expected))
        elif key == ")":
            levels.pop()
            expected = False
            if not levels:
                break
        elif key in _AFTER_TABLES or (key == "SET" and before in (("DO", "UPDATE"), ("THEN", "UPDATE"))):
            level.in_tables = expected = False
        elif key in ("JOIN", "USING") or (
            key == "FROM" and level.is_statement and before not in (("IS", "DISTINCT"), ("NOT", "DISTINCT"))
        ):
            level.in_tables = expected = True
        elif key in ("INTO", "UPDATE", "TABLE") or (key == "," and level.in_tables):
            expected = True
        elif key not in ("ONLY", "LATERAL", ".", "[", "OR") and before != ("UPDATE", "OR"):
            # Only a schema's name leaves the table still to come.
            expected = expected and tokens[index + 1 : index + 2] == [("other", ".")]
    if len(levels) != 1:
        raise SqlError(_("The SQL's parentheses do not match."))


def _statement(tokens: list[_Token]) -> Statement:
    significant = [token for token in tokens if token.kind != "space"]
    _check_kind(significant)
    tables = frozenset(_tables(significant))
    writes = any(token.text.upper() in _WRITING for token in significant)
    pieces: list[list[str]] = [[]]
    paths = []
    for kind, text in tokens:
        if kind == "parameter":
            paths.append(tuple(text[1:].split(".")))
            pieces.append([])
        else:
            pieces[-1].append(text)
    return Statement(tuple("".join(piece).strip() for piece in pieces), tuple(paths), tables, writes)
