"""The helpers for dates, numbers and text."""

import re
from decimal import Decimal, localcontext

import pytest

from workflows.core.templates import TemplateError, parse

DATA = {
    "day": "2028-02-28",
    "moment": "2028-03-05T14:07:09+01:00",
    "amount": Decimal("1234567.895"),
    "big": Decimal("1E+30"),
    "tiny": Decimal("1E-9"),
    "huge": Decimal("1E+999999999"),
    "lines": [{"price": Decimal("0.10")}, {"price": "0.20"}, {"price": 3}],
    "none": [],
    "name": "Ann",
    "empty": None,
    "zero": 0,
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{big}} {{tiny}}", "1" + "0" * 30 + " 0.000000001"),
        ("{{formatDate day}}", "28 Feb 2028"),
        ("{{formatDate moment 'dddd, D MMMM YYYY [at] h:mm A Z'}}", "Sunday, 5 March 2028 at 2:07 PM +0100"),
        ("{{formatDate moment 'dd/MM/yyyy HH:mm:ss'}}", "05/03/2028 14:07:09"),
        ("{{addDays day 2}} {{addDays moment -5}}", "2028-03-01 2028-02-29T14:07:09+01:00"),
        ("{{formatNumber amount}} {{formatNumber amount 2}}", "1,234,567.895 1,234,567.90"),
        ("{{formatNumber amount 1 thousands='.' point=','}}", "1.234.567,9"),
        ("{{formatNumber 5 2}} {{formatNumber -0.001 2}} {{formatNumber 1000 0 thousands=''}}", "5.00 0.00 1000"),
        ("{{formatDate empty}}{{formatNumber empty 2}}{{addDays empty 1}}", ""),
        ("{{add 0.1 0.2 '1'}} {{subtract 1 0.25}} {{multiply 19.99 3}} {{divide 100 8}}", "1.3 0.75 59.97 12.5"),
        ("{{add big tiny}}", "1" + "0" * 30 + ".000000001"),
        ("{{round (divide 2 3) 2}} {{round 2.5}} {{round -2.5}}", "0.67 3 -3"),
        ("{{sum lines.price}} {{sum lines 'price'}} {{sum none.price}}", "3.30 3.30 0"),
        ("{{default empty 'n/a'}} {{default none 'n/a'}} {{default zero 'n/a'}}", "n/a n/a 0"),
        ("{{upper name}} {{lower name}} {{json lines.[0]}}", 'ANN ann {"price":0.10}'),
        ("{{eq name 'ANN'}} {{eq 1000 '1000.00'}} {{eq zero name}} {{eq empty empty}}", "true true false false"),
    ],
)
def test_gives(source, expected):
    with localcontext(prec=3):  # a host's own precision has no say
        assert parse(source).render(DATA) == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{{add name 1}}", "{{add name …}}: “Ann” is not a number"),
        ("{{multiply empty 2}}", "the value is empty"),
        ("{{sum lines.prize}}", "the value is empty"),
        ("{{sum absent}}", "A list is needed"),
        ("{{divide 1 zero}}", "divided by zero"),
        ("{{formatDate name}}", "not a date"),
        ("{{addDays day 3000000}}", "years 1 to 9999"),
        ("{{eq lines 1}}", "single values"),
        ("{{huge}}", "at most 200 digits"),
        ("{{json huge}}", "at most 200 digits"),
    ],
)
def test_a_value_of_the_wrong_kind_is_an_error_and_never_a_guess(source, message):
    with pytest.raises(TemplateError, match=re.escape(message)):
        parse(source).render(DATA)


@pytest.mark.parametrize(
    "source", ["{{formatDate day '%d/%m'}}", "{{round a 99}}", "{{addDays day 1.5}}", "{{divide a 0}}", "{{add a 'x'}}"]
)
def test_a_bad_constant_is_found_at_parse(source):
    with pytest.raises(TemplateError, match="Line 1"):
        parse(source)
