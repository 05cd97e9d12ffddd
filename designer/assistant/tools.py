"""What the model may call. No tool writes, and each checks the user's permission at the moment of its call."""

from dataclasses import dataclass
from typing import Any, ClassVar

import msgspec
from django.db import connection

from designer import pickers
from designer.assistant import proposals, reference
from designer.assistant.endpoint import Function
from workflows.core.errors import Refused
from workflows.core.language import Compiled
from workflows.definitions import access, business_tables, publishing
from workflows.definitions.access import Right
from workflows.definitions.models import Definition

MOST_FINDINGS = 20
MOST_TABLES = 500
MOST_DESCRIBED = 20


@dataclass
class Question:
    """One question's setting, and what has come of it so far."""

    definition: Definition
    user: Any
    canvas: str
    reply_only: bool
    proposal: dict[str, Any] | None = None
    rejected: int = 0
    # Those of the last proposal that was rejected.
    errors: tuple[str, ...] = ()


class Tool(msgspec.Struct):
    """The fields are the tool's arguments, and the docstring is what the model is told of it."""

    name: ClassVar[str]
    rights: ClassVar[tuple[Right, ...]] = (Right.CHANGE,)

    def run(self, question: Question) -> dict[str, Any]:
        raise NotImplementedError


class GetDefinition(Tool):
    """Gives the open workflow's XML, its findings, the company's names, and a reference of the language."""

    name = "workflow_get_definition"

    def run(self, question: Question) -> dict[str, Any]:
        found = _validate(question, question.canvas).findings
        return {
            "xml": question.canvas,
            "findings": [f"line {each}" for each in found[:MOST_FINDINGS]],
            "company": pickers.offered(question.definition.company_id),
            "reference": reference.text(),
        }


class ApplyChange(Tool):
    """Proposes the complete rewritten <Workflow> document, with a summary of a sentence or two for the user.

    It is checked first. Correct any errors that come back, and call again. Nothing is saved.
    """

    name = "workflow_apply_change"
    xml: str
    summary: str = ""

    def run(self, question: Question) -> dict[str, Any]:
        compiled = _validate(question, self.xml)
        if compiled.graph is None:
            errors = compiled.errors[:MOST_FINDINGS]
            question.rejected += 1
            question.errors = tuple(each.message for each in errors)
            return {"errors": [f"line {each}" for each in errors]}
        described = proposals.describe(question.definition, question.canvas, compiled, compiled.graph)
        question.proposal = described | {"summary": self.summary}
        return {"proposed": True}


class ListTables(Tool):
    """Lists the business tables that SQL and bindings may use. For those named in `tables`, gives the columns."""

    name = "workflow_list_tables"
    rights = (Right.CHANGE, Right.PUBLISH, Right.PUBLISH_SQL)
    tables: list[str] = []

    def run(self, question: Question) -> dict[str, Any]:
        every = connection.introspection.table_names(include_views=True)
        names = [name for name in every if not business_tables.is_protected(name)]
        wanted = {name.casefold() for name in self.tables[:MOST_DESCRIBED]}
        return {
            "dialect": connection.vendor,
            "tables": names[:MOST_TABLES],
            "more_tables": max(0, len(names) - MOST_TABLES),
            "columns": {name: dict(business_tables.columns_of(name)) for name in names if name.casefold() in wanted},
        }


def _validate(question: Question, xml: str) -> Compiled:
    definition = question.definition
    return publishing.validate(xml=xml, company=definition.company, user=question.user, definition=definition)


def _for(question: Question) -> list[type[Tool]]:
    return [GetDefinition, ListTables] if question.reply_only else [GetDefinition, ApplyChange, ListTables]


def _declaration(tool: type[Tool]) -> dict[str, Any]:
    schema = msgspec.json.schema(tool)["$defs"][tool.__name__]
    parameters = {key: schema[key] for key in ("type", "properties", "required")}
    function = {"name": tool.name, "description": schema["description"], "parameters": parameters}
    return {"type": "function", "function": function}


def offered(question: Question) -> list[dict[str, Any]]:
    held = access.held(question.user, question.definition)
    return [_declaration(tool) for tool in _for(question) if held.issuperset(tool.rights)]


def call(question: Question, function: Function) -> dict[str, Any]:
    """A model may call what it was not offered, so nothing here relies on `offered`."""
    if (tool := next((each for each in _for(question) if each.name == function.name), None)) is None:
        return {"error": "There is no such tool in this turn. Answer in words."}
    try:
        for right in tool.rights:
            access.require(question.user, question.definition, right)
        return msgspec.json.decode(function.arguments or "{}", type=tool).run(question)
    except (Refused, msgspec.DecodeError, RecursionError) as error:
        return {"error": str(error)}
