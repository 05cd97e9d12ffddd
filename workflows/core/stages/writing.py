"""From a table to its XML.

A saved list is recognised by writing its table again and comparing. So the same table must always give the same XML:
no word here is translated, and a change to the output makes every saved list look as if it had been edited by hand.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import msgspec
from lxml import etree

from workflows.core.errors import Refused
from workflows.core.language.description import NAME_LENGTH
from workflows.core.limits import DEFAULT_LIMITS, Limits
from workflows.core.stages import checks, conditions
from workflows.core.stages.table import WHOLE, Kind, Row, Spot, Starters, Table, Who, listed

MARK = "Stage list."
_HEADER = f" {MARK} The XML below is made from this table, which is edited in the admin."
ROUTE = "route"
_MANAGERS = {Kind.MANAGER: "Manager", Kind.SECOND_MANAGER: "Manager's manager"}


@dataclass(frozen=True, slots=True)
class Written:
    xml: str
    # The part of the table from which a line comes.
    spots: dict[int, Spot]


def write(table: Table, name: str, limits: Limits = DEFAULT_LIMITS) -> Written:
    if found := checks.problems(table, limits):
        raise Refused("invalid", found[0][1], problems=found)
    writer = _Writer(table, limits)
    try:
        root = writer.workflow(name)
    except ValueError as error:
        raise Refused("invalid", str(error), problems=[(WHOLE, str(error))]) from None
    etree.indent(root)
    xml = etree.tostring(root, encoding="unicode") + "\n"
    parsed: Any = etree.fromstring(xml, etree.XMLParser(huge_tree=True))
    twins = zip(root.iter(), parsed.iter(), strict=True)
    return Written(xml, {read.sourceline: writer.spots[made] for made, read in twins if made in writer.spots})


def _comment(table: Table) -> str:
    """JSON with a line for each field and row, so that versions can be compared."""

    def lines(parts: tuple[object, ...]) -> str:
        return ",".join(f"\n    {msgspec.json.encode(part).decode()}" for part in parts)

    # msgspec omits a default by identity, so an equal table would otherwise give other text.
    given = {name: value for name, value in msgspec.to_builtins(table.settings).items() if value != {}}
    settings = msgspec.json.encode(given).decode()
    text = f'{{"fields":[{lines(table.fields)}],\n  "rows":[{lines(table.rows)}],\n  "settings":{settings}}}'
    # A comment may not hold two hyphens in a row, and no text in it should look like a tag.
    return _HEADER + "\n  " + text.replace("--", r"-\u002d").replace("<", r"\u003c") + " "


def _token(who: Who, manager: str = "Manager") -> str:
    return {Kind.ROLE: f"Role:{who.name}", Kind.USER: f"User:{who.name}", Kind.MANAGER: manager}.get(who.kind, "")


def _any_of(guards: list[str]) -> str:
    return guards[0] if len(guards) == 1 else " OR ".join(f"({guard})" for guard in guards)


class _Writer:
    def __init__(self, table: Table, limits: Limits) -> None:
        self.table, self.settings, self.limits = table, table.settings, limits
        self.spots: dict[etree._Element, Spot] = {}
        self.stages = {f"stage{rank}": rows for rank, rows in table.stages().items()}
        self.guards = [conditions.expression(row, table, limits) for row in table.rows]
        # Stages that ask nobody are skipped, so unless one row always applies, a request must first show that one does.
        self.routed = all(self.guards)
        self.otherwise = ["otherwise"] if self.routed and self.settings.otherwise.kind else []

    def add(self, parent: etree._Element, tag: str, spot: Spot | None = None, /, **values: object) -> etree._Element:
        given = {name: "true" if value is True else str(value) for name, value in values.items() if value}
        element = etree.SubElement(parent, tag, given)
        if spot:
            self.spots[element] = spot
        return element

    def workflow(self, name: str) -> etree._Element:
        root = etree.Element("Workflow", Name=name)
        root.append(etree.Comment(_comment(self.table)))
        if self.table.fields:
            fields = self.add(root, "Fields")
            for position, field in enumerate(self.table.fields):
                values = {key.capitalize(): value for key, value in msgspec.structs.asdict(field).items()}
                self.add(fields, "Field", ("field", position), **values)
        self.nodes(self.add(root, "Nodes"))
        self.transitions(self.add(root, "Transitions"))
        self.policies(self.add(root, "Policies"))
        return root

    def nodes(self, nodes: etree._Element) -> None:
        settings = self.settings
        roles = ", ".join(f"Role:{role}" for role in listed(settings.starter_roles))
        starters = {Starters.EVERYONE: "Everyone", Starters.ROLES: roles}.get(settings.starters)
        self.add(nodes, "Node", ("setting", "starter_roles"), Key="start", Type="Start", StartableBy=starters)
        if self.routed:
            self.add(nodes, "Node", Key=ROUTE, Type="Decision", Label="Who approves?")
        for number, (key, rows) in enumerate(self.stages.items()):
            node = self.add(nodes, "Node", ("row", rows[0][0]), Key=key, Type="Approval", Label=self.title(key))
            earlier = ", ".join(list(self.stages)[:number])
            skippable = all(row.conditions for _position, row in rows)
            gate = self.add(node, "ApprovalConfig", DistinctFrom=settings.distinct and earlier, SkipWhenEmpty=skippable)
            for position, row in rows:
                self.approver(gate, ("row", position), row.who, self.guards[position])
            self.deadline(node)
        for key in self.otherwise:
            node = self.add(nodes, "Node", Key=key, Type="Approval", Label=self.name(settings.otherwise))
            self.approver(self.add(node, "ApprovalConfig"), ("setting", "otherwise"), settings.otherwise)
            self.deadline(node)
        if settings.send_back:
            node = self.add(nodes, "Node", Key="correct", Type="Standard", Label="Correct the request")
            self.add(node, "Assignment", Type="Initiator")
        for key in ("approved", "rejected", "withdrawn")[: 2 + settings.send_back]:
            self.add(nodes, "Node", Key=key, Type="End", Label=key.capitalize())

    def name(self, who: Who) -> str:
        if who.kind is Kind.FIELD and (field := self.table.field(listed(who.name)[0])):
            return field.label or field.name
        return _MANAGERS.get(who.kind, who.name)

    def title(self, key: str) -> str:
        rows: list[Row] = [row for _position, row in self.stages[key]]
        names = list(dict.fromkeys(self.name(row.who) for row in rows))
        # It must not promise an approver whom this request may not have.
        fits = len(names) == 1 or (len(names) <= 3 and len({row.conditions for row in rows}) == 1)
        made = " and ".join(names) if fits else f"Approval {list(self.stages).index(key) + 1}"
        return next((row.title for row in rows if row.title), made[:NAME_LENGTH])

    def approver(self, gate: etree._Element, spot: Spot, who: Who, guard: str = "") -> None:
        fallback = [_token(self.settings.fallback)]
        if who.kind is Kind.FIELD:
            kind, (value, *others) = "FieldValue", (f"@{name}" for name in listed(who.name))
            fallback = others + fallback
        elif who.kind in _MANAGERS:
            kind, value = "Manager", "2" if who.kind is Kind.SECOND_MANAGER else ""
            # A row for the manager's manager is never met by the manager.
            fallback = [] if self.settings.fallback.kind is Kind.MANAGER else fallback
        else:
            kind, value, fallback = who.kind.capitalize(), who.name, []
        self.add(gate, "Approver", spot, Type=kind, Value=value, When=guard, Fallback=", ".join(filter(None, fallback)))

    def deadline(self, node: etree._Element) -> None:
        settings = self.settings
        if settings.deadline_days:
            self.add(
                node,
                "Sla",
                ("setting", "deadline_days"),
                Duration=f"P{settings.deadline_days}D",
                Calendar=settings.calendar,
                RemindAfter=settings.remind_days and f"P{settings.remind_days}D",
                EscalateTo=_token(settings.escalate_to, "AssigneeManager"),
            )

    def transitions(self, edges: etree._Element) -> None:
        def edge(source: str, target: str, **values: object) -> None:
            self.add(edges, "Transition", From=source, To=target, **values)

        first = next(iter(self.stages))
        entry = ROUTE if self.routed else first
        edge("start", entry, FlowStatus="Submitted")
        for guard in self.alternatives(self.guards) if self.routed else ():
            edge(ROUTE, first, Label="A row applies", Expression=guard)
        for key in self.otherwise:
            edge(ROUTE, key, Label="No row applies")
        for key, following in [*pairwise([*self.stages, "approved"]), *((key, "approved") for key in self.otherwise)]:
            edge(key, following, Label="Approve", FlowStatus=following == "approved" and "Approved")
            edge(key, "rejected", Label="Reject", FlowStatus="Rejected", RequireComment=True)
            if self.settings.send_back:
                edge(key, "correct", Label="Send back", FlowStatus="Returned", RequireComment=True)
        if self.settings.send_back:
            edits = ", ".join(field.name for field in self.table.fields)
            edge("correct", entry, Label="Resubmit", FlowStatus="Submitted", Edits=edits)
            edge("correct", "withdrawn", Label="Withdraw", FlowStatus="Withdrawn")

    def alternatives(self, guards: list[str]) -> list[str]:
        """As few expressions as the limit on their length allows, of which one holds if one of the guards does."""
        groups: list[list[str]] = []
        for guard in dict.fromkeys(guards):
            if not groups or len(_any_of([*groups[-1], guard])) > self.limits.expression_length:
                groups.append([])
            groups[-1].append(guard)
        return [_any_of(group) for group in groups]

    def policies(self, policies: etree._Element) -> None:
        self.add(policies, "Policy", Name="Somebody approves every request", Reaching="approved", MinApprovers=1)
        for key, rows in self.stages.items():
            # An expression may read the date, which can change after its stage: nothing can be proved of that.
            picked = [self.guards[position] for position, row in rows if all(each.field for each in row.conditions)]
            for number, guard in enumerate(self.alternatives(picked) if all(picked) else [""]):
                name = f"Order {rows[0][1].rank} is never passed over" + (f" ({number + 1})" if number else "")
                self.add(policies, "Policy", Name=name, When=guard, Reaching="approved", Requires=key)
