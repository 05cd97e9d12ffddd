"""The form for a transition's Edits, and a request's values as a page shows them."""

from decimal import Decimal

import pytest
from django.core.files.base import ContentFile
from django.template import Context, Template
from django.utils import timezone, translation
from lxml import html

from approvals.requests.forms import FieldsForm
from tests.support import xml
from workflows import engine
from workflows.attachments import uploads
from workflows.runtime import display
from workflows.runtime.models import Instance


@pytest.fixture
def instance(office, claim):
    receipt = uploads.store(ContentFile(b"%PDF", "taxi.pdf"), company_id=office.company.pk, user=office.alice)
    values = {
        "title": "<b>Trip</b>",
        "total": Decimal("2.625"),
        "spent": "2027-02-01",
        "at": "2027-10-31T00:30:15.250000+00:00",
        "guests": 1500,
        "kind": "Travel",
        "owner": "alice",
        "lines": [
            {"what": "Bus", "amount": Decimal("1.500"), "billable": True},
            {"what": "Tram", "amount": Decimal("1.125"), "billable": False},
        ],
        "receipt": str(receipt.pk),
        "notes": "\nfirst\rsecond\n",
        "extra": {"rate": Decimal("0.10")},
    }
    return Instance.objects.get(pk=engine.start("Claim", context=values, user=office.alice).id)


@pytest.fixture
def edit(rf, office):
    def edit(instance, typed, names=None):
        def form(request):
            request.user = office.manager
            asked = names or instance.graph.fields
            return FieldsForm(
                instance.graph, request, company_id=instance.company_id, names=asked, initial=instance.values
            )

        page = html.fromstring(f"<form>{form(rf.get('/'))}</form>")
        for spare in page.xpath("//template"):
            spare.drop_tree()
        data = {}
        for name, value in page.form_values():
            # As a browser does, which drops a text area's first line end.
            data.setdefault(name, []).append(value.removeprefix("\n").replace("\n", "\r\n"))
        return form(rf.post("/", data | typed))

    return edit


def test_only_what_a_person_changes_is_sent_and_the_rest_stays_exact(instance, edit):
    for language in ("en", "nl"):
        with translation.override(language), timezone.override("Europe/Amsterdam"):
            untouched = edit(instance, {})
            assert untouched.is_valid(), untouched.errors
            assert untouched.data == {}

            changed = edit(instance, {"f.lines": ["1"], "f.lines.1.what": "Metro", "f.urgent": "false", "f.kind": ""})
            assert changed.is_valid()
            assert changed.data == {
                "kind": None,
                "urgent": False,
                "lines": [{"what": "Metro", "amount": Decimal("1.125"), "day": None, "billable": False}],
            }


def test_a_file_that_the_request_holds_is_named_and_can_be_removed(instance, edit):
    assert "taxi.pdf" in str(edit(instance, {}, ["receipt"]))
    assert edit(instance, {"f.receipt-clear": "on"}, ["receipt"]).data == {"receipt": None}


def test_without_fields_a_value_keeps_its_type(office, edit):
    run = office.start(xml.gate(xml.user("manager")), {"amount": 5, "code": "0042", "ok": True, "tags": ["a"]})
    typed = {"f.amount": "1,500", "f.code": "43", "f.tags": '["b"]', "f.new": "7"}
    form = edit(Instance.objects.get(pk=run.id), typed, ["amount", "code", "ok", "tags", "new"])
    assert form.is_valid()
    assert form.data == {"amount": 1500, "code": "43", "tags": ["b"], "new": 7}


def test_values_are_shown_with_labels_names_rows_and_links(instance, django_assert_num_queries):
    template = Template("{% load signoff_values %}{% field_values i.graph i.values i.pk %}")
    with django_assert_num_queries(2):
        page = html.fromstring(template.render(Context({"i": instance})))
    shown = {each[0].text: each[1].text_content().strip() for each in page.xpath("//dl/div")}
    assert shown["What for"] == "<b>Trip</b>"
    assert shown["Budget owner"] == "Alice Example"
    assert shown["Left empty"] == "Contact, Urgent"
    assert "Account" not in shown
    assert [cell.text_content() for cell in page.xpath("//tbody/tr[2]/*")] == ["2", "Tram", "1.125", "", "No"]
    assert page.xpath("//a/@href") == [f"/attachments/{instance.values['receipt']}"]

    title, values = display.summary(instance.graph, instance.values, most=2)
    assert (title, values) == ("<b>Trip</b>", [("Total", "2.625"), ("Spent on", "Feb 1, 2027")])
