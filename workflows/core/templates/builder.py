"""Builds a template's tree from its tags, and refuses whatever could never render."""

from dataclasses import dataclass, replace

from workflows.core.i18n import gettext as _
from workflows.core.limits import DEFAULT_LIMITS
from workflows.core.templates import grammar
from workflows.core.templates.helpers import HELPERS
from workflows.core.templates.scanner import Tag, located, scan
from workflows.core.templates.tree import Block, Branch, Call, Constant, Expression, Node, Output, Path, TemplateError

BLOCKS = ("if", "unless", "each", "with")
MAX_BLOCK_DEPTH = 32
# The parser's time goes into the inside of tags, and a repeated tag is read once.
MAX_TAGS = 5000
MAX_TAG_CHARACTERS = 100_000


def build(source: str) -> list[Node]:
    texts, tags = scan(source)
    builder = _Builder()
    for text, tag in zip(texts, tags, strict=False):
        builder.add_text(text)
        try:
            builder.add_tag(tag)
        except TemplateError as problem:
            raise located(source, tag.start, tag.end, problem) from None
    builder.add_text(texts[-1])
    if builder.open:
        block = builder.open[-1]
        raise located(source, block.tag.start, block.tag.end, _("This block needs a closing {{/%s}}.") % block.name)
    return builder.nodes


@dataclass(slots=True)
class _OpenBlock:
    tag: Tag
    head: Path
    block: Block
    outside: list[Node]
    had_else: bool = False

    @property
    def name(self) -> str:
        return _spelled(self.head)


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.open: list[_OpenBlock] = []
        self._known: dict[str, tuple[Path, Call]] = {}
        self._characters = 0

    def add_text(self, text: str) -> None:
        if text:
            self.nodes.append(text)

    def add_tag(self, tag: Tag) -> None:
        match tag.kind:
            case ">" | "#>":
                raise TemplateError(_("Partials are not supported. Write the text in place."))
            case "*" | "#*":
                raise TemplateError(_("Decorators are not supported."))
            case "#" | "^":
                self._begin(tag)
            case "else":
                self._otherwise(tag)
            case "/":
                self._end(tag)
            case "" | "{" | "&":
                # Without arguments a name is always a variable, even where a helper has that name.
                head, call = self._read(tag)
                self.nodes.append(Output(_checked(call) if call.arguments or call.options else head, bool(tag.kind)))

    def _read(self, tag: Tag) -> tuple[Path, Call]:
        if tag.body not in self._known:
            self._characters += len(tag.body)
            if len(tag.body) > DEFAULT_LIMITS.expression_length:
                raise TemplateError(_("A tag can hold at most %d characters.") % DEFAULT_LIMITS.expression_length)
            if len(self._known) == MAX_TAGS or self._characters > MAX_TAG_CHARACTERS:
                raise TemplateError(
                    _("A template can hold at most %(tags)d different tags, of %(characters)d characters in all.")
                    % {"tags": MAX_TAGS, "characters": MAX_TAG_CHARACTERS}
                )
            head, arguments, options = grammar.read(tag.body)
            self._known[tag.body] = head, Call(_spelled(head), arguments, options)
        return self._known[tag.body]

    def _branch(self, tag: Tag) -> Branch:
        head, call = self._read(tag)
        if call.name in BLOCKS:
            _check_shape(call, 1, 1, ("includeZero",) if call.name in ("if", "unless") else ())
            include_zero = call.options.get("includeZero", Constant(False))
            return Branch(call.name, _checked(call.arguments[0]), _checked(include_zero), [])
        if call.arguments or call.options:
            _checked(call)
            raise TemplateError(_("“%(name)s” cannot open a block. Write {{#if (%(name)s …)}}.") % {"name": call.name})
        return Branch("section", head, Constant(False), [])

    def _begin(self, tag: Tag) -> None:
        if len(self.open) == MAX_BLOCK_DEPTH:
            raise TemplateError(_("Blocks are nested more than %d deep.") % MAX_BLOCK_DEPTH)
        block = Block([self._branch(tag)], [])
        self.nodes.append(block)
        self.open.append(_OpenBlock(tag, self._read(tag)[0], block, self.nodes))
        self.nodes = block.branches[0].body if tag.kind == "#" else block.otherwise

    def _otherwise(self, tag: Tag) -> None:
        if not self.open:
            raise TemplateError(_("There is no open block for this else."))
        current = self.open[-1]
        inverted = current.tag.kind == "^"
        if current.had_else or (inverted and tag.body):
            raise TemplateError(_("The block “%s” cannot take this further branch.") % current.name)
        if tag.body:
            current.block.branches.append(self._branch(tag))
        current.had_else = not tag.body
        self.nodes = current.block.branches[-1].body if tag.body or inverted else current.block.otherwise

    def _end(self, tag: Tag) -> None:
        if not self.open:
            raise TemplateError(_("There is no open block to close."))
        current = self.open.pop()
        head, call = self._read(tag)
        if head != current.head or call.arguments or call.options:
            raise TemplateError(_("Expected {{/%s}} here.") % current.name)
        self.nodes = current.outside


def _spelled(path: Path) -> str:
    return "@" * path.data + "../" * path.up + (".".join(path.keys) or "this")


def _checked(expression: Expression) -> Expression:
    if not isinstance(expression, Call):
        return expression
    name = expression.name
    if name in BLOCKS:
        raise TemplateError(_("“%(name)s” is a block. Write {{#%(name)s …}}…{{/%(name)s}}.") % {"name": name})
    if name not in HELPERS:
        raise TemplateError(
            _("There is no helper “%(name)s”. The helpers are: %(known)s. Put a name that has spaces in [brackets].")
            % {"name": name, "known": ", ".join(sorted([*BLOCKS, *HELPERS]))}
        )
    helper = HELPERS[name]
    _check_shape(expression, helper.least, helper.most, helper.options)
    arguments = tuple(_checked(argument) for argument in expression.arguments)
    if helper.spreads:
        arguments = tuple(replace(each, spread=True) if isinstance(each, Path) else each for each in arguments)
    if helper.example:
        # A trial run with the author's own constants finds a bad date pattern now, rather than in a running request.
        trial = zip(arguments, helper.example, strict=False)
        helper.function(*(given.value if isinstance(given, Constant) else example for given, example in trial))
    return Call(name, arguments, {key: _checked(value) for key, value in expression.options.items()})


def _check_shape(call: Call, least: int, most: int | None, options: tuple[str, ...]) -> None:
    given = len(call.arguments)
    if given < least or (most is not None and given > most):
        wanted = f"{least}+" if most is None else str(least) if least == most else f"{least}-{most}"
        raise TemplateError(
            _("Wrong number of arguments for “%(name)s”: it takes %(wanted)s and was given %(given)d.")
            % {"name": call.name, "wanted": wanted, "given": given}
        )
    for option in call.options:
        if option not in options:
            raise TemplateError(_("“%(name)s” has no option “%(option)s”.") % {"name": call.name, "option": option})
