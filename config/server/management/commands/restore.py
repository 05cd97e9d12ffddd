import shutil
import zlib
from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import msgspec
from django.conf import settings
from django.contrib.auth import get_user_model
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, call_command
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from config import environment
from config.server import backups
from config.server.backups import Manifest, tables
from workflows import kept
from workflows.audit.models import Entry
from workflows.directory.models import Company
from workflows.kept import kept_secret

_UNFIT = (DataError, IntegrityError, ValidationError, ValueError)


class Command(BaseCommand):
    help = "Restores a backup into an empty database, of either kind, and migrates it. Stop Signoff first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a file that `signoff backup` wrote")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            with ZipFile(file) as archive:
                manifest = _manifest(archive)
                _restore(archive, manifest)
        except (BadZipFile, zlib.error, EOFError, msgspec.DecodeError) as error:
            raise CommandError(f"{file} is damaged, or is not a backup of Signoff: {error}") from None
        except OSError as error:
            raise CommandError(f"The backup was not restored: {error}") from None
        if not environment.text("SECRET_KEY"):
            # The migrations below may need to read stored secrets.
            settings.SECRET_KEY = kept_secret(settings.SIGNOFF_DATA_DIR / "secret-key")
        if manifest.secret_key not in map(backups.fingerprint, (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)):
            self.stderr.write("Set SECRET_KEY to what it was, or stored credentials and signing keys cannot be read.")
        ContentType.objects.clear_cache()
        call_command("migrate", interactive=False, verbosity=0)
        self.stdout.write(f"Restored the backup of {manifest.made_at}. Now run `signoff verify_audit`.")


def _manifest(archive: ZipFile) -> Manifest:
    if damaged := archive.testzip():
        raise BadZipFile(f"{damaged} does not match its checksum")
    names = set(archive.namelist())
    if backups.MANIFEST not in names:
        raise BadZipFile(f"it has no {backups.MANIFEST}")
    manifest = msgspec.json.decode(archive.read(backups.MANIFEST), type=Manifest)
    if manifest.format != backups.FORMAT:
        raise CommandError(f"This backup is in format {manifest.format}, which needs a newer Signoff.")
    if lacking := set(map(backups.member, manifest.tables)) - names:
        raise BadZipFile(f"it has no {min(lacking)}")
    return manifest


def _restore(archive: ZipFile, manifest: Manifest) -> None:
    """All checks come first, and the rows last and in one transaction, so a restore that fails can be run again."""
    executor = MigrationExecutor(connection)
    wanted, applied = set(manifest.migrations), set(executor.loader.applied_migrations)
    models = tables.models_at(executor.loader, wanted)
    _check_shape(models, manifest)
    _check_empty()
    if applied - wanted:
        raise CommandError("This database has been migrated further than the backup. Restore into a new one.")
    files = _files(archive)
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    executor.migrate([], [step for step in everything if (step[0].app_label, step[0].name) in wanted - applied])
    for name, path in files.items():
        with archive.open(name) as source, kept.writing(path, replace=True) as target:
            shutil.copyfileobj(source, target)
    with transaction.atomic():
        _check_empty()
        # `migrate` makes permissions, content types and a role, under other keys than the backup's.
        tables.clear(models)
        try:
            for name, table in manifest.tables.items():
                place = f"The table {name}"
                with archive.open(backups.member(name)) as lines:
                    tables.write(models[name], table.columns, map(msgspec.json.decode, lines), table.last_key)
                if models[name]._base_manager.count() != table.rows:
                    raise ValueError(f"it should have {table.rows:,} rows")
            place = "A reference"
            connection.check_constraints(list(models))
        except _UNFIT as error:
            raise CommandError(f"{place} cannot be restored, so no row has been: {error}") from None


def _check_shape(models: dict[str, Any], manifest: Manifest) -> None:
    ours = {f"{name}.{column}" for name, model in models.items() for column in tables.columns(model)}
    theirs = {f"{name}.{column}" for name, table in manifest.tables.items() for column in table.columns}
    if ours != theirs:
        raise CommandError(f"A migration has been edited since this backup was made: see {min(ours ^ theirs)}.")


def _check_empty() -> None:
    there = connection.introspection.table_names()
    if any(
        model._meta.db_table in there and model._base_manager.exists() for model in (get_user_model(), Company, Entry)
    ):
        raise CommandError(
            f"The database {connection.settings_dict['NAME']} is not empty, so nothing was restored. "
            "Set DATABASE_URL to a new database or, with SQLite, SIGNOFF_DATA_DIR to a new folder."
        )


def _files(archive: ZipFile) -> dict[str, Path]:
    """What has to be written. Files that are there stay: a later checkpoint shows what the restore has lost."""
    folder, files = settings.SIGNOFF_DATA_DIR, {}
    for name in archive.namelist():
        if not name.startswith(backups.FILES) or name.endswith("/"):
            continue
        inside = Path(name.removeprefix(backups.FILES))
        if inside.anchor or ".." in inside.parts:
            raise BadZipFile(f"{name} lies outside the data folder")
        path = folder / inside
        # Starting this very command has made a secret key.
        if not path.exists() or inside == Path("secret-key"):
            files[name] = path
        elif path.suffix == ".pem" and path.read_bytes() != archive.read(name):
            raise CommandError(f"{path} is not the backup's key. Set SIGNOFF_DATA_DIR to a new folder.")
    return files
