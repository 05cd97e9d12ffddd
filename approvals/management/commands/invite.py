from argparse import ArgumentParser
from typing import Any

from django.contrib.auth import get_user_model
from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import gettext as _

from approvals.accounts import passwords
from workflows.core.errors import Refused
from workflows.directory import access, tenancy
from workflows.directory.names import storable


class Command(BaseCommand):
    help = "Mails people who have no password a link to choose one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("usernames", nargs="*", help="Default: all who cannot sign in and were never invited.")
        parser.add_argument("--company", metavar="SLUG", help="Only the people of this company.")
        parser.add_argument("--print", action="store_true", dest="show", help="Print the links and send nothing.")

    def handle(self, *args: Any, usernames: list[str], company: str | None, show: bool, **options: Any) -> None:
        try:
            if not show:
                passwords.require_mail()
            people = self._people(usernames, company)
        except Refused as refusal:
            raise CommandError(refusal.detail) from None
        left = 0
        for user in people:
            try:
                passwords.invite(user, by=None, send=not show)
            except Refused as refusal:
                self.stderr.write(f"{user.get_username()}: {refusal.detail}")
                left += 1
            else:
                self.stdout.write(f"{user.get_username()}\t{passwords.link(user) if show else _('invited')}")
        if left:
            raise CommandError(_("Not invited: %(left)d of %(all)d.") % {"left": left, "all": len(people)})
        if not people:
            self.stderr.write(_("Everybody can sign in, or has been invited. To invite someone again, name them."))

    def _people(self, usernames: list[str], company: str | None) -> list[Any]:
        model = get_user_model()
        found = passwords.uninvited()
        if usernames:
            found = model._default_manager.filter(**{f"{model.USERNAME_FIELD}__in": [*filter(storable, usernames)]})
        if company:
            found = found.filter(access.belongs_to_any([tenancy.company_for(None, company).pk]))
        people = list(found.order_by(model.USERNAME_FIELD))
        if unknown := {*usernames} - {user.get_username() for user in people}:
            raise Refused("not_found", _("There is no user %r.") % min(unknown))
        return people
