import pytest
from django.contrib import admin
from django.contrib.auth.models import Group
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.support import xml
from tests.support.invoices import invoices  # noqa: F401
from workflows.backoffice.definitions import page as pages
from workflows.backoffice.definitions import review
from workflows.definitions import access, grants, publishing
from workflows.definitions.access import Right
from workflows.definitions.models import Definition

FIRST, SECOND, THIRD = (xml.gate(xml.user(name)) for name in ("manager", "finance", "director"))
TABS = ("change", "publish", "history", "permissions", "details")


def url(name, *args):
    return pages.url(admin.site, name, *args)


def staff(company, name, *rights):
    client = Client()
    client.force_login(company.grant(company.hire(name, is_staff=True), *rights))
    return client


def upload(content):
    return SimpleUploadedFile("flow.xml", content)


@pytest.fixture
def flow(office):
    return office.publish(FIRST)


@pytest.fixture
def erin(office):
    return staff(office, "erin", "add", "change", "publish", "view")


def post(client, name, flow, /, *args, **data):
    answer = client.post(url(name, flow.pk, *args), data, follow=True)
    flow.refresh_from_db()
    return answer


def test_the_list_shows_and_filters_by_state_and_deactivates(office, flow, erin):
    publishing.create(company=office.company, user=None, name="Idea")

    def listed(state):
        return [each.name for each in erin.get(url("changelist"), {"state": state}).context["cl"].result_list]

    assert [listed(state) for state in ("draft", "live", "inactive")] == [["Idea"], ["Flow"], []]
    publishing.update(definition=flow, user=None, category="Money")
    for category, found in (("Money", [flow]), ("\x00", [])):
        assert (
            list(erin.get(url("changelist"), {"category": category, "_facets": 1}).context["cl"].result_list) == found
        )
    answer = erin.post(url("changelist"), {"action": "deactivate", "_selected_action": flow.pk}, follow=True)
    assert "so-state-inactive" in answer.text
    assert "delete_selected" not in answer.text
    assert "Activated." in post(erin, "details", flow, action="activate").text


