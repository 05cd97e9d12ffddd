"""Brings every catalogue in locale/ in line with the source, compiles it, and lists what is left to translate.

Django's makemessages would miss the help texts of the XML language, which are data, and calls under an alias.
"""

import argparse
import ast
import io
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from babel.messages import Catalog, Message, mofile, pofile
from babel.messages.extract import extract_python
from django.utils.translation.template import templatize

from workflows.core import actions
from workflows.core.language.description import ELEMENTS

ROOT = Path(__file__).resolve().parent.parent
DOMAINS = ("django", "djangojs")

_FOLDERS = ("approvals", "config", "designer", "notifications", "signoff", "static", "templates", "workflows")
_LEFT_OUT = ("static/signoff/designer", "designer/frontend/node_modules", "designer/frontend/src/tests")
_ARGUMENTS = {
    "gettext": ("text",),
    "ngettext": ("text", "plural"),
    "pgettext": ("context", "text"),
    "npgettext": ("context", "text", "plural"),
}
# Neither Babel nor xgettext 0.21 parses TSX. Prettier writes strings in one piece, in either kind of quotes.
_STRING = r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
_SCRIPT_CALL = re.compile(rf"\b(?:gettext\(\s*{_STRING}|ngettext\(\s*{_STRING},\s*{_STRING})")
_PLACEHOLDER = re.compile(r"%%|%(?:\(\w+\))?[\d.]*[sdrgfX]|\{\{|\}\}|\{[^{}\s]*\}|</?[a-z]+\b[^<>]*>")


class Source(NamedTuple):
    text: str
    plural: str = ""
    context: str = ""


def _in_python(code: str) -> Iterator[Source]:
    nodes = list(ast.walk(ast.parse(code)))
    imported = {node.asname or node.name: node.name for node in nodes if isinstance(node, ast.alias)}
    for call in nodes:
        if isinstance(call, ast.Call):
            name = getattr(call.func, "attr", None) or imported.get(getattr(call.func, "id", ""), "")
            roles = _ARGUMENTS.get(name.removesuffix("_lazy").removesuffix("_noop"), ())
            pairs = zip(roles, call.args, strict=False)
            given = {role: str(value.value) for role, value in pairs if isinstance(value, ast.Constant)}
            if roles and len(given) == len(roles):
                yield Source(**given)


def _in_template(template: str) -> Iterator[Source]:
    calls = re.sub(r"(?m)^\s+", "", templatize(template))
    roles = _ARGUMENTS | {"_": _ARGUMENTS["gettext"]}
    for _line, name, values, _notes in extract_python(io.BytesIO(calls.encode()), dict.fromkeys(roles), (), {}):
        given = zip(roles[str(name)], values if isinstance(values, tuple) else (values,), strict=False)
        yield Source(**{role: str(value or "") for role, value in given})


def _in_script(code: str) -> Iterator[Source]:
    for strings in _SCRIPT_CALL.findall(code):
        yield Source(*map(ast.literal_eval, filter(None, strings)))


def _help_texts() -> Iterator[Source]:
    for element in ELEMENTS.values():
        yield Source(element.help)
        yield from (Source(attribute.help) for attribute in element.attribute.values())
    for action in actions.declared():
        yield Source(action.help)
        yield from (Source(part.help) for part in action.parts or ())


READERS: dict[str, dict[str, Callable[[str], Iterator[Source]]]] = {
    "django": {".py": _in_python, ".html": _in_template, ".txt": _in_template},
    "djangojs": {".js": _in_script, ".ts": _in_script, ".tsx": _in_script},
}


def _files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.is_file():
            yield path
        elif path.relative_to(ROOT).as_posix() not in _LEFT_OUT:
            yield from _files(path)


def extract(domain: str) -> Iterator[Source]:
    for folder in _FOLDERS:
        for path in _files(ROOT / folder):
            if find := READERS[domain].get(path.suffix):
                yield from find(path.read_text(encoding="utf-8"))
    if domain == "django":
        yield from _help_texts()


def read(path: Path) -> Catalog:
    with path.open("rb") as file:
        return pofile.read_po(file, locale=path.parent.parent.name, abort_invalid=True)


class _Undated(Catalog):
    @property  # type: ignore[misc]
    def mime_headers(self) -> list[tuple[str, str]]:
        wanted = ("Language", "Plural-Forms", "MIME-Version", "Content-Type", "Content-Transfer-Encoding")
        return [(name, value) for name, value in super().mime_headers if name in wanted]


def merged(old: Catalog, sources: set[Source]) -> Catalog:
    """Sorted, and without places or guesses, so that a catalogue changes only when a text does."""
    new = _Undated(locale=old.locale, header_comment=old.header_comment, fuzzy=False)
    # Last comes the entry with a plural, which serves the singular call too.
    entries = {(source.text, source.context): source for source in sorted(sources) if source.text}
    for text, plural, context in entries.values():
        key, empty = ((text, plural), ("",) * new.num_plurals) if plural else (text, "")
        known = old.get(text, context or None)
        kept = known if known and known.id == key else Message(key, empty)
        flags = kept.flags & {"fuzzy"}
        added = new.add(key, kept.string, user_comments=kept.user_comments, context=context or None)
        added.flags = flags
    return new


def faults(catalogue: Catalog) -> Iterator[str]:
    for message in list(catalogue)[1:]:
        texts = [message.id] if isinstance(message.id, str) else list(message.id)
        forms = [message.string] if isinstance(message.string, str) else list(message.string or ())
        allowed = [sorted(_PLACEHOLDER.findall(text)) for text in texts]
        if message.fuzzy or not all(forms):
            yield f"not translated: {texts[0]!r}"
        elif any(sorted(_PLACEHOLDER.findall(form)) not in allowed for form in forms):
            yield f"placeholders differ: {texts[0]!r}"


def written(catalogue: Catalog) -> dict[str, bytes]:
    po, mo = io.BytesIO(), io.BytesIO()
    pofile.write_po(po, catalogue, width=0, no_location=True)
    mofile.write_mo(mo, catalogue)
    return {".po": po.getvalue(), ".mo": mo.getvalue()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", help="locales to start, such as de or pt_BR")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file would change")
    parser.add_argument("--folder", type=Path, default=ROOT / "locale", help="where the catalogues are")
    options = parser.parse_args()
    languages = {path.parent.name for path in options.folder.glob("*/LC_MESSAGES")}.union(options.languages)
    problems = []
    for domain in DOMAINS:
        sources = set(extract(domain))
        for language in sorted(languages):
            path = options.folder / language / "LC_MESSAGES" / f"{domain}.po"
            catalogue = merged(read(path) if path.exists() else Catalog(language, header_comment=""), sources)
            problems += [f"{language}/{path.name}: {fault}" for fault in faults(catalogue)]
            for suffix, content in written(catalogue).items():
                target = path.with_suffix(suffix)
                if not options.check:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(content)
                elif not target.exists() or target.read_bytes() != content:
                    problems.append(f"{language}/{target.name}: out of date; run `make messages`")
    print("\n".join(problems) or "Every text is translated.")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
