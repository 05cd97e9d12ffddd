from django.urls import path

from approvals.requests import field_views

urlpatterns = [
    path("companies/<int:company>/people", field_views.suggest_people, name="people"),
    path("companies/<int:company>/uploads", field_views.upload, name="upload"),
    path("attachments/<uuid:key>", field_views.attachment, name="attachment"),
]
