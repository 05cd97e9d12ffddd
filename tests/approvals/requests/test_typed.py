from decimal import Decimal

import pytest
from django.utils import timezone, translation
from hypothesis import given, settings
from hypothesis import strategies as st

from approvals.requests import typed
from workflows.core.graph import Field, FieldType
from workflows.runtime import display


def field(kind):
    return Field(name="x", type=FieldType(kind))


def read(language, kind, text):
    with translation.override(language), timezone.override("Europe/Amsterdam"):
        return typed.read(field(kind), text)


@pytest.mark.parametrize(
    ("language", "text", "meant"),
    [
        ("en", "1,500", "1500"),
        ("en", "1,500.50", "1500.50"),
        ("en", "1.500,50", "1500.50"),
        ("en", "1,5", "1.5"),
        ("en", "0.125", "0.125"),
        ("en", "1500.125", "1500.125"),
        ("en", " $ 12 ", "12"),
        ("nl", "€ 1.500,-", None),
        ("nl", "1.500,00", "1500"),
        ("nl", "1.500.000", "1500000"),
        ("nl", "1,1250", "1.125"),
        ("nl", "12.5", "12.5"),
        ("nl", "-0,5", "-0.5"),
        ("fr", "1\u202f500,5", "1500.5"),
        ("de-ch", "1'500.50", "1500.50"),
        ("en", "1.500", None),
        ("nl", "1.500", None),
        ("nl", "1,500", None),
        ("en", "1500,000", None),
        ("nl", "1500.000", None),
    ],
)
def test_a_number_is_read_as_meant_or_questioned(language, text, meant):
    if meant is None:
        with pytest.raises(ValueError, match=r"(Write|Schrijf) 1500(000)? o[rf] 1(.5|500)\."):
            read(language, "Decimal", text)
    else:
        assert read(language, "Decimal", text) == Decimal(meant)


def test_the_spellings_offered_for_an_ambiguous_number_are_not_ambiguous():
    with pytest.raises(ValueError, match=r"Schrijf 1125 of 1,1250\."):
        read("nl", "Decimal", "1,125")


@pytest.mark.parametrize(
    ("language", "kind", "text", "meant"),
    [
        ("en", "Date", "2027-02-01", "2027-02-01"),
        ("en", "Date", "31/3/2027", "2027-03-31"),
        ("en", "Date", "3/31/27", "2027-03-31"),
        ("en", "Date", "March 1st, 2027", "2027-03-01"),
        ("en-gb", "Date", "01/02/2027", "2027-02-01"),
        ("nl", "Date", "1-2-2027", "2027-02-01"),
        ("nl", "Date", "1 maart 2027", "2027-03-01"),
        ("nl", "Date", "1 mrt 2027", "2027-03-01"),
        ("nl", "DateTime", "1-7-2027 9.30", "2027-07-01T09:30:00+02:00"),
        ("en", "DateTime", "2027-01-05T14:30", "2027-01-05T14:30:00+01:00"),
        ("en", "DateTime", "5 Jan 2027, 12 am", "2027-01-05T00:00:00+01:00"),
        ("en", "DateTime", "5 Jan 2027 2:30 PM", "2027-01-05T14:30:00+01:00"),
        ("en", "DateTime", "2027-10-31 02:30+02:00", "2027-10-31 02:30+02:00"),
    ],
)
def test_dates_and_times(language, kind, text, meant):
    assert read(language, kind, text) == meant


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("Date", "01/02/2027", r"2027-02-01 \(February 1, 2027\) or 2027-01-02"),
        ("Date", "2027-02-30", "real date"),
        ("DateTime", "2027-01-05", "date and a time"),
        ("DateTime", "2027-01-05 25:00", "date and a time"),
        ("DateTime", "2027-10-31 02:30", "clocks change"),
        ("DateTime", "2027-03-28 02:30", "clocks change"),
        ("Decimal", "1,50,0", "Write a number, such as 1,234.56"),
        ("Decimal", "2 MLN", "Write a number"),
        ("Decimal", "NaN", "Write a number"),
        ("Json", "{'a': 1}", "not valid JSON"),
        pytest.param("Json", "[" * 100_000, "limit of 32 levels", id="deep"),
    ],
)
def test_what_cannot_be_read_says_why(kind, text, message):
    with pytest.raises(ValueError, match=message):
        read("en", kind, text)


@settings(max_examples=60)
@given(st.text("0123456789.,-/: TapmeE+\0²", max_size=24))
def test_no_text_raises_anything_but_a_message(text):
    for kind in ("Decimal", "Date", "DateTime", "Json", "Boolean"):
        try:
            read("en", kind, text)
        except ValueError as error:
            assert "Write" in str(error) or "JSON" in str(error)


@pytest.mark.parametrize(
    ("language", "kind", "value", "shown"),
    [
        ("en", "Decimal", Decimal("1500.50"), "1,500.50"),
        ("nl", "Decimal", Decimal("-1500.50"), "-1.500,50"),
        ("en", "Decimal", Decimal("0.00000001"), "0.00000001"),
        ("en", "Decimal", Decimal("1" * 33 + "." + "7" * 40), ",".join(["111"] * 11) + "." + "7" * 40),
        ("en", "Integer", 2027, "2027"),
        ("nl", "Date", "2027-03-01", "1 mrt 2027"),
        ("nl", "DateTime", "2027-07-01T07:30:00+00:00", "1 jul 2027, 09:30 CEST"),
        ("nl", "DateTime", "9999-12-31T23:59:00+00:00", "9999-12-31T23:59:00+00:00"),
        ("en", "Boolean", False, "No"),
        ("en", "List", [{}, {}], "2 rows"),
        ("en", "Text", None, ""),
    ],
)
def test_a_value_as_text(language, kind, value, shown):
    with translation.override(language), timezone.override("Europe/Amsterdam"):
        assert display.text(field(kind), value) == shown
