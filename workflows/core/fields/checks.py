"""Running the fields' `Check` expressions over a context whose values are already coerced."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from workflows.core.expressions import Expression, Unanswerable
from workflows.core.expressions.evaluation import Settled
from workflows.core.fields.problems import Place, Problems
from workflows.core.graph import Field, FieldType
from workflows.core.i18n import gettext as _


def run_checks(
    fields: Mapping[str, Field],
    context: dict[str, Any],
    built_ins: Mapping[str, Any],
    changed: Collection[str] | None,
    saved_keys: Collection[str],
    problems: Problems,
) -> None:
    """Adds each failure to `problems`. `changed` is the keys given in a change, or None at a start."""
    checked = _checked(fields)
    if not checked:
        return
    broken = {place[:length] for place in problems for length in range(1, len(place) + 1)}
    checker = _Checker(changed, saved_keys, problems, broken)
    scope = _Scope(fields, context, (), built_ins)
    for field in checked:
        checker.check(field, scope, changed is None or field.name in changed)


def _checked(fields: Mapping[str, Field]) -> list[Field]:
    return [field for field in fields.values() if field.check or (field.fields and _checked(field.fields))]


class _Scope(Settled):
    """The variables of a Check: one row's values, then those around it, and at last the built-ins."""

    __slots__ = ("fields", "outer", "place")

    def __init__(self, fields: Mapping[str, Field], row: dict[str, Any], place: Place, outer: Mapping[str, Any]):
        self.update(row)
        self.fields = fields
        self.place = place
        self.outer = outer
        self.totals = outer.totals if isinstance(outer, Settled) else {}

    def __missing__(self, key: str) -> Any:
        return self.outer[key]

    def owner(self, name: str) -> "_Scope":
        """The innermost scope that declares `name`, else the context's."""
        if name not in self.fields and isinstance(self.outer, _Scope):
            return self.outer.owner(name)
        return self


@dataclass(slots=True)
class _Checker:
    changed: Collection[str] | None
    saved_keys: Collection[str]
    problems: Problems
    # The places that hold a refused value, at any depth. A Check that reads one would only add noise.
    broken: Collection[Place]

    def check(self, field: Field, scope: _Scope, given: bool) -> None:
        value = scope.get(field.name)
        if value is None or value == []:
            return
        if field.check and (given or self._reads_change(field.check, scope)):
            self._run(field, field.check, scope)
        if isinstance(value, list) and (columns := _checked(field.fields)):
            for number, row in enumerate(value, 1):
                inner = _Scope(field.fields, row, (*scope.place, field.name, number), scope)
                for column in columns:
                    self.check(column, inner, given)

    def _reads_change(self, check: Expression, scope: _Scope) -> bool:
        return any(path.root in (self.changed or ()) and not scope.owner(path.root).place for path in check.paths)

    def _run(self, field: Field, check: Expression, scope: _Scope) -> None:
        if self.broken:
            names = (field.name, *(path.root for path in check.paths))
            if any((*scope.owner(name).place, name) in self.broken for name in names):
                return
        try:
            if check.holds(scope):
                return
            message = field.message or _("Must meet the rule %(check)s.") % {"check": check.source.strip()}
        except Unanswerable as error:
            if self._awaits_value(error, scope):
                return
            message = field.message or str(error)
        self.problems[*scope.place, field.name] = message

    def _awaits_value(self, error: Unanswerable, scope: _Scope) -> bool:
        """Whether the only trouble is a field left empty, or a result that no action has saved yet."""
        root = error.variable.partition(".")[0]
        owner = scope.owner(root)
        field = owner.fields.get(root)
        if field is None:
            return root in self.saved_keys and root not in owner
        # A null inside a Json value or a row is data, not an empty field: a blank amount must not lift a SUM's Check.
        return error.empty and (field.type not in (FieldType.JSON, FieldType.LIST) or owner.get(root) is None)
