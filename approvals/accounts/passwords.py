"""Invitations and password resets. Their links go only to the account's own address, never to whoever asked."""

from datetime import timedelta
from typing import Any, NamedTuple

from django.apps import apps
from django.conf import settings
from django.contrib.auth import get_user_model
from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import resolve_url
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from approvals.accounts import proofs
from approvals.models import Profile
from notifications import hooks
from notifications.mail import outbox, plaintext
from workflows import conf
from workflows.core.errors import Refused
from workflows.directory import access, authority, history
from workflows.directory.models import Company
from workflows.jobs.queue import enqueue
from workflows.jobs.registry import Run, handler
from workflows.runtime.callers import display_name

INVITATION_DAYS = 7
RESET_HOURS = 2
# So that nobody can fill another's mailbox.
RESET_PAUSE = timedelta(minutes=5)

_RESET = "signoff.password_reset"
_PURPOSE = "password"


class Pass(NamedTuple):
    """What a link that still works is good for."""

    user: Any
    invitation: bool


def with_address(address: str) -> list[Any]:
    """Only ASCII letters may differ in case: a database also folds others, which are different mailboxes."""
    model = get_user_model()
    alike = model._default_manager.filter(**{f"{model.get_email_field_name()}__iexact": address})
    return [user for user in alike if outbox.address_of(user).encode().lower() == address.encode().lower()]


def _purpose(user: Any) -> str:
    """Signing in, by whatever means, shows that the link is not needed."""
    return f"{_PURPOSE}:{getattr(user, 'last_login', None)}"


def link(user: Any) -> str:
    # In the query, which Django's logs leave out.
    query = {"to": proofs.addressee(user, _PURPOSE), "key": proofs.make(user, _purpose(user))}
    return conf.site_url() + reverse("signoff:password_set", query=query)


def check(to: str, key: str) -> Pass | None:
    if (user := proofs.addressed(to, _PURPOSE)) is None:
        return None
    invitation = not user.has_usable_password()
    life = timedelta(days=INVITATION_DAYS) if invitation else timedelta(hours=RESET_HOURS)
    return None if proofs.read(key, user, _purpose(user), life) is None else Pass(user, invitation)


@transaction.atomic
def change(user: Any, password: str) -> None:
    """Ends the account's other sessions and its mailed links, and lifts its lock-outs."""
    user.set_password(password)
    user.save(update_fields=["password"])
    history.event(user, "password_changed", user)
    if apps.is_installed("axes"):
        from axes.utils import reset

        reset(username=user.get_username())


def _mail(user: Any, by: Any = None) -> None:
    homes = list(Company.objects.filter(pk__in=access.home_companies(user.pk))[:2])
    company = homes[0] if len(homes) == 1 else None
    invitation, url = not user.has_usable_password(), link(user)
    with hooks.as_read_by(user, company):
        subject = _("You are invited to Signoff") if invitation else _("Choose a new password for Signoff")
        context = {"subject": subject, "company": company, "username": user.get_username(), "url": url}
        context |= {"invitation": invitation, "by": by and display_name(by)}
        context |= {"days": INVITATION_DAYS, "hours": RESET_HOURS}
        text, html = (render_to_string(f"signoff/accounts/mail.{end}", context) for end in ("txt", "html"))
    outbox.send_to(user, subject, plaintext.tidy(text), html, secrets=[url], company_id=company.pk if company else None)


def uninvited() -> QuerySet[Any]:
    """The active people who have no way to sign in, and have not been invited."""
    people = get_user_model()._default_manager.filter(Q(password="") | Q(password__startswith="!"), is_active=True)
    return people.filter(Q(signoff_profile=None) | Q(signoff_profile__invited_with=""), signoff_identities=None)


def require_mail() -> None:
    if not outbox.configured():
        message = _(
            "No mail server is set up (EMAIL_URL), so no invitation can be sent. Set a password on the person's page "
            "in the administration, or run 'signoff invite --print' and hand each person their link."
        )
        raise Refused("unavailable", message)


def signs_in_here() -> bool:
    """False in a host project that has a login page of its own."""
    return resolve_url(settings.LOGIN_URL) == reverse("signoff:login")


@transaction.atomic
def invite(user: Any, *, by: Any, send: bool = True) -> None:
    """`by` is None for a command or host code, which with `send=False` hands over `link(user)` itself."""
    if by is not None and not authority.may_control(by, user):
        raise Refused("forbidden", _("To invite someone, you must be allowed to change their account."))
    if not signs_in_here():
        raise Refused("unavailable", _("People sign in on this site's own page, so invite them there."))
    if not user.is_active:
        raise Refused("not_active", _("The account is not active."))
    if (user.password and user.has_usable_password()) or user.signoff_identities.exists():
        raise Refused("conflict", _("This person can sign in already."))
    if not user.password:  # Django takes an empty one for a password.
        user.set_unusable_password()
        user.save(update_fields=["password"])
    if send:
        require_mail()
        if not outbox.is_deliverable(outbox.address_of(user)):
            raise Refused("invalid", _("This person has no valid e-mail address."))
        _mail(user, by)
    Profile.objects.update_or_create(user=user, defaults={"invited_with": user.password})
    history.event(user, "invited", by)


def ask_reset(name_or_address: str) -> None:
    """The worker looks for the account, so that not even the time of the answer tells whether there is one."""
    enqueue(_RESET, name_or_address)


@handler(_RESET, lane=outbox.LANE, atomic=True)
def _reset(job: Run) -> None:
    model, now = get_user_model(), timezone.now()
    for user in {*with_address(job.payload), *model._default_manager.filter(**{model.USERNAME_FIELD: job.payload})}:
        profile = Profile.objects.get_or_create(user=user)[0]
        rested = Profile.objects.filter(Q(reset_sent_at=None) | Q(reset_sent_at__lt=now - RESET_PAUSE), user=user)
        may_have_one = user.has_usable_password() or profile.invited_with == user.password
        if user.is_active and may_have_one and rested.update(reset_sent_at=now):
            _mail(user)
