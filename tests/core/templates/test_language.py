"""Handlebars' syntax and blocks, and what is refused."""

import re
from collections.abc import Mapping
from decimal import Decimal

import pytest

from workflows.core.templates import TemplateError, parse

ORDER = {
    "title": "Desk",
    "amount": Decimal("1250.50"),
    "urgent": True,
    "zero": 0,
    "note": None,
    "none": [],
    "tags": ["oak", "wide"],
    "buyer": {"name": "Ann", "cost centre": "C7", "this": "key"},
    "lines": [{"item": "Top", "parts": [1, 2]}, {"item": "Legs", "parts": [3]}],
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("", ""),
        ("{{title}} for {{ amount }}: {{urgent}}/{{zero}}/{{note}}/{{absent.too}}", "Desk for 1250.50: true/0//"),
        ("{{buyer.name}} {{buyer/name}} {{this.title}} {{./title}}", "Ann Ann Desk Desk"),
        ("{{buyer.[cost centre]}} {{buyer.[this]}} {{'title'}}", "C7 key Desk"),
        ("{{tags}} {{tags.length}} {{tags.[1]}} {{lines.0.item}} {{tags.[2]}}", "oak,wide 2 wide Top "),
        ("{{#if urgent}}now{{else}}later{{/if}}", "now"),
        ("{{#if none}}a{{else if zero}}b{{else unless note}}c{{else}}d{{/if}}", "c"),
        ("{{#if zero includeZero=true}}counted{{/if}}", "counted"),
        ("{{#if note}}a{{else with buyer}}{{name}}{{/if}}", "Ann"),
        ("{{#each none}}a{{else}}no {{title}}{{/each}}{{#each title}}b{{/each}}", "no Desk"),
        ("{{#each tags}}{{#if @first}}[{{/if}}{{@index}}{{.}}{{#if @last}}]{{/if}}{{/each}}", "[0oak1wide]"),
        ("{{#each buyer}}{{@key}};{{/each}}", "name;cost centre;this;"),
        ("{{#each lines}}{{#each parts}}{{@../index}}{{../item}}{{this}} {{/each}}{{/each}}", "0Top1 0Top2 1Legs3 "),
        ("{{#with buyer}}{{#if name}}{{../title}} {{@root.title}}{{title}}{{/if}}{{/with}}", "Desk Desk"),
        ("{{#lines}}{{item}}{{/lines}} {{#urgent}}{{title}}{{/urgent}} {{^none}}-{{/none}}", "TopLegs Desk -"),
        ("{{^urgent}}later{{else}}now{{/urgent}}", "now"),
        ("{{#each tags}}{{lookup (lookup ../lines @index) 'item'}}{{/each}}", "TopLegs"),
        ("a{{log title level='warn'}}b", "ab"),
        ("a{{! it's a note }}b{{!-- {{title}} }} --}}c", "abc"),
        ("a \n{{~title~}}\n b {{~{title}~}} c ~}} d", "aDeskbDeskc ~}} d"),
        ("To:\r\n  {{#each tags}}\r\n  {{this}}\r\n  {{/each}}\r\n{{! x }}\r\nEnd", "To:\r\n  oak\r\n  wide\r\nEnd"),
        ("{{#if urgent}}\nnow\n{{/if}}", "now\n"),
        (r"\{{title}} \\{{title}} C:\dir", r"{{title}} \Desk C:\dir"),
        ("{{{{raw}}}}{{#if}} {{x{{{{/raw}}}}!", "{{#if}} {{x!"),
        (r"""{{default note "}} \" \n"}}""", r'}} " \n'),
    ],
)
def test_renders(source, expected):
    assert parse(source).render(ORDER) == expected


@pytest.mark.parametrize("name", ["nullable", "true_up", "falsehood", "undefined_by", "elsewhere", "2nd", "é-ß", "x"])
def test_a_name_that_starts_like_a_keyword_or_number_is_a_name(name):
    source = "{{N}} {{#if N}}{{upper N}}{{/if}}".replace("N", name)
    assert parse(source).render({name: "a"}) == "a A"


