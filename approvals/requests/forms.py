"""A form from a workflow's Fields.

    form = FieldsForm(graph, request, company_id=…)                      # a start: all start fields that are not bound
    form = FieldsForm(graph, request, company_id=…, names=edge.edits, initial=instance.values, prefix="resubmit")
    if form.is_valid():
        try:
            engine.transition(…, data=form.data)
        except Refused as refusal:
            form.refuse(refusal)         # each error goes to its field, row and cell; the rest to the form's top

In the template, put `{{ form }}` in a `<form method="post" enctype="multipart/form-data" novalidate>`, and load
`signoff/css/forms.css` and `signoff/js/forms.js`.

- It is bound (`is_bound`) if the request is a POST that holds its inputs, so several with different prefixes can share
  a page. `bound=False` shows the initial values whatever was posted.
- Without JavaScript, "Add a row" and "Remove" post the page with none of your buttons' names. Then `rearranged` is
  true and `is_valid()` false, without errors: render the page again.
- With `names`, `data` holds only the values that the person changed.
- Making a bound form stores its uploads, so do that outside any transaction that a refusal rolls back.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from approvals.requests import people, typed, undeclared
from approvals.requests.entries import Entry, Row
from workflows import conf
from workflows.attachments import claims, uploads
from workflows.attachments.models import Attachment
from workflows.core import fields as core
from workflows.core.errors import Refused
from workflows.core.fields.normalising import too_big
from workflows.core.graph import Field, FieldType, Graph
from workflows.runtime import display

_ERRORS_IN_SUMMARY = 10
_BYTES_IN_A_CELL = len('"a":0,')


class FieldsForm:
    def __init__(
        self,
        graph: Graph,
        request: HttpRequest,
        *,
        company_id: int,
        names: Iterable[str] | None = None,
        initial: Mapping[str, Any] | None = None,
        prefix: str = "f",
        bound: bool = True,
    ) -> None:
        self.graph, self.request, self.company_id, self.prefix = graph, request, company_id, prefix
        self.starting = names is None
        self.initial = dict(initial or {})
        self.is_bound = bound and request.method == "POST" and f"{prefix}-shown" in request.POST
        self._add, self._remove = (request.POST.get(f"{prefix}-{verb}", "") for verb in ("add", "remove"))
        self.rearranged = self.is_bound and bool(self._add or self._remove)
        # What is wrong, but not with any one field.
        self.problems: list[str] = []
        self._room = conf.limits().context_bytes // _BYTES_IN_A_CELL
        self._free = self.starting and graph.fields is None
        self.fields = {field.name: field for field in self._asked(names)}
        self._names = people.names(claims.values_of(FieldType.USER, self.fields, self.initial))
        self.entries = [
            self._entry(field, prefix, "", self.initial.get(name), existing=not self.starting, posted=self.is_bound)
            for name, field in self.fields.items()
        ]
        self._take_files([e for top in self.entries for e in top.walk() if e.field.type is FieldType.FILE])

    def _asked(self, names: Iterable[str] | None) -> list[Field]:
        declared = self.graph.fields
        if names is not None:
            if declared is not None:
                return [declared[name] for name in names]
            return [display.implied(n, "" if self.initial.get(n) is None else self.initial[n]) for n in names]
        bound = self.graph.binding.fields if self.graph.binding else ()
        if declared is not None:
            return [field for name, field in declared.items() if field.at_start and name not in bound]
        field = undeclared.field()
        self.initial = {field.name: [{"name": name} for name in undeclared.names_read(self.graph) if name not in bound]}
        return [field]

    def _entry(self, field: Field, within: str, place: str, initial: Any, *, existing: bool, posted: bool) -> Entry:
        name = f"{within}.{field.name}"
        entry = Entry(field, name, f"{place}, {field.title}" if place else field.title, bool(place), initial, existing)
        if field.type is FieldType.LIST:
            self._add_rows(entry, posted)
            return entry
        entry.shown = typed.show(field, initial)
        if field.type is FieldType.USER:
            entry.shown = people.label(entry.shown, self._names.get(entry.shown, ""))
        elif entry.widget == "checkbox" and not initial:
            entry.shown = ""
        # An input that was not sent is untouched, except a box, which is not sent when it is clear.
        absent = "" if entry.widget == "checkbox" else entry.shown
        entry.text = self.request.POST.get(name, absent) if posted else entry.shown
        return entry

    def _add_rows(self, entry: Entry, posted: bool) -> None:
        before = {str(key): row for key, row in enumerate(entry.initial if isinstance(entry.initial, list) else ())}
        keys = list(before)
        if posted:
            sent = dict.fromkeys(self.request.POST.getlist(entry.name))
            keys = [key for key in sent if key.isascii() and key.isdigit() and len(key) < 10]
        new = str(max(map(int, (*keys, *before)), default=-1) + 1)
        if posted:
            keys = [key for key in keys if f"{entry.name}.{key}" != self._remove]
        adding = posted and self._add == entry.name
        if adding or not (posted or keys):
            keys.append(new)
        for number, key in enumerate(keys, 1):
            self._room -= len(entry.field.fields)
            if self._room < 0:
                self.problems = [too_big(conf.limits()).detail]
                break
            entry.rows.append(self._row(entry, key, number, before.get(key), posted and key != new))
        if adding and entry.rows:
            entry.rows[-1].cells[0].focused = True
        mark = f"__{entry.name.count('.')}__"
        entry.spare = self._row(entry, mark, mark, None, posted=False)
        entry.next_key = int(new) + 1

    def _row(self, entry: Entry, key: str, number: object, initial: Mapping[str, Any] | None, posted: bool) -> Row:
        name = f"{entry.name}.{key}"
        place = _("%(list)s, row %(number)s") % {"list": entry.place, "number": number}
        existing = initial is not None and not self.starting
        cells = [
            self._entry(field, name, place, (initial or {}).get(column), existing=existing, posted=posted)
            for column, field in entry.field.fields.items()
        ]
        return Row(key, name, place, existing, cells)

    @property
    def displayed(self) -> list[Entry]:
        return self.entries

    def walk(self) -> Iterator[Entry]:
        return (inner for entry in self.displayed for inner in entry.walk())

    def _take_files(self, entries: list[Entry]) -> None:
        """An upload is stored at once and the form goes on with its id, so it outlasts an error elsewhere."""
        for entry in entries if self.is_bound else ():
            if f"{entry.name}-clear" in self.request.POST:
                entry.text = ""
            if upload := self.request.FILES.get(f"{entry.name}-upload"):
                try:
                    entry.text = str(uploads.store(upload, company_id=self.company_id, user=self.request.user).pk)
                except Refused as refusal:
                    entry.error = f"{uploads.safe_name(upload.name or '')}: {refusal.detail}"
        keys = claims.keys(entry.text for entry in entries)
        files = Attachment.objects.filter(company=self.company_id).in_bulk(keys.values())
        held = claims.values_of(FieldType.FILE, self.fields, self.initial)
        for entry in entries:
            file = files.get(keys.get(entry.text))
            if file and (file.uploader_id == self.request.user.pk or entry.text in held):
                entry.file = file
            elif entry.text and entry.touched:
                entry.text, entry.error = "", entry.error or claims.not_yours()

    @cached_property
    def data(self) -> dict[str, Any]:
        """For the engine's `context` or `data`, once `is_valid()`."""
        typed_in = [e.text.strip() for e in self.walk() if e.field.type is FieldType.USER and e.touched]
        finder = people.Finder(self.company_id, typed_in)
        data = {entry.field.name: self._read(entry, finder) for entry in self.entries}
        if self._free:
            return self._named_values()
        if self.starting:
            return data
        return {entry.field.name: entry.value for entry in self.entries if _changed(entry)}

    def _read(self, entry: Entry, finder: people.Finder) -> Any:
        field, text = entry.field, entry.text
        try:
            if field.type is FieldType.LIST:
                entry.value = [{c.field.name: self._read(c, finder) for c in row.cells} for row in entry.kept_rows]
            elif entry.widget == "checkbox" and not text:
                entry.value = False
            elif not entry.touched:
                entry.value = entry.initial
            elif field.type is FieldType.USER and text.strip():
                entry.value = finder.username(text.strip())
            elif self.graph.fields is None and not self._free and entry.initial is None:
                entry.value = typed.guess(text)
            else:
                entry.value = typed.read(field, text)
        except ValueError as error:
            entry.error = str(error)
        return entry.value

    def _named_values(self) -> dict[str, Any]:
        data: dict[str, Any] = {}
        for name, value in (row.cells for row in self.entries[0].rows if not row.cells[1].blank):
            if name.blank or name.text.strip() in data:
                name.error = _("Give each value a name of its own.")
                continue
            try:
                data[name.text.strip()] = typed.guess(value.text)
            except ValueError as error:
                value.error = str(error)
        return data

    def is_valid(self) -> bool:
        """Whether `data` is worth sending. The engine may still refuse it: it alone runs the fields' Checks."""
        return self.is_bound and not self.rearranged and self._checked

    @cached_property
    def _checked(self) -> bool:
        # The core is asked even when some text could not be read, so that all errors are shown at once.
        asked = None if self.graph.fields is None else {name: _unchecked(f) for name, f in self.fields.items()}
        try:
            core.clean(
                replace(self.graph, fields=asked),
                self.data,
                current=None if self.starting else self.initial,
                editable=self.fields,
                find_user=lambda usernames: {name: name for name in usernames},
                limits=conf.limits(),
            )
        except Refused as refusal:
            self.refuse(refusal)
        return not self.problems and not self.errors

    def refuse(self, refusal: Refused) -> None:
        errors: Mapping[str, str] = refusal.extra.get("errors") or {}
        if not errors:
            self.problems.append(refusal.detail)
        for path, message in errors.items():
            if entry := self._find(path):
                entry.error = entry.error or message
            else:
                field = (self.graph.fields or {}).get(path)
                self.problems.append(f"{field.title if field else path}: {message}" if path else message)

    def _find(self, path: str) -> Entry | None:
        """The engine numbers the rows that it was sent, among which the blank ones are not."""
        if self._free:
            rows = self.entries[0].rows
            return next((row.cells[1] for row in rows if row.cells[0].text.strip() == path.split(".")[0]), None)
        entries, found, parts = self.entries, None, path.split(".")
        while parts and (inner := next((e for e in entries if e.field.name == parts[0]), None)):
            found, rows = inner, inner.kept_rows
            number = int(parts[1]) if len(parts) > 1 and parts[1].isdecimal() else 0
            entries, parts = rows[number - 1].cells if 0 < number <= len(rows) else [], parts[2:]
        return found

    @property
    def errors(self) -> list[Entry]:
        return [entry for entry in self.walk() if entry.error]

    def __str__(self) -> SafeString:
        errors = self.errors
        lists = [entry for entry in self.entries if entry.spare]
        context = {
            "form": self,
            "errors": errors[:_ERRORS_IN_SUMMARY],
            "more_errors": max(0, len(errors) - _ERRORS_IN_SUMMARY),
            "has_lists": bool(lists),
            "suggesting": list(_suggesting(lists)),
            "upload_bytes": conf.limits().upload_bytes,
            "too_large": uploads.too_large().detail,
        }
        return render_to_string("signoff/requests/form.html", context)

    __html__ = __str__


def _changed(entry: Entry) -> bool:
    if entry.field.type is not FieldType.LIST:
        return entry.touched
    rows = entry.kept_rows
    same_rows = [row.key for row in rows] == [str(key) for key in range(len(entry.initial or ()))]
    return not same_rows or any(_changed(cell) for row in rows for cell in row.cells)


def _unchecked(field: Field) -> Field:
    return replace(field, check=None, fields={name: _unchecked(each) for name, each in field.fields.items()})


def _suggesting(entries: Iterable[Entry]) -> Iterator[Entry]:
    """One cell of each column whose options are listed once for all rows."""
    for entry in entries:
        if entry.spare:
            yield from _suggesting(entry.spare.cells)
        elif entry.widget == "suggest":
            yield entry
