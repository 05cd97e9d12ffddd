"""The random texts that Signoff generates on first use."""

import secrets
from pathlib import Path

from workflows.kept import kept


def kept_secret(path: Path) -> str:
    return kept(path, lambda: secrets.token_urlsafe(48).encode()).read_text().strip()