@pytest.mark.parametrize("name", ["sum", "default", "json", "log", "if", "each"])
def test_a_variable_with_a_helpers_name_prints(name):
    template = parse("{{" + name + "}}")
    assert (template.render({name: 7}), template.names) == ("7", {name})


def test_a_template_reaches_no_attribute_and_runs_no_code():
    source = "{{title.__class__}}{{tags.append}}{{buyer.items}}{{lookup amount 'real'}}{{[\"+str(6*7)+\"]}}"
    assert parse(source).render(ORDER) == ""


def test_only_the_variables_that_are_printed_are_computed():
    class Lazy(Mapping):
        def __getitem__(self, key):
            return {"Today": "2030-01-31"}[key]

        def __iter__(self):
            raise AssertionError("every built-in would be computed")

        __len__ = __iter__

    assert parse("{{#if Today}}{{@root.Today}}{{absent}}{{/if}}").render(Lazy()) == "2030-01-31"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("Hi\n{{a", "Line 2, at {{a: This tag is not closed"),
        ("{{a} and {{b}}", "not closed"),
        ("{{{a}}", "not closed"),
        ("{{!-- a }}", "not closed"),
        ("{{{{raw}}}} a", "raw block"),
        ("{{}}", "not valid Handlebars"),
        ("{{a + b}}", "not valid Handlebars"),
        ("{{upper (lower a}}", "not valid Handlebars"),
        ("{{a/../b}}", "start of a path"),
        ("{{@amount}}", "without @"),
        ("\n\n{{#if a}}", "Line 3, at {{#if a}}: This block needs a closing {{/if}}"),
        ("{{#each a}}{{/if}}", "Expected {{/each}}"),
        ("{{/if}}", "no open block"),
        ("{{else}}", "no open block"),
        ("{{#if a}}{{else}}{{else}}{{/if}}", "further branch"),
        ("{{money amount}}", "no helper “money”"),
        ("{{#if (gt a 1)}}{{/if}}", "no helper “gt”"),
        ("{{upper a b}}", "takes 1 and was given 2"),
        ("{{#if}}{{/if}}", "takes 1 and was given 0"),
        ("{{formatNumber a places=2}}", "no option “places”"),
        ("{{if a}}", "is a block"),
        ("{{#eq a b}}{{/eq}}", "{{#if (eq …)}}"),
        ("{{> footer}}", "Partials"),
        ("{{#> layout}}{{/layout}}", "Partials"),
        ("{{* mark}}", "Decorators"),
        ("{{#* inline 'a'}}{{/inline}}", "Decorators"),
        ("{{#each a as |row|}}{{/each}}", "Block parameters"),
        ("a\0b", "U+0000"),
        ("a\ud800", "U+D800"),
    ],
    ids=ascii,
)
def test_is_refused_with_its_cause(source, message):
    with pytest.raises(TemplateError, match=re.escape(message)):
        parse(source)


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("{{a.b}} {{formatNumber (add c 1) point=d}} {{this.e}}", "a c d e"),
        ("{{#if a}}{{b}}{{else if c}}{{d}}{{else}}{{e}}{{/if}}", "a b c d e"),
        ("{{#each a}}{{row}}{{@index}}{{../b}}{{@root.c}}{{else}}{{d}}{{/each}}", "a b c d"),
        ("{{#with a}}{{#each rows}}{{../inner}}{{../../b}}{{/each}}{{/with}}", "a b"),
        ("{{#a}}{{either}}{{../either}}{{/a}}{{^b}}{{c}}{{/b}}", "a b c"),
    ],
)
def test_names_are_the_variables_certain_to_be_read_from_the_root(source, names):
    assert parse(source).names == set(names.split())


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{amount}}", Decimal("1250.50")),
        ("{{tags}}", ["oak", "wide"]),
        ("{{urgent}}", True),
        ("{{absent}}", None),
        ("{{add zero 1}}", 1),
        ("{{json tags}}", '["oak","wide"]'),
        ("{{amount}} ", "1250.50 "),
        ("{{#if urgent}}{{zero}}{{/if}}", "0"),
        ("5", "5"),
    ],
)
def test_one_tag_alone_keeps_its_type(source, expected):
    value = parse(source).value(ORDER)
    assert (value, type(value)) == (expected, type(expected))
