from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError
from django.db import transaction

from config.server import demo
from config.server.demo import history, leave
from workflows.audit import changes
from workflows.audit.models import Change
from workflows.core.stages import writing
from workflows.definitions import publishing
from workflows.directory.models import Calendar, Company
from workflows.directory.people.importing import import_people
from workflows.kept import kept_secret

_FILES = Path(demo.__file__).parent
_LOADED = "demo_loaded"
_LOGINS = {
    "alice": "files requests",
    "manager": "approves alice's",
    "finance": "approves for Finance",
    "director": "approves large amounts",
    "admin": "runs the back office at /admin/",
}


class Command(BaseCommand):
    help = "Adds a demo company to an empty database, and prints its logins."

    def handle(self, *args: Any, **options: Any) -> None:
        loaded = Change.objects.filter(subject="demo", type=_LOADED).exists()
        if not loaded and (User.objects.exists() or Company.objects.exists()):
            raise CommandError(
                "This database holds real data, so the demo is not loaded. "
                "Leave out --demo, or set SIGNOFF_DATA_DIR to an empty folder."
            )
        password = kept_secret(settings.SIGNOFF_DATA_DIR / "demo-password")[:14]
        if not loaded:
            _load(password)
        self.stdout.write(f"Demo logins, all with the password {password}")
        for username, does in _LOGINS.items():
            self.stdout.write(f"  {username:<10}{does}")


@transaction.atomic
def _load(password: str) -> None:
    import_people((_FILES / "people.csv").read_bytes())
    User.objects.update(password=make_password(password))
    User.objects.filter(username="admin").update(is_staff=True, is_superuser=True)
    company = Company.objects.get()
    Calendar.objects.create(company=company, name="Office")
    examples = [settings.ASSETS / "examples" / name for name in ("purchase.xml", "contract.xml")]
    for file in (*examples, _FILES / "onboarding.xml"):
        publishing.create(company=company, user=None, xml=file.read_bytes(), publish=True)
    xml = writing.write(leave.TABLE, leave.NAME).xml
    publishing.create(company=company, user=None, xml=xml, publish=True, label="Leave request", category="People")
    history.make({user.username: user for user in User.objects.all()})
    changes.record(_LOADED, "demo", company_id=company.pk, user=None)
