from django.urls import path

from approvals.inbox import listing, views

urlpatterns = [
    path("", listing.inbox, name="inbox"),
    path("tasks/<uuid:id>", views.task, name="task"),
    path("requests/<uuid:id>", views.request_, name="request"),
]
