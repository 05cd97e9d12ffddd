from hashlib import sha256

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from tests.support import xml
from workflows import engine
from workflows.attachments.models import Attachment
from workflows.runtime.models import Instance

PAGE = b"<script>alert(1)</script>"
FLOW = xml.gate(xml.user("manager"), fields='<Field Name="file" Type="File"/>')


@pytest.fixture
def upload(client, office):
    def upload(name="café.html", content=PAGE):
        client.force_login(office.alice)
        return client.post(reverse("signoff:api:attachments"), {"file": SimpleUploadedFile(name, content)})

    return upload


@pytest.mark.parametrize("route", ["signoff:attachment", "signoff:api:attachment"])
def test_a_file_is_a_download_for_those_who_see_a_request_that_holds_or_held_it(office, rival, client, upload, route):
    def status(user):
        client.force_login(user)
        return client.get(address).status_code

    sent = upload().json()
    assert sent == {"id": sent["id"], "name": "café.html", "size": len(PAGE), "sha256": sha256(PAGE).hexdigest()}
    address = reverse(route, args=[sent["id"]])
    assert status(office.manager) == 404

    run = office.start(FLOW, {"file": sent["id"]})
    engine.update(run.id, {"file": None}, user=engine.SYSTEM, reason="Wrong file")
    assert [status(user) for user in (office.finance, rival.gloria, office.alice, office.manager)] == [
        404,
        404,
        200,
        200,
    ]
    answer = client.get(address)
    assert answer.getvalue() == PAGE
    assert answer["Content-Type"] == "application/octet-stream"
    assert answer["Content-Disposition"] == "attachment; filename*=utf-8''caf%C3%A9.html"
    assert answer["X-Content-Type-Options"] == "nosniff"
    assert "sandbox" in answer["Content-Security-Policy"]

    Attachment.objects.get().file.delete(save=False)
    assert status(office.manager) == 404
    client.logout()
    assert client.get(address).status_code in (302, 401)


def test_a_call_for_one_company_gets_no_file_of_another(office, rival, client, upload):
    key = upload().json()["id"]
    office.start(FLOW, {"file": key})
    rival.company.memberships.create(user=office.alice)
    address = reverse("signoff:api:attachment", args=[key])
    assert [client.get(address, headers={"X-Company": slug}).status_code for slug in ("acme", "globex")] == [200, 404]


def test_bad_uploads_are_problems(client, upload, settings):
    settings.SIGNOFF_LIMITS = {"upload_bytes": 1000}
    assert [upload(content=b"x" * size).status_code for size in (0, 1000, 1001, 100_000)] == [400, 201, 413, 413]
    address = reverse("signoff:api:attachments")
    assert client.post(address, {"other": "x"}).json()["code"] == "invalid"
    assert client.post(address, "x", content_type="multipart/form-data").status_code == 400
    assert Attachment.objects.count() == 1


def test_the_route_of_a_request_that_is_not_sent(office, rival, client):
    def preview(user, **context):
        client.force_login(user)
        body = {"workflow": "PurchaseApproval", "context": {"title": "Desk", **context}}
        return client.post(reverse("signoff:api:route_preview"), body, content_type="application/json").json()

    office.publish(xml.example("purchase.xml"))
    steps = preview(office.alice, amount=30_000)["steps"]
    assert [[each["user"] or each["role"] for each in step["people"]] for step in steps] == [
        ["manager"], ["Finance", "Directors"],
    ]  # fmt: skip
    assert list(preview(office.alice)["errors"]) == ["amount"]
    assert preview(rival.gloria, amount=1)["code"] == "not_found"
    assert not Instance.objects.exists()