def test_an_upload_is_the_same_however_it_was_saved_and_downloads_as_it_is(office, erin):
    text = xml.example("purchase.xml").replace("What for", "Wofür")
    erin.post(url("add"), {"company": office.company.pk, "file": upload(text.encode("utf-16"))})
    flow = Definition.objects.get(name="PurchaseApproval")
    windows = upload(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "Nothing has changed" in post(erin, "change", flow, xml="old", file=windows, base_hash=flow.head.hash).text
    download = erin.get(url("download", flow.pk, 1))
    assert (download.text, download["Content-Disposition"]) == (text, 'attachment; filename="purchaseapproval-v1.xml"')


def test_a_stale_save_keeps_what_was_typed_and_can_then_be_made(office, flow, erin):
    base = flow.live.hash
    publishing.save(definition=flow, xml=SECOND, user=office.grant(office.finance, "change"), notes="<b>Ours</b>")
    for mine in ({"xml": THIRD}, {"file": upload(THIRD.encode())}):
        answer = post(erin, "change", flow, notes="Mine", base_hash=base, **mine)
        kept = {name: answer.context["form"][name].value() for name in ("xml", "notes", "base_hash")}
        assert (answer.status_code, kept) == (409, {"xml": THIRD, "notes": "Mine", "base_hash": flow.draft.hash})
    assert "saved by finance" in answer.text
    assert "&lt;b&gt;Ours" in answer.text
    post(erin, "change", flow, **kept)
    assert (flow.draft.number, flow.draft.xml, flow.draft.author_name) == (3, THIRD, "erin")


def test_only_the_draft_that_was_reviewed_is_published(flow, erin):
    reviewed = publishing.save(definition=flow, xml=SECOND, user=None).version.hash
    assert f'name="base_hash" value="{reviewed}"' in erin.get(url("publish", flow.pk)).text
    publishing.save(definition=flow, xml=THIRD, user=None)
    for data in ({"base_hash": reviewed}, {}):
        assert "Nothing was published" in post(erin, "publish", flow, **data).text
    assert "Version 3 is live" in post(erin, "publish", flow, base_hash=flow.draft.hash).text
    assert "restored as version 4" in post(erin, "version", flow, 1, base_hash=flow.live.hash).text
    assert "Discarded the draft" not in erin.get(url("history", flow.pk)).text
    post(erin, "details", flow, action="discard", base_hash=flow.draft.hash)
    assert "Discarded the draft, version 4" in erin.get(url("history", flow.pk)).text


@pytest.mark.usefixtures("invoices")
def test_the_publish_page_calls_out_sql_and_bindings_and_takes_more_sections(office, erin, monkeypatch):
    def source(sql, status):
        edges = [xml.edge("start", "approved", "Go", xml.element("Sql", sql))]
        return xml.workflow([], edges, start=xml.element("Binding", Table="invoice", StatusColumn=status))

    flow = office.publish(source("SELECT 1", "status"))
    publishing.save(definition=flow, xml=source("DELETE FROM invoice", "code"), user=None)
    monkeypatch.setattr(review, "_sections", list(review._sections))
    review.section(0)(lambda seen: review.Section(f"About {seen.draft}", "signoff/definitions/listing.html", {}))
    answer = erin.get(url("publish", flow.pk))
    sections = dict(answer.context["sections"])
    assert next(iter(sections)) == "About Flow v2"
    for told in ("“Go” from start to approved", "SELECT 1", "DELETE FROM invoice", "StatusColumn=&quot;code"):
        assert told in sections["SQL and bindings"]
    assert "Publish version 2" not in answer.text
    assert "publish_sql" in post(erin, "publish", flow, base_hash=flow.draft.hash).text
    assert flow.live.number == 1


def test_details_are_edited_and_only_an_empty_workflow_is_deleted(office, flow, erin):
    assert "already means" in erin.post(url("add"), {"company": office.company.pk, "name": "FLOW"}).text
    erin.post(url("add"), {"company": office.company.pk, "name": "Typo"})
    typo = Definition.objects.get(name="Typo")
    assert "already means" in post(erin, "details", flow, slug="typo").text
    post(erin, "details", flow, name="Ignored", slug="flow", category="Money")
    assert (flow.name, flow.category) == ("Flow", "Money")
    assert "“” → “Money”" in erin.get(url("history", flow.pk)).text
    assert "cannot be deleted" in post(erin, "details", flow, action="delete").text
    erin.post(url("details", typo.pk), {"action": "delete"})
    assert list(Definition.objects.all()) == [flow]


def test_permissions_are_given_within_the_company_and_ones_own(office, rival, flow, erin):
    rival.hire("gary", "Spies")
    spies, finance = (Group.objects.get(name=name) for name in ("Spies", "Finance"))
    assert "Spies" not in erin.get(url("permissions", flow.pk)).text
    for data, cause in (
        ({"person": "gloria"}, "Nobody in Acme"),
        ({"role": spies.pk}, "Select a valid choice"),
        ({}, "either a role or a person"),
        ({"person": "erin", "rights": Right.MANAGE}, "You need the manage permission"),
        ({"person": "erin", "rights": Right.PUBLISH_SQL}, "Select a valid choice"),
    ):
        assert cause in post(erin, "permissions", flow, **{"rights": Right.VIEW} | data).text
    for right in (Right.VIEW, Right.CHANGE):
        post(erin, "permissions", flow, role=finance.pk, rights=right, add="")
    assert access.held(office.finance, flow) == {Right.VIEW, Right.CHANGE}
    post(erin, "permissions", flow, role=finance.pk)
    assert grants.held(flow) == {}
    assert "Permissions of Finance: change, view → none" in erin.get(url("history", flow.pk)).text


def test_a_grant_opens_one_workflow_and_no_more_than_it_says(office, flow):
    other = office.publish(xml.example("purchase.xml"))
    viewer = staff(office, "victor")
    assert viewer.get(url("changelist")).status_code == 403
    grants.set_rights(definition=flow, holder=office.victor, rights=[Right.VIEW], user=None)
    assert list(viewer.get(url("changelist")).context["cl"].result_list) == [flow]
    assert [viewer.get(url(name, flow.pk)).status_code for name in TABS] == [200, 200, 200, 403, 200]
    assert "<textarea" not in viewer.get(url("change", flow.pk)).text
    writes = [url(name, flow.pk) for name in TABS if name != "history"] + [url("version", flow.pk, 1), url("add")]
    for data in ({"xml": SECOND, "slug": "mine"}, {"action": "deactivate"}):
        assert {viewer.post(address, data).status_code for address in writes} == {403}
    assert viewer.get(url("change", other.pk)).status_code == 404


def test_another_companys_staff_find_nothing(office, rival, flow):
    gary = staff(rival, "gary", "add", "change", "publish", "manage")
    addresses = [url(name, flow.pk) for name in TABS] + [url(name, flow.pk, 1) for name in ("version", "download")]
    assert {send(address).status_code for address in addresses for send in (gary.get, gary.post)} == {404}
    assert "Acme" not in gary.get(url("changelist")).text + gary.get(url("add")).text
    gary.post(url("add"), {"company": office.company.pk, "name": "Planted"})
    gary.post(url("changelist"), {"action": "deactivate", "_selected_action": flow.pk})
    assert list(Definition.objects.values_list("name", "is_active")) == [("Flow", True)]


def test_bad_input_is_explained_and_saves_nothing(office, flow, erin, settings):
    settings.SIGNOFF_LIMITS = {"definition_bytes": 2000}
    for data, cause in (
        ({"xml": "<a>\x00</a>"}, "Null characters"),
        ({"xml": SECOND, "notes": "x" * 10_001}, "limit of 10000"),
        ({"xml": SECOND, "file": upload(b"")}, "file is empty"),
        ({"xml": SECOND, "file": upload(b" " * 2001)}, "definition_bytes"),
        ({"xml": "<script>alert(1)", "check": ""}, "<code>&lt;script&gt;"),
    ):
        assert cause in post(erin, "change", flow, base_hash=flow.live.hash, **data).text
    assert "on line 1" in erin.post(url("add"), {"company": office.company.pk, "file": upload(b"\x89PNG\0")}).text
    for address in (url("change", "x"), url("change", "\x00"), url("change", 10**30), url("version", flow.pk, 10**30)):
        assert erin.get(address).status_code == 404
    assert flow.versions.count() == 1


@pytest.mark.only_on("sqlite")
def test_from_a_name_to_a_live_workflow_in_a_browser(live_server, office, erin, page):
    page.context.add_cookies([{"name": "sessionid", "value": erin.cookies["sessionid"].value, "url": live_server.url}])
    page.goto(live_server.url + url("add"))
    page.get_by_label("Name").fill("Leave")
    page.get_by_role("button", name="Add workflow").click()
    editor = page.get_by_label("XML")
    good = editor.input_value()
    editor.fill(good.replace("Required=", "Requierd="))
    page.get_by_role("button", name="Save draft").click()
    page.get_by_role("button", name='Did you mean "Required"?').click()
    assert "Requierd" in editor.evaluate("text => text.value.slice(text.selectionStart, text.selectionEnd)")
    assert page.locator(".so-editor mark").inner_text().strip() == "3"
    editor.fill(good)
    page.get_by_role("button", name="Save and review").click()
    page.get_by_role("button", name="Publish version 2").click()
    page.get_by_text("Published version 2").wait_for()
    assert Definition.objects.get().live.xml == good
