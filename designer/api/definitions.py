"""Listing, adding and changing definitions, and checking XML."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from designer.api import shapes
from designer.api.base import DefinitionView
from workflows.api.paging import PAGE_PARAMETERS, page_of
from workflows.definitions import access, publishing


def _without_nulls(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value is not None}


class Definitions(DefinitionView):
    @extend_schema(
        operation_id="definitions_list",
        parameters=PAGE_PARAMETERS,
        responses=page_of(shapes.DefinitionSummarySerializer),
    )
    def get(self, request: Request) -> Response:
        """The workflows that you may start or have a permission on, by name."""
        known = self.within(access.visible(self.user)).select_related("company")
        return self.page(known, shapes.summary_json, order=("name", "pk"))

    @extend_schema(request=shapes.NewDefinitionInput, responses={201: shapes.DefinitionSerializer})
    def post(self, request: Request) -> Response:
        """Adds a workflow, from a name or from XML."""
        given = _without_nulls(self.read(shapes.NewDefinitionInput))
        return self.show(publishing.create(company=self.company, user=self.user, **given), 201)


class OneDefinition(DefinitionView):
    @extend_schema(responses=shapes.DefinitionSerializer)
    def get(self, request: Request, key: str) -> Response:
        """A workflow with the XML to edit, and the findings on it."""
        return self.show(self.definition(key))

    @extend_schema(request=shapes.ChangeDefinitionInput, responses=shapes.DefinitionSerializer)
    def put(self, request: Request, key: str) -> Response:
        """Changes the details that you send, or switches starting on or off."""
        definition, given = self.definition(key), _without_nulls(self.read(shapes.ChangeDefinitionInput))
        return self.show(publishing.update(definition=definition, user=self.user, **given))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, key: str) -> Response:
        """Deletes a workflow that has no version yet."""
        publishing.delete(definition=self.definition(key), user=self.user)
        return Response(status=204)


class Validate(DefinitionView):
    @extend_schema(request=shapes.ValidateInput, responses=shapes.ValidationSerializer)
    def post(self, request: Request) -> Response:
        """Runs every publish check and saves nothing."""
        given = self.read(shapes.ValidateInput)
        definition = self.definition(given["workflow"]) if given.get("workflow") else None
        company = definition.company if definition else self.company
        compiled = publishing.validate(xml=given["xml"], company=company, definition=definition, user=self.user)
        if compiled.too_large:
            raise compiled.refusal()
        return Response({"valid": not compiled.errors, "findings": shapes.findings_json(compiled.findings)})
