"""Making a context from a caller's data, at a start or as a change."""

from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from types import MappingProxyType
from typing import Any

from workflows.core.errors import Refused
from workflows.core.fields.checks import run_checks
from workflows.core.fields.coercion import reader
from workflows.core.fields.normalising import Normaliser, check_bytes, plain, too_big
from workflows.core.fields.problems import MAX_ERRORS, Place, Problems, printable, refusal
from workflows.core.graph import Field, FieldType, Graph, is_built_in
from workflows.core.i18n import gettext as _
from workflows.core.limits import DEFAULT_LIMITS, Limits

# Maps each reference that names exactly one active member to the text to store.
FindUser = Callable[[list[str]], Mapping[str, str]]

# Looking a member up on its enum is slow enough to show in a long list.
_LIST, _USER = FieldType.LIST, FieldType.USER


def clean(
    graph: Graph,
    given: object,
    *,
    current: Mapping[str, Any] | None = None,
    editable: Collection[str] = (),
    find_user: FindUser,
    limits: Limits = DEFAULT_LIMITS,
    built_ins: Mapping[str, Any] = MappingProxyType({}),
) -> dict[str, Any]:
    """The whole new context: `given` alone at a start, else `given` over `current`. Neither is changed.

    Raises Refused: `too_large`, or `invalid` with every error at once.
    """
    if not isinstance(given, (dict, Mapping)):
        raise refusal({(): _("The data must be a JSON object.")})
    problems: Problems = {}
    data = Normaliser(limits, problems).copy(given, ())
    if data is None:
        raise refusal(problems)
    for key in list(data):
        if is_built_in(key):
            problems[key,] = _("This is the name of a built-in variable. Use another name.")
        elif key in graph.saved_keys:
            problems[key,] = _("The workflow sets this itself, so it cannot be given.")

    fields = graph.fields
    if fields is None:
        context = {**(current or {}), **data}
    else:
        cleaner = _Cleaner(limits, problems, starting=current is None)
        if current is None:
            [context] = cleaner.rows(fields, [((), data)])
        else:
            context = cleaner.change(fields, data, current, editable)
        cleaner.resolve_users(find_user)
        run_checks(fields, context, built_ins, None if current is None else data.keys(), graph.saved_keys, problems)
    if problems:
        raise refusal(problems, fields)
    check_bytes(context, limits)
    return context


def coerce(field: Field, value: object) -> Any:
    """What `field` would store for `value`, within its Min, Max and Options; else ValueError.

    An empty value is let through even if it is Required, no Check runs, and users are not looked up.
    """
    problems: Problems = {}
    try:
        value = plain(value)
        if _is_empty(value):
            return _empty(field)
        value = reader(field)(value)
        if field.type is _LIST:
            value = _Cleaner(DEFAULT_LIMITS, problems, starting=False).list_rows(field, value, ())
        if problems:
            raise refusal(problems, field.fields)
    except Refused as refused:
        raise ValueError(refused.detail) from None
    return value


def _is_empty(value: Any) -> bool:
    return value is None or (type(value) is str and not value.strip())


def _empty(field: Field) -> Any:
    return [] if field.type is _LIST else None


class _Cleaner:
    """Coerces the values of one call, noting what is wrong in `problems`."""

    __slots__ = ("_limits", "_problems", "_room", "_starting", "_users")

    def __init__(self, limits: Limits, problems: Problems, *, starting: bool) -> None:
        self._limits = limits
        self._problems = problems
        self._starting = starting
        self._room = limits.context_bytes
        self._users: list[tuple[dict[str, Any], str, Place]] = []

    def change(
        self, fields: Mapping[str, Field], data: dict[str, Any], current: Mapping[str, Any], editable: Collection[str]
    ) -> dict[str, Any]:
        context = {name: _empty(field) for name, field in fields.items()} | dict(current)
        self._note_undeclared(fields, data, ())
        for name, field in fields.items():
            if name in data:
                self._fill(field, reader(field), data[name], context, ())
            elif name in editable and field.required and context[name] in (None, []):
                self._problems[name,] = _("This is required.")
        return context

    def rows(self, fields: Mapping[str, Field], rows: Iterable[tuple[Place, Any]]) -> list[Any]:
        """Each object with all of `fields`, in their order. The context itself is one such row."""
        columns = [
            (name, field, None if self._starting and not field.at_start else reader(field))
            for name, field in fields.items()
        ]
        declared = fields.keys()
        cleaned: list[Any] = []
        for place, data in rows:
            row: dict[str, Any] = {}
            cleaned.append(row)
            if type(data) is not dict:
                self._problems.setdefault(place, _("Each row must be an object."))
                continue
            if not data.keys() <= declared:
                self._note_undeclared(fields, data, place)
            for name, field, read in columns:
                if read:
                    self._fill(field, read, data.get(name), row, place)
                    continue
                row[name] = _empty(field)
                # An empty value passes, so that a stored context can start a request again.
                if data.get(name) not in (None, row[name]):
                    self._problems.setdefault((*place, name), _("A later step fills this, so it cannot be given yet."))
        return cleaned

    def list_rows(self, field: Field, rows: list[Any], place: Place) -> list[Any]:
        # Empty rows grow as their columns are filled in; each column takes at least `"name":0,`.
        self._room -= len(rows) * sum(len(name) + 5 for name in field.fields)
        if self._room < 0:
            raise too_big(self._limits)
        return self.rows(field.fields, (((*place, number), row) for number, row in enumerate(rows, 1)))

    def resolve_users(self, find_user: FindUser) -> None:
        if not self._users:
            return
        found = find_user(list(dict.fromkeys(row[name] for row, name, _place in self._users)))
        for row, name, place in self._users:
            if row[name] in found:
                row[name] = found[row[name]]
            else:
                message = _("%(user)r does not name exactly one active member of this company.")
                self._problems[*place, name] = message % {"user": printable(row[name])}

    def _fill(self, field: Field, read: Callable[[Any], Any], value: Any, row: dict[str, Any], place: Place) -> None:
        name = field.name
        try:
            if _is_empty(value) or (field.type is _LIST and value == []):
                if field.required:
                    raise ValueError(_("This is required."))
                # A List's Min counts its rows even when there are none.
                row[name] = read([]) if field.type is _LIST else None
            elif field.type is _LIST:
                row[name] = self.list_rows(field, read(value), (*place, name))
            else:
                row[name] = read(value)
                if field.type is _USER:
                    self._users.append((row, name, place))
        except ValueError as error:
            row[name] = _empty(field)
            self._problems.setdefault((*place, name), str(error))

    def _note_undeclared(self, fields: Mapping[str, Field], data: dict[str, Any], place: Place) -> None:
        for key in data:
            if key in fields:
                continue
            message = _("There is no such field.")
            if len(self._problems) < MAX_ERRORS:
                names = {name.casefold(): name for name in fields}
                for nearest in get_close_matches(key[:100].casefold(), names, n=1):
                    message = _("There is no such field. Did you mean %(name)r?") % {"name": names[nearest]}
            self._problems.setdefault((*place, key), message)
