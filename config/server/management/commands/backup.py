from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from config.server import backups
from config.server.backups import tables
from workflows import kept
from workflows.audit import checkpoints

# The database goes in by its rows, and earlier backups stay out.
_LEFT_OUT = ("*.sqlite3", "*.sqlite3-*", "*.zip")
_encode = msgspec.json.Encoder(enc_hook=str).encode


class Command(BaseCommand):
    help = "Writes the database, uploads and keys to one file. Signoff may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a new ZIP file, which only its owner will be able to read")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            if file.exists():
                raise CommandError(f"{file} exists already. Give a new name.")
            with (
                kept.writing(file, replace=False) as output,
                ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
            ):
                # This order makes the parts agree: the checkpoint must be in the rows, and the rows need their files.
                _add(archive, checkpoints.own_copy())
                with tables.snapshot():
                    manifest = _add_tables(archive)
                for path in _files(Path(output.name).resolve()):
                    _add(archive, path)
                archive.writestr(backups.MANIFEST, _encode(manifest))
        except OSError as error:
            raise CommandError(f"The backup was not made: {error}") from None
        if others := sorted(set(connection.introspection.table_names()) - {*manifest.tables, "django_migrations"}):
            self.stderr.write(f"These tables are not Signoff's, and are not in the backup: {', '.join(others)}")
        rows = sum(table.rows for table in manifest.tables.values())
        self.stdout.write(f"{file} holds {rows:,} rows, the uploads and the keys. Keep it as safe as the server.")


def _add_tables(archive: ZipFile) -> backups.Manifest:
    made_at, loader = timezone.now().isoformat(" ", "seconds"), MigrationLoader(connection)
    if not (applied := sorted(loader.applied_migrations)):
        raise CommandError("This database is empty. Check DATABASE_URL and SIGNOFF_DATA_DIR.")
    described = {}
    for name, model in tables.models_at(loader, applied).items():
        count = 0
        with archive.open(backups.member(name), "w", force_zip64=True) as lines:
            for row in tables.read(model):
                lines.write(_encode(row) + b"\n")
                count += 1
        described[name] = backups.Table(list(tables.columns(model)), count, tables.last_key(model))
    return backups.Manifest(backups.FORMAT, made_at, backups.fingerprint(settings.SECRET_KEY), applied, described)


def _files(draft: Path) -> list[Path]:
    # Each by itself, so that a link to a folder of uploads is followed.
    tops = [top for top in settings.SIGNOFF_DATA_DIR.iterdir() if not any(map(top.match, _LEFT_OUT))]
    found = (path for top in tops for path in (top, *top.rglob("*")) if path.is_file())
    return sorted(set(found) - {draft, checkpoints.own_copy(), Path(connection.settings_dict["NAME"])})


def _add(archive: ZipFile, path: Path) -> None:
    with suppress(FileNotFoundError):  # An upload may have been erased, or have expired, since it was listed.
        archive.write(path, backups.FILES + path.relative_to(settings.SIGNOFF_DATA_DIR).as_posix())
