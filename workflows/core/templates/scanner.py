"""Cuts a template into text and tags, and applies Handlebars' rules for backslashes and whitespace.

pybars3 is given the tags only. On whole templates it misreads comments and else-if chains, knows no backslash escape,
keeps a memo for every character, and its `whitespace_control` drops line ends that Handlebars keeps.
"""

import re
from dataclasses import dataclass

from workflows.core.i18n import gettext as _
from workflows.core.templates.tree import TemplateError

STRING = r""""(?:\\"|[^"])*+"|'(?:\\'|[^'])*+'"""
_BODY = rf"""(?P<body>(?:{STRING}|\[[^\]]*+\]|[^{{}}~"'\[])*+)"""
_SHAPES = [
    re.compile(r"\{\{(?P<left>~?)" + shape + r"(?P<right>~?)\}\}", re.DOTALL)
    for shape in (
        r"(?P<kind>!)(?=--)(?P<body>.*?)--",
        r"(?P<kind>!)(?!--)(?P<body>.*?)",
        r"(?P<kind>\{)" + _BODY + r"\}",
        r"(?!!)(?P<kind>#?[>*]|[#^/&]|\s*+else(?=[\s~}])|)" + _BODY,
    )
]
_RAW_BLOCK = re.compile(r"(\{\{\{\{\s*raw\s*\}\}\}\})(.*?)(\{\{\{\{/raw\}\}\}\})", re.DOTALL)
_PRINTING = ("", "{", "&")


@dataclass(frozen=True, slots=True)
class Tag:
    kind: str  # what follows the braces: nothing, `else`, or one of { & # ^ / ! > * #> #*
    body: str
    start: int
    end: int
    trims_left: bool = False
    trims_right: bool = False


def located(source: str, start: int, end: int, problem: object) -> TemplateError:
    return TemplateError(
        _("Line %(line)d, at %(tag)s: %(problem)s")
        % {"line": source.count("\n", 0, start) + 1, "tag": source[start:end][:60].splitlines()[0], "problem": problem}
    )


def scan(source: str) -> tuple[list[str], list[Tag]]:
    """The texts and the tags between them: there is one more text than there are tags."""
    texts: list[str] = []
    tags: list[Tag] = []
    pending: list[str] = []
    position = 0
    while (start := source.find("{{", position)) >= 0:
        text = source[position:start]
        pending.append(text.removesuffix("\\"))
        if text.endswith("\\") and not text.endswith("\\\\"):
            pending.append("{{")
            position = start + 2
            continue
        texts.append("".join(pending))
        pending.clear()
        if raw := _RAW_BLOCK.match(source, start):
            tags += Tag("!", "", *raw.span(1)), Tag("!", "", *raw.span(3))
            texts.append(raw[2])
        else:
            tags.append(_tag(source, start))
        position = tags[-1].end
    texts.append("".join(pending) + source[position:])
    return _trimmed(texts, tags), tags


def _tag(source: str, start: int) -> Tag:
    for shape in _SHAPES:
        if found := shape.match(source, start):
            kind, body = found["kind"].strip(), found["body"].strip()
            if kind == "^" and not body:
                kind = "else"
            return Tag(kind, body, start, found.end(), bool(found["left"]), bool(found["right"]))
    problem = _("This tag is not closed. Check its braces and quotes, or write \\{{ to print the braces.")
    if source.startswith("{{{{", start):
        problem = _("Write a raw block as {{{{raw}}}}…{{{{/raw}}}}.")
    raise located(source, start, len(source), problem)


def _trimmed(texts: list[str], tags: list[Tag]) -> list[str]:
    """`~` removes all whitespace on its side, and a tag that prints nothing takes its line along if it is alone."""
    trimmed = texts.copy()
    for index, tag in enumerate(tags):
        _earlier, starts_line, before = texts[index].rpartition("\n")
        after, ends_line, _later = texts[index + 1].partition("\n")
        if (
            tag.kind not in _PRINTING
            and (starts_line or index == 0)
            and (ends_line or index == len(tags) - 1)
            and not (before + after).strip()
        ):
            trimmed[index] = trimmed[index].rstrip(" \t")
            trimmed[index + 1] = trimmed[index + 1].lstrip(" \t").removeprefix("\r").removeprefix("\n")
        if tag.trims_left:
            trimmed[index] = trimmed[index].rstrip()
        if tag.trims_right:
            trimmed[index + 1] = trimmed[index + 1].lstrip()
    return trimmed
