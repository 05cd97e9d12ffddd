"""Which account a single sign-on provider's claims mean."""

import logging
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from approvals.accounts import passwords
from approvals.models import Identity, Profile
from notifications.mail import outbox
from workflows.core.errors import Refused
from workflows.directory import authority, history, tenancy
from workflows.directory.models import Membership
from workflows.directory.models.companies import lock_directory
from workflows.directory.names import storable

logger = logging.getLogger(__name__)


def provider() -> dict[str, Any]:
    """Empty while single sign-on is off."""
    return getattr(settings, "SIGNOFF_OIDC", {})


def _refuse(reason: str) -> Refused:
    return Refused("forbidden", f"{reason} {_('Ask an administrator for help.')}")


def _claim(claims: Mapping[str, Any], name: str) -> str:
    value = claims.get(name)
    return value if isinstance(value, str) and len(value) <= 255 and storable(value) else ""


@transaction.atomic
def account(claims: Mapping[str, Any]) -> Any:
    """By the subject if that is known. The first time, by a verified address that exactly one active account has."""
    if not (subject := _claim(claims, "sub")):
        raise _refuse(_("The provider did not say who you are."))
    lock_directory()
    issuer = provider()["issuer"]
    known = Identity.objects.select_related("user").filter(issuer=issuer, subject=subject).first()
    if known and not _current(known):
        known = None
    user = known.user if known else _first_match(claims)
    if not user.is_active:
        raise _refuse(_("Your account is not active."))
    if known is None:
        if any(map(_current, user.signoff_identities.filter(issuer=issuer))):
            raise _refuse(_("The account with your e-mail address belongs to someone else at the provider."))
        Identity.objects.create(user=user, issuer=issuer, subject=subject, address=outbox.address_of(user).lower())
        Profile.objects.filter(user=user).update(invited_with="")
        history.event(user, "sso_linked", user, new={"issuer": issuer, "subject": subject})
    return user


def _current(identity: Identity) -> bool:
    """Drops an identity whose account has been given another address since."""
    same = identity.address == outbox.address_of(identity.user).lower()
    if not same:
        identity.delete()
    return same


def _first_match(claims: Mapping[str, Any]) -> Any:
    address = _claim(claims, "email")
    verified = claims.get("email_verified", provider().get("trust_email"))
    if not outbox.is_deliverable(address) or not (verified is True or verified == "true"):
        raise _refuse(_("The provider did not give a verified e-mail address for you."))
    found = passwords.with_address(address)
    # A leaver's account, which is kept for the record, must not shut out whoever has its address now.
    found = [user for user in found if user.is_active] or found[:1]
    if len(found) > 1:
        # They may be in different companies, so only the operator is told which they are.
        logger.warning("Single sign-on refused: %r share an address.", sorted(user.get_username() for user in found))
        message = _(
            "Several accounts have the e-mail address %s, so it is not known which is yours. "
            "The others need another address, or must be deactivated."
        )
        raise _refuse(message % address)
    if not found and not provider().get("new_accounts_in"):
        raise _refuse(_("No account has the e-mail address %s.") % address)
    return found[0] if found else _new_account(address, claims)


def _new_account(address: str, claims: Mapping[str, Any]) -> Any:
    """It has no role, no permission and no password."""
    model = get_user_model()
    user = model(**{model.USERNAME_FIELD: address.lower(), model.get_email_field_name(): address})
    for field, name in (("first_name", "given_name"), ("last_name", "family_name")):
        setattr(user, field, _claim(claims, name)[:150])
    user.set_unusable_password()
    try:
        user.full_clean()
        company = tenancy.company_for(None, provider()["new_accounts_in"])
    except (ValidationError, Refused):
        raise _refuse(_("An account for %s cannot be made.") % address) from None
    for made in (user, Membership(user=user, company=company)):
        with history.recording(made, None):
            made.save()
    return user


@transaction.atomic
def unlink(user: Any, *, by: Any) -> None:
    """The next single sign-on is matched by address again."""
    if not authority.may_control(by, user):
        raise Refused("forbidden", _("You are not allowed to change this account."))
    if not user.signoff_identities.all().delete()[0]:
        raise Refused("not_found", _("This person has not used single sign-on."))
    history.event(user, "sso_unlinked", by)
