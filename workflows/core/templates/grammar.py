"""Reads the inside of one tag with pybars3's parser.

pybars3's `compile()` is never called: it hands names from the template to `exec`.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Any

from workflows.core.i18n import gettext as _
from workflows.core.templates.scanner import STRING
from workflows.core.templates.tree import Call, Constant, Expression, Path, TemplateError

MAX_PARENTHESES = 16

_END = r"(?=[\s)}])"
_NAME = r"""[^\s!"#%-,./;->@\[-^`{-~]++"""
_SEGMENT = re.compile(rf"\[[^\]]*+\]|{_NAME}|\.\.|\.(?=[\s)}}/]|$)")
_LITERAL = re.compile(rf"(?:{STRING}|-?[0-9]++(?:\.[0-9]++)?|true|false|null|undefined){_END}")
# The inner group is atomic for Python before 3.11.5, whose possessive repeat keeps the half of a turn that matched.
_PATH = re.compile(rf"{_LITERAL.pattern}|@?(?:{_SEGMENT.pattern})(?>[./](?:{_SEGMENT.pattern}))*+{_END}")
_OPTION = re.compile(rf"{_NAME}(?==)")
_QUOTED = re.compile(rf"{STRING}|\[[^\]]*+\]")
_KEYWORDS = {"true": True, "false": False, "null": None, "undefined": None}
_DATA = ("index", "key", "first", "last", "root")
# The parser stops without complaint at what it cannot read, so it has to be seen to arrive here.
_SENTINEL = "$"


def read(body: str) -> tuple[Path, tuple[Expression, ...], dict[str, Expression]]:
    """The leading path, the arguments and the `name=value` options of a tag."""
    bare = _QUOTED.sub("_", body)
    if re.search(r"\sas\s+\|", bare):
        raise TemplateError(_("Block parameters (as |name|) are not supported. Use this, @index, @key or ../."))
    depth = 0
    for character in bare:
        depth += (character == "(") - (character == ")")
        if depth > MAX_PARENTHESES:
            raise TemplateError(_("Parentheses are nested more than %d deep.") % MAX_PARENTHESES)
    parser = _parser()(source := "{{" + body + "}}" + _SENTINEL)
    parser.source = source
    match parser.apply("template")[0]:
        case ["template", ("escapedexpand", head, arguments), ("literal", rest)] if rest == _SENTINEL:
            return _path(head), *_arguments(arguments)
    raise TemplateError(_("This is not valid Handlebars. Write a name, or a helper and its arguments."))


@cache
def _parser() -> Any:
    """pybars3's grammar with Handlebars' own rules for single words.

    As shipped it reads `nullable` as `null`, refuses `1.5` and `{{"a b"}}`, and cannot tell `[this]` from `this`.
    """
    # Importing pybars builds its grammars, which takes half a second.
    from pybars import Compiler

    def word(pattern: re.Pattern[str], node: Callable[[str], object]) -> Callable[[Any], object]:
        def rule(parser: Any) -> object:
            found = pattern.match(parser.source, parser.input.position)
            parser.pred(lambda: (found, parser.input.nullError()))
            text = found[0] if found else ""
            for _character in text:
                parser.input = parser.input.tail()
            return node(text), parser.input.nullError()

        return rule

    rules = {
        "rule_literal": word(_LITERAL, lambda text: ("literalparam", text)),
        "rule_path": word(_PATH, lambda text: ("path", text)),
        "rule_safesymbol": word(_OPTION, str),
    }
    return type("Parser", (Compiler._handlebars,), rules)


def _arguments(nodes: list[Any]) -> tuple[tuple[Expression, ...], dict[str, Expression]]:
    return (
        tuple(_expression(node) for node in nodes if node[0] != "kwparam"),
        {node[1]: _expression(node[2]) for node in nodes if node[0] == "kwparam"},
    )


def _expression(node: Any) -> Expression:
    if node[0] == "path":
        return _path(node)
    if node[0] == "subexpr":
        return Call(node[1][1], *_arguments(node[2]))
    text = node[1]
    if text in _KEYWORDS:
        return Constant(_KEYWORDS[text])
    if text[0] in "\"'":
        return Constant(_unquoted(text))
    return Constant(Decimal(text) if "." in text else int(text))


def _unquoted(text: str) -> str:
    return text[1:-1].replace("\\" + text[0], text[0])


def _path(node: tuple[str, str]) -> Path:
    text = node[1]
    if _LITERAL.match(text + " "):
        return Path((_unquoted(text) if text[0] in "\"'" else text,))
    keys: list[str] = []
    up = 0
    for segment in _SEGMENT.findall(text):
        if segment not in ("this", ".", ".."):
            keys.append(segment[1:-1] if segment[0] == "[" else segment)
        elif keys:
            raise TemplateError(_("“%s” can only stand at the start of a path.") % segment)
        else:
            up += segment == ".."
    data = text[0] == "@"
    if data and not (keys and keys[0] in _DATA):
        raise TemplateError(_("Write a variable without @. Only @index, @key, @first, @last and @root have one."))
    return Path(tuple(keys), up, data)
