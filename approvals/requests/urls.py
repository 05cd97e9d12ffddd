from django.urls import path

from approvals.requests import field_views, views

urlpatterns = [
    path("new", views.catalogue, name="catalogue"),
    path("new/<int:definition>", views.new_request, name="new_request"),
    path("new/<int:definition>/check", views.check_request, name="check_request"),
    path("requests", views.my_requests, name="my_requests"),
    path("companies/<int:company>/people", field_views.suggest_people, name="people"),
    path("companies/<int:company>/uploads", field_views.upload, name="upload"),
    path("attachments/<uuid:key>", field_views.attachment, name="attachment"),
]
