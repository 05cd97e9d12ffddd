"""The caller's own account over HTTP, and invitations."""

from typing import Any

from django.contrib.auth import update_session_auth_hash
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import Throttled
from rest_framework.request import Request
from rest_framework.response import Response

from approvals.accounts import belongings, forms, passwords, preferences
from approvals.pages import cleaned
from notifications.mail.outbox import address_of
from workflows.api.base import ApiView
from workflows.api.inputs import Input, Key
from workflows.api.paging import PAGE_PARAMETERS, page_of
from workflows.core.fields.problems import refusal
from workflows.directory import access, cover, tenancy, tokens
from workflows.directory.models import Company, Cover, Token
from workflows.runtime.callers import display_name

_TAGS = ["account"]


def _person(reference: str, company: Company, key: str) -> Any:
    if (found := tenancy.find_user(reference, company)) is None:
        raise refusal({(key,): _("Choose an active person of %s.") % company})
    return found


class AccountInput(Input):
    language = serializers.CharField(required=False, allow_blank=True, help_text="Such as `nl`. Empty: the browser's.")
    time_zone = serializers.CharField(required=False, allow_blank=True, help_text="An IANA name. Empty: the company's.")
    theme = serializers.CharField(required=False, allow_blank=True, help_text="`light`, `dark` or empty.")


class AccountSerializer(serializers.Serializer[Any]):
    username = serializers.CharField()
    name = serializers.CharField()
    email = serializers.CharField()
    companies = serializers.ListField(child=serializers.CharField(), help_text="Slugs, for `X-Company`.")
    language = serializers.CharField()
    time_zone = serializers.CharField()
    theme = serializers.CharField()


class Account(ApiView):
    @extend_schema(summary="The caller's account", tags=_TAGS, responses=AccountSerializer)
    def get(self, request: Request) -> Response:
        user = self.user
        slugs = self.within(access.companies(user), "pk").order_by("slug").values_list("slug", flat=True)
        who = {"username": user.get_username(), "name": display_name(user), "email": address_of(user)}
        return Response({**who, "companies": list(slugs), **preferences.of(user)})

    @extend_schema(
        summary="Set language, time zone or theme", tags=_TAGS, request=AccountInput, responses=AccountSerializer
    )
    def put(self, request: Request) -> Response:
        """A key that is left out keeps its value."""
        given = self.read(AccountInput)
        chosen = cleaned(forms.PreferencesForm(given))
        preferences.save(self.user, {name: chosen[name] for name in given})
        return self.get(request)


class PasswordInput(Input):
    old_password = serializers.CharField(trim_whitespace=False)
    new_password = serializers.CharField(trim_whitespace=False)


class Password(ApiView):
    @extend_schema(summary="Change the caller's password", tags=_TAGS, request=PasswordInput, responses={204: None})
    def put(self, request: Request) -> Response:
        given, plain = self.read(PasswordInput), request._request
        new = given["new_password"]
        form = forms.ChangePasswordForm(plain, self.user, given | {"new_password1": new, "new_password2": new})
        # Taking the mark keeps django-axes from answering with a page.
        if not form.is_valid() and vars(plain).pop("axes_locked_out", False):
            raise Throttled(detail=_("Too many wrong passwords. Try again later."))
        cleaned(form, new_password1="new_password", new_password2="new_password")
        passwords.change(self.user, new)
        if request.auth is None:
            update_session_auth_hash(plain, self.user)
        return Response(status=204)


class TokenInput(Input):
    name = serializers.CharField(max_length=200, help_text="What uses this token.")
    expires_at = serializers.DateTimeField(
        required=False, allow_null=True, help_text="Left out: when the calling token does, else never."
    )


class TokenSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    prefix = serializers.CharField()
    company = serializers.CharField(source="company.slug", allow_null=True, help_text="Null: all of the caller's.")
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField(allow_null=True)
    last_used_at = serializers.DateTimeField(allow_null=True)


class NewTokenSerializer(TokenSerializer):
    secret = serializers.CharField(help_text="It is shown only here.")


def _token_json(token: Token) -> dict[str, Any]:
    return dict(TokenSerializer(token).data)


