"""Escapes each value for its place in HTML: text, a tag, an attribute, a link, a script or a style."""

import html
import re
from collections.abc import Iterator

from workflows.core.templates.skeleton import HOLE, Printed, fill

_ENTITIES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#x27;", "`": "&#x60;", "=": "&#x3D;", HOLE: ""}
)
_SPACE = r"\t\n\f\r "
_ATTRIBUTE = re.compile(
    rf"(?P<name>[^{_SPACE}/>][^{_SPACE}/>=]*+)"
    rf"""(?:(?P<equals>[{_SPACE}]*+=[{_SPACE}]*+)(?P<value>"[^"]*+"?|'[^']*+'?|[^{_SPACE}>]*+))?"""
)
_ATTRIBUTES = rf"(?:[{_SPACE}/]++|{re.sub(r'[(][?]P<[a-z]+>', '(?:', _ATTRIBUTE.pattern)})*+>?"
_PART = re.compile(
    rf"(?P<comment><!--(?:-?>|.*?(?:--!?>|\Z)))"
    rf"|(?P<opening><(?P<element>script|style)(?=[{_SPACE}/>]){_ATTRIBUTES})"
    rf"(?P<code>.*?)(?=</(?P=element)[{_SPACE}/>]|\Z)"
    rf"|(?P<tag></?[a-z][^{_SPACE}/>]*+{_ATTRIBUTES})"
    rf"|(?P<bracket><[/!]?-?{HOLE}+)"
    rf"|{HOLE}",
    re.DOTALL | re.IGNORECASE | re.ASCII,
)
_LINKS = {"href", "src", "action", "formaction", "background", "poster", "data", "cite", "xlink:href"}
_SAFE_SCHEMES = {"http", "https", "mailto", "tel"}
_SCRIPT_SCHEMES = {"javascript", "vbscript"}


def fill_html(skeleton: str, values: Iterator[Printed]) -> str:
    def part(found: re.Match[str]) -> str:
        if found["opening"]:
            return _tag(found["opening"], values) + fill(found["code"], values, _plain_word)
        if found["tag"]:
            return _tag(found["tag"], values)
        if found["bracket"]:
            # As in `Ann <{{email}}>`: the value must not become a tag's name.
            return "&lt;" + fill(found[0][1:], values, _escaped)
        return fill(found[0], values, _inert if found["comment"] else _escaped)

    return _PART.sub(part, skeleton)


def _escaped(text: str) -> str:
    return text.translate(_ENTITIES)


def _inert(text: str) -> str:
    """Spells no name and ends nothing. Digits stay, for `<h{{level}}>`."""
    return re.sub(r"[^0-9]", lambda found: f"&#{ord(found[0])};", text)


def _plain_word(text: str) -> str:
    """Code has no escaping that holds everywhere, so only what a colour, size or number needs is kept."""
    return re.sub(r"[^\w #%.-]", "", text)


def _tag(tag: str, values: Iterator[Printed]) -> str:
    return _ATTRIBUTE.sub(lambda found: _attribute(found, values), tag) if HOLE in tag else tag


def _attribute(found: re.Match[str], values: Iterator[Printed]) -> str:
    start = fill(found["name"], values, _inert) + (found["equals"] or "")
    name, content = found["name"].lower(), found["value"] or ""
    if HOLE not in content:
        return start + content
    if content[0] in "\"'":
        mark, content = content[0], content[1:].removesuffix(content[0])
    else:
        # Quoted, so that neither a space nor an empty value moves the attribute's end.
        mark, content = '"', content.replace('"', "&quot;")
    authored = _scheme(content.partition(HOLE)[0])
    is_code = name.startswith("on") or name in ("style", "srcdoc") or authored in _SCRIPT_SCHEMES
    filled = fill(content, values, _plain_word if is_code else _escaped)
    if name in _LINKS and not authored and _scheme(filled) not in ("", *_SAFE_SCHEMES):
        filled = "#"
    return start + mark + filled + mark


def _scheme(attribute: str) -> str:
    """The scheme as a browser reads it: after entities, and without tabs, line ends and leading controls."""
    # `unescape` fails on a numeric entity of thousands of digits.
    link = re.sub(r"[\t\n\r]", "", html.unescape(re.sub(r"[0-9]+([0-9]{20})", r"\1", attribute)))
    found = re.match(r"[\x00-\x20]*+([A-Za-z][A-Za-z0-9+.-]*+):", link)
    return found[1].lower() if found else ""
