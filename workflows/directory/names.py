"""Comparing names as people do."""

import re
import unicodedata

# Neither database stores these: NUL, and halves of surrogate pairs.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)


def fold(text: str) -> str:
    """The same for every letter case and padding of a text. In Python, because SQLite folds only ASCII."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def identifier(heading: str) -> str:
    """A heading as a name that an expression can use: `Cost Centre` gives `cost_centre`."""
    name = "_".join(re.findall(r"[^\W_]+", fold(heading)))
    return f"_{name}" if name[:1].isdigit() else name
