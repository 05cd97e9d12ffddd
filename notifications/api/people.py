"""The caller's own notifications, preferences and push devices."""

from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from notifications import bell, push, wording
from notifications.models import Device, Kind, Notification, Preferences, Topic
from workflows.api.base import ApiView
from workflows.api.filters import check_query
from workflows.api.inputs import Anything, Input
from workflows.api.paging import PAGE_PARAMETERS, page_of
from workflows.core.errors import Refused

_TAGS = ["notifications"]


class NotificationSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    kind = serializers.ChoiceField(Kind.values)
    text = serializers.CharField()
    detail = serializers.CharField()
    url = serializers.CharField()
    instance = serializers.UUIDField(allow_null=True)
    task = serializers.UUIDField(allow_null=True)
    created_at = serializers.DateTimeField()
    read_at = serializers.DateTimeField(allow_null=True)


def _show(notification: Notification) -> dict[str, Any]:
    return {
        "id": notification.pk,
        "kind": notification.kind,
        "text": wording.headline(notification),
        "detail": wording.detail(notification),
        "url": wording.url(notification),
        "instance": notification.instance_id,
        "task": notification.task_id,
        "created_at": notification.created_at,
        "read_at": notification.read_at,
    }


def _own(view: ApiView) -> QuerySet[Notification]:
    return view.within(bell.listed(view.user))


class Notifications(ApiView):
    @extend_schema(
        summary="The caller's notifications, newest first",
        tags=_TAGS,
        parameters=[*PAGE_PARAMETERS, OpenApiParameter("unread", bool)],
        responses=page_of(NotificationSerializer),
    )
    def get(self, request: Request) -> Response:
        unread = request.query_params.get("unread", "").lower()
        clear = unread in ("", "true", "false")
        check_query(request, ["unread"], {} if clear else {"unread": _("Must be true or false.")})
        return self.page(_own(self).filter(read_at__isnull=unread == "true") if unread else _own(self), _show)


class ReadInput(Input):
    ids = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=2**63 - 1), required=False, help_text="Left out: all."
    )


class UnreadSerializer(serializers.Serializer[Any]):
    unread = serializers.IntegerField(help_text=f"Counting stops at {bell.MOST_COUNTED}.")


class Read(ApiView):
    @extend_schema(summary="Mark notifications as read", tags=_TAGS, request=ReadInput, responses=UnreadSerializer)
    def post(self, request: Request) -> Response:
        given = self.read(ReadInput)
        bell.mark_read(self.user, _own(self).filter(pk__in=given["ids"]) if "ids" in given else _own(self))
        return Response({"unread": bell.unread(_own(self))})


class NotificationPreferences(Input):
    email = serializers.ChoiceField(Preferences.Email.values, required=False)
    digest_hour = serializers.IntegerField(min_value=0, max_value=23, required=False)
    bell = serializers.BooleanField(required=False)
    topics = serializers.ListField(child=serializers.ChoiceField(Topic.values), required=False)


class OwnPreferences(ApiView):
    @extend_schema(summary="How the caller is told", tags=_TAGS, responses=NotificationPreferences)
    def get(self, request: Request) -> Response:
        return Response(NotificationPreferences(Preferences.of(self.user.pk)).data)

    @extend_schema(
        summary="Change how the caller is told; keys left out stay as they are",
        tags=_TAGS,
        request=NotificationPreferences,
        responses=NotificationPreferences,
    )
    def put(self, request: Request) -> Response:
        Preferences.objects.update_or_create(user=self.user, defaults=self.read(NotificationPreferences))
        return self.get(request)


class PushKeysInput(Input):
    p256dh = serializers.CharField(max_length=100)
    auth = serializers.CharField(max_length=30)


class EndpointInput(Input):
    endpoint = serializers.CharField(max_length=2000)


class DeviceInput(EndpointInput):
    """A browser's PushSubscription, as JSON."""

    keys = PushKeysInput()
    expirationTime = Anything()


class Devices(ApiView):
    @extend_schema(summary="Send web push to a browser", tags=_TAGS, request=DeviceInput, responses={204: None})
    def post(self, request: Request) -> Response:
        if getattr(request.auth, "company", None):
            message = _("A device gets the news of all of your companies, so a token for one company cannot add it.")
            raise Refused("forbidden", message)
        given = self.read(DeviceInput)
        push.add_device(self.user, given["endpoint"], **given["keys"])
        return Response(status=204)


class DeviceRemoval(ApiView):
    @extend_schema(summary="Stop web push to a browser", tags=_TAGS, request=EndpointInput, responses={204: None})
    def post(self, request: Request) -> Response:
        Device.objects.filter(user=self.user, **self.read(EndpointInput)).delete()
        return Response(status=204)
