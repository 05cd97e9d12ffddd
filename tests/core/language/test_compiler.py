import random
import re
from decimal import Decimal

import pytest
from lxml import etree

from tests.core.language.drawing import SAMPLES, changed, draw, errors, graph
from workflows.core.errors import Refused
from workflows.core.graph import Binding, By, GateType
from workflows.core.language import compile_xml, load
from workflows.core.language.description import ELEMENTS
from workflows.core.language.findings import MOST_FINDINGS
from workflows.core.limits import Limits

INVOICE = SAMPLES["invoice"]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_compiles_and_loads_to_the_same_graph(name):
    assert graph(SAMPLES[name]) == load(SAMPLES[name])


def test_what_is_written_reaches_the_graph_in_its_normal_spelling():
    invoice = graph(INVOICE)
    review = invoice.nodes["review"]
    owner, line = review.gate.rules
    assert (invoice.start, invoice.allow_concurrent, invoice.touches_data) == ("start", True, True)
    assert (invoice.startable_by_everyone, invoice.startable_by_roles) == (False, {"Clerks", "Buyers"})
    assert invoice.binding == Binding(
        table="books.invoice", primary_key="no", status="state", tenant="org", fields=("total",), line=19
    )
    assert [(trigger.cron, trigger.event) for trigger in invoice.triggers] == [
        ("0 9 * * 1", ""),
        ("", "InvoiceReceived"),
    ]
    assert (invoice.saved_keys, invoice.nodes["owners"].action.type) == ({"centres"}, "Lookup")
    assert (invoice.fields["total"].max, invoice.fields["account"].at_start) == (Decimal(1000000), False)
    assert invoice.fields["lines"].fields["kind"].options == ("Goods", "Services")
    assert (review.gate.type, review.gate.on_approve, review.sla.on_breach) == (GateType.PARALLEL, "Pay", "Expire")
    assert (owner.path.parts, owner.fallback[0].value) == (("centres", "owner"), "Finance")
    assert (line.level, line.up_to.root, line.order) == (2, "total", 2)
    assert [(edge.by, edge.guard) for edge in review.edges[1:]] == [(By.ASSIGNEE, None), (By.SYSTEM, None)]


def test_distinct_from_holds_both_ways():
    nodes = graph(SAMPLES["purchase"]).nodes
    assert (nodes["manager"].gate.distinct_from, nodes["finance"].gate.distinct_from) == ({"finance"}, {"manager"})


def test_a_gate_may_name_its_transition_by_target():
    assert graph(changed("invoice", 'OnApprove="PAY"', 'OnApprove="Hold"')).nodes["review"].gate.on_approve == "Pay"


def test_a_decision_tries_guards_by_order_and_its_fallback_last():
    xml = draw("start > if > end1; if ?> end2; if ?> end3; if ?> end4")
    for key, order in (("end1", 0), ("end2", 2), ("end3", 1), ("end4", 2)):
        xml = xml.replace(f'To="{key}"', f'To="{key}" Order="{order}"')
    assert [edge.target for edge in graph(xml).nodes["if"].edges] == ["end3", "end2", "end4", "end1"]
    (warning,) = compile_xml(xml.replace(' Order="1"', ""), prove=False).findings
    assert (warning.level, warning.node) == ("warning", "if")


def test_a_guardless_approve_never_hides_a_guarded_one_however_it_is_spelled():
    xml = draw("start > gate +> end1; gate -> end1; gate ?> end2").replace('To="end2"', 'To="end2" Label="APPROVE"')
    gate = graph(xml).nodes["gate"]
    assert [edge.target for edge in gate.edges if edge.name == gate.gate.on_approve] == ["end2", "end1"]


@pytest.mark.parametrize(
    "source",
    [
        INVOICE.encode(),
        INVOICE.encode("utf-8-sig"),
        INVOICE.encode("utf-16"),
        INVOICE.replace("UTF-8", "UTF-16").encode("utf-16-be"),
        INVOICE.replace("UTF-8", "utf-16").encode(),
        INVOICE.replace("UTF-8", "windows-1252").encode("cp1252"),
        INVOICE.replace("UTF-8", "ISO-8859-1"),
        INVOICE.replace("\n", "\r\n").encode(),
        "\N{BYTE ORDER MARK}" + INVOICE,
    ],
    ids=range(9),
)
def test_a_file_gives_the_same_text_and_graph_however_it_was_saved(source):
    compiled = compile_xml(source)
    assert (compiled.text, compiled.graph) == (INVOICE, graph(INVOICE))


def test_padding_changes_nothing():
    declaration, body = INVOICE.split("\n", 1)
    padded = re.sub(r'(?<!xsi)="([^"]*)"', r'=" \1 "', body)
    assert graph(f"  {declaration}\n{padded}") == graph(INVOICE)


