"""The caller's subscriptions to instance events."""

from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from notifications.models import Subscription
from notifications.webhooks import client
from workflows.api.base import ApiView
from workflows.api.inputs import Input, Key
from workflows.api.paging import PAGE_PARAMETERS, page_of
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.fields.problems import refusal
from workflows.definitions import publishing
from workflows.directory import access, history

_TAGS = ["subscriptions"]


class SubscriptionInput(Input):
    url = serializers.CharField(max_length=2000)
    workflow = Key(required=False, allow_null=True, help_text="An id, name or slug. Left out: all.")
    events = serializers.ListField(
        child=serializers.ChoiceField([each.value for each in EventType]), required=False, help_text="Left out: all."
    )


class SubscriptionSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    url = serializers.CharField()
    company = serializers.CharField(source="company.slug")
    workflow = serializers.CharField(source="definition.name", allow_null=True)
    events = serializers.ListField(child=serializers.CharField())
    active = serializers.BooleanField(source="is_active")


class NewSubscriptionSerializer(SubscriptionSerializer):
    secret = serializers.CharField(help_text="Verifies the signatures. It is shown only here.")


def _show(subscription: Subscription) -> dict[str, Any]:
    return dict(SubscriptionSerializer(subscription).data)


def _own(view: ApiView) -> QuerySet[Subscription]:
    mine = Subscription.objects.filter(user=view.user, company__in=access.companies(view.user))
    return view.within(mine).select_related("company", "definition")


class Subscriptions(ApiView):
    @extend_schema(
        summary="The caller's subscriptions",
        tags=_TAGS,
        operation_id="subscriptions_list",
        parameters=PAGE_PARAMETERS,
        responses=page_of(SubscriptionSerializer),
    )
    def get(self, request: Request) -> Response:
        return self.page(_own(self), _show)

    @extend_schema(
        summary="Subscribe a URL to instance events",
        tags=_TAGS,
        request=SubscriptionInput,
        responses={201: NewSubscriptionSerializer},
    )
    def post(self, request: Request) -> Response:
        permitted = access.companies_with(self.user, "signoff_notifications.add_subscription")
        if not permitted.filter(pk=self.company.pk).exists():
            raise Refused("forbidden", _("You need the permission to add subscriptions."))
        given = self.read(SubscriptionInput)
        try:
            client.check_url(given["url"])
        except ValueError as error:
            raise refusal({("url",): str(error)}) from None
        subscription = Subscription(
            company=self.company, user=self.user, url=given["url"], events=sorted({*given.get("events", ())})
        )
        if given.get("workflow"):
            subscription.definition = publishing.find(key=given["workflow"], user=self.user, company=self.company)
        secret = subscription.renew_key()
        with history.recording(subscription, self.user):
            subscription.save()
        return Response(_show(subscription) | {"secret": secret}, status=201)


class OneSubscription(ApiView):
    @extend_schema(summary="One subscription", tags=_TAGS, responses=SubscriptionSerializer)
    def get(self, request: Request, id: int) -> Response:
        return Response(_show(self.one(_own(self).filter(pk=id))))

    @extend_schema(summary="End a subscription", tags=_TAGS, responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        history.delete(self.one(_own(self).filter(pk=id)), self.user)
        return Response(status=204)
