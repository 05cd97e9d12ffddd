"""A backup is one ZIP file that any later Signoff can restore, into either database.

`manifest.json` names the applied migrations and describes each table. `tables/NAME.jsonl` has a line for each row,
with the values as the models of those migrations give them. `files/` is the data folder.
"""

import msgspec
from django.utils.crypto import salted_hmac

FORMAT = 1
MANIFEST = "manifest.json"
FILES = "files/"


class Table(msgspec.Struct):
    columns: list[str]
    rows: int
    # The last key given out. History holds the keys of deleted accounts, so a new account must never get one.
    last_key: int | None


class Manifest(msgspec.Struct):
    format: int
    made_at: str
    secret_key: str
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]


def member(table: str) -> str:
    return f"tables/{table}.jsonl"


def fingerprint(secret_key: str) -> str:
    return salted_hmac("signoff.backups", "", secret_key, algorithm="sha256").hexdigest()[:16]
