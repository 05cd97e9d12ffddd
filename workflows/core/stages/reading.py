"""From a version's XML back to its table, and from the XML's findings to the table's rows."""

from collections.abc import Iterable
from dataclasses import dataclass

import msgspec
from lxml import etree

from workflows.core.errors import Refused
from workflows.core.i18n import gettext as _
from workflows.core.language import Finding, document
from workflows.core.language.findings import Report
from workflows.core.limits import DEFAULT_LIMITS, Limits
from workflows.core.stages import checks, writing
from workflows.core.stages.table import WHOLE, Spot, Table

_LAYOUT = ("X", "Y", "Width", "Height", "LabelX", "LabelY", "FromSide", "ToSide")


@dataclass(frozen=True, slots=True)
class Stored:
    table: Table
    # What the table gives. Empty if it was made unfit by hand.
    xml: str
    # The version says something else than its table does.
    edited: bool
    # The version has positions from the designer.
    arranged: bool = False


def read(xml: str, limits: Limits = DEFAULT_LIMITS) -> Stored | None:
    """None for XML that holds no table."""
    comment = xml.partition(f"<!-- {writing.MARK}")[2].partition("-->")[0]
    try:
        table = msgspec.json.decode(comment.partition("\n")[2], type=Table)
    except (msgspec.DecodeError, RecursionError):
        return None
    if checks.too_large(table):
        return None
    root = document.parse(xml, Report())
    try:
        own = writing.write(table, "" if root is None else root.get("Name", ""), limits).xml
    except Refused:
        return Stored(table, "", edited=True)
    # The parser drops comments, so one that somebody added is found by counting.
    same = _meaning(root) == _meaning(document.parse(own, Report())) and xml.count("<!--") == 1
    arranged = root is not None and any(name in each.attrib for each in root.iter() for name in _LAYOUT)
    return Stored(table, own, not same, arranged)


def _meaning(root: etree._Element | None) -> list[object]:
    """All but the layout, of the diagram and of the text."""
    return [
        (each.tag, len(each), (each.text or "").strip(), {k: v for k, v in each.items() if k not in _LAYOUT})
        for each in (() if root is None else root.iter())
    ]


def placed(findings: Iterable[Finding], written: writing.Written) -> list[tuple[Spot, str, str]]:
    """Each finding's place in the table, level and message. What is said of a row is not repeated for its copies."""
    found = [(written.spots.get(finding.line, WHOLE), finding) for finding in findings]
    has_cause = any(spot != WHOLE and finding.level == "error" for spot, finding in found)
    shown = []
    for spot, finding in found:
        message = finding.message
        if finding.node == writing.ROUTE and finding.transition is None:
            message = message.replace(
                _("Widen a condition, or add a transition without one for all other cases."),
                _("Add a row for that case, or say who is asked when no row applies."),
            )
        elif spot == WHOLE and (has_cause if finding.level == "error" else finding.node not in ("", "start")):
            continue
        shown.append((spot, finding.level, message))
    return list(dict.fromkeys(shown))
