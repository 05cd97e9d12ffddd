from typing import Any

from django.core.management import BaseCommand

from workflows.backoffice.insight import counting
from workflows.definitions.models import Definition

_TELL_EVERY = 50_000


class Command(BaseCommand):
    help = "Counts the figures of the admin's Insight pages afresh from the journal. Signoff can keep running."

    def handle(self, *args: Any, **options: Any) -> None:
        for definition in Definition.objects.select_related("company").order_by("pk"):
            name, done = f"{definition.company.slug}/{definition.slug}", 0
            for done in counting.rebuild(definition.pk):
                if done % _TELL_EVERY == 0:
                    self.stdout.write(f"{name}: {done:,} so far")
            self.stdout.write(f"{name}: counted {done:,}")
