"""A parsed template, and the cache of them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import takewhile
from typing import Any

from workflows.core.characters import UNSTORABLE
from workflows.core.i18n import gettext as _
from workflows.core.limits import DEFAULT_LIMITS, KIB
from workflows.core.templates.builder import build
from workflows.core.templates.data import JsonText
from workflows.core.templates.escaping import Escape, check_origin, join
from workflows.core.templates.skeleton import HOLE
from workflows.core.templates.tree import Block, Call, Expression, Node, Output, Path, TemplateError
from workflows.core.templates.walker import Walker, too_large


class Template:
    """Never changes once made, so threads share it. Get one from `parse`."""

    __slots__ = ("_nodes", "names", "source")

    def __init__(self, source: str) -> None:
        if len(source) > DEFAULT_LIMITS.rendered_bytes:
            raise TemplateError(_("A template can hold at most %d characters.") % DEFAULT_LIMITS.rendered_bytes)
        if found := UNSTORABLE.search(source):
            raise TemplateError(_("A template cannot hold the character U+%04X.") % ord(found[0]))
        self.source = source
        self._nodes = build(source)
        #: The variables that are certain to be read from the root.
        self.names = frozenset(_names_in(self._nodes, 0))

    def check(self, escape: Escape) -> None:
        """Raises now what `render` would raise for this destination whatever the data: a value in a URL's host."""
        if escape is Escape.URL:
            start = takewhile(lambda node: not isinstance(node, Block), self._nodes)
            check_origin("".join(node if isinstance(node, str) else HOLE for node in start))

    def render(
        self, variables: Mapping[str, Any], escape: Escape = Escape.TEXT, limit: int = DEFAULT_LIMITS.rendered_bytes
    ) -> str:
        walker = Walker(variables, limit)
        with _bad_data_refused():
            walker.walk(self._nodes)
            text = join(walker.pieces, escape)
            if len(text.encode()) > limit:
                raise too_large(limit)
        return text

    def value(self, variables: Mapping[str, Any], limit: int = DEFAULT_LIMITS.rendered_bytes) -> Any:
        """The typed value if the template is one tag and nothing else; otherwise its text."""
        match self._nodes:
            case [Output(expression)]:
                with _bad_data_refused():
                    value = Walker(variables, limit).evaluate(expression)
                if value is variables and isinstance(value, Mapping):
                    return dict(value)
                return str(value) if isinstance(value, JsonText) else value
        return self.render(variables, limit=limit)


# Two caches, so that many subjects and URLs fit while a few large bodies cannot fill the memory.
_short = lru_cache(maxsize=2048)(Template)
_long = lru_cache(maxsize=64)(Template)


def parse(source: str) -> Template:
    return (_short if len(source) <= 4 * KIB else _long)(source)


@contextmanager
def _bad_data_refused() -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError:
        raise TemplateError(_("A value is not valid Unicode text.")) from None
    except RecursionError:
        raise TemplateError(_("A value is nested too deeply to print.")) from None


def _names_in(nodes: list[Node], depth: int | None) -> Iterator[str]:
    """`depth` is how many `../` lead to the root, or None where only the data can tell."""
    for node in nodes:
        if isinstance(node, Output):
            yield from _names_read(node.expression, depth)
        elif isinstance(node, Block):
            for branch in node.branches:
                yield from _names_read(branch.subject, depth)
                yield from _names_read(branch.include_zero, depth)
                if branch.kind in ("if", "unless"):
                    inner = depth
                elif depth is None or branch.kind == "section" or branch.subject == Path(()):
                    inner = None
                else:
                    inner = depth + 1
                yield from _names_in(branch.body, inner)
            yield from _names_in(node.otherwise, depth)


def _names_read(expression: Expression, depth: int | None) -> Iterator[str]:
    match expression:
        case Call(arguments=arguments, options=options):
            for argument in (*arguments, *options.values()):
                yield from _names_read(argument, depth)
        case Path(keys=("root", name, *_rest), data=True):
            yield name
        case Path(keys=(name, *_rest), data=False, up=up) if up == depth:
            yield name
