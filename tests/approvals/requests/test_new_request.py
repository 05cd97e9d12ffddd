from decimal import Decimal

import pytest
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from tests.support import xml
from tests.support.invoices import invoices  # noqa: F401
from tests.support.races import slow_step, together  # noqa: F401
from workflows.attachments import uploads
from workflows.attachments.models import Attachment
from workflows.runtime.models import Instance

ROUTE = "//ol[@class='so-route']/li/div"


@pytest.fixture
def form(alice, claim):
    return alice.open("new_request", claim.pk)


def test_every_type_of_field_arrives_as_it_was_meant(form, lunch):
    typed = {
        "total": "1,500.50",
        "lines.0.amount": "1.500,50",
        "lines.0.billable": "true",
        "spent": "31/3/2027",
        "at": "2027-03-31 14:30",
        "guests": "3",
        "kind": "Meals",
        "owner": "alice example",
        "contact": "a@example.com",
        "notes": "one\r\ntwo",
        "extra": '{"rate": 0.1}',
        "receipt-upload": SimpleUploadedFile("bill.pdf", b"%PDF"),
    }
    form.submit(lunch | typed)
    instance = Instance.objects.get()
    assert form.response["Location"] == reverse("signoff:request", args=[instance.pk])
    assert instance.values == {
        "title": "Lunch",
        "total": Decimal("1500.50"),
        "spent": "2027-03-31",
        "at": "2027-03-31T14:30:00+00:00",
        "guests": 3,
        "kind": "Meals",
        "owner": "alice",
        "contact": "a@example.com",
        "urgent": False,
        "lines": [{"what": "Soup", "amount": Decimal("1500.50"), "day": None, "billable": True}],
        "receipt": str(Attachment.objects.get(links__instance_id=instance.pk).pk),
        "notes": "one\ntwo",
        "extra": {"rate": Decimal("0.1")},
        "account": None,
    }


def test_all_errors_show_at_once_and_nothing_typed_or_uploaded_is_lost(form, lunch):
    wrong = {"title": "", "total": "1.500", "guests": "2.5", "contact": "a\0", "extra": "1e999"}
    form.submit(lunch | wrong | {"receipt-upload": SimpleUploadedFile("bill.pdf", b"%PDF")})
    assert form.status == 400
    assert form.errors.keys() == wrong.keys()
    assert form.errors["total"] == "“1.500” can be read in two ways. Write 1500 or 1.5."
    assert form.texts("//span[@class='so-file']/span") == ["bill.pdf"]

    form.submit({"title": "Lunch", "total": "12.5", "guests": "", "contact": "", "extra": ""})
    values = Instance.objects.get().values
    assert (values["lines"][0]["what"], values["receipt"]) == ("Soup", str(Attachment.objects.get().pk))


def test_rows_come_and_go_without_scripts_and_a_refusal_finds_its_cell(form, lunch):
    for _ in range(3):
        form.submit(lunch | {"f-add": "f.lines"})
    form.submit({"f-remove": "f.lines.1"})
    assert (form.status, form.errors, Instance.objects.count()) == (200, {}, 0)

    # The blank row before it is not sent, so the engine calls this one row 2.
    form.submit({"lines.3.what": "Tip", "lines.3.amount": "-1"})
    assert form.errors == {"total": "The total must be the sum of the lines.", "lines.3.amount": "Above zero."}
    assert "Lines, row 3, Amount: Above zero." in form.texts("//*[@role='alert']//li")

    form.submit({"lines": []})
    assert form.errors == {"lines": "The number of rows must be at least 1."}


