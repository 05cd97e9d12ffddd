"""From an expression's text to its tree."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple, NoReturn

from workflows.core.expressions import tree
from workflows.core.expressions.paths import Path
from workflows.core.expressions.values import NUMBER
from workflows.core.i18n import gettext as _
from workflows.core.limits import Limits

_PATH = re.compile(r"@?[^\W\d]\w*(?:\.\w+)*")
_TOKEN = re.compile(
    rf"""(?P<space>\s+)
    | (?P<number>{NUMBER}(?![\w.]))
    | (?P<path>{_PATH.pattern})
    | (?P<text>'(?:[^']|'')*+'|"(?:[^"]|"")*+")
    | (?P<symbol>==|!=|<>|<=|>=|[=<>(),])
    | (?P<other>[\w.]+|.)""",
    re.VERBOSE,
)
_ALIASES = {"=": "==", "EQ": "==", "<>": "!=", "NE": "!=", "NEQ": "!="}
_KEYWORDS = frozenset({"AND", "OR", "NOT", "IN", "IS", "NULL", "CONTAINS", "TRUE", "FALSE", "EQ", "NE", "NEQ"})


class ExpressionError(ValueError):
    """Text that is no expression. `position` counts characters from 1."""

    def __init__(self, problem: str, position: int) -> None:
        super().__init__(problem, position)
        self.problem = problem
        self.position = position

    def __str__(self) -> str:
        return _("At position %(position)d: %(problem)s") % {"position": self.position, "problem": self.problem}


def parse_path(text: str) -> Path:
    source = text.strip()
    match = _PATH.match(source)
    if not match or match.end() < len(source):
        problem = _("%(text)r is not a variable such as @amount or @employee.manager.") % {"text": source[:60]}
        raise ExpressionError(problem, match.end() + 1 if match else 1)
    return Path(tuple(source.removeprefix("@").split(".")), source)


class _Token(NamedTuple):
    kind: str  # A group of _TOKEN, "end", or the keyword or symbol itself.
    text: str
    position: int


def _tokens(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text):
        kind, word = str(match.lastgroup), match[0].upper()
        if kind == "symbol" or (word in _KEYWORDS and match[0].isascii()):
            kind = _ALIASES.get(word, word)
        if kind != "space":
            yield _Token(kind, match[0], match.start() + 1)
    yield _Token("end", "", len(text) + 1)


class Parser:
    """Recursive descent, loosest binding first: OR, AND, NOT, one comparison."""

    def __init__(self, text: str, limits: Limits) -> None:
        if len(text) > limits.expression_length:
            problem = _("an expression may have at most %(limit)d characters.") % {"limit": limits.expression_length}
            raise ExpressionError(problem, limits.expression_length + 1)
        self.paths: list[Path] = []
        self._max_depth = limits.expression_depth
        self._tokens = _tokens(text)
        self._next = next(self._tokens)

    def parse(self) -> tree.Condition:
        if self._next.kind == "end":
            return tree.Truth(tree.Literal(True))
        condition = self._or(0)
        self._expect("end", _("an operator, AND, OR or the end"))
        return condition

    def _or(self, depth: int) -> tree.Condition:
        conditions = [self._and(depth)]
        while self._take("OR"):
            conditions.append(self._and(depth))
        return tree.Or(tuple(conditions)) if len(conditions) > 1 else conditions[0]

    def _and(self, depth: int) -> tree.Condition:
        conditions = [self._term(depth)]
        while self._take("AND"):
            conditions.append(self._term(depth))
        return tree.And(tuple(conditions)) if len(conditions) > 1 else conditions[0]

    def _term(self, depth: int) -> tree.Condition:
        opener = self._take("NOT", "(")
        if opener is None:
            return self._comparison()
        if depth >= self._max_depth:
            problem = _("an expression may nest at most %(limit)d levels.") % {"limit": self._max_depth}
            raise ExpressionError(problem, opener.position)
        if opener.kind == "NOT":
            return tree.Not(self._term(depth + 1))
        condition = self._or(depth + 1)
        self._expect(")")
        return condition

    def _comparison(self) -> tree.Condition:
        left = self._operand()
        if operator := self._take("==", "<", "<=", ">", ">="):
            return tree.Compare(operator.kind, left, self._operand())
        if self._take("!="):
            return tree.Not(tree.Compare("==", left, self._operand()))
        if self._take("CONTAINS"):
            return tree.Contains(left, self._operand())
        if self._take("IS"):
            negated = self._take("NOT")
            self._expect("NULL")
            return tree.Not(tree.IsNull(left)) if negated else tree.IsNull(left)
        if self._take("NOT"):
            return tree.Not(self._in(left))
        return self._in(left) if self._next.kind == "IN" else tree.Truth(left)

    def _in(self, left: tree.Operand) -> tree.In:
        self._expect("IN")
        self._expect("(")
        options = [self._operand()]
        while self._take(","):
            options.append(self._operand())
        self._expect(")")
        return tree.In(left, tuple(options))

    def _operand(self) -> tree.Operand:
        if token := self._take("TRUE", "FALSE"):
            return tree.Literal(token.kind == "TRUE")
        if token := self._take("number"):
            number = Decimal(token.text)
            return tree.Literal(number if "." in token.text else int(number))
        if token := self._take("text"):
            quote = token.text[0]
            return tree.Literal(token.text[1:-1].replace(quote * 2, quote))
        if self._next.kind == "NULL":
            raise ExpressionError(_("null equals nothing: write IS NULL or IS NOT NULL."), self._next.position)
        token = self._expect("path", _("a variable, a number or quoted text"))
        if token.text.upper() in ("SUM", "COUNT") and self._take("("):
            path = self._path(self._expect("path", _("a variable")))
            self._expect(")")
            return tree.Aggregate(token.text.upper(), path)
        return self._path(token)

    def _path(self, token: _Token) -> Path:
        self.paths.append(parse_path(token.text))
        return self.paths[-1]

    def _take(self, *kinds: str) -> _Token | None:
        token = self._next
        if token.kind not in kinds:
            return None
        self._next = next(self._tokens, token)
        return token

    def _expect(self, kind: str, wanted: str = "") -> _Token:
        return self._take(kind) or self._unexpected(wanted or repr(kind))

    def _unexpected(self, wanted: str) -> NoReturn:
        token = self._next
        if token.kind == "end":
            problem = _("expected %(wanted)s, but the expression ends.") % {"wanted": wanted}
        elif token.text in ("'", '"'):
            problem = _("this quote is never closed.")
        else:
            problem = _("expected %(wanted)s, but found %(found)r.") % {"wanted": wanted, "found": token.text[:40]}
        raise ExpressionError(problem, token.position)
