"""Files, staff and the audit trail, for the directory's tests."""

import io

import openpyxl
from django.contrib.auth.models import Group, Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from workflows.audit.models import Change
from workflows.core import jsontext
from workflows.directory.lookups.importing import import_table
from workflows.directory.models import LookupTable

CENTRES = "code,owner,budget,opens,active\n0042,alice,1500.10,2027-01-31,yes\n42,finance,20,,no\n"


def workbook(*rows, formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, number_format in dict(formats).items():
        book.active[cell].number_format = number_format
    book.save(content := io.BytesIO())
    return content.getvalue()


def table(office, text=CENTRES, name="Cost centres"):
    made = LookupTable.objects.create(company=office.company, name=name)
    import_table(made, text.encode())
    return made


def role(name, *codenames):
    made = Group.objects.get_or_create(name=name)[0]
    made.permissions.set(Permission.objects.filter(codename__in=codenames))
    return made


def keeper(office, username="keeper"):
    """A staff member who holds every permission on the directory, by a role in this company alone."""
    keepers = Group.objects.get_or_create(name="Keepers")[0]
    keepers.permissions.set(Permission.objects.filter(content_type__app_label__in=["auth", "signoff_directory"]))
    return office.hire(username, "Keepers", is_staff=True)


def trail(type):
    """The actor, old and new values of each change of this type."""
    details = [(each.actor, jsontext.loads(each.detail)) for each in Change.objects.filter(type=type).order_by("pk")]
    return [(actor, detail.get("old"), detail.get("new")) for actor, detail in details]


def url(model, view="changelist", *args):
    app = "auth" if model in ("user", "group") else "signoff_directory"
    return reverse(f"admin:{app}_{model}_{view}", args=args)


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def errors(response):
    """What a refused admin form says, by field."""
    assert response.status_code == 200
    form = response.context["adminform"].form if "adminform" in response.context else response.context["form"]
    return {field: " ".join(messages) for field, messages in form.errors.items()}


def preview(client, address, content):
    return client.post(address, {"file": SimpleUploadedFile("file.csv", content.encode())})


def confirm(client, address, previewed):
    return client.post(address, previewed.context["confirm"].initial)
