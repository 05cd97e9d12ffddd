"""Saving, publishing, reading and restoring a definition's versions."""

from functools import partial

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from designer.api import shapes
from designer.api.base import DefinitionView
from workflows.api.paging import PAGE_PARAMETERS, page_of
from workflows.definitions import publishing


class Save(DefinitionView):
    @extend_schema(request=shapes.SaveInput, responses=shapes.SavedDefinitionSerializer)
    def post(self, request: Request, key: str) -> Response:
        """Makes the XML the draft, errors or not. With `publish` it becomes live, or nothing is saved."""
        definition, given = self.definition(key), self.read(shapes.SaveInput)
        given["notes"] = given.get("notes") or ""
        return self.show_saved(definition, publishing.save(definition=definition, user=self.user, **given))


class Publish(DefinitionView):
    @extend_schema(request=shapes.BaseHashInput, responses=shapes.SavedDefinitionSerializer)
    def post(self, request: Request, key: str) -> Response:
        """Makes the draft live. Send the hash that was reviewed as `base_hash`."""
        definition, given = self.definition(key), self.read(shapes.BaseHashInput)
        return self.show_saved(definition, publishing.publish(definition=definition, user=self.user, **given))


class Discard(DefinitionView):
    @extend_schema(request=shapes.BaseHashInput, responses=shapes.DefinitionSerializer)
    def post(self, request: Request, key: str) -> Response:
        """Goes back to the live version. The draft stays in the history."""
        definition = self.definition(key)
        publishing.discard(definition=definition, user=self.user, **self.read(shapes.BaseHashInput))
        return self.show(definition)


class Versions(DefinitionView):
    @extend_schema(
        operation_id="definitions_versions_list",
        parameters=PAGE_PARAMETERS,
        responses=page_of(shapes.VersionSerializer),
    )
    def get(self, request: Request, key: str) -> Response:
        """The history, newest first."""
        definition = self.definition(key)
        return self.page(definition.versions.defer("xml"), partial(shapes.version_json, definition), order=("-number",))


class OneVersion(DefinitionView):
    @extend_schema(responses=shapes.VersionXmlSerializer)
    def get(self, request: Request, key: str, hash: str) -> Response:
        """A version with its XML."""
        definition = self.definition(key)
        version = self.version(definition, hash)
        return Response(shapes.version_json(definition, version) | {"xml": version.xml})


class Restore(DefinitionView):
    @extend_schema(request=shapes.RestoreInput, responses=shapes.SavedDefinitionSerializer)
    def post(self, request: Request, key: str, hash: str) -> Response:
        """Saves an earlier version's XML under a new number."""
        definition, given = self.definition(key), self.read(shapes.RestoreInput)
        version = self.version(definition, hash)
        saved = publishing.restore(definition=definition, version=version, user=self.user, **given)
        return self.show_saved(definition, saved)
