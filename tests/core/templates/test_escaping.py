"""A requester's text stays text at every destination. Each result is read back by a real parser."""

from decimal import Decimal
from urllib.parse import parse_qsl, unquote, urlsplit

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workflows.core import jsontext, recipients
from workflows.core.graph import RecipientType
from workflows.core.templates import Escape, TemplateError, parse

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
FRAGMENTS = [*"<>\"'`=&\\/?#%:;,.@ a1é-{}", "script", "Role:X", "Initiator", "b@example.com", "{{v}}"]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=6).map("".join)
texts_with_controls = st.lists(st.sampled_from([*FRAGMENTS, *"\r\n\t\0\x85\u2028"]), max_size=6).map("".join)


def render(source, escape, **variables):
    return parse(source).render(variables, escape)


def test_html_uses_handlebars_entities_and_raw_is_the_authors_choice():
    assert render("{{v}}", Escape.HTML, v="<a b='c'>\"&`") == "&lt;a b&#x3D;&#x27;c&#x27;&gt;&quot;&amp;&#x60;"
    assert render("{{{v}}}{{&v}}", Escape.HTML, v="<br>") == "<br><br>"


@seeded
@given(texts)
def test_html_text_and_attributes_come_back_as_they_went_in(v):
    source = """<p title={{v}} lang='{{v}}' id="{{v}}" class=x{{v}}><!-- {{v}}> -->[{{v}}] <{{v}}></p>"""
    page = lxml.html.fromstring(render(source, Escape.HTML, v=v))
    assert dict(page.attrib) == {"title": v, "lang": v, "id": v, "class": "x" + v}
    assert page.text_content() == f"[{v}] <{v}>"
    assert page.xpath(".//*") == []


@pytest.mark.parametrize("link", ["javascript:go()", " JaVa\tScRiPt:go()", "\x01javascript:go()", "data:text/html,x"])
@pytest.mark.parametrize("attribute", ['href="{{a}}{{b}}"', "HREF = {{a}}{{b}}", "href=' {{none}}{{a}}{{b}}'"])
def test_values_cannot_make_a_script_link(attribute, link):
    page = render(f"<a {attribute}>x</a>", Escape.HTML, a=link[:4], b=link[4:])
    assert lxml.html.fromstring(page).get("href") == "#"


@pytest.mark.parametrize("link", ["https://example.com/?a=1&b=2", "/requests/7", "mailto:a@example.com", "1" * 5000])
def test_ordinary_links_are_kept(link):
    assert lxml.html.fromstring(render('<a href="{{v}}">x</a>', Escape.HTML, v=link)).get("href") == link


