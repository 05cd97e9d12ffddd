"""What people type into the simulator. Values stay text here: the engine judges them as it would a real request's."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.utils.html import escape
from django.utils.translation import gettext as _
from msgspec import DecodeError

from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.core.graph import Field, FieldType, Graph

_AS_JSON = FieldType.LIST, FieldType.JSON


def from_json(name: str, text: str) -> Any:
    try:
        return jsontext.loads(text)
    except (DecodeError, UnicodeError, RecursionError, ArithmeticError) as error:
        raise Refused("invalid", _("{name} is not valid JSON: {cause}.").format(name=name, cause=error)) from None


def _input(field: Field) -> forms.CharField:
    widget: forms.Widget = forms.TextInput()
    hints = {FieldType.USER: _("A username."), FieldType.DATE: _("Such as 2027-03-31.")}
    hint = hints.get(field.type, field.help)
    if field.type is FieldType.CHOICE:
        widget = forms.Select(choices=[(option, option) for option in ("", *field.options)])
    elif field.type is FieldType.BOOLEAN:
        widget = forms.Select(choices=[("", ""), ("true", _("Yes")), ("false", _("No"))])
    elif field.type in _AS_JSON:
        widget = forms.Textarea({"rows": 3})
        row = jsontext.dumps([dict.fromkeys(field.fields, "…")])
        hint = _("As JSON: {example}").format(example=row) if field.fields else _("As JSON.")
    # A form's help text is not escaped.
    return forms.CharField(label=field.title, required=False, widget=widget, help_text=escape(hint))


class ValuesForm(forms.Form):
    """An input for each of these fields. Without `<Fields>`, one for all of the values."""

    def __init__(self, graph: Graph, names: Iterable[str], values: Mapping[str, Any], prefix: str) -> None:
        self.declared = None if graph.fields is None else [graph.fields[n] for n in names if n in graph.fields]
        super().__init__(prefix=prefix, label_suffix="")
        if self.declared is None:
            self.fields["json"] = _input(Field(name="json", type=FieldType.JSON, label=_("Values")))
            self.initial["json"] = jsontext.dumps(values)
        for field in self.declared or ():
            self.fields[field.name] = _input(field)
            if (value := values.get(field.name)) not in (None, []):
                as_is = isinstance(value, str) and field.type not in _AS_JSON
                self.initial[field.name] = value if as_is else jsontext.dumps(value)

    def read(self, posted: Mapping[str, Any]) -> Any:
        """Shows what was typed from now on, and gives it as values."""
        self.initial = {name: posted.get(self.add_prefix(name), "").strip() for name in self.fields}
        if self.declared is None:
            return from_json(_("Values"), self.initial["json"] or "{}")
        return {
            field.name: from_json(field.title, text)
            if text and field.type in (*_AS_JSON, FieldType.BOOLEAN)
            else text or None
            for field in self.declared
            for text in [self.initial[field.name]]
        }
