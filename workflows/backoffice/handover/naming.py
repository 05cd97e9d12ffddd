"""Where a definition's XML names a person. It is edited as text, so that its comments and layout stay as they are."""

import html
import re
from collections.abc import Callable, Collection
from xml.sax.saxutils import escape

_PIECE = re.compile(
    r"""<!--.*?-->|<\?.*?\?>|<!\[CDATA\[(?P<raw>.*?)]]>"""
    r"""|<(?P<tag>[^\s/>!?]+)(?>[^>"']|"[^"]*"|'[^']*')*+>|<[^>]*>|(?P<text>[^<]+)""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""(?<=\s)([\w.:-]+)(\s*=\s*)("[^"]*"|'[^']*')""")
_TOKEN = re.compile(r"(?i)((?:^|[,;])\s*user\s*:\s*)([^,;]*[^,;\s])")
_RECIPIENTS = ("Fallback", "EscalateTo")
# A scenario's people are made up, but have to keep up with the rules that it tests.
_IN_SCENARIOS = {"Scenario": ("Initiator",), "Person": ("Name", "Manager"), "Act": ("By", "To")}


def renamed(xml: str, names: Collection[str], new: str, *, scenarios: bool = False) -> str:
    """With `new` wherever a rule or a recipient token has one of the names. The XML must be well-formed."""

    def whole(text: str) -> str:
        return new if text.strip() in names else text

    def tokens(text: str) -> str:
        return _TOKEN.sub(lambda found: found[1] + new if found[2] in names else found[0], text)

    def edited(source: str, edit: Callable[[str], str]) -> str:
        text = html.unescape(source)
        return source if edit(text) == text else escape(edit(text), {'"': "&quot;", "'": "&apos;"})

    def piece(found: re.Match[str]) -> str:
        if found["raw"] is not None:
            return f"<![CDATA[{tokens(found['raw'])}]]>"
        if found["text"]:
            return edited(found["text"], tokens)
        tag = (found["tag"] or "").rpartition(":")[2]
        if not tag:
            return found[0]
        edits = dict.fromkeys(_RECIPIENTS, tokens) | dict.fromkeys(_IN_SCENARIOS.get(tag, ()) * scenarios, whole)
        kind = next((value[1:-1] for name, _is, value in _ATTRIBUTE.findall(found[0]) if name == "Type"), "")
        if tag in ("Approver", "Assignment") and kind.strip().casefold() == "user":
            edits["Value"] = whole

        def attribute(each: re.Match[str]) -> str:
            name, equals, (quote, value) = each[1], each[2], (each[3][0], each[3][1:-1])
            return f"{name}{equals}{quote}{edited(value, edits[name])}{quote}" if name in edits else each[0]

        return _ATTRIBUTE.sub(attribute, found[0])

    return _PIECE.sub(piece, xml)


def mentions(xml: str, names: Collection[str]) -> bool:
    return renamed(xml, names, "\0") != xml
