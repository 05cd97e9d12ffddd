"""`{% load signoff_values %}{% field_values graph values instance_id %}` shows a request's values.

Line items are a table, people have their names and files are links. It needs `signoff/css/forms.css`, and makes one
query if there are people among the values and one if there are files.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django import template

from approvals.requests import people
from workflows.attachments import claims
from workflows.attachments.models import Attachment
from workflows.core.graph import NUMERIC, Field, FieldType, Graph
from workflows.runtime import display

register = template.Library()


@dataclass(frozen=True, slots=True)
class Shown:
    field: Field
    text: str
    file: Attachment | None
    rows: list[list["Shown"]]
    numeric: bool


@register.inclusion_tag("signoff/requests/values.html")
def field_values(graph: Graph, values: Mapping[str, Any], instance_id: Any) -> dict[str, Any]:
    names = people.names(claims.values_of(FieldType.USER, graph.fields, values))
    keys = claims.keys(claims.values_of(FieldType.FILE, graph.fields, values))
    files = Attachment.objects.filter(links__instance_id=instance_id).in_bulk(keys.values())

    def shown(field: Field, value: Any) -> Shown:
        listed = value if field.fields and isinstance(value, list) else []
        rows = [[shown(column, row.get(name)) for name, column in field.fields.items()] for row in listed]
        file = files.get(keys.get(value)) if field.type is FieldType.FILE else None
        text = display.text(field if graph.fields else None, value, names)
        return Shown(field, text, file, rows, field.type in NUMERIC)

    items = [shown(field, value) for field, value in display.labelled(graph, values)]
    return {
        "items": [item for item in items if item.text],
        "empty": [item.field.title for item in items if not item.text and item.field.at_start],
    }
