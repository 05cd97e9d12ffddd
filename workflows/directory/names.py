"""Comparing names as people do."""

import re
import unicodedata

from workflows.core.characters import UNSTORABLE


def storable(text: str) -> bool:
    return not UNSTORABLE.search(text)


def is_id(text: str) -> bool:
    """Whether a key that may be a name or an id is an id, and one that the databases can hold."""
    return text.isascii() and text.isdigit() and len(text) < 19


def fold(text: str) -> str:
    """The same for every letter case and padding of a text. In Python, because SQLite folds only ASCII."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def identifier(heading: str) -> str:
    """A heading as a name that an expression can use: `Cost Centre` gives `cost_centre`."""
    name = "_".join(re.findall(r"[^\W_]+", fold(heading)))
    return f"_{name}" if name[:1].isdigit() else name
