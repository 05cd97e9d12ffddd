"""Two versions of a workflow, or a version and XML that is not saved, compared by meaning."""

from dataclasses import asdict
from typing import Any

from django.utils.translation import gettext as _

from workflows import conf
from workflows.core import diff
from workflows.core.errors import Refused
from workflows.core.graph import Graph
from workflows.core.language import compile_xml
from workflows.definitions.graphs import graph_of
from workflows.definitions.models import Definition, Version


def version(definition: Definition, key: str) -> Version:
    """By number or hash, or `live` or `draft`."""
    named = {"live": definition.live, "draft": definition.draft}
    if found := named[key] if key in named else definition.versions.named(key).first():
        return found
    raise Refused("not_found", _("The workflow has no version '{key}'.").format(key=key[:64]))


def graph(source: Version | str | bytes) -> Graph:
    """A draft needs only to be able to run. It may still fail a proof or a scenario."""
    if isinstance(source, Version):
        if source.published_at:
            return graph_of(source.pk, source.hash)
        source = source.xml
    compiled = compile_xml(source, conf.limits(), prove=False)
    if compiled.graph is None:
        raise compiled.refusal()
    return compiled.graph


def compare(old: Version | str | bytes, new: Version | str | bytes) -> dict[str, Any]:
    """The `changes`, and the `nodes` and `edges` to mark."""
    found = diff.changes(graph(old), graph(new))
    return {"changes": [asdict(change) for change in found], **diff.marks(found)}
