"""Size and work are bounded, nonsense gives a TemplateError, and threads do not disturb each other."""

import random
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from workflows.core.templates import Escape, TemplateError, parse
from workflows.core.templates.helpers import HELPERS


def test_a_large_mail_body_renders():
    row = "<tr><td class='item'>" + "Some prose. " * 20 + "</td><td>{{#if vN}}{{vN}}{{/if}}</td></tr>\n"
    source = "".join(row.replace("N", str(number)) for number in range(350))
    assert len(source) > 100_000
    page = parse(source).render({"v349": "<last>"}, Escape.HTML)
    assert page.count("<tr>") == 350
    assert page.endswith("<td>&lt;last&gt;</td></tr>\n")


def test_a_long_else_if_chain_is_not_nesting():
    assert parse("{{#if a}}" + "{{else if a}}" * 2000 + "{{else}}end{{/if}}").render({}) == "end"


@pytest.mark.parametrize(
    "source",
    [
        "{{#if a}}" * 33 + "{{/if}}" * 33,
        "{{upper " + "(upper " * 17 + "a" + ")" * 17 + "}}",
        "{{" + "a" * 4001 + "}}",
        "".join("{{" + "a" * 3000 + str(number) + "}}" for number in range(40)),
        "a" * (2**20 + 1),
    ],
    ids=["blocks", "parentheses", "tag", "tags", "source"],
)
def test_a_source_past_a_limit_is_refused(source):
    with pytest.raises(TemplateError, match=r"at most|more than"):
        parse(source)


def test_the_size_limit_counts_bytes_after_escaping():
    assert parse("{{v}}").render({"v": "é<"}, Escape.HTML, limit=6) == "é&lt;"
    with pytest.raises(TemplateError, match="larger than 5 bytes"):
        parse("{{v}}").render({"v": "é<"}, Escape.HTML, limit=5)


@pytest.mark.parametrize(
    "source",
    [
        "{{#each @root.rows}}" * 4 + "{{/each}}" * 4,
        "{{#each rows}}{{#if (json @root)}}{{/if}}{{/each}}",
        "{{#if " + "(json " * 16 + "quotes" + ")" * 16 + "}}{{/if}}",
    ],
    ids=["loops", "helper in a loop", "doubling text"],
)
def test_work_that_prints_nothing_is_bounded(source):
    with pytest.raises(TemplateError, match="too much work"):
        parse(source).render({"rows": list(range(1000)), "quotes": '"' * 10_000})


def test_a_long_table_is_within_the_bound():
    lines = [{"item": "Bolt", "price": Decimal("1.5")}] * 5000
    table = parse("{{#each lines}}{{item}} {{formatNumber price 2}}\n{{/each}}{{sum lines.price}}")
    assert table.render({"lines": lines}) == "Bolt 1.50\n" * 5000 + "7500.0"


def test_random_templates_render_or_raise_a_template_error():
    deep = []
    for _ in range(2000):
        deep = [deep]
    data = {
        "text": "<a,\0\n\"'/..",
        "broken": "\ud800",
        "day": "9999-12-31T23:59Z",
        "nan": Decimal("NaN"),
        "vast": 10**5000,
        "n": Decimal("-2.50"),
        "rows": [{"n": 1}, None, [True, "²"]],
        "deep": deep,
        "thing": object(),
    }
    words = [*data, "this", "../n", "@index", "@root.n", "rows.n", "rows.²", "'x'", "0", "-1.5", "null", "point=n"]
    noise = ["{{", "}}", "{{else}}", "<a href=", "<script>", "<!--", "Role:", "//", *"{}~\\\"'[]()<>!#^/&.,@= \n"]
    rng = random.Random(3)

    def call(depth):
        arguments = (f"({call(depth - 1)})" if depth and rng.random() < 0.2 else rng.choice(words) for _ in range(2))
        return " ".join([rng.choice(list(HELPERS)), *list(arguments)[: rng.randint(1, 2)]])

    def piece(depth):
        block = rng.choice(["if", "unless", "each", "with"])
        match rng.randrange(5):
            case 0:
                return "{{" + rng.choice(words) + "}}"
            case 1:
                return "{{" + call(2) + "}}"
            case 2 if depth:
                return "{{#" + f"{block} {rng.choice(words)}" + "}}" + piece(depth - 1) + "{{/" + block + "}}"
        return rng.choice(noise)

    outcomes = Counter()
    for _ in range(1500):
        source = "".join(piece(2) for _ in range(rng.randint(1, 4)))
        if rng.random() < 0.3:
            cut = rng.randrange(len(source))
            source = source[:cut] + rng.choice(noise) + source[cut + 1 :]
        try:
            parse(source).render(data, rng.choice(list(Escape))).encode()
            parse(source).value(data)
            outcomes["rendered"] += 1
        except TemplateError:
            outcomes["refused"] += 1
    assert min(outcomes["rendered"], outcomes["refused"]) > 300


def test_threads_parse_and_render_without_mixing_their_results():
    def work(number):
        own = parse("{{#each rows}}{{add this N}},{{/each}}".replace("N", str(number)))
        shared = parse("{{#each rows}}{{@index}}:{{../n}};{{/each}}")
        data = {"rows": [1, 2], "n": number}
        return own.render(data), shared.render(data)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(work, range(200)))
    finally:
        sys.setswitchinterval(interval)
    assert results == [(f"{n + 1},{n + 2},", f"0:{n};1:{n};") for n in range(200)]


def test_a_source_is_parsed_once():
    assert parse("{{once}}") is parse("{{once}}")
