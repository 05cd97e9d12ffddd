"""The view that the routes of one definition extend."""

from django.utils.translation import gettext as _
from rest_framework.response import Response

from designer.api.shapes import definition_json
from workflows.api.base import ApiView
from workflows.core.errors import Refused
from workflows.definitions import access, publishing, starter
from workflows.definitions.models import Definition, Version
from workflows.directory.names import storable


class DefinitionView(ApiView):
    def definition(self, key: str) -> Definition:
        """By id, name or slug, for a user who may read its XML. The services check any further right."""
        try:
            found = publishing.find(key=key, user=self.user, company=self.scope)
        except Refused as refusal:
            if refusal.code != "ambiguous":
                raise
            found = publishing.find(key=key, user=self.user, company=self.company)
        access.require(self.user, found, *access.READING)
        return found

    def version(self, definition: Definition, hash: str) -> Version:
        """Restoring saves a hash again, so this is the latest version that has it."""
        if storable(hash) and (found := definition.versions.filter(hash=hash.lower()).order_by("-number").first()):
            return found
        raise Refused("not_found", _("The workflow has no such version."))

    def show(self, definition: Definition, status: int = 200) -> Response:
        compiled = publishing.validate(
            xml=starter.xml_to_edit(definition), company=definition.company, definition=definition
        )
        return Response(definition_json(definition, compiled.findings, self.user), status)

    def show_saved(self, definition: Definition, saved: publishing.Saved) -> Response:
        return Response(definition_json(definition, saved.findings, self.user) | {"changed": saved.changed})
