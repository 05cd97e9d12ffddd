"""The text part of a mail that was written in HTML."""

import re
from html.parser import HTMLParser

_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "table", "ul", "ol", "blockquote", "pre", "hr"}
_HIDDEN = {"script", "style", "title"}
_OPENINGS = {"br": "\n", "div": "\n", "tr": "\n", "li": "\n- ", "td": " ", "th": " "}


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.hidden = False
        self.link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.hidden |= tag in _HIDDEN
        self.parts.append("\n\n" if tag in _PARAGRAPHS else _OPENINGS.get(tag, ""))
        if tag == "a":
            self.link = dict(attrs).get("href") or ""

    def handle_endtag(self, tag: str) -> None:
        self.hidden &= tag not in _HIDDEN
        if tag in _PARAGRAPHS:
            self.parts.append("\n\n")
        elif tag == "a" and self.link not in ("", "#", *self.parts[-1:]):
            self.parts.append(f" ({self.link})")

    def handle_data(self, data: str) -> None:
        if not self.hidden:
            self.parts.append(re.sub(r"\s+", " ", data))


def from_html(html: str) -> str:
    reader = _Reader()
    reader.feed(html)
    reader.close()
    return tidy("".join(reader.parts))


def tidy(text: str) -> str:
    """Without padded lines, or more than one empty line in a row."""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.strip() for line in text.split("\n"))).strip() + "\n"