@pytest.mark.parametrize(
    "source",
    [INVOICE.encode("cp1252"), INVOICE.replace("à", "\x00"), INVOICE.replace("à", "\ud800")],
    ids=["wrong encoding", "NUL", "surrogate"],
)
def test_a_lost_character_is_refused_and_stays_refused_in_the_saved_text(source):
    compiled = compile_xml(source)
    assert [(error.line, "UTF-8" in error.message) for error in compiled.errors] == [(3, True)]
    assert compile_xml(compiled.text.encode()).errors == compiled.errors


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        (b"", 1, "is empty"),
        ("<Workflow>\n<Nodes>\n</Workflow>", 3, "not well-formed"),
        ('<Workflow\n\nName="a < b"/>', 3, "&lt;"),
        ("<Flow/>", 1, "must be <Workflow>"),
        ('\n<!DOCTYPE Workflow [<!ENTITY a "b">]><Workflow Name="&a;"/>', 2, "DOCTYPE"),
        ("<!DOCTYPE Workflow><Workflow/>", 1, "DOCTYPE"),
        ("<a>" * 5000, 1, "not well-formed"),
    ],
    ids=range(7),
)
def test_what_is_no_workflow_gets_one_clear_error(source, line, words):
    (error,) = compile_xml(source).errors
    assert error.line == line
    assert words in error.message


def test_every_finding_comes_at_once_in_line_order_with_its_node_and_transition():
    xml = changed("purchase", "Required=", "Requierd=")
    xml = xml.replace('Type="Any"', 'Type="All"').replace('Expression="@amount > 1000"', 'Expression="@amount >"')
    compiled = compile_xml(xml)
    assert [(f.line, f.level, f.node, f.transition) for f in compiled.findings] == [
        (3, "error", "", None),
        (11, "error", "manager", None),
        (38, "error", "size", 1),
    ]
    assert compiled.graph is None
    assert (compiled.name, compiled.label, compiled.category) == ("PurchaseApproval", "Purchase approval", "Finance")


@pytest.mark.parametrize("limit", ["definition_bytes", "definition_nodes"])
def test_past_a_limit_comes_a_refusal_that_names_it(limit):
    compiled = compile_xml(INVOICE, Limits(**{limit: 5}))
    assert compiled.too_large
    assert [limit in error.message for error in compiled.errors] == [True]


def test_floods_are_cut_short():
    assert len(errors("<Workflow>" + "\n<a/>" * 6000 + "</Workflow>")) == MOST_FINDINGS + 1
    attributes = " ".join(f'a{n}="1"' for n in range(101))
    assert "100 attributes" in errors(f"<Workflow {attributes}/>")[0]
    assert "32 levels" in errors(changed("invoice", "Cost centres", "<a>" * 200 + "</a>" * 200))[0]


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ("<Transitions>", "\n\n<Transitions>", False),
        ('Duration="P2D"', 'Duration="P3D"', False),
        ("due + @total", "due - @total", True),
        ('To="hold" Label="Pay"', 'To="paid" Label="Pay"', True),
        ('TenantColumn="org"', 'Shared="true"', True),
        ("</Payload>", '</Payload><Compensate ActionType="ExecuteSql"><Payload>SELECT 1</Payload></Compensate>', True),
    ],
)
def test_data_access_shows_new_or_moved_sql_and_nothing_else(old, new, differs):
    assert bool(compile_xml(changed("invoice", old, new)).data_access - compile_xml(INVOICE).data_access) is differs


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('ActionType="lookup"', 'ActionType="Uninstalled"'),
        ('Name="Invoice"', f'Name="{"x" * 300}"'),
        ("@total > 0", "@gone > 0" + " AND 1 == 1" * 500),
    ],
    ids=range(3),
)
def test_a_published_version_loads_although_it_could_not_be_published_today(old, new):
    xml = changed("invoice", old, new)
    assert errors(xml)
    assert load(xml).nodes.keys() == graph(INVOICE).nodes.keys()


@pytest.mark.parametrize("new", ['When="@total >"', 'Whn="@total > 0"'])
def test_loading_never_drops_what_it_cannot_understand(new):
    with pytest.raises(Refused, match="cannot be loaded"):
        load(changed("invoice", 'When="@total > 0"', new))


def test_no_mangled_sample_raises():
    rng = random.Random(1)
    trees = [etree.fromstring(xml.encode()) for xml in SAMPLES.values()]
    values = sorted({value for tree in trees for element in tree.iter("*") for value in element.values()})
    values += ["", ",", "-1", "9" * 5000, "%(x)s", "{{", "@", "List", "DateTime", "Fork", "Join", "End", "2024-01-01"]
    for _ in range(600):
        tree = etree.fromstring(etree.tostring(rng.choice(trees)))
        for _ in range(rng.randint(1, 6)):
            element, other = rng.choices(list(tree.iter("*")), k=2)
            names = list(ELEMENTS[element.tag].attribute) if element.tag in ELEMENTS else []
            action = rng.random()
            if action < 0.6:
                element.set(rng.choice(element.keys() * 3 + names or ["Name"]), rng.choice(values))
            elif action < 0.8 and element is not tree:
                element.getparent().remove(element)
            elif other is not tree:
                rng.choice([element, other.getparent()]).append(etree.fromstring(etree.tostring(other)))
        compiled = compile_xml(etree.tostring(tree))
        assert compiled.errors or load(compiled.text) == compiled.graph


def test_an_accent_pasted_as_two_characters_is_the_one_that_people_type():
    assert graph(changed("purchase", "PurchaseApproval", "Conge\u0301")).name == "Cong\u00e9"
