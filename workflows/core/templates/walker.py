"""Walks a template's tree over data, within a bound on work and size."""

from collections.abc import Iterable, Mapping
from typing import Any

from workflows.core.i18n import gettext as _
from workflows.core.templates.data import LISTS, as_text, column, is_truthy, member
from workflows.core.templates.helpers import HELPERS
from workflows.core.templates.skeleton import Printed
from workflows.core.templates.tree import Block, Branch, Call, Constant, Expression, Node, Output, Path, TemplateError

MAX_STEPS = 1_000_000
_STEPS_PER_CALL = 10
_CHARACTERS_PER_STEP = 8


def too_large(limit: int) -> TemplateError:
    return TemplateError(_("The template's result is larger than %d bytes.") % limit)


class Walker:
    """One rendering. `pieces` collects the author's text and the printed values, in order."""

    def __init__(self, variables: Mapping[str, Any], limit: int) -> None:
        self.pieces: list[str | Printed] = []
        self._scopes: list[Any] = [variables]
        self._loops: list[dict[str, Any]] = [{"root": variables}]
        self._limit = limit
        self._size = 0
        self._steps = 0

    def walk(self, nodes: list[Node]) -> None:
        self._spend(1 + len(nodes))
        for node in nodes:
            if isinstance(node, Block):
                if not any(self._enter(branch) for branch in node.branches):
                    self.walk(node.otherwise)
                continue
            if isinstance(node, Output):
                value = self._weighed(self.evaluate(node.expression))
                text = as_text(value)
                self.pieces.append(Printed(value, text, node.raw))
            else:
                self.pieces.append(text := node)
            self._size += len(text)
            if self._size > self._limit:
                raise too_large(self._limit)

    def evaluate(self, expression: Expression) -> Any:
        if isinstance(expression, Constant):
            self._spend(1)
            return expression.value
        return self._follow(expression) if isinstance(expression, Path) else self._call(expression)

    def _follow(self, path: Path) -> Any:
        self._spend(1 + len(path.keys))
        stack = self._loops if path.data else self._scopes
        value = stack[-1 - path.up] if path.up < len(stack) else None
        for key in path.keys:
            spreads = path.spread and isinstance(value, LISTS) and not key.isdecimal()
            value = column(self._weighed(value), key) if spreads else member(value, key)
        return value

    def _call(self, call: Call) -> Any:
        helper = HELPERS[call.name]
        arguments = [self.evaluate(argument) for argument in call.arguments]
        options = {name: self.evaluate(option) for name, option in call.options.items()}
        self._spend(_STEPS_PER_CALL)
        self._weighed([*arguments[helper.only_picks :], *options.values()])
        try:
            result = helper.function(*arguments, **options)
        except TemplateError as problem:
            names = (".".join(each.keys) or "this" if isinstance(each, Path) else "…" for each in call.arguments)
            raise TemplateError(f"{{{{{call.name} {' '.join(names)}}}}}: {problem}") from None
        return result if helper.only_picks else self._weighed(result)

    def _enter(self, branch: Branch) -> bool:
        """Renders the branch if it applies, and says whether it did."""
        value = self.evaluate(branch.subject)
        kind = branch.kind
        if kind == "each" or (kind == "section" and isinstance(value, LISTS)):
            return self._repeat(branch.body, value)
        if kind in ("if", "unless"):
            applies = is_truthy(value, bool(self.evaluate(branch.include_zero))) == (kind == "if")
            value = self._scopes[-1]
        elif kind == "with":
            applies = is_truthy(value, include_zero=True)
        else:
            applies = value is not None and value is not False
            value = self._scopes[-1] if value is True else value
        if applies:
            self._within(value, branch.body)
        return applies

    def _repeat(self, body: list[Node], value: Any) -> bool:
        if not isinstance(value, (Mapping, *LISTS)):
            return False
        rows: Iterable[tuple[Any, Any]] = value.items() if isinstance(value, Mapping) else enumerate(value)
        loop = {"root": self._scopes[0]}
        self._loops.append(loop)
        count = len(value)
        for index, (key, row) in enumerate(rows):
            self._spend(1)
            loop.update(index=index, key=key, first=index == 0, last=index == count - 1)
            self._within(row, body)
        self._loops.pop()
        return count > 0

    def _within(self, scope: Any, body: list[Node]) -> None:
        # As in Handlebars, `../` skips blocks that leave the scope as it was.
        if scope is self._scopes[-1]:
            self.walk(body)
        else:
            self._scopes.append(scope)
            self.walk(body)
            self._scopes.pop()

    def _weighed(self, value: Any) -> Any:
        """Charges for a pass over the whole value, before that pass is made."""
        if isinstance(value, str):
            self._spend(len(value) // _CHARACTERS_PER_STEP)
        elif isinstance(value, LISTS):
            self._spend(2 * len(value))
            for item in value:
                self._weighed(item)
        elif isinstance(value, Mapping):
            self._weighed([*value, *value.values()])
        return value

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TemplateError(_("The template takes too much work. Look for loops inside loops."))
