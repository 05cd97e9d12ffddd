"""The sets of values against the evaluator: a value that no sample stands for would be a hole in every proof."""

from decimal import Decimal
from random import Random

import pytest

from workflows.core import fields
from workflows.core.analysis.diagrams import Diagrams
from workflows.core.analysis.logic import Logic, answer
from workflows.core.analysis.samples import ABSENT
from workflows.core.expressions import parse
from workflows.core.graph import Field, FieldType

LITERALS = [
    *("1", "2", "1.5", "-3", "1.50", "true", "false", "'1'", "'1.0'", "' 2'", "'true'", "'other'", "'ABC'", "''"),
    *("'2027-01-04'", "'2027-01-06'", "'2027-01-04T12:00:00+00:00'", "'2027-01-05 08:00'", "'0001-01-01'"),
]
VALUES = [
    *(0, 1, 2, 3, -3, -4, Decimal("1.5"), Decimal("1.25"), True, False, None, ABSENT, [], [1], ["abc", 2], {}),
    *("1", "1.0", "1.00", "01", " 2", "2", "true", "TRUE", "abc", "Other", "zz", "", "a@example.com"),
    *("2027-01-03", "2027-01-04", "2027-01-05", "2027-01-06", "2027-01-07", "2027-01-04T12:00:00+00:00"),
    *("2027-01-04T23:30:00-05:00", "2027-01-05 08:00", [{"n": 1}, {"n": Decimal("0.5")}], [{"n": None}], [{"n": 2}]),
]
KINDS = {kind.value: {"type": kind} for kind in FieldType if kind not in (FieldType.CHOICE, FieldType.LIST)} | {
    "Choice": {"type": FieldType.CHOICE, "options": ("1", "abc", "true", "2027-01-04")},
    "List": {"type": FieldType.LIST, "fields": {"n": Field(name="n", type=FieldType.DECIMAL, min=Decimal(0))}},
    "bounded Integer": {"type": FieldType.INTEGER, "min": Decimal("0.5"), "max": Decimal(3)},
    "bounded Date": {"type": FieldType.DATE, "min": "2027-01-04", "max": "2027-01-06"},
    "short Text": {"type": FieldType.TEXT, "max": Decimal(3)},
    "undeclared": None,
}


def random_condition(chance, depth=0):
    if depth < 2 and chance.random() < 0.4:
        word = chance.choice(["AND", "OR", "AND NOT"])
        return f"({random_condition(chance, depth + 1)} {word} {random_condition(chance, depth + 1)})"
    term = chance.choice(["@a"] * 6 + ["@b", "COUNT(@a)", "SUM(@a.n)", "@a.n"])
    other = chance.choice([*LITERALS, "@b", "@b", "@a"])
    operator = chance.choice(["==", "==", "!=", "<", "<=", ">", ">=", "CONTAINS"])
    shapes = [f"{term} {operator} {other}"] * 4 + [f"{other} {operator} {term}", f"{term} IN ({other}, 2)"]
    return chance.choice([*shapes, term, f"{term} IS NULL"])


def stored(field):
    for value in VALUES:
        try:
            yield value if field is None else fields.coerce(field, None if value is ABSENT else value)
        except ValueError:
            continue


@pytest.mark.parametrize("kind", KINDS)
def test_every_value_lies_in_the_set_of_what_the_evaluator_answers(kind):
    chance = Random(kind)
    declared = {name: Field(name=name, **KINDS[kind]) for name in "ab"} if KINDS[kind] else {}
    values = list(stored(declared.get("a")))
    for _round in range(12):
        conditions = [parse(random_condition(chance)) for _each in range(6)]
        logic = Logic(declared, [each.tree for each in conditions], sets := Diagrams(10**6))
        for value in values:
            context = {key: v for key, v in (("a", value), ("b", chance.choice(values))) if v is not ABSENT}
            like_it = sets.both(logic.facts("a", context, "b"), logic.facts("b", context, "a"))
            assert like_it, (context, conditions)
            for condition in conditions:
                true, false = (bool(sets.both(like_it, each)) for each in logic.of(condition))
                result = answer(condition.holds, context)
                assert (true, false) == (result is True, result is False), (context, condition)
