from django.urls import path

from approvals.requests import api

urlpatterns = [
    path("attachments", api.Attachments.as_view(), name="attachments"),
    path("attachments/<uuid:id>", api.AttachmentContent.as_view(), name="attachment"),
    path("instances/preview", api.RoutePreview.as_view(), name="route_preview"),
]
