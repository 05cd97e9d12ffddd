from urllib.parse import urlencode

import pytest
from django.test import Client
from django.urls import reverse
from lxml import html

from tests.support import xml

FIELDS = """
<Field Name="title" Label="What for" Required="true"/>
<Field Name="total" Type="Decimal" Label="Total" Required="true" Min="0" Help="Including tax."
       Check="@total == SUM(@lines.amount)" Message="The total must be the sum of the lines."/>
<Field Name="spent" Type="Date" Label="Spent on"/>
<Field Name="at" Type="DateTime" Label="Booked at"/>
<Field Name="guests" Type="Integer" Label="Guests"/>
<Field Name="kind" Type="Choice" Label="Kind" Options="Travel, Meals"/>
<Field Name="owner" Type="User" Label="Budget owner"/>
<Field Name="contact" Type="Email" Label="Contact"/>
<Field Name="urgent" Type="Boolean" Label="Urgent"/>
<Field Name="lines" Type="List" Label="Lines" Min="1">
  <Field Name="what" Label="Item" Required="true"/>
  <Field Name="amount" Type="Decimal" Label="Amount" Required="true" Check="@amount > 0" Message="Above zero."/>
  <Field Name="day" Type="Date" Label="Day"/>
  <Field Name="billable" Type="Boolean" Label="Billable"/>
</Field>
<Field Name="receipt" Type="File" Label="Receipt"/>
<Field Name="notes" Type="LongText" Label="Notes"/>
<Field Name="extra" Type="Json" Label="Extra"/>
<Field Name="account" Label="Account" AtStart="false"/>
"""


@pytest.fixture
def claim(office):
    """An expense claim with every type of field: the manager approves, and above 1,000 Finance too."""
    approvers = '<Approver Type="Manager" Order="1"/>', xml.role("Finance", Order=2, When="@total > 1000")
    steps = xml.approval("review", *approvers)
    return office.publish(xml.chain(steps, fields=FIELDS, name="Claim", Label="Expense claim", Category="Finance"))


class Visitor:
    """A browser without JavaScript. `page` is the last answer, parsed."""

    def __init__(self, user):
        self.client = Client()
        self.client.force_login(user)

    def _see(self, response):
        self.response, self.status = response, response.status_code
        self.page = html.fromstring(response.content or b"<p></p>")
        for spare in self.page.xpath("//template"):
            spare.drop_tree()
        return self

    def open(self, name, *args, **query):
        self.url = reverse(f"signoff:{name}", args=args)
        return self._see(self.client.get(f"{self.url}?{urlencode(query)}"))

    def follow(self, address):
        return self._see(self.client.get(address))

    def filled(self, typed):
        """What the form would post. A key of `typed` is an input's name, in which `f.` may be left out."""
        [form] = self.page.xpath("//form[.//*[@data-fields]]")
        data = {}
        for name, value in form.form_values():
            data.setdefault(name, []).append(value)
        own = ("entity_id", "preview", "f-add", "f-remove")
        return data | {name if name in own else f"f.{name}": value for name, value in typed.items()}

    def submit(self, typed=None):
        return self._see(self.client.post(self.url, self.filled(typed or {})))

    def texts(self, path):
        return [" ".join(each.text_content().split()) for each in self.page.xpath(path)]

    @property
    def errors(self):
        notes = self.page.xpath("//p[contains(@class, 'so-note-error')]")
        return {note.get("id").removeprefix("f.").removesuffix("-note"): note.text for note in notes}


@pytest.fixture
def visit():
    return Visitor


@pytest.fixture
def alice(office):
    return Visitor(office.alice)


@pytest.fixture
def lunch():
    """The least that makes a good claim."""
    return {"title": "Lunch", "total": "12.50", "lines.0.what": "Soup", "lines.0.amount": "12.50"}
