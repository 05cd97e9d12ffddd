import random
from decimal import Decimal

import pytest

from workflows.core import expressions
from workflows.core.errors import Refused
from workflows.core.graph import FieldType
from workflows.core.stages import bands, conditions
from workflows.core.stages.bands import Band, Edge
from workflows.core.stages.table import Field, Kind, Table, Who

TABLE = Table((Field("amount", type=FieldType.DECIMAL, required=True), Field("department", required=True)))


def edge(text):
    return Edge(Decimal(text.strip("<>")), text[0] in "<>") if text else None


def chain(*spans):
    """Each span is "low:high". The approver is named after the band's row."""
    return [
        Band(row, *map(edge, span.split(":")), ((1, Who(Kind.USER, str(row))),)) for row, span in enumerate(spans, 1)
    ]


def asked(rows, amount, department=""):
    values = {"amount": Decimal(amount), "department": department}
    return sorted(
        (row.rank, row.who.name) for row in rows if expressions.parse(conditions.expression(row, TABLE)).holds(values)
    )


@pytest.mark.parametrize(
    ("spans", "rows_for_999_1000_and_1000_50", "note"),
    [
        (("0:1000", "1001:"), "112", "between 1,000 and 1,001 goes to the higher band"),
        (("0:1000", "1000:"), "122", "Exactly 1,000 goes to the higher band"),
        (("1:999", "1000:"), "122", "takes every amount from 0"),
        (("0:1000", ">1000:"), "112", "Exactly 1,000 belongs to row 1"),
        ((":<1000", "1000:"), "122", "Exactly 1,000 goes to the higher band"),
        ((":1000", ":"), "112", "Exactly 1,000 belongs to row 1"),
        (("1000.01:", "0:1000"), "221", "between 1,000 and 1,000.01"),
    ],
)
def test_how_an_edge_is_read(spans, rows_for_999_1000_and_1000_50, note):
    settled, notes = bands.settle(chain(*spans))
    rows = bands.rows({"": settled})
    found = "".join(name for amount in ("999", "1000", "1000.50") for _order, name in asked(rows, amount))
    assert found == rows_for_999_1000_and_1000_50
    assert note in " ".join(notes)


@pytest.mark.parametrize(
    ("spans", "words"),
    [
        (("0:1000", "1002:"), "Rows 1 and 2 leave a gap"),
        (("0:1000", ">1001:"), "Rows 1 and 2 leave a gap"),
        ((":<1000", ">1000:"), "leave out exactly 1,000"),
        (("0:1000", "999:"), "Rows 1 and 2 overlap"),
        (("0:", "1000:"), "Rows 1 and 2 overlap"),
        ((":1000", ":1000", "1000:"), "Rows 1 and 2 overlap"),
        (("500:",), "Row 1 begins at 500"),
        (("0:1000", "1001:5000"), "Row 2 ends at 5,000"),
    ],
)
def test_gaps_and_overlaps_are_refused_by_row(spans, words):
    with pytest.raises(Refused, match=words):
        bands.settle(chain(*spans))


@pytest.mark.parametrize("seed", range(25))
def test_merged_rows_ask_what_each_band_asks(seed):
    rng, chains = random.Random(seed), {}
    for department in ("A", "B", "C", "Other"):
        ends = [*sorted(rng.sample((10, 20, 30), rng.randint(0, 3))), None]
        chains[department] = [
            Band(row, None, end and Edge(Decimal(end)), steps)
            for row, end in enumerate(ends)
            if (steps := tuple((rng.randint(1, 2), Who(Kind.ROLE, rng.choice("xy"))) for _ in range(rng.randint(1, 3))))
        ]
    rows = bands.rows({name: bands.settle(each)[0] for name, each in chains.items()}, "Other")
    for department in ("A", "B", "C", "Other", "Added later"):
        for amount in ("0", "10", "10.5", "20", "30", "31"):
            own = chains.get(department, chains["Other"])
            band = next(band for band in own if not band.high or Decimal(amount) <= band.high.value)
            assert asked(rows, amount, department) == sorted((order, who.name) for order, who in band.steps)
