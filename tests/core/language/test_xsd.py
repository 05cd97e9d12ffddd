import re
from pathlib import Path

import pytest
from lxml import etree

from tests.core.language.drawing import SAMPLES, changed, errors
from workflows.core.language import xsd
from workflows.core.language.description import ELEMENTS


def is_valid(xml):
    return etree.XMLSchema(etree.parse(xsd.SHIPPED)).validate(etree.fromstring(xml.encode()))


def test_the_shipped_schema_is_the_generated_one():
    assert xsd.SHIPPED.read_text("utf-8") == xsd.generate(), "Run: python -m workflows.core.language.xsd"


@pytest.mark.parametrize("name", SAMPLES)
def test_the_schema_accepts_the_samples(name):
    assert is_valid(SAMPLES[name])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<Sla ", "<SLA "),
        ("RemindAfter", "RemindAftr"),
        ('Type="Any"', 'Type="All"'),
        ('Order="1"', 'Order="x"'),
        ('Name="PurchaseApproval"', ""),
        ("<Policies>", "<Fields/><Policies>"),
    ],
)
def test_the_schema_refuses_a_mistake(old, new):
    assert not is_valid(changed("purchase", old, new))


def test_the_manual_names_the_whole_language_and_its_example_is_sound():
    docs = Path(__file__).parents[3] / "docs"
    manual = "".join((docs / page).read_text("utf-8") for page in ("authoring.md", "checking.md"))
    names = {name for element in ELEMENTS.values() for name in (element.tag, *element.attribute)}
    assert names <= set(re.findall(r"\w+", manual))
    example = re.search(r"```xml\n(.*?)```", manual, re.DOTALL)[1]
    assert is_valid(example)
    assert errors(example) == []
