"""Puts a matrix's rows in the place of a stage list's, as a new draft."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from msgspec.structs import replace

from workflows import conf
from workflows.backoffice.stages import versions
from workflows.backoffice.stages.matrix import reading
from workflows.backoffice.stages.matrix.reading import REST, Matrix
from workflows.core.errors import Refused
from workflows.core.graph import NUMERIC, FieldType
from workflows.core.stages import bands, wording, writing
from workflows.core.stages.bands import AMOUNT, DEPARTMENT
from workflows.core.stages.table import Field, Table, listed
from workflows.definitions import publishing
from workflows.definitions.models import Definition
from workflows.directory.names import fold


@dataclass(frozen=True)
class Report:
    summary: str
    # Departments, and for each of their bands its row in the file and a sentence.
    routes: list[tuple[str, list[tuple[int, str]]]]
    notes: list[str]
    field_changes: list[str]
    changes_something: bool
    fingerprint: str


def import_matrix(
    definition: Definition, content: bytes, *, by: Any, preview: bool = False, fingerprint: str | None = None
) -> Report:
    """With the `fingerprint` of a preview, it imports exactly what that showed, or nothing."""
    stored = versions.current(definition)
    if stored is None or stored.edited:
        raise Refused("conflict", _("The XML has changes that the table lacks. Settle that on the Stages page first."))
    matrix = reading.read(content, definition.company_id)
    table, field_changes = _with_matrix(stored.table, matrix)
    try:
        xml = writing.write(table, definition.name, conf.limits()).xml
    except Refused as refusal:
        (kind, position), message = refusal.extra["problems"][0]
        if kind == "row":
            row = table.rows[position]
            message = f"{wording.when(row, table)[:200]}, {wording.approver(row.who)}: {message}"
        raise Refused("invalid", message) from None
    base, count = versions.base_hash(definition), len(table.rows)
    own = publishing.hash_of(base + xml)
    if preview:
        summary = ngettext("The matrix makes %d row.", "The matrix makes %d rows.", count) % count
    elif fingerprint not in (None, own):
        raise Refused("stale", _("The workflow or its people have changed since the preview. Here it is again."))
    else:
        saved = publishing.save(
            definition=definition, xml=xml, user=by, base_hash=base, notes=_("Imported an approval matrix.")
        )
        summary = _("Imported the matrix as version %s, the draft.") % saved.version.number
    changed = not base or table != stored.table
    return Report(summary, _routes(matrix), matrix.notes, field_changes, changed, own)


def _routes(matrix: Matrix) -> list[tuple[str, list[tuple[int, str]]]]:
    alike: dict[tuple[tuple[int, str], ...], list[str]] = {}
    rest = _("Other departments") if len(matrix.chains) > 1 else _("Every department")
    for department, chain in matrix.chains.items():
        sentences = tuple((band.row, bands.sentence(band)) for band in chain)
        alike.setdefault(sentences, []).append(rest if department == REST else department)
    return [(", ".join(names), list(sentences)) for sentences, names in alike.items()]


def _with_matrix(table: Table, matrix: Matrix) -> tuple[Table, list[str]]:
    """The table with the matrix's rows and the fields that they read, and what that changes in its fields."""
    fields, changes, chains = {field.name: field for field in table.fields}, [], matrix.chains
    if any(len(chain) > 1 for chain in chains.values()):
        old = table.field(AMOUNT)
        new = old or Field(AMOUNT, _("Amount"))
        if new.type not in NUMERIC:
            new = replace(new, type=FieldType.DECIMAL, options="", min="", max="")
        # A negative amount would slip into the lowest band, however large it is.
        fields[AMOUNT] = new = replace(new, required=True, min=new.min or "0")
        if new != old:
            changes.append(_("“%(label)s” is a required number of at least %(min)s.") % _facts(new))
    if list(chains) != [REST]:
        old = table.field(DEPARTMENT)
        known = {fold(option): option for option in listed(old.options if old else "")}
        chains = {name if name == REST else known.get(fold(name), name): chain for name, chain in chains.items()}
        # Always a choice: in free text, a misspelt department would get the approvers of the others.
        options = {fold(name): name for name in [*(known.values() if REST in chains else ()), *chains]}
        new = replace(old or Field(DEPARTMENT, _("Department")), type=FieldType.CHOICE, required=True, min="", max="")
        fields[DEPARTMENT] = new = replace(new, options=", ".join(options.values()))
        if new != old:
            changes.append(_("“%(label)s” is a required choice of %(options)s.") % _facts(new))
        if dropped := [name for key, name in known.items() if key not in options]:
            changes.append(_("These can no longer be chosen, as the matrix lacks them: %s.") % ", ".join(dropped))
    return replace(table, fields=tuple(fields.values()), rows=bands.rows(chains, REST)), changes


def _facts(field: Field) -> dict[str, str]:
    return {"label": field.label or field.name, "min": field.min, "options": field.options}