@pytest.mark.parametrize(
    ("source", "v", "expected"),
    [
        ('<a href="chat://room/{{v}}">', "7", '<a href="chat://room/7">'),
        ('<p style="color: {{v}}">', "#f00", '<p style="color: #f00">'),
        ('<p style="color: {{v}}">', "red;top:0", '<p style="color: redtop0">'),
        ("<p onclick=\"go('{{v}}')\">", "');x('", "<p onclick=\"go('x')\">"),
        ("<style>p {color: {{v}} }</style>{{v}}", "a}b", "<style>p {color: ab }</style>a}b"),
        ("<h{{v}} {{v}}>", 2, "<h2 2>"),
        ('<a {{v}}="x">', "id", '<a &#105;&#100;="x">'),
        ("<a href='&#{{v}};'>", "9" * 5000, "<a href='&#" + "9" * 5000 + ";'>"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_value_adds_no_code_and_no_attribute(source, v, expected):
    assert render(source, Escape.HTML, v=v) == expected


def test_a_header_is_one_line():
    subject = render("\n Approved:\n{{{v}}} ", Escape.HEADER, v="R&D\r\nBcc: b@example.com\0\x85\u2028!")
    assert subject == "Approved: R&D Bcc: b@example.com !"


@pytest.mark.parametrize(
    ("source", "v", "expected"),
    [
        ("Initiator; {{v}}", " a@example.com ", "Initiator, a@example.com"),
        ("{{v}}@example.com", "ann", "ann@example.com"),
        ("Role:{{v}}", "Finance Leads", "Role:Finance Leads"),
        ("user: {{v}}", ["ann", "bob,Manager", "cy"], "user: ann, user: cy"),
        ("{{v}}", ["a@example.com", "Role:HR", None, "b@example.com"], "a@example.com, b@example.com"),
        ("{{#each v}}{{this}}\n{{/each}}", ["a@example.com", "b@example.com"], "a@example.com, b@example.com"),
        ("{{absent}} <{{v}}>", "a@example.com", "a@example.com"),
        ("{{v}}, Role:Audit", "a@example.com, b@example.com", "Role:Audit"),
        ("{{{v}}}", "Role:HR", ""),
        ("{{v}}", "Initiator", ""),
        ("{{v}}", "@buyer", ""),
        ("@{{v}}", "buyer", ""),
        ("{{v}}:HR", "Role", ""),
        ("Role:{{v}}", None, ""),
    ],
)
def test_addresses(source, v, expected):
    assert render(source, Escape.ADDRESS, v=v) == expected


@seeded
@given(texts_with_controls)
def test_a_value_never_adds_a_recipient_token(v):
    bare = recipients.parse(render("{{v}}", Escape.ADDRESS, v=v))
    named = recipients.parse(render("User:{{v}}", Escape.ADDRESS, v=v))
    assert [(each.type, each.value) for each in bare] in ([], [(RecipientType.ADDRESS, v.strip())])
    assert [(each.type, each.value) for each in named] in ([], [(RecipientType.USER, v.strip())])


@seeded
@given(texts_with_controls)
def test_a_value_keeps_to_its_place_in_a_url_and_a_form(v):
    url = urlsplit(render("https://example.com/a/x{{v}}/b?q={{{v}}}&r=1", Escape.URL, v=v))
    assert (url.netloc, url.fragment) == ("example.com", "")
    assert [unquote(segment) for segment in url.path.split("/")] == ["", "a", "x" + v, "b"]
    for query in (url.query, render("q={{v}}&r=1", Escape.FORM, v=v)):
        assert parse_qsl(query, keep_blank_values=True) == [("q", v), ("r", "1")]


@pytest.mark.parametrize(("a", "b"), [("..", ""), (".", "."), (".", None), (None, "")])
def test_a_value_cannot_point_a_url_at_the_parent(a, b):
    with pytest.raises(TemplateError, match="path"):
        render("https://example.com/accounts/{{a}}{{b}}", Escape.URL, a=a, b=b)


@pytest.mark.parametrize("source", ["https://example.com{{v}}/", "https://{{v}}.example.com", "{{v}}://example.com"])
def test_a_value_cannot_choose_the_host(source):
    with pytest.raises(TemplateError, match="host"):
        parse(source).check(Escape.URL)
    with pytest.raises(TemplateError, match="host"):
        render(source, Escape.URL, v="a")


@seeded
@given(texts_with_controls)
def test_json_is_well_formed_whatever_the_value(v):
    source = r'{"in": "\"{{v}}", "path": "C:\\{{{v}}}", "out": {{v}}, "deep": {"rows": {{rows}}}}'
    assert jsontext.loads(render(source, Escape.JSON, v=v, rows=[{v: v}])) == {
        "in": '"' + v,
        "path": "C:\\" + v,
        "out": v,
        "deep": {"rows": [{v: v}]},
    }


def test_json_values_keep_their_type_and_digits():
    source = '[{{n}}, "{{n}}", {{absent}}, {{yes}}, {{json rows}}, "{{json rows}}"]'
    body = render(source, Escape.JSON, n=Decimal("1.50E+3"), yes=True, rows=["a", Decimal("1E-7")])
    assert body == r'[1500, "1500", null, true, ["a",0.0000001], "[\"a\",0.0000001]"]'
