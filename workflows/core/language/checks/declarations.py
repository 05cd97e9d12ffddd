"""What a definition declares and names: nodes, fields, saved keys, the binding and the policies."""

import re
from collections.abc import Mapping

from workflows.core import actions, sql
from workflows.core.actions import Mode
from workflows.core.graph import Field, FieldType, Graph, Node, NodeType, is_built_in
from workflows.core.i18n import gettext as _
from workflows.core.language import payloads
from workflows.core.language.builder import Draft
from workflows.core.language.checks.shape import check_name
from workflows.core.language.description import NAME_LENGTH
from workflows.core.language.findings import Place, Report
from workflows.core.language.reader import Item, unreadable

_IDENTIFIER = re.compile(rf"[^\W\d]\w{{0,{NAME_LENGTH - 1}}}")
_COLUMN = r"[A-Za-z_][A-Za-z0-9_]*"
# The apps whose tables are named django_… although their labels are not.
_DJANGO_APPS = frozenset({"admin", "contenttypes", "sessions", "sites", "flatpages", "redirects"})


def check(draft: Draft, report: Report) -> None:
    graph = draft.graph
    _nodes(draft, report)
    _fields(draft.root.within("Fields"), graph.fields or {}, report)
    spellings = {name.casefold(): name for name in graph.fields or ()}
    for node in graph.nodes.values():
        _actions(node, graph, spellings, report)
    if start := draft.items.get(graph.start):
        for role in graph.startable_by_roles:
            check_name(start, "StartableBy", role, report)
        if binding := start.first("Binding"):
            _binding(binding, graph, report)
    _policies(draft, report)


def no_such_node(key: str, place: Place, graph: Graph, report: Report) -> None:
    hint = report.hint(key, graph.nodes) or _("Add it, or correct the key.")
    report.error(place, _('There is no node "%(key)s". %(hint)s'), key=key, hint=hint)


def no_such_field(name: str, place: Place, fields: Mapping[str, Field], report: Report) -> None:
    hint = report.hint(name, fields) or _("Declare it in <Fields>.")
    report.error(place, _('There is no field "%(name)s". %(hint)s'), name=name, hint=hint)


def must_be_approvals(item: Item, attribute: str, graph: Graph, report: Report) -> None:
    for key in item.get(attribute, ()):
        if key not in graph.nodes:
            no_such_node(key, item.place, graph, report)
        elif graph.nodes[key].type is not NodeType.APPROVAL:
            message = _('%(name)s lists Approval nodes, and "%(key)s" is not one. Remove it from the list.')
            report.error(item.place, message, name=attribute, key=key)


def _nodes(draft: Draft, report: Report) -> None:
    items = draft.root.within("Nodes")
    for item in items:
        if (first := draft.items.get(item.text("Key"), item)) is not item:
            message = _('The key "%(key)s" is already used on line %(line)s. Give each node its own.')
            report.error(item.place, message, key=item.text("Key"), line=first.place.line)
    starts = [item for item in items if item.type == NodeType.START]
    if not starts:
        report.error(draft.root.place, _('There is no Start node. Add <Node Key="start" Type="Start"/> to <Nodes>.'))
    for item in starts[1:]:
        message = _("There is already a Start node on line %(line)s. Keep only one.")
        report.error(item.place, message, line=starts[0].place.line)


def _key(name: str, place: Place, report: Report) -> None:
    if not _IDENTIFIER.fullmatch(name):
        message = _('"%(name)s" cannot name a variable. Use up to %(most)s letters, digits and _, and no digit first.')
        report.error(place, message, name=name, most=NAME_LENGTH)
    elif is_built_in(name):
        report.error(place, _('"%(name)s" is the name of a built-in variable. Choose another.'), name=name)


def _fields(items: list[Item], fields: Mapping[str, Field], report: Report, in_row: bool = False) -> None:
    lines: dict[str, int] = {}
    for item in items:
        if not (name := item.text("Name")):
            continue
        _key(name, item.place, report)
        if name.casefold() in lines:
            message = _('The field "%(name)s" is already declared on line %(line)s. Give each field its own name.')
            report.error(item.place, message, name=name, line=lines[name.casefold()])
            continue
        lines[name.casefold()] = item.place.line
        field = fields[name]
        if field.min is not None and field.max is not None and field.min > field.max:
            report.error(item.place, _("Min is above Max, so no value would do. Swap them."))
        if len({option.casefold() for option in field.options}) < len(field.options):
            report.error(item.place, _("Two Options differ only in letter case, which comparisons ignore. Keep one."))
        if field.type is FieldType.LIST and not item.children:
            report.error(item.place, _("A List needs a <Field> inside it for each column."))
        if in_row and not field.at_start:
            report.error(item.place, _("AtStart applies to a whole List. Move it there."))
        _fields(item.children, field.fields, report, in_row=True)


