"""Private files, such as the keys that Signoff generates on first use. Settings import this, so it needs no Django."""

import os
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def writing(path: Path, *, replace: bool) -> Iterator[BinaryIO]:
    """The file appears whole, and only its owner can read it. Without `replace`, one that exists is an error."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        draft.touch(0o600)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        (os.replace if replace else os.link)(draft, path)


def keep(path: Path, content: bytes, *, replace: bool) -> None:
    """Without `replace`, the first writer wins."""
    with suppress(FileExistsError), writing(path, replace=replace) as file:
        file.write(content)


def kept(path: Path, make: Callable[[], bytes]) -> Path:
    """Makes the file if it is not there. Processes that start together agree on one content."""
    if not path.exists():
        keep(path, make(), replace=False)
    return path


def kept_secret(path: Path) -> str:
    return kept(path, lambda: secrets.token_urlsafe(48).encode()).read_text().strip()
