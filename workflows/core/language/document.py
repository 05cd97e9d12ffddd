"""From a file's bytes to its text, and from that to an XML tree."""

import json
import re

from lxml import etree

from workflows.core.characters import UNSTORABLE
from workflows.core.i18n import gettext as _
from workflows.core.language.findings import Place, Report

_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*\?>")
_ENCODING = re.compile(r"""\A(\s*<\?xml\s[^>]{0,200}?encoding\s*=\s*["'])([\w.-]+)""")
_LOST = "\N{REPLACEMENT CHARACTER}"


def _decode(source: bytes) -> str:
    # JSON and XML mark the Unicode encodings alike; only the others need the declaration. Punycode is no encoding
    # of files, and takes quadratic time.
    declared = _ENCODING.match(source[:300].decode("latin-1"))
    legacy = declared[2] if declared and not re.search("(?i)utf|puny", declared[2]) else ""
    try:
        return source.decode(legacy or json.detect_encoding(source), "replace")
    except (LookupError, UnicodeError):
        return source.decode("ascii", "replace")


def to_text(source: bytes | str) -> str:
    """The source as text that a database can hold and that may be saved as UTF-8. Its lines keep their numbers."""
    text = _decode(source) if isinstance(source, bytes) else source
    text = text.removeprefix("\N{BYTE ORDER MARK}").replace("\r\n", "\n").replace("\r", "\n")
    text = _ENCODING.sub(lambda found: found[0] if found[2].lower() == "utf-8" else found[1] + "UTF-8", text)
    return UNSTORABLE.sub(_LOST, text)


def check_characters(text: str, report: Report) -> None:
    """Looks at the text, not the bytes, so that a draft saved with a lost character cannot be published later."""
    if (position := text.find(_LOST)) >= 0:
        report.error(
            Place(text.count("\n", 0, position) + 1),
            _("A character on this line could not be read. Type it again and save the file as UTF-8."),
        )


def parse(text: str, report: Report) -> etree._Element | None:
    parser = etree.XMLParser(
        resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True, remove_pis=True
    )
    body = _DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text)
    if not body.strip():
        report.error(Place(1), _('The definition is empty. Start with <Workflow Name="…">.'))
        return None
    try:
        root = etree.fromstring(body.encode(), parser)
    except etree.XMLSyntaxError as error:
        hint = _("In text and attribute values, write < as &lt; and & as &amp;.")
        report.error(
            Place(error.lineno or 1),
            _("This is not well-formed XML: %(cause)s. %(hint)s"),
            cause=error.msg,
            hint=hint if re.search("Unescaped|Entity|invalid element name", error.msg) else "",
        )
        return None
    if root.getroottree().docinfo.internalDTD is not None:
        line = text.count("\n", 0, text.find("<!DOCTYPE")) + 1
        report.error(Place(line), _("A definition may not have a DOCTYPE. Remove it."))
        return None
    return root
