from argparse import ArgumentParser
from typing import Any

from django.contrib.auth import get_user_model
from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.directory import access, tenancy, tokens
from workflows.directory.names import storable


class Command(BaseCommand):
    help = "Prints a new API token. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--company", metavar="SLUG", help="Limit the token to one of the user's companies.")
        parser.add_argument("--name", default="Command line", help="What uses the token.")

    def handle(self, *args: Any, username: str, company: str | None, name: str, **options: Any) -> None:
        model = get_user_model()
        named = {model.USERNAME_FIELD: username, "is_active": True}
        user = model._default_manager.filter(**named).first() if storable(username) else None
        if user is None:
            raise CommandError(_("There is no active user %r.") % username)
        try:
            # A token for one company cannot follow that company's customers.
            follows = access.companies_with(user, "signoff_directory.follow_customers").exclude(customers=None)
            open_choice = not company and (access.companies(user).count() > 1 or follows.exists())
            _token, secret = tokens.issue(user, None if open_choice else tenancy.company_for(user, company), name)
        except Refused as error:
            raise CommandError(error.detail) from error
        self.stdout.write(secret)