def test_lists_within_lists(office, alice):
    options = ", ".join(f"C{number}" for number in range(30))
    fields = f"""<Field Name="days" Type="List"><Field Name="day"/>
      <Field Name="legs" Type="List"><Field Name="centre" Type="Choice" Options="{options}"/></Field></Field>"""
    form = alice.open("new_request", office.publish(xml.gate(xml.user("manager"), fields=fields)).pk)
    form.submit({"f-add": "f.days.0.legs"}).submit({"days.0.legs.1.centre": "C99"})
    assert list(form.errors) == ["days.0.legs.1.centre"]
    assert form.page.xpath("//datalist/@id") == list(set(form.page.xpath("//input/@list")))
    form.submit({"days.0.legs.1.centre": "c7"})
    assert Instance.objects.get().values == {"days": [{"day": None, "legs": [{"centre": "C7"}]}]}


def test_a_thousand_rows(form, lunch):
    rows = {f"lines.{n}.{name}": text for n in range(1000) for name, text in (("what", "Pen"), ("amount", "2"))}
    form.submit(lunch | rows | {"lines": list(range(1000)), "total": "2000"})
    assert len(Instance.objects.get().values["lines"]) == 1000


def test_more_rows_than_a_context_holds_are_refused(form, lunch, settings):
    settings.SIGNOFF_LIMITS = {"context_bytes": 1000}
    form.submit(lunch | {"lines": [*range(500), "x", "²"]})
    assert "limit of 1000 bytes" in form.texts("//*[@role='alert']")[0]
    assert not Instance.objects.exists()


def test_people_are_the_companys_own(office, rival, form, lunch):
    office.hire("alice2", first_name="Alice", last_name="Example")
    office.hire("left", is_active=False)
    for text in ("gloria", "left", str(office.manager.pk), "\0"):
        assert "Nobody in this company" in form.submit(lunch | {"owner": text}).errors["owner"]
    assert "Alice Example (alice2)" in form.submit({"owner": "Alice Example"}).errors["owner"]
    form.submit({"owner": "Alice Example (alice2)"})
    assert Instance.objects.get().values["owner"] == "alice2"

    def suggested(text, company=office.company):
        answer = form.client.get(reverse("signoff:people", args=[company.pk]), {"q": text})
        return [each["username"] for each in answer.json()["results"]] if answer.status_code == 200 else None

    assert suggested("exam ALI") == ["alice", "alice2"]
    assert suggested("gloria") == suggested("left") == suggested("\0") == suggested("%") == []
    assert suggested("", rival.company) is None


def test_anothers_file_is_neither_taken_nor_named(office, form, lunch):
    theirs = uploads.store(ContentFile(b"x", "salaries.csv"), company_id=office.company.pk, user=office.finance)
    form.submit(lunch | {"receipt": str(theirs.pk)})
    assert "not a file that you uploaded" in form.errors["receipt"]
    assert b"salaries" not in form.response.content


def test_a_file_past_the_limit_is_an_error_at_its_field(form, lunch, settings):
    settings.SIGNOFF_LIMITS = {"upload_bytes": 1024}
    form.submit(lunch | {"receipt-upload": SimpleUploadedFile("scan.tif", b"x" * 200_000)})
    assert form.errors == {"receipt": "scan.tif: The file is larger than the limit of 1.0\xa0KB (upload_bytes)."}
    assert not Attachment.objects.exists()


def test_the_route_is_shown_for_the_values_and_starts_nothing(office, form, lunch):
    assert "Fill in the form" in form.texts(ROUTE)[-1]
    form.submit(lunch | {"preview": "1"})
    assert form.texts(ROUTE)[1:] == ["review manager", "Approved If everybody agrees"]
    form.submit({"total": "2000", "lines.0.amount": "2000", "preview": "1"})
    assert form.texts(ROUTE)[1] == "review 2 of 2 must approve manager Anyone in Finance"
    assert not Instance.objects.exists()


def test_the_route_warns_when_nobody_can_approve(office, visit, claim, lunch):
    form = visit(office.director).open("new_request", claim.pk).submit(lunch | {"preview": "1"})
    assert "wait here for an administrator" in form.texts(ROUTE)[1]


