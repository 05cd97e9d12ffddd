"""The designer's page, used as a person uses it."""

from django.test import Client
from django.urls import reverse


def sign_in(context, user, site):
    client = Client()
    client.force_login(user)
    context.add_cookies([{"name": "sessionid", "value": client.cookies["sessionid"].value, "url": site}])


def head(definition):
    definition.refresh_from_db()
    return definition.head.xml


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


class Designer:
    def __init__(self, page, site, definition, query=""):
        self.page = page
        self.pane = page.locator(".sd-panel:not([hidden])")
        self.dialog = page.locator("dialog[open]").last
        self.toast = page.locator(".sd-toast")
        self.nodes = page.locator(".react-flow__node")
        page.goto(site + reverse("signoff:designer", args=[definition.pk]) + query)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def open(self, panel):
        self.page.locator(".sd-tabs").get_by_role("button", name=panel).click()

    def node(self, title):
        return self.page.locator(f'.react-flow__node[aria-label^="{title},"]')

    def label(self, text):
        return self.page.locator(".sd-label", has_text=text)

    def row(self, caption):
        """The last of that name: an open card comes after the rows above it."""
        return self.pane.get_by_label(caption, exact=True).and_(self.pane.locator("input, select, textarea")).last

    def fill(self, rows):
        for caption, value in rows.items():
            row = self.row(caption)
            if row.evaluate("row => row.tagName") == "SELECT":
                row.select_option(value)
            else:
                row.fill(value)
                row.blur()

    def pick(self, caption, typed, suggestion):
        self.row(caption).press_sequentially(typed)
        self.pane.get_by_role("listbox").get_by_role("option", name=suggestion).first.click()

    def add(self, kind, label):
        """From the palette, after whatever is selected. The cursor then stands in the new node's Label."""
        self.button(kind, self.page.locator(".sd-palette")).click()
        self.page.keyboard.insert_text(label)

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()

    def shift(self, locator, dx, dy):
        x, y = middle(locator)
        self.drag((x, y), (x + dx, y + dy))

    def connect(self, source, target):
        self.node(source).hover()
        self.drag(middle(self.node(source).locator('[data-side="Right"]')), middle(self.node(target)))

    def load(self, xml):
        if not self.page.locator(".sd-xml").count():
            self.button("XML").click()
        self.dialog.get_by_role("textbox", name="XML").wait_for()
        self.dialog.locator("input[type=file]").set_input_files(
            {"name": "workflow.xml", "mimeType": "text/xml", "buffer": xml.encode()}
        )
        self.button("Load").click()

    def save(self):
        with self.page.expect_response("**/save") as answer:
            self.button("Save").click()
        return answer.value
