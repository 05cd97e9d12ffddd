"""The two ways from XML to a graph: `compile_xml` before publishing, and `load` after it."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from workflows.core.errors import Refused
from workflows.core.graph import Graph
from workflows.core.i18n import gettext as _
from workflows.core.language import document, proofs
from workflows.core.language.builder import build, data_access
from workflows.core.language.checks import check
from workflows.core.language.description import NAME_LENGTH
from workflows.core.language.findings import Finding, Place, Report
from workflows.core.language.forks import find_forks
from workflows.core.language.reader import read
from workflows.core.limits import DEFAULT_LIMITS, Limits

_UNLIMITED = Limits(expression_length=sys.maxsize, expression_depth=sys.maxsize)


@dataclass(frozen=True, slots=True, kw_only=True)
class Compiled:
    # None when there is any error.
    graph: Graph | None = None
    findings: tuple[Finding, ...] = ()
    # The source, with \n for line ends. Empty when it has too many bytes to read.
    text: str = ""
    too_large: bool = False
    # The rest is filled as far as the source can be read, errors or not.
    name: str = ""
    slug: str = ""
    label: str = ""
    entity_type: str = ""
    category: str = ""
    # Each binding and SQL text with where it runs. A member that another version lacks is new or changed.
    data_access: frozenset[tuple[object, ...]] = frozenset()

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.level == "error")

    def refusal(self) -> Refused:
        """For a source that has errors."""
        findings, first = [asdict(finding) for finding in self.findings], self.errors[0]
        if self.too_large:
            return Refused("too_large", first.message, findings=findings)
        message = _("The XML has errors. The first is on line %(line)s: %(message)s")
        detail = message % {"line": first.line, "message": first.message}
        return Refused("invalid_definition", detail, findings=findings)


@contextmanager
def _uncollected() -> Iterator[None]:
    """What a compilation makes lives until its end. Looking for garbage in it would take half of a large one's time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@_uncollected()
def compile_xml(source: bytes | str, limits: Limits = DEFAULT_LIMITS, *, prove: bool = True) -> Compiled:
    """Runs every publish check. It raises nothing: what is wrong is in the findings.

    Without `prove`, only that the definition can run is checked: no branch analysis, policies or scenarios.
    """
    report, most = Report(), limits.definition_bytes
    if len(source) > most or len((text := document.to_text(source)).encode()) > most:
        message = _("The definition is over the limit of %(most)s bytes (definition_bytes). Split it up.")
        report.error(Place(1), message, most=f"{most:,}")
        return Compiled(findings=report.findings(), too_large=True)
    document.check_characters(text, report)
    tree = document.parse(text, report)
    if tree is not None and len(tree.findall("Nodes/Node")) > limits.definition_nodes:
        message = _("The definition is over the limit of %(most)s nodes (definition_nodes). Split it up.")
        report.error(Place(1), message, most=f"{limits.definition_nodes:,}")
        return Compiled(findings=report.findings(), text=text, too_large=True)
    if tree is None or (root := read(tree, limits, report)) is None:
        return Compiled(findings=report.findings(), text=text)
    draft = build(root, report)
    forks = check(draft, limits, report)
    graph = draft.graph
    if forks and not report.failed:
        graph = forks.mark(graph)
        if prove:
            proofs.check(draft, forks, graph, limits, report)
    return Compiled(
        graph=None if report.failed or forks is None else graph,
        findings=report.findings(),
        text=text,
        name=graph.name[:NAME_LENGTH],
        slug=graph.slug[:NAME_LENGTH],
        label=graph.label[:NAME_LENGTH],
        entity_type=graph.entity_type[:NAME_LENGTH],
        category=graph.category[:NAME_LENGTH],
        data_access=data_access(graph),
    )


def load(text: str) -> Graph:
    """Builds a version that was published, without the publish checks and limits, which may have tightened since.

    Text that cannot be understood is still refused: running it without the part in doubt could skip an approver.
    """
    report = Report()
    tree = document.parse(document.to_text(text), report)
    if tree is not None and (root := read(tree, _UNLIMITED, report)) is not None:
        draft = build(root, report)
        if draft.connected and (forks := find_forks(draft, report)) is not None and not report.failed:
            return forks.mark(draft.graph)
    causes = " ".join(str(finding) for finding in report.findings()[:3]) or _("It lacks a node that it needs.")
    raise Refused("invalid_definition", _("This version cannot be loaded. %(causes)s") % {"causes": causes})