def test_a_form_sent_twice_makes_one_request(form, lunch):
    def post(**more):
        receipt = {"receipt-upload": SimpleUploadedFile("bill.pdf", b"%PDF")}
        return form.client.post(form.url, form.filled(lunch | receipt | more))

    assert post()["Location"] == post()["Location"]
    form.submit(lunch | {"title": "Dinner"})
    assert "makes a second request" in form.texts("//*[@role='alert']")[0]
    assert Instance.objects.count() == 1
    assert form.submit().status == 302
    assert Instance.objects.count() == 2


@pytest.mark.usefixtures("slow_step")
def test_two_posts_at_once_make_one_request(office, form, lunch):
    clients, data = [Client(), Client()], form.filled(lunch)
    for client in clients:
        client.force_login(office.alice)
    first, second = together(*(lambda client=client: client.post(form.url, data)["Location"] for client in clients))
    assert first == second == reverse("signoff:request", args=[Instance.objects.get().pk])


def test_a_workflow_without_fields_asks_for_what_its_route_reads(office, alice):
    definition = office.publish(xml.gate(xml.user("manager"), xml.user("director", When="@amount > 1000")))
    form = alice.open("new_request", definition.pk)
    assert form.page.xpath("//input[@name='f.details.0.name']/@value") == ["amount"]
    more = {"details": [0, 1], "details.0.value": "1,500", "details.1.name": "Today", "details.1.value": "0042"}
    assert "built-in" in form.submit(more).errors["details.1.value"]
    assert "name of its own" in form.submit({"details.1.name": "amount"}).errors["details.1.name"]
    form.submit({"details.1.name": "centre"})
    assert Instance.objects.get().values == {"amount": 1500, "centre": "0042"}


def test_a_bound_workflow_asks_for_its_record_and_not_for_its_values(office, alice, invoices):  # noqa: F811
    source = xml.chain(
        xml.approval("gate", xml.user("manager")),
        fields='<Field Name="total" Type="Decimal" Label="Total" Required="true"/><Field Name="note"/>',
        start='<Binding Table="invoice" StatusColumn="status" Fields="total"/>',
        EntityType="Invoice",
    )
    definition, invoice = office.publish(source), invoices.objects.create(total=900)
    assert alice.open("new_request", definition.pk).status == 403
    assert not alice.open("catalogue").texts("//h3")

    office.grant(office.alice, "start")
    form = alice.open("new_request", definition.pk, entity_id=invoice.pk)
    assert form.texts("//label") == ["Invoice id", "note (optional)"]
    form.submit({"total": "1"})
    assert Instance.objects.get().values == {"total": 900, "note": None}

    alice.open("new_request", definition.pk)
    assert "already under way" in form.submit({"entity_id": invoice.pk}).errors["entity_id"]
    for wrong in ("", "999", "\0"):
        assert list(form.submit({"entity_id": wrong}).errors) == ["entity_id"]


def test_the_catalogue_holds_what_i_may_start_in_my_companies(office, rival, alice, claim):
    def flow(name):
        return xml.chain(xml.approval("gate", xml.role("Finance")), name=name)

    office.publish(flow("Leave"))
    closed = office.publish(flow("Payroll").replace("Everyone", "Role:Finance"))
    foreign = rival.publish(flow("Parking"))
    assert alice.open("catalogue").texts("//main//h2 | //h3") == ["Finance", "Expense claim", "Other", "Leave"]
    assert alice.open("catalogue", q="FINANCE exp").texts("//h3") == ["Expense claim"]
    for key in (closed.pk, foreign.pk, 10**30):
        assert alice.open("new_request", key).status == 404

    rival.company.memberships.create(user=office.alice)
    assert alice.open("catalogue", q="globex").texts("//h3 | //main//*[@class='badge']") == ["Parking", "Globex"]
    alice.open("new_request", foreign.pk).submit()
    assert Instance.objects.get().company == rival.company
