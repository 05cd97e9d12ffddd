"""People at pages, without a browser: what a page offers is what gets posted."""

import pytest
from django.test import Client
from django.urls import reverse
from lxml import etree, html


class Tab:
    """A page as it was when it was loaded."""

    def __init__(self, client, response):
        self.client, self.response, self.status = client, response, response.status_code
        self.url = response.wsgi_request.get_full_path()
        self.tree = html.fromstring(response.content)
        etree.strip_elements(self.tree, "template")
        self.text = self.of("//main")

    def of(self, path):
        return " ".join(" ".join(self.tree.xpath(f"{path}//text()")).split())

    @property
    def buttons(self):
        return [button.text_content().strip() for button in self.tree.xpath("//main//form//button[not(@hidden)]")]

    @property
    def rows(self):
        return self.tree.xpath("//li[contains(@class, 'row')]//a/text()")

    def follow(self, text):
        (link, *_) = self.tree.xpath("//a[contains(., $text)]", text=text)
        return Tab(self.client, self.client.get(link.get("href")))

    def press(self, title, **typed):
        """Submits the button's form. `typed` goes by the last part of an input's name."""
        (button,) = self.tree.xpath("//main//button[normalize-space() = $title]", title=title)
        form = next(button.iterancestors("form"))
        names = {name.rpartition(".")[2]: name for name in form.inputs.keys()}  # noqa: SIM118
        data = dict(form.form_values()) | {names[name]: value for name, value in typed.items()}
        if button.get("name"):
            data[button.get("name")] = button.get("value")
        return Tab(self.client, self.client.post(form.action or self.url, data, follow=True))

    def decide_all(self, title, comment=""):
        return self.press(title, comment=comment, task=self.tree.xpath("//input[@name='task']/@value"))


@pytest.fixture
def visit(db):
    """`visit(user)` opens their inbox; `visit(user, "task", id)` any other page."""

    def open_(user, name="inbox", *args, **query):
        client = Client()
        client.force_login(user)
        return Tab(client, client.get(reverse(f"signoff:{name}", args=args), query))

    return open_