class Tokens(ApiView):
    @extend_schema(
        summary="The caller's tokens",
        tags=_TAGS,
        operation_id="account_tokens_list",
        parameters=PAGE_PARAMETERS,
        responses=page_of(TokenSerializer),
    )
    def get(self, request: Request) -> Response:
        return self.page(self.within(belongings.own_tokens(self.user)), _token_json)

    @extend_schema(summary="Make a token", tags=_TAGS, request=TokenInput, responses={201: NewTokenSerializer})
    def post(self, request: Request) -> Response:
        """It is confined to the company that this call is, and never outlives the calling token's expiry."""
        given, latest = self.read(TokenInput), getattr(request.auth, "expires_at", None)
        expires_at = given.get("expires_at") or latest
        if expires_at and not expires_at.year < 3000:
            raise refusal({("expires_at",): _("Choose a date between the years 2000 and 2999.")})
        if latest and expires_at > latest:
            raise refusal({("expires_at",): _("A token cannot make one that outlives it.")})
        token, secret = tokens.issue(self.user, self.scope, given["name"], expires_at=expires_at, by=self.user)
        return Response(_token_json(token) | {"secret": secret}, status=201)


class OneToken(ApiView):
    @extend_schema(summary="Revoke a token", tags=_TAGS, responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        tokens.revoke(self.one(belongings.own_tokens(self.user).filter(pk=id)), by=self.user)
        return Response(status=204)


class CoverInput(Input):
    stand_in = Key(help_text="A username or id.")
    starts_on = serializers.DateField(input_formats=["iso-8601"])
    ends_on = serializers.DateField(input_formats=["iso-8601"], help_text="The last day, in the company's time zone.")
    workflows = serializers.ListField(
        child=Key(), required=False, allow_null=True, help_text="Ids, names or slugs. Left out: all."
    )
    user = Key(required=False, allow_null=True, help_text="Who is away, for an administrator. Left out: the caller.")


class CoverSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    company = serializers.CharField()
    user = serializers.CharField()
    stand_in = serializers.CharField()
    starts_on = serializers.DateField()
    ends_on = serializers.DateField()
    workflows = serializers.ListField(child=serializers.CharField(), allow_null=True, help_text="Null: all.")


def _covers_json(found: list[Cover]) -> list[dict[str, Any]]:
    return [
        {
            "id": each.pk,
            "company": each.company.slug,
            "user": each.user.get_username(),
            "stand_in": each.stand_in.get_username(),
            "starts_on": each.starts_on,
            "ends_on": each.ends_on,
            "workflows": names,
        }
        for each, names in belongings.with_workflows(found)
    ]


class Covers(ApiView):
    @extend_schema(
        summary="Running and planned cover, for or by the caller",
        tags=_TAGS,
        operation_id="cover_list",
        parameters=PAGE_PARAMETERS,
        responses=page_of(CoverSerializer),
    )
    def get(self, request: Request) -> Response:
        return self.page(self.within(belongings.covers(self.user)), show_all=_covers_json)

    @extend_schema(summary="Arrange cover", tags=_TAGS, request=CoverInput, responses={201: CoverSerializer})
    def post(self, request: Request) -> Response:
        terms, company = self.read(CoverInput), self.company
        terms["user"] = _person(terms["user"], company, "user") if terms.get("user") else self.user
        terms["stand_in"] = _person(terms["stand_in"], company, "stand_in")
        if terms.get("workflows"):
            rows = forms.coverable(self.user, company).values_list("pk", "name", "slug")
            known = {str(key): row[0] for row in rows for key in row}
            # `arrange` refuses the None of an unknown one.
            terms["workflows"] = [known.get(key) for key in terms["workflows"]]
        return Response(_covers_json([cover.arrange(company=company, by=self.user, **terms)])[0], status=201)


class OneCover(ApiView):
    @extend_schema(summary="End cover, or call it off", tags=_TAGS, responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        administered = access.companies_with(self.user, "signoff_directory.delete_cover")
        known = belongings.covers(self.user) | Cover.objects.filter(company__in=administered)
        cover.end(self.one(known.filter(pk=id)), by=self.user)
        return Response(status=204)


class InvitationInput(Input):
    user = Key(help_text="A username or id.")


class Invitations(ApiView):
    @extend_schema(
        summary="Mail an invitation to someone who has no password",
        tags=_TAGS,
        request=InvitationInput,
        responses={204: None},
    )
    def post(self, request: Request) -> Response:
        passwords.invite(_person(self.read(InvitationInput)["user"], self.company, "user"), by=self.user)
        return Response(status=204)