def _actions(node: Node, graph: Graph, spellings: dict[str, str], report: Report) -> None:
    for action in filter(None, (node.action, node.compensate)):
        payloads.check_shape(action, node.key, report)
        seen = set()
        for name, line in [*payloads.set_keys(action), *([(action.save_as, action.line)] if action.save_as else [])]:
            place = Place(line, node.key)
            _key(name, place, report)
            if (other := spellings.setdefault(name.casefold(), name)) != name:
                message = _('"%(name)s" differs from "%(other)s" only in letter case. Spell them alike.')
                report.error(place, message, name=name, other=other)
            elif name in seen:
                report.error(place, _('This action sets "%(name)s" twice. Keep one.'), name=name)
            seen.add(name)
    for name, line in payloads.set_keys(node.action):
        if is_built_in(name):
            continue
        if name in graph.saved_keys:
            message = _('"%(name)s" keeps the result of an action, and cannot be set as well. Choose another key.')
            report.error(Place(line, node.key), message, name=name)
        elif graph.fields is not None and name not in graph.fields and spellings[name.casefold()] == name:
            message = _('There is no field "%(name)s" to set. Declare it in <Fields>, with AtStart="false".')
            report.error(Place(line, node.key), message, name=name)
    if node.action and node.action.save_as:
        place, declared = Place(node.line, node.key), actions.find(node.action.type)
        if node.action.save_as in (graph.fields or ()):
            message = _('SaveAs="%(name)s" is a declared field, which a caller could supply. Choose another key.')
            report.error(place, message, name=node.action.save_as)
        if declared and (declared.mode is Mode.QUEUED or declared.name == actions.SET_VARIABLES.name):
            report.error(place, _("%(type)s has no result to keep. Remove SaveAs."), type=declared.name)


def _binding(item: Item, graph: Graph, report: Report) -> None:
    table, model = item.text("Table"), item.text("Model")
    if table and not re.fullmatch(rf"{_COLUMN}(\.{_COLUMN})?", table):
        unreadable(report, item, "Table", _("Write name or schema.name, in letters, digits and _, without quotes."))
    elif any(sql.is_protected(part) for part in table.split(".")):
        unreadable(report, item, "Table", sql.off_limits(table))
    app = model.partition(".")[0].lower()
    if model and not re.fullmatch(rf"{_COLUMN}\.{_COLUMN}", model):
        unreadable(report, item, "Model", _("Write app_label.Model."))
    elif app in _DJANGO_APPS or sql.is_protected(app + "_"):
        unreadable(report, item, "Model", sql.off_limits(model))
    for name in ("PrimaryKey", "StatusColumn", "TenantColumn", "StatusField", "TenantField"):
        if name in item.given and not re.fullmatch(_COLUMN, item.text(name)):
            unreadable(report, item, name, _("Write one name, in letters, digits and _, without quotes."))
    for name in item.get("Fields", ()):
        if graph.fields is not None and name not in graph.fields:
            no_such_field(name, item.place, graph.fields, report)
        elif not graph.is_start_field(name):
            message = _('A binding reads only start fields, and "%(name)s" is not one. Remove it from Fields.')
            report.error(item.place, message, name=name)
        elif graph.fields is None:
            _key(name, item.place, report)


def _policies(draft: Draft, report: Report) -> None:
    names = set()
    for item in draft.root.within("Policies"):
        name, reaching = item.text("Name"), item.text("Reaching")
        if name and name in names:
            report.error(item.place, _('Two policies are named "%(name)s". Rename one.'), name=name)
        names.add(name)
        if reaching and reaching not in draft.graph.nodes:
            no_such_node(reaching, item.place, draft.graph, report)
        must_be_approvals(item, "Requires", draft.graph, report)
        if not item.given.keys() & {"Requires", "MinApprovers"}:
            report.error(item.place, _("This policy demands nothing. Give it Requires, MinApprovers or both."))
