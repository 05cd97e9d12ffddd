"""The findings on XML that is meant for a company: first the language's own, then those that need the database."""

from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from workflows import conf
from workflows.core.errors import Refused
from workflows.core.language import Compiled, compile_xml
from workflows.core.language.findings import Place, Report
from workflows.definitions import database_checks, keys
from workflows.definitions.models import Definition
from workflows.directory.names import fold


def compile_source(xml: Any) -> Compiled:
    if not isinstance(xml, str | bytes):
        raise Refused("invalid", _("The XML must be text."), errors={"xml": _("The XML must be text.")})
    return compile_xml(xml, conf.limits())


def in_company(compiled: Compiled, company_id: int, definition: Definition | None = None) -> Compiled:
    """With `definition`, also checks that the XML fits that one."""
    report = Report()
    if compiled.graph:
        database_checks.check(compiled.graph, company_id, report)
    if definition and compiled.name:
        line = compiled.text.count("\n", 0, max(0, compiled.text.find("<Workflow"))) + 1
        for problem in _misfits(definition, compiled):
            report.error(Place(line), "%(problem)s", problem=problem)
    findings = tuple(sorted(compiled.findings + report.findings(), key=lambda finding: finding.line))
    return replace(compiled, findings=findings, graph=None if report.failed else compiled.graph)


def _misfits(definition: Definition, compiled: Compiled) -> list[str]:
    if fold(compiled.name) != fold(definition.name):
        message = _('The XML is named "%(name)s", but this workflow is "%(own)s". For another name, add a workflow.')
        return [message % {"name": compiled.name, "own": definition.name}]
    return list(keys.problems(definition, {"slug": compiled.slug}).values()) if compiled.slug else []
