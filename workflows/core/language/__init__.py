"""The XML language: its description, its reader, the publish checks and the XSD."""

from workflows.core.language.compiler import Compiled, compile_xml, load
from workflows.core.language.findings import Finding
from workflows.core.language.scenarios import to_scenario

__all__ = ["Compiled", "Finding", "compile_xml", "load", "to_scenario"]
